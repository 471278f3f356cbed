import { createFacts } from "../../model/facts.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import { collectFields } from "../../model/parts.js";
import { listDescendants } from "../../model/schema.js";
import { differInAnyTag } from "../../model/tags.js";
import {
  quote,
  listOwnResults,
  type RuleFinding,
  type Subject,
} from "./rule.js";

export function findMissingResults({ module, lookup }: Subject): RuleFinding[] {
  // Any other inferred result is built on a definition that the author wrote.
  const isPlaceholder = ({ origin, schema }: Definition) =>
    origin === "inferred" &&
    !listDescendants(schema).some(({ $ref, allOf }) => $ref ?? allOf);
  return module.methods.flatMap(({ method, results, at }) => {
    const standIn = results
      .map((r) => lookup(r.definition))
      .find(isPlaceholder);
    if (!standIn) return [];
    return {
      at,
      message: `${quote(method)} has no result definition, so its result is empty.`,
      fix: `Define ${quote(standIn.name)}, or list its "results" in the manifest.`,
    };
  });
}

export function findAmbiguousResults({
  module,
  lookup,
}: Subject): RuleFinding[] {
  return listOwnResults(module).flatMap(({ kind, alternatives = [] }) => {
    const members = [...new Set(alternatives)].map(lookup);
    return members.flatMap((member, index) => {
      const twin = members
        .slice(0, index)
        .find((other) => !differInConstant(member, other, lookup));
      if (!twin) return [];
      const own = member.module === module.name ? member : twin;
      return {
        at: own.at,
        message: `The results ${quote(twin.name)} and ${quote(member.name)} cannot be told apart${kind ? `: both have the kind ${quote(kind)}` : ""}.`,
        fix: `Give ${kind ? 'one of them a constant "resultType" of its own, or ' : ""}both a required field with different constants.`,
      };
    });
  });
}

function differInConstant(
  a: Definition,
  b: Definition,
  lookup: Lookup,
): boolean {
  const facts = createFacts(lookup);
  return differInAnyTag(facts.tags([a.schema]), facts.tags([b.schema]));
}

export function findHalfCacheHints({ module, lookup }: Subject): RuleFinding[] {
  return listOwnResults(module)
    .filter(({ kind }) => kind === "complete")
    .flatMap(({ definition, alternatives }) => alternatives ?? definition)
    .map(lookup)
    .flatMap(({ name, schema, at }) => {
      const fields = collectFields(schema, lookup);
      const [ttl, scope] = [fields.get("ttlMs"), fields.get("cacheScope")];
      if (ttl?.required === scope?.required) return [];
      const verb = ttl && scope ? "requires" : "has";
      const [present, absent] =
        !scope || ttl?.required
          ? ["ttlMs", "cacheScope"]
          : ["cacheScope", "ttlMs"];
      return {
        at,
        message: `${quote(name)} ${verb} "${present}" but not "${absent}", and a result is cacheable only with both.`,
        fix: 'If it is meant to be cached, extend "mcp:core#/$defs/CacheableResult".',
      };
    });
}

export function findInputRequired({ module }: Subject): RuleFinding[] {
  return module.methods
    .filter(({ results }) => results.some((r) => r.kind === "input_required"))
    .map(({ method, at }) => ({
      at,
      message: `${quote(method)} returns "input_required", which only tools/call, prompts/get and resources/read may.`,
      fix: "Take the input as a param, or ask for it with a result kind of the extension's own.",
    }));
}

import { findConstants } from "../../model/facts.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import { collectFields, listMembers, listParts } from "../../model/parts.js";
import {
  findSoleReference,
  listAssertions,
  listDescendants,
  type DefinitionId,
  type Schema,
} from "../../model/schema.js";
import type { Definitions } from "../definitions.js";

/** The fix for anything that needs result kinds under a core that has none. */
export const NEWER_CORE =
  "Generate this extension with the 2026-07-28 core or a later one.";

/** Whether the core in use gives its results a `resultType`. */
export function hasResultKinds({ core, lookup }: Definitions): boolean {
  return collectFields(core.get("Result")?.schema ?? true, lookup).has(
    "resultType",
  );
}

/**
 * The kinds that a result's schema allows. A result, or a member of a union of
 * results, that has no `resultType` gets the kinds in `unsaid`.
 */
export function listKinds(
  result: Schema,
  { core, lookup }: Definitions,
  unsaid = ["complete"],
): string[] {
  const inputRequired = core.get("InputRequiredResult")?.schema;
  const readListedKinds = (schema: Schema) =>
    findConstants(
      collectFields(schema, lookup).get("resultType")?.schemas ?? [],
      lookup,
    );
  // A core may list every kind in `Result`. A result that only repeats that list does not say which it is.
  const all = readListedKinds(core.get("Result")?.schema ?? true) ?? [];
  const kinds = [];
  const schemas = new Set([result]);
  for (const schema of schemas) {
    const parts = listParts(schema, lookup);
    const listed = readListedKinds(schema);
    const isEveryKind =
      all.length > 1 && all.every((kind) => listed?.includes(kind));
    const stated = isEveryKind ? undefined : listed;
    const members = parts.flatMap(listMembers);
    if (stated) {
      kinds.push(...stated.filter((kind) => typeof kind === "string"));
    } else if (parts.some((part) => part === inputRequired)) {
      kinds.push("input_required");
    } else if (members.length === 0) {
      kinds.push(...unsaid);
    } else {
      for (const member of members) schemas.add(member);
    }
  }
  return [...new Set(kinds)];
}

/** The members of a schema that is only a union, with at most a `type` beside it. */
export function listPlainMembers(schema: Schema): Schema[] | undefined {
  if (typeof schema === "boolean") return undefined;
  const keywords = listAssertions(schema).filter(
    (keyword) => keyword !== "type",
  );
  return keywords.length === 1 ? (schema.anyOf ?? schema.oneOf) : undefined;
}

/**
 * The definitions that must not be given a `resultType`: those that the
 * protocol uses as something other than a result with a kind (`named`), and
 * those that another definition uses as data or as a base.
 */
export function findDataUses(
  { own, lookup }: Definitions,
  named: (DefinitionId | undefined)[],
): Set<DefinitionId> {
  const data = new Set(named.filter((id) => id !== undefined));
  const addReferences = ({ schema }: Definition, except: Schema[] = []) => {
    for (const part of listDescendants(schema)) {
      if (part.$ref && !except.includes(part)) data.add(part.$ref);
    }
  };
  for (const definition of own.values()) {
    addReferences(definition, listResultReferences(definition, lookup));
  }
  // A union of results that is itself data makes its members data. The set grows as it is read.
  for (const id of data) addReferences(lookup(id));
  return data;
}

/** The references with which a response, or a union or alias of results, lists results. */
function listResultReferences(
  { name, schema }: Definition,
  lookup: Lookup,
): Schema[] {
  const listReferences = (one: Schema): Schema[] =>
    findSoleReference(one)
      ? [one]
      : (listPlainMembers(one)?.flatMap(listReferences) ?? []);
  if (name.endsWith("Result")) return listReferences(schema);
  if (!name.endsWith("ResultResponse")) return [];
  return (
    collectFields(schema, lookup)
      .get("result")
      ?.schemas.flatMap(listReferences) ?? []
  );
}

import { findConstants } from "../../model/facts.js";
import { listMembers, collectFields, listParts } from "../../model/parts.js";
import { listAssertions, type Schema } from "../../model/schema.js";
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

import { cached } from "../model/cached.js";
import { extendPointer, listChildren, type JsonValue } from "../model/json.js";
import type { Lookup } from "../model/lookup.js";
import {
  collectFieldNames,
  countPrefixItems,
  listDeclaredNames,
  listFieldSchemas,
  listItemSchemas,
  listMembers,
  listPossibleParts,
} from "../model/parts.js";
import type { DefinitionId, Schema, SchemaObject } from "../model/schema.js";
import { evaluate } from "./evaluate.js";
import { measureDistance } from "./issues.js";

/** One place in a value, and the schemas that describe it. */
export type Site = {
  pointer: string;
  /** The pointer with `*` for each key and index that the schema does not name. */
  pattern: string;
  value: JsonValue;
  /** With bases, and with the member of each union that the value is meant for. */
  parts: SchemaObject[];
  /** The definitions that describe the value, the most particular last. Bases are not among them. */
  definitions: DefinitionId[];
};

/** The places in a value that `wanted` picks by their pointer, each before those inside it. */
export function listSites(
  schemas: Schema[],
  value: JsonValue,
  lookup: Lookup,
  wanted: (pointer: string) => boolean,
  { pointer, pattern } = { pointer: "", pattern: "" },
): Site[] {
  const meant = cached((part: SchemaObject) =>
    findMeantMember(part, value, lookup),
  );
  const named = (schema: Schema): DefinitionId[] => {
    if (typeof schema === "boolean") return [];
    const { $ref, properties } = schema;
    return $ref && !properties
      ? [$ref, ...named(lookup($ref).schema)]
      : meant(schema).flatMap(named);
  };
  const parts = listPossibleParts(schemas, lookup, meant);
  const inner = listChildren(value).flatMap(([key, child]) => {
    if (!wanted(extendPointer(pointer, key))) return [];
    const isItem = typeof key === "number";
    const isNamed = isItem
      ? key < countPrefixItems(parts)
      : listDeclaredNames(parts).includes(key);
    return listSites(
      isItem ? listItemSchemas(parts, key) : listFieldSchemas(parts, key),
      child,
      lookup,
      wanted,
      {
        pointer: extendPointer(pointer, key),
        pattern: extendPointer(pattern, isNamed ? key : "*"),
      },
    );
  });
  const definitions = schemas.flatMap(named);
  return [{ pointer, pattern, value, parts, definitions }, ...inner];
}

/**
 * Finds the member of a union that a value matches, or else comes nearest to. A tie goes to
 * the member that declares most of the value's fields.
 */
function findMeantMember(
  union: SchemaObject,
  value: JsonValue,
  lookup: Lookup,
): Schema[] {
  const members = listMembers(union);
  const distances = members.map((member) =>
    measureDistance(evaluate([member], value, lookup).issues),
  );
  const least = Math.min(...distances);
  const nearest = members.filter((_, index) => distances[index] === least);
  if (nearest.length < 2) return nearest;
  const known = nearest.map((member) => {
    const names = collectFieldNames(member, lookup);
    return listChildren(value).filter(([key]) => names.has(String(key))).length;
  });
  const most = Math.max(...known);
  const best = nearest.filter((_, index) => known[index] === most);
  return least === 0 || best.length === 1 ? best.slice(0, 1) : [];
}

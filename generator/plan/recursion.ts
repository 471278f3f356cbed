import { cached } from "../model/cached.js";
import { append } from "../model/collections.js";
import type { Facts } from "../model/facts.js";
import { listMembersAndConditions, listPossibleParts } from "../model/parts.js";
import {
  listReferences,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";

/**
 * The parts of a value that a validator may follow to any depth: `true` for all
 * of it, or else some of its fields, each with its own such parts.
 */
export type RecursiveParts = true | { [field: string]: RecursiveParts };

/** Past this many levels or fields, the whole value is named. That keeps the answer short. */
const MOST_DETAIL = 4;

/** Gives a function that finds a schema's recursive parts, or undefined if it has none. */
export function createRecursionFinder(
  facts: Facts,
): (schema: Schema) => RecursiveParts | undefined {
  const { lookup } = facts;
  const reachesCycle: (id: DefinitionId) => boolean = cached(
    (id: DefinitionId) => facts.isRecursive(id) || isEndless(lookup(id).schema),
  );
  const isEndless = (schema: Schema = true): boolean =>
    listReferences(schema).some(reachesCycle);
  const listInPlace = (part: SchemaObject) => [
    ...listMembersAndConditions(part),
    part.not ?? true,
  ];

  function find(schemas: Schema[], depth: number): RecursiveParts {
    const fields = new Map<string, Schema[]>();
    for (const part of listPossibleParts(schemas, lookup, listInPlace)) {
      if (part.$ref && facts.isRecursive(part.$ref)) return true;
      if (listUnnamed(part).some(isEndless)) return true;
      for (const [name, field] of Object.entries(part.properties ?? {})) {
        if (isEndless(field)) append(fields, name, field);
      }
    }
    if (depth === MOST_DETAIL || fields.size > MOST_DETAIL) return true;
    return Object.fromEntries(
      [...fields].map(([name, inner]) => [name, find(inner, depth + 1)]),
    );
  }

  return (schema) => (isEndless(schema) ? find([schema], 0) : undefined);
}

/** The schemas of a value's items, and of the fields that are not named one by one. */
function listUnnamed(part: SchemaObject): (Schema | undefined)[] {
  return [
    ...(part.prefixItems ?? []),
    part.items,
    part.contains,
    part.unevaluatedItems,
    ...Object.values(part.patternProperties ?? {}),
    part.additionalProperties,
    part.unevaluatedProperties,
  ];
}

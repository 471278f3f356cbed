import type { JsonValue } from "./json.js";

export type JsonType =
  "null" | "boolean" | "integer" | "number" | "string" | "array" | "object";

/** A type that shares no value with another. Integers are among the numbers. */
export type DisjointType = Exclude<JsonType, "integer">;

/** Every value has exactly one of these. Unions list their members in this order. */
export const DISJOINT_TYPES: DisjointType[] = [
  "object",
  "array",
  "string",
  "number",
  "boolean",
  "null",
];

export function getJsonType(value: JsonValue): DisjointType {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : (typeof value as DisjointType);
}

export function toDisjointType(type: JsonType): DisjointType {
  return type === "integer" ? "number" : type;
}

export function hasType(value: JsonValue, type: JsonType): boolean {
  return type === "integer"
    ? Number.isInteger(value)
    : type === getJsonType(value);
}

export function isScalar(value: JsonValue): boolean {
  return typeof value !== "object" || value === null;
}

/** The types that every list allows, in the order of `DISJOINT_TYPES`. */
export function intersectTypes(lists: JsonType[][]): JsonType[] {
  return lists.reduce(narrow, DISJOINT_TYPES);
}

function narrow(types: JsonType[], allowed: JsonType[]): JsonType[] {
  if (allowed === DISJOINT_TYPES) return types;
  const allowsIntegers =
    allowed.includes("integer") || allowed.includes("number");
  return types
    .map((type) =>
      type === "number" && !allowed.includes(type) ? "integer" : type,
    )
    .filter((type) =>
      type === "integer" ? allowsIntegers : allowed.includes(type),
    );
}

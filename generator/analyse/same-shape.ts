import { jsonKey, type JsonValue } from "../model/json.js";
import type { Lookup } from "../model/lookup.js";
import {
  assertions,
  isAnything,
  type JsonType,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import { conjuncts, constantsOf, fieldsOf } from "../model/shape.js";

/**
 * Where the built-in core accepts `null` or fractions that the published one
 * does not. A copy of either is a copy of the core.
 */
const CORRECTED = ["core#JSONValue", "core#ElicitResult"];

/** Keywords that are compared in their merged form, or are already looked through. */
const MERGED = new Set<string>([
  "$ref",
  "allOf",
  "type",
  "enum",
  "properties",
  "required",
]);

/**
 * Whether two schemas say the same, however they are split into definitions and
 * bases. Prose, order and the corrections of the built-in core play no part.
 */
export function sameShape(
  first: Schema,
  second: Schema,
  lookup: Lookup,
): boolean {
  const numbers = new Map<SchemaObject, number>();
  /** Pairs that are the same, or are being compared further up. */
  const assumed: string[] = [];
  const different = new Set<string>();

  const numberOf = (part: SchemaObject) =>
    numbers.get(part) ?? numbers.set(part, numbers.size).size - 1;

  function same(a: Schema[], b: Schema[], corrected: boolean): boolean {
    const [left, right] = [conjuncts(a, lookup), conjuncts(b, lookup)];
    if (!left.every(isObject) || !right.every(isObject)) {
      return left.includes(false) === right.includes(false);
    }
    const pair = `${left.map(numberOf).join()}:${right.map(numberOf).join()}`;
    if (assumed.includes(pair)) return true;
    if (different.has(pair)) return false;
    const mark = assumed.push(pair) - 1;
    corrected ||= right.some(({ $ref }) => $ref && CORRECTED.includes($ref));
    if (
      sameValues(left, right, corrected) &&
      sameFields(a, b, corrected) &&
      sameRest(left, right, corrected)
    ) {
      return true;
    }
    assumed.length = mark;
    different.add(pair);
    return false;
  }

  function sameValues(
    left: SchemaObject[],
    right: SchemaObject[],
    corrected: boolean,
  ): boolean {
    const values = (parts: SchemaObject[]) =>
      constantsOf(parts, lookup)?.map(jsonKey).sort().join() ??
      typesOf(parts, corrected);
    return values(left) === values(right);
  }

  function sameFields(a: Schema[], b: Schema[], corrected: boolean): boolean {
    const [left, right] = [fieldsOf(a, lookup), fieldsOf(b, lookup)];
    return (
      left.size === right.size &&
      [...left].every(([name, field]) => {
        const other = right.get(name);
        if (other?.required !== field.required) return false;
        // A published result leaves its kind unsaid, where the core in use has a constant.
        if (name === "resultType" && !constantsOf(field.schemas, lookup))
          return true;
        return same(field.schemas, other.schemas, corrected);
      })
    );
  }

  function sameRest(
    left: SchemaObject[],
    right: SchemaObject[],
    corrected: boolean,
  ): boolean {
    const keywords = new Set([...left, ...right].flatMap(assertions));
    return [...keywords].every((keyword) => {
      if (MERGED.has(keyword)) return true;
      const [a, b] = [valuesOf(left, keyword), valuesOf(right, keyword)];
      const unordered = keyword === "anyOf" || keyword === "oneOf";
      return unordered
        ? sameMembers(a.flat(), b.flat(), corrected)
        : sameValue(a, b, corrected);
    });
  }

  function sameMembers(
    a: unknown[],
    b: unknown[],
    corrected: boolean,
  ): boolean {
    return (
      a.every((x) => b.some((y) => sameValue(x, y, corrected))) &&
      b.every((y) => a.some((x) => sameValue(x, y, corrected)))
    );
  }

  /** Compares the value of a keyword: a bound, a schema, or a list or map of them. */
  function sameValue(a: unknown, b: unknown, corrected: boolean): boolean {
    if (isSchemaObject(a) && isSchemaObject(b))
      return same([a], [b], corrected);
    if (typeof a !== "object" || typeof b !== "object") return a === b;
    const [left, right] = [
      Object.entries(a as object),
      new Map(Object.entries(b as object)),
    ];
    return (
      left.length === right.size &&
      left.every(([key, value]) => sameValue(value, right.get(key), corrected))
    );
  }

  return same([first], [second], false);
}

function isObject(part: SchemaObject | false): part is SchemaObject {
  return part !== false;
}

function isSchemaObject(value: unknown): value is SchemaObject {
  return (
    typeof (value as { at?: { line?: JsonValue } } | undefined)?.at?.line ===
    "number"
  );
}

/** A keyword's values in the parts, without those that allow anything. */
function valuesOf(
  parts: SchemaObject[],
  keyword: keyof SchemaObject,
): unknown[] {
  const open = keyword === "additionalProperties" || keyword === "items";
  return parts
    .map((part) => part[keyword])
    .filter(
      (value) => value !== undefined && !(open && isAnything(value as Schema)),
    );
}

function typesOf(parts: SchemaObject[], corrected: boolean): string {
  const blur = (types: JsonType[]) =>
    types
      .filter((type) => type !== "null")
      .map((type) => (type === "integer" ? "number" : type));
  const lists = parts.flatMap(({ type }) =>
    type ? [(corrected ? blur(type) : type).toSorted().join()] : [],
  );
  return [...new Set(lists)].sort().join(";");
}

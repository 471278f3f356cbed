import { ts } from "@ts-morph/common";
import {
  isJsonObject,
  toJsonKey,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { escapePattern } from "../../model/patterns.js";

const { TypeFlags } = ts;

const RADIX = "0[xX][\\da-fA-F]+|0[bB][01]+|0[oO][0-7]+";

/** The compiler lets `${number}` be any text that `Number` reads, even a blank one. */
const NUMBER = `(?:\\s*(?:[+-]?(?:\\d+(?:\\.\\d*)?|\\.\\d+)(?:[eE][+-]?\\d+)?|${RADIX})\\s*|\\s+)`;

/** A key is a number only if it is written as JavaScript prints one. */
const NUMBER_KEY = "^-?(?:0|[1-9]\\d*)(?:\\.\\d*[1-9])?(?:e[+-]\\d+)?$";

const ANY_CHARACTER = "[\\s\\S]";

/** The characters that each of the compiler's mappings leaves unchanged, and whether it maps more than the first. */
const CASES = new Map([
  ["Uppercase", { kept: "\\P{Changes_When_Uppercased}", isWhole: true }],
  ["Lowercase", { kept: "\\P{Changes_When_Lowercased}", isWhole: true }],
  ["Capitalize", { kept: "\\P{Changes_When_Uppercased}", isWhole: false }],
  ["Uncapitalize", { kept: "\\P{Changes_When_Lowercased}", isWhole: false }],
]);

/** Converts a type that contains no other type. Undefined for any other type, and for one that JSON cannot carry. */
export function convertScalar(
  checker: ts.TypeChecker,
  type: ts.Type,
): JsonObject | undefined {
  const { flags } = type;
  if (flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
  if (flags & TypeFlags.String) return { type: "string" };
  if (flags & TypeFlags.Null) return { type: "null" };
  if (flags & TypeFlags.NonPrimitive) return { type: ["object", "array"] };
  if (type.isStringLiteral()) return { type: "string", const: type.value };
  if (type.isNumberLiteral()) return { type: "number", const: type.value };
  // The member of an enum is any number if the compiler cannot compute it.
  if (flags & (TypeFlags.Number | TypeFlags.Enum)) return { type: "number" };
  if (flags & TypeFlags.BooleanLiteral) {
    return { type: "boolean", const: checker.typeToString(type) === "true" };
  }
  const pattern = flags & TypeFlags.StringLike && writePattern(type);
  return pattern ? { type: "string", pattern: `^${pattern}$` } : undefined;
}

/** The pattern of the keys that an index signature applies to. */
export function writeKeyPattern(type: ts.Type): string | undefined {
  if (type.flags & TypeFlags.Number) return NUMBER_KEY;
  const pattern = writePattern(type);
  return pattern && `^${pattern}$`;
}

/**
 * The pattern, without anchors, of the texts that a type stands for in a template literal. It takes
 * every text that the type can produce. So `${string}-${number}` takes "a-b-1", which the compiler
 * splits at the first hyphen and rejects.
 */
function writePattern(type: ts.Type): string | undefined {
  if (type.flags & (TypeFlags.String | TypeFlags.Any))
    return `${ANY_CHARACTER}*`;
  if (type.flags & TypeFlags.Number) return NUMBER;
  if (type.flags & TypeFlags.BigInt) return `-?(?:0|[1-9]\\d*|${RADIX})`;
  if (type.isIntersection()) return type.types.map(writePattern).find(Boolean);
  if (type.flags & TypeFlags.StringMapping) return writeCasePattern(type);
  if (!(type.flags & TypeFlags.TemplateLiteral)) return undefined;
  const { texts, types } = type as ts.TemplateLiteralType;
  const holes = types.map(writePattern);
  if (holes.includes(undefined)) return undefined;
  return texts
    .map(escapePattern)
    .map((text, index) => text + (holes[index] ?? ""))
    .join("");
}

/** In `Capitalize<Lowercase<string>>`, the outermost mapping that reaches a character decides its case. */
function writeCasePattern(mapping: ts.Type): string | undefined {
  let first: string | undefined;
  let rest: string | undefined;
  let type = mapping;
  while (type.flags & TypeFlags.StringMapping) {
    const { kept, isWhole } = CASES.get(type.symbol.name) ?? {};
    first ??= kept;
    if (isWhole) rest ??= kept;
    type = (type as ts.StringMappingType).type;
  }
  if (type.flags & TypeFlags.TemplateLiteral) return writePattern(type);
  if (first === undefined) return undefined;
  return first === rest
    ? `${first}*`
    : `(?:${first}${rest ?? ANY_CHARACTER}*)?`;
}

/** Combines schemas that must all hold into one. */
export function intersect(parts: JsonObject[]): JsonObject {
  const allOf = [
    ...new Map(parts.map((one) => [toJsonKey(one), one])).values(),
  ];
  return (allOf.length === 1 && allOf[0]) || { allOf };
}

/** A union as a person would write it, with the constants of one type in one list. */
export function unite(members: JsonObject[]): JsonObject {
  if (members.length === 1 && members[0]) return members[0];
  const lists = new Map<JsonValue | undefined, JsonValue[]>();
  const listed = new Set<JsonValue>();
  const branches = members.flatMap((member): JsonObject[] => {
    const { type, const: value, ...others } = member;
    if (value === undefined || Object.keys(others).length > 0) return [member];
    if (listed.has(value)) return [];
    listed.add(value);
    const list = lists.get(type);
    if (list) {
      list.push(value);
      return [];
    }
    const values = [value];
    lists.set(type, values);
    return [{ type: type ?? null, enum: values }];
  });
  for (const branch of branches) {
    const values = lists.get(branch["type"]);
    if (!values || branch["enum"] !== values) continue;
    if (values.length === 1) branch["const"] = values[0] ?? null;
    if (values.length === 1 || branch["type"] === "boolean")
      delete branch["enum"];
  }
  const distinct = new Map(branches.map((one) => [toJsonKey(one), one]));
  const [first = { not: {} }, second] = distinct.values();
  return second ? { anyOf: [...distinct.values()] } : first;
}

/** `false` for the schema of `never`, since that is how schemas forbid a property or an item. */
export function simplifyNever(schema: JsonObject): JsonObject | false {
  const { not = null } = schema;
  return isJsonObject(not) && Object.keys(not).length === 0 ? false : schema;
}

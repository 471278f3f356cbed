import {
  listExactKeys,
  isUnsafeInteger,
  setExactKeys,
} from "../../model/exact-numbers.js";
import { hasType } from "../../model/json-types.js";
import { toJsonKey, type JsonValue } from "../../model/json.js";
import {
  listAssertions,
  isAnything,
  findSoleReference,
  takeKeywords,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";

const MAY_REJECT_NULL = ["$ref", "allOf", "anyOf", "oneOf", "not", "if"];

/**
 * Rewrites keywords that have several equivalent spellings into one. The
 * subschemas must be simplified already. `onDropped` is called with each listed
 * value that has the wrong type.
 */
export function simplify(
  schema: SchemaObject,
  onDropped: (value: JsonValue) => void,
): Schema {
  if (schema.not !== undefined && isAnything(schema.not)) return false;

  for (const keyword of ["anyOf", "oneOf"] as const) {
    const members = schema[keyword];
    if (schema.enum || !members?.every(isConstantList)) continue;
    const keys = members.flatMap((member) => listExactKeys(member, "enum"));
    // A `oneOf` rejects a value that two of its members list, so it cannot
    // become an `enum`.
    if (keyword === "oneOf" && new Set(keys).size < keys.length) continue;
    const description = describeConstants(schema, members);
    if (description) schema.description = description;
    schema.enum = members.flatMap((member) => member.enum ?? []);
    setExactKeys(schema, "enum", keys);
    Reflect.deleteProperty(schema, keyword);
  }

  if (schema.type?.includes("number"))
    schema.type = schema.type.filter((name) => name !== "integer");
  const { type } = schema;
  if (schema.enum) {
    const fits = (value: JsonValue) =>
      type?.some((name) => hasType(value, name)) ?? true;
    for (const value of schema.enum) if (!fits(value)) onDropped(value);
    schema.enum = dropDuplicates(schema.enum).filter(fits);
    if (schema.enum.length === 0) return false;
    if (schema.exact?.enum) {
      const keys = [...new Set(schema.exact.enum)];
      const kept = keys.filter((key) => fits(JSON.parse(key) as JsonValue));
      setExactKeys(schema, "enum", kept);
    }
    // `type` is redundant beside `enum`, except that `integer` is what rejects
    // a number past 2^53, which may have been rounded.
    if (!type?.includes("integer") || !schema.enum.some(isUnsafeInteger))
      delete schema.type;
  }

  // Draft-07 exporters wrap a reference so that they can describe it.
  const [only, ...others] = schema.allOf ?? [];
  const wrapped =
    only !== undefined && others.length === 0 && findSoleReference(only);
  if (wrapped && !schema.$ref) {
    schema.$ref = wrapped;
    delete schema.allOf;
  }

  if (isAnyString(schema.propertyNames)) delete schema.propertyNames;
  if (schema.uniqueItems === false) delete schema.uniqueItems;
  return schema;
}

/** What OpenAPI's `nullable` means: the simple schema's values, and `null`. */
export function allowNull(schema: Schema, at: SchemaObject["at"]): Schema {
  const onlyNull: SchemaObject = { at, type: ["null"] };
  if (typeof schema === "boolean") return schema || onlyNull;
  const keywords = listAssertions(schema);
  if (!keywords.some((keyword) => MAY_REJECT_NULL.includes(keyword))) {
    if (schema.type)
      schema.type = [...new Set([...schema.type, "null" as const])];
    if (schema.enum) schema.enum = dropDuplicates([...schema.enum, null]);
    if (schema.exact?.enum)
      schema.exact.enum = [...new Set([...schema.exact.enum, "null"])];
    return schema;
  }
  // The union takes over the annotations.
  const union = takeKeywords(
    schema,
    (Object.keys(schema) as (keyof SchemaObject)[]).filter(
      (key) => key !== "at" && !keywords.includes(key),
    ),
  );
  return { ...union, anyOf: [schema, onlyNull] };
}

function isConstantList(member: Schema): member is SchemaObject {
  return typeof member === "object" && listAssertions(member).join() === "enum";
}

/** The description of a union of constants, then a list of those that have their own. */
function describeConstants(
  union: SchemaObject,
  members: SchemaObject[],
): string {
  const lines = members.flatMap((member) => {
    const text = (member.description ?? member.title)?.trim();
    const values = listExactKeys(member, "enum").map((key) => `\`${key}\``);
    return text ? `- ${values.join(", ")}: ${text.replace(/\s+/g, " ")}` : [];
  });
  return [union.description, lines.join("\n")].filter(Boolean).join("\n\n");
}

function dropDuplicates(values: JsonValue[]): JsonValue[] {
  return [
    ...new Map(values.map((value) => [toJsonKey(value), value])).values(),
  ];
}

function isAnyString(schema: Schema | undefined): boolean {
  return (
    typeof schema === "object" &&
    schema.format === undefined &&
    listAssertions(schema).length === 1 &&
    schema.type?.includes("string") === true
  );
}

import { isJsonObject, type JsonValue } from "../../model/json.js";

/** What a keyword's value must be, and how a message says so. */
export type KeywordSyntax = {
  expected: string;
  accepts(value: JsonValue): boolean;
};

const defineSyntax = (
  expected: string,
  accepts: KeywordSyntax["accepts"],
): KeywordSyntax => ({
  expected,
  accepts,
});

function isSchema(value: JsonValue): boolean {
  return typeof value === "boolean" || isJsonObject(value);
}

export function isNameList(value: JsonValue): value is string[] {
  return (
    Array.isArray(value) && value.every((name) => typeof name === "string")
  );
}

const anything = defineSyntax("any value", () => true);
const text = defineSyntax("a string", (value) => typeof value === "string");
const flag = defineSyntax(
  "true or false",
  (value) => typeof value === "boolean",
);
const number = defineSyntax("a number", (value) => typeof value === "number");
const exclusiveBound = defineSyntax(
  number.expected,
  (value) => number.accepts(value) || flag.accepts(value),
);
const list = defineSyntax("an array", Array.isArray);
const count = defineSyntax(
  "a whole number, 0 or more",
  (value) => Number.isInteger(value) && Number(value) >= 0,
);
const schema = defineSyntax("a schema (an object, true or false)", isSchema);
const schemaList = defineSyntax(
  "an array of one or more schemas",
  (value) => Array.isArray(value) && value.length > 0,
);
const schemaMap = defineSyntax(
  "an object whose values are schemas",
  isJsonObject,
);

/** The keywords that can reject a value. */
const ASSERTIONS = {
  $ref: text,
  type: defineSyntax(
    "a type name or an array of them",
    (value) =>
      typeof value === "string" || (isNameList(value) && value.length > 0),
  ),
  const: anything,
  enum: list,
  allOf: schemaList,
  anyOf: schemaList,
  oneOf: schemaList,
  not: schema,
  if: schema,
  then: schema,
  else: schema,
  minimum: number,
  maximum: number,
  // Draft-04 and OpenAPI 3.0 write true or false, about the bound beside it.
  exclusiveMinimum: exclusiveBound,
  exclusiveMaximum: exclusiveBound,
  multipleOf: defineSyntax(
    "a number above 0",
    (value) => typeof value === "number" && value > 0,
  ),
  minLength: count,
  maxLength: count,
  pattern: text,
  // Zod writes an empty array for the empty tuple.
  prefixItems: list,
  items: defineSyntax(
    schema.expected,
    (value) => isSchema(value) || Array.isArray(value),
  ),
  additionalItems: schema,
  unevaluatedItems: schema,
  contains: schema,
  minContains: count,
  maxContains: count,
  minItems: count,
  maxItems: count,
  uniqueItems: flag,
  properties: schemaMap,
  patternProperties: schemaMap,
  additionalProperties: schema,
  unevaluatedProperties: schema,
  propertyNames: schema,
  required: defineSyntax(
    "an array of property names, beside the object's `properties`",
    isNameList,
  ),
  dependentRequired: defineSyntax(
    "an object whose values are arrays of property names",
    (value) => isJsonObject(value) && Object.values(value).every(isNameList),
  ),
  dependentSchemas: schemaMap,
  dependencies: defineSyntax(
    "an object whose values are schemas or arrays of property names",
    (value) =>
      isJsonObject(value) &&
      Object.values(value).every(
        (entry) => isSchema(entry) || isNameList(entry),
      ),
  ),
  minProperties: count,
  maxProperties: count,
  // OpenAPI 3.0's spelling of `"type": [..., "null"]`, which schemars can write.
  nullable: flag,
  discriminator: defineSyntax(
    'an object with a "propertyName"',
    (value) =>
      text.accepts(value) ||
      (isJsonObject(value) && typeof value["propertyName"] === "string"),
  ),
};

/** Known keywords that neither reject a value nor change generated code. Some are exporters' habits. */
export const PASSED_OVER = [
  "$comment",
  "readOnly",
  "writeOnly",
  "contentEncoding",
  "contentMediaType",
  "contentSchema",
  "markdownDescription",
  "externalDocs",
  "xml",
];

export const KEYWORDS: ReadonlyMap<string, KeywordSyntax> = new Map([
  ...Object.entries({
    ...ASSERTIONS,
    $schema: text,
    $id: text,
    id: anything,
    $anchor: text,
    $recursiveAnchor: anything,
    $dynamicAnchor: text,
    $defs: schemaMap,
    definitions: schemaMap,
    title: text,
    description: text,
    deprecated: defineSyntax(
      "true or false",
      (value) => flag.accepts(value) || text.accepts(value),
    ),
    default: anything,
    examples: anything,
    example: anything,
    format: text,
  }),
  ...PASSED_OVER.map((keyword) => [keyword, anything] as const),
]);

export const UNSUPPORTED: ReadonlySet<string> = new Set([
  "$dynamicRef",
  "$recursiveRef",
  "$vocabulary",
]);

export function isAssertion(keyword: string): boolean {
  return Object.hasOwn(ASSERTIONS, keyword) || UNSUPPORTED.has(keyword);
}

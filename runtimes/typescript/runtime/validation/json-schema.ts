import { isObject } from "./values.js";
import type { Validator } from "./validator.js";

type JsonSchema = Record<string, unknown>;

/** The entries of a `$defs`, in JSON Schema 2020-12. Every reference in them leads to one of them. */
export type Definitions = Record<string, JsonSchema>;

/** `target` is `draft-2020-12` or `draft-07`. Any other throws, and so does a keyword that draft-07 lacks. */
type Convert = (options: { readonly target: string }) => JsonSchema;

/** A validator that is also a [Standard JSON Schema](https://standardschema.dev/json-schema), so it can be a tool's `inputSchema`. */
export type JsonSchemaValidator<T> = {
  readonly "~standard": Validator<T>["~standard"] & {
    readonly jsonSchema: { readonly input: Convert; readonly output: Convert };
  };
};

/** Validation changes no value, so the input and the output have one schema. */
export function addJsonSchema<T>(
  validator: Validator<T>,
  definitions: Definitions,
  name: string,
): JsonSchemaValidator<T> {
  const convert: Convert = ({ target }) =>
    extractSchema(definitions, name, target);
  const jsonSchema = { input: convert, output: convert };
  return { "~standard": { ...validator["~standard"], jsonSchema } };
}

const SINGLES =
  "not if then else items contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties";
const LISTS = "allOf anyOf oneOf prefixItems";
const MAPS = "properties patternProperties dependentSchemas";

/** A copy of one definition, with only the others that it needs. */
function extractSchema(
  definitions: Definitions,
  name: string,
  target: string,
): JsonSchema {
  if (target !== "draft-2020-12" && target !== "draft-07")
    throw new Error(`The schema of ${name} cannot be written as ${target}`);
  const isOld = target === "draft-07";
  const needed = new Set<string>();

  function visit(schema: unknown): void {
    if (!isObject(schema)) return;
    const read = (keywords: string) =>
      keywords.split(" ").map((keyword) => schema[keyword]);
    const collections = [...read(LISTS), ...read(MAPS)];
    read(SINGLES).forEach(visit);
    for (const each of collections) Object.values(each ?? {}).forEach(visit);
    if (typeof schema["$ref"] === "string") {
      const key = schema["$ref"].slice("#/$defs/".length);
      needed.add(
        decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"),
      );
      if (isOld) schema["$ref"] = `#/definitions/${key}`;
    }
    if (isOld) rewriteForDraft7(schema, name);
  }

  function copy(key: string): JsonSchema {
    const schema = JSON.parse(JSON.stringify(definitions[key])) as JsonSchema;
    visit(schema);
    return schema;
  }

  const root = copy(name);
  const others = [];
  // The loop also reaches the names that each copy adds.
  for (const key of needed) others.push([key, copy(key)] as const);
  return {
    $schema: isOld
      ? "http://json-schema.org/draft-07/schema#"
      : "https://json-schema.org/draft/2020-12/schema",
    ...root,
    ...(others.length > 0 && {
      [isOld ? "definitions" : "$defs"]: Object.fromEntries(others),
    }),
  };
}

/** Changes one schema object in place. */
function rewriteForDraft7(schema: JsonSchema, name: string): void {
  const lacking = Object.keys(schema).find((keyword) =>
    /^(unevaluated|(min|max)Contains)/.test(keyword),
  );
  if (lacking)
    throw new Error(
      `The schema of ${name} has ${lacking}, and draft-07 lacks it`,
    );

  const take = (keyword: string) => {
    const value = schema[keyword];
    Reflect.deleteProperty(schema, keyword);
    return value;
  };
  if (schema["prefixItems"]) {
    if ("items" in schema) schema["additionalItems"] = take("items");
    schema["items"] = take("prefixItems");
  }
  // Draft-07 ignores whatever stands beside a reference.
  const reference = Object.keys(schema).length > 1 && take("$ref");
  const moved = [
    ...(reference ? [{ $ref: reference }] : []),
    ...[take("dependentRequired"), take("dependentSchemas")].flatMap(
      (dependencies) => (dependencies ? { dependencies } : []),
    ),
  ];
  if (moved.length > 0) schema["allOf"] = [moved, schema["allOf"] ?? []].flat();
}

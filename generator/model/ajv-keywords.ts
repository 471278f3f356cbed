import type { Ajv2020, ErrorObject } from "ajv/dist/2020.js";
import type { SchemaValidateFunction } from "ajv/dist/types/index.js";
import { childPointer, isJsonObject, type JsonValue } from "./json.js";
import { patternFlags, type Schema, type SchemaObject } from "./schema.js";

type Container = Extract<JsonValue, object>;

type Fault = Partial<ErrorObject>;

/**
 * Ajv departs from the specification on `contains` and the `unevaluated`
 * keywords, and its tracking of what was evaluated can emit code that throws.
 */
export function replaceKeywords(ajv: Ajv2020): void {
  const accepts = (schema: Schema, value: JsonValue) =>
    ajv.validate(schema, value);

  /** The schemas that describe the same value as this one, and that it satisfies. */
  function applied(schema: SchemaObject, value: Container): SchemaObject[] {
    const { $ref, allOf = [], anyOf = [], oneOf = [], if: condition } = schema;
    const dependents = Object.entries(schema.dependentSchemas ?? {}).filter(
      ([key]) => isJsonObject(value) && Object.hasOwn(value, key),
    );
    const inner = [
      $ref && (ajv.getSchema($ref)?.schema as Schema),
      ...allOf,
      ...[...anyOf, ...oneOf].filter((member) => accepts(member, value)),
      ...dependents.map(([, dependent]) => dependent),
    ];
    if (condition !== undefined) {
      const holds = accepts(condition, value);
      inner.push(...(holds ? [condition, schema.then] : [schema.else]));
    }
    return inner
      .filter((part) => typeof part === "object")
      .flatMap((part) => [part, ...applied(part, value)]);
  }

  function define(
    keyword: keyof SchemaObject,
    type: "array" | "object",
    faultsOf: (own: Schema, value: Container, parent: SchemaObject) => Fault[],
  ): void {
    const validate: SchemaValidateFunction = (
      own: Schema,
      value: Container,
      parent,
      context,
    ) => {
      validate.errors = faultsOf(own, value, parent as SchemaObject).map(
        ({ instancePath = "", ...fault }) => ({
          keyword,
          params: {},
          ...fault,
          instancePath: (context?.instancePath ?? "") + instancePath,
        }),
      );
      return validate.errors.length === 0;
    };
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      type,
      validate,
      // Ajv can skip the keywords that follow `prefixItems`.
      ...(type === "array" && { before: "prefixItems" }),
    });
  }

  function defineUnevaluated(
    keyword: "unevaluatedItems" | "unevaluatedProperties",
    type: "array" | "object",
    evaluates: (part: SchemaObject, key: string, member: JsonValue) => boolean,
  ): void {
    define(keyword, type, (own, value, parent) => {
      const inner = applied(parent, value);
      if (inner.some((part) => part[keyword] !== undefined)) return [];
      return Object.entries(value).flatMap(([key, member]): Fault[] => {
        if ([parent, ...inner].some((part) => evaluates(part, key, member)))
          return [];
        if (own === false)
          return [{ message: `must NOT have ${JSON.stringify(key)}` }];
        if (accepts(own, member)) return [];
        return (ajv.errors ?? []).map((error) => ({
          ...error,
          instancePath: childPointer("", key) + error.instancePath,
        }));
      });
    });
  }

  ajv.opts.unevaluated = false;
  define(
    "contains",
    "array",
    (own, items, { minContains = 1, maxContains = Infinity }) => {
      const { length } = Object.values(items).filter((item) =>
        accepts(own, item),
      );
      if (length >= minContains && length <= maxContains) return [];
      const bound =
        length < minContains
          ? `at least ${minContains}`
          : `at most ${maxContains}`;
      return [{ message: `must contain ${bound} valid item(s)` }];
    },
  );
  defineUnevaluated(
    "unevaluatedItems",
    "array",
    ({ prefixItems = [], items, contains = false }, index, item) =>
      items !== undefined ||
      Number(index) < prefixItems.length ||
      accepts(contains, item),
  );
  defineUnevaluated(
    "unevaluatedProperties",
    "object",
    ({ properties = {}, patternProperties = {}, additionalProperties }, key) =>
      additionalProperties !== undefined ||
      Object.hasOwn(properties, key) ||
      Object.keys(patternProperties).some((pattern) =>
        new RegExp(pattern, patternFlags(pattern)).test(key),
      ),
  );
}

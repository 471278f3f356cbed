import { isJsonObject, getOwn } from "../../generator/model/json.js";
import { createLookup } from "../../generator/model/lookup.js";
import type { Model } from "../../generator/model/model.js";
import { isAnything } from "../../generator/model/schema.js";
import { evaluate } from "../../generator/values/evaluate.js";

/**
 * Gives a copy of a value without its undeclared fields. A field is declared
 * when a schema that its object satisfies names it, matches it or gives it a type.
 */
export function createStripper(model: Model) {
  const lookup = createLookup(model);

  function satisfied(schema, value) {
    if (typeof schema !== "object") return [];
    const passes = (branch) => evaluate([branch], value, lookup).valid;
    const condition =
      schema.if === undefined
        ? []
        : passes(schema.if)
          ? [schema.if, schema.then]
          : [schema.else];
    const inner = [
      schema.$ref && lookup(schema.$ref).schema,
      ...(schema.allOf ?? []),
      // One member of a union describes a value, as in TypeScript.
      schema.anyOf?.find(passes),
      schema.oneOf?.find(passes),
      ...condition,
      ...Object.entries(schema.dependentSchemas ?? {})
        .filter(([name]) => isJsonObject(value) && Object.hasOwn(value, name))
        .map(([, dependent]) => dependent),
    ];
    return [schema, ...inner.flatMap((one) => satisfied(one, value))];
  }

  function ofField(schema, name) {
    const named = [
      getOwn(schema.properties, name),
      ...Object.entries(schema.patternProperties ?? {})
        .filter(([pattern]) => new RegExp(pattern, "u").test(name))
        .map(([, matched]) => matched),
    ].filter((one) => one !== undefined);
    if (named.length > 0) return named;
    if (!isAnything(schema.additionalProperties ?? true)) {
      return [schema.additionalProperties];
    }
    return schema.required?.includes(name) ? [true] : [];
  }

  return function strip(schemas, value) {
    const parts = schemas.flatMap((schema) => satisfied(schema, value));
    if (parts.some((schema) => schema.enum)) return value;
    if (Array.isArray(value)) {
      return value.map((item, index) =>
        strip(
          parts.map((schema) => schema.prefixItems?.[index] ?? schema.items),
          item,
        ),
      );
    }
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([name, field]) => {
        const applying = parts.flatMap((schema) => ofField(schema, name));
        return applying.length > 0 ? [[name, strip(applying, field)]] : [];
      }),
    );
  };
}

import { own } from "../../model/json.js";
import { isAnything, type SchemaObject } from "../../model/schema.js";
import { isPlainKey, stringLiteral } from "../text.js";
import { counted, list, when } from "./code.js";
import { partName } from "./function-names.js";
import type { Scope } from "./scope.js";
import { apply, checkOf, useOf } from "./use.js";

/** The statements for some of a schema's keywords. */
export type Rules = (
  schema: SchemaObject,
  name: string,
  scope: Scope,
) => string[];

/** The code that reads a property of the value in hand. */
export function property(key: string, scope: Scope): string {
  const literal = stringLiteral(key);
  if (key in Object.prototype)
    return `${scope.runtime("own")}(value, ${literal})`;
  return isPlainKey(key) ? `value.${key}` : `value[${literal}]`;
}

function failWhen(condition: string, message: string, scope: Scope): string[] {
  return when(condition, [`${scope.call("fail", stringLiteral(message))};`]);
}

/** A lower and an upper bound on the size of something. */
function sizeRules(
  [least, most]: (number | undefined)[],
  nouns: [one: string, many?: string],
  isOutside: (operator: "<" | ">", bound: number) => string,
  scope: Scope,
): string[] {
  const rule = (operator: "<" | ">", side: string, bound: number) =>
    failWhen(
      isOutside(operator, bound),
      `must have at ${side} ${counted(bound, ...nouns)}`,
      scope,
    );
  return [
    ...(least ? rule("<", "least", least) : []),
    ...(most === undefined ? [] : rule(">", "most", most)),
  ];
}

const NUMBER_BOUNDS = [
  ["minimum", "<", "at least"],
  ["exclusiveMinimum", "<=", "greater than"],
  ["maximum", ">", "at most"],
  ["exclusiveMaximum", ">=", "less than"],
] as const;

export const numberRules: Rules = (schema, _name, scope) => {
  const lines = NUMBER_BOUNDS.flatMap(([keyword, operator, words]) => {
    const bound = schema[keyword];
    if (bound === undefined) return [];
    return failWhen(
      `value ${operator} ${bound}`,
      `must be ${words} ${bound}`,
      scope,
    );
  });
  const divisor = schema.multipleOf;
  if (divisor === undefined) return lines;
  const test = `!${scope.runtime("isMultiple")}(value, ${divisor})`;
  return [
    ...lines,
    ...failWhen(test, `must be a multiple of ${divisor}`, scope),
  ];
};

export const stringRules: Rules = (schema, name, scope) => {
  const lines = sizeRules(
    [schema.minLength, schema.maxLength],
    ["character"],
    (operator, bound) =>
      `${scope.runtime(operator === "<" ? "isShorter" : "isLonger")}(value, ${bound})`,
    scope,
  );
  if (schema.pattern === undefined) return lines;
  const test = `!${scope.pattern(schema.pattern, name)}.test(value)`;
  const message = `must match the pattern ${schema.pattern}`;
  return [...lines, ...failWhen(test, message, scope)];
};

export const arrayRules: Rules = (schema, name, scope) => {
  const { prefixItems = [], items = true, contains } = schema;
  const lines = sizeRules(
    [schema.minItems, schema.maxItems],
    ["item"],
    (operator, bound) => `value.length ${operator} ${bound}`,
    scope,
  );
  prefixItems.forEach((item, index) => {
    if (isAnything(item)) return;
    const use = useOf(item, partName(name, `item ${index}`), scope);
    lines.push(`${scope.call("item", "value", `${index}`, ...use)};`);
  });
  if (!isAnything(items)) {
    const check = checkOf(items, partName(name, "item"), scope);
    const from = prefixItems.length > 0 ? [`${prefixItems.length}`] : [];
    lines.push(`${scope.call("items", "value", check, ...from)};`);
  }
  if (contains !== undefined) {
    const check = checkOf(contains, partName(name, "contains"), scope);
    const bounds = [schema.minContains ?? 1, schema.maxContains ?? []].flat();
    lines.push(
      `${scope.call("contains", "value", check, ...bounds.map(String))};`,
    );
  }
  if (schema.uniqueItems) lines.push(`${scope.call("uniqueItems", "value")};`);
  return lines;
};

export const objectRules: Rules = (schema, name, scope) => [
  ...namedProperties(schema, name, scope),
  ...unnamedProperties(schema, name, scope),
  ...dependencies(schema, name, scope),
  ...sizeRules(
    [schema.minProperties, schema.maxProperties],
    ["property", "properties"],
    (operator, bound) =>
      `${scope.runtime("keysOf")}(value).length ${operator} ${bound}`,
    scope,
  ),
];

const namedProperties: Rules = (schema, name, scope) => {
  const required = new Set(schema.required);
  const keys = new Set([...Object.keys(schema.properties ?? {}), ...required]);
  return [...keys].flatMap((key) => {
    const member = own(schema.properties, key) ?? true;
    const presence = required.has(key) ? "required" : "optional";
    if (presence === "optional" && isAnything(member)) return [];
    const use = useOf(member, partName(name, key), scope);
    return `${scope.call(presence, stringLiteral(key), property(key, scope), ...use)};`;
  });
};

const unnamedProperties: Rules = (schema, name, scope) => {
  const { additionalProperties = true, propertyNames = true } = schema;
  const lines: string[] = [];
  for (const [source, member] of Object.entries(
    schema.patternProperties ?? {},
  )) {
    if (isAnything(member)) continue;
    const pattern = scope.pattern(source, name);
    const check = checkOf(member, partName(name, "matching"), scope);
    lines.push(`${scope.call("patternProperties", "value", pattern, check)};`);
  }
  if (!isAnything(additionalProperties)) {
    const check = checkOf(additionalProperties, partName(name, "value"), scope);
    const except = list(declaredNames(schema, name, scope));
    lines.push(`${scope.call("otherProperties", "value", check, except)};`);
  }
  if (!isAnything(propertyNames)) {
    const check = checkOf(propertyNames, partName(name, "key"), scope);
    lines.push(`${scope.call("propertyNames", "value", check)};`);
  }
  return lines;
};

/** The names and patterns under `properties` and `patternProperties`, as code. */
export function declaredNames(
  schema: SchemaObject,
  name: string,
  scope: Scope,
): string[] {
  return [
    ...Object.keys(schema.properties ?? {}).map(stringLiteral),
    ...Object.keys(schema.patternProperties ?? {}).map((source) =>
      scope.pattern(source, name),
    ),
  ];
}

const dependencies: Rules = (schema, name, scope) => {
  const beside = (key: string, lines: string[]) =>
    lines.length > 0
      ? when(`${property(key, scope)} !== undefined`, lines)
      : [];
  const missing = (other: string, key: string) => {
    const texts = [`is required beside ${JSON.stringify(key)}`, other];
    return when(`${property(other, scope)} === undefined`, [
      `${scope.call("fail", ...texts.map(stringLiteral))};`,
    ]);
  };
  return [
    ...Object.entries(schema.dependentRequired ?? {}).flatMap(([key, others]) =>
      beside(
        key,
        others.flatMap((other) => missing(other, key)),
      ),
    ),
    ...Object.entries(schema.dependentSchemas ?? {}).flatMap(([key, part]) =>
      beside(key, apply(part, partName(name, `with ${key}`), scope)),
    ),
  ];
};

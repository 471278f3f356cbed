import { getOwn } from "../../../model/json.js";
import {
  isAnything,
  saysOnly,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { stringLiteral } from "../text.js";
import { list, when } from "./code.js";
import { partName } from "./function-names.js";
import { sizeChecks, type KeywordEmitter } from "./statements.js";
import type { RuntimeName } from "./runtime.js";
import type { ValidatorFile } from "./validator-file.js";
import { apply, checkOf, isPlainEnum, soleScalar, useOf } from "./use.js";

/** The code that reads a property of the value in hand. */
export function property(key: string, file: ValidatorFile): string {
  const literal = stringLiteral(key);
  if (key in Object.prototype)
    return `${file.runtime("own")}(value, ${literal})`;
  // Never `value.key`, which `noPropertyAccessFromIndexSignature` refuses.
  return `value[${literal}]`;
}

export const objectChecks: KeywordEmitter = (schema, name, file) => [
  ...namedProperties(schema, name, file),
  ...unnamedProperties(schema, name, file),
  ...dependencies(schema, name, file),
  ...sizeChecks(
    [schema.minProperties, schema.maxProperties],
    ["property", "properties"],
    (operator, bound) =>
      `${file.runtime("keysOf")}(value).length ${operator} ${bound}`,
    file,
  ),
];

const namedProperties: KeywordEmitter = (schema, name, file) => {
  const required = new Set(schema.required);
  const keys = new Set([...Object.keys(schema.properties ?? {}), ...required]);
  return [...keys].flatMap((key) => {
    const member = getOwn(schema.properties, key) ?? true;
    const presence = required.has(key) ? "required" : "optional";
    if (presence === "optional" && isAnything(member)) return [];
    const [call, ...rest] = specialised(presence, member) ?? [
      presence,
      ...useOf(member, partName(name, key), file),
    ];
    return `${file.call(call, stringLiteral(key), property(key, file), ...rest)};`;
  });
};

/** The runtime's faster function for a common kind of property, and its last argument. */
function specialised(
  presence: "required" | "optional",
  member: Schema,
): [RuntimeName, ...string[]] | undefined {
  if (typeof member === "boolean") return undefined;
  if (member.type?.join() === "string" && saysOnly(member, "type"))
    return [`${presence}String`];
  const tag = soleScalar(member.enum ?? []);
  const isTag = presence === "required" && isPlainEnum(member);
  return isTag && tag ? ["requiredTag", tag] : undefined;
}

const unnamedProperties: KeywordEmitter = (schema, name, file) => {
  const { additionalProperties = true, propertyNames = true } = schema;
  const lines: string[] = [];
  for (const [source, member] of Object.entries(
    schema.patternProperties ?? {},
  )) {
    if (isAnything(member)) continue;
    const pattern = file.pattern(source, name);
    const check = checkOf(member, partName(name, "matching"), file);
    lines.push(`${file.call("patternProperties", "value", pattern, check)};`);
  }
  if (!isAnything(additionalProperties)) {
    const check = checkOf(additionalProperties, partName(name, "value"), file);
    const except = list(declaredKeys(schema, name, file));
    lines.push(`${file.call("otherProperties", "value", check, except)};`);
  }
  if (!isAnything(propertyNames)) {
    const check = checkOf(propertyNames, partName(name, "key"), file);
    lines.push(`${file.call("propertyNames", "value", check)};`);
  }
  return lines;
};

/** The names and patterns under `properties` and `patternProperties`, as code. */
export function declaredKeys(
  schema: SchemaObject,
  name: string,
  file: ValidatorFile,
): string[] {
  return [
    ...Object.keys(schema.properties ?? {}).map(stringLiteral),
    ...Object.keys(schema.patternProperties ?? {}).map((source) =>
      file.pattern(source, name),
    ),
  ];
}

const dependencies: KeywordEmitter = (schema, name, file) => {
  const beside = (key: string, lines: string[]) =>
    lines.length > 0 ? when(`${property(key, file)} !== undefined`, lines) : [];
  const missing = (other: string, key: string) => {
    const texts = [`is required beside ${JSON.stringify(key)}`, other];
    return when(`${property(other, file)} === undefined`, [
      `${file.call("fail", ...texts.map(stringLiteral))};`,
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
      beside(key, apply(part, partName(name, `with ${key}`), file)),
    ),
  ];
};

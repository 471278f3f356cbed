import { getExactText } from "../../../model/exact-numbers.js";
import { getOwn } from "../../../model/json.js";
import { findLengthBeforePatterns } from "../../../model/parts.js";
import {
  isAnything,
  saysOnly,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { printString } from "../text.js";
import { namePart } from "./function-names.js";
import type { RuntimeName } from "./runtime.js";
import {
  printFailure,
  printList,
  printSizeChecks,
  printIf,
  type KeywordEmitter,
} from "./statements.js";
import {
  printApplication,
  chooseCheck,
  isPlainEnum,
  printSoleScalar,
  chooseUse,
} from "./use.js";
import type { ValidatorFile } from "./validator-file.js";

const NUMBER_BOUNDS = [
  ["minimum", "<", "at least"],
  ["exclusiveMinimum", "<=", "greater than"],
  ["maximum", ">", "at most"],
  ["exclusiveMaximum", ">=", "less than"],
] as const;

export const printNumberChecks: KeywordEmitter = (schema, _name, file) => {
  const lines = NUMBER_BOUNDS.flatMap(([keyword, operator, words]) => {
    const bound = schema[keyword];
    if (bound === undefined) return [];
    return printFailure(
      `value ${operator} ${bound}`,
      `must be ${words} ${getExactText(schema, keyword)}`,
      file,
    );
  });
  const divisor = schema.multipleOf;
  if (divisor === undefined) return lines;
  const test = `!${file.runtime("isMultiple")}(value, ${divisor})`;
  return [
    ...lines,
    ...printFailure(
      test,
      `must be a multiple of ${getExactText(schema, "multipleOf")}`,
      file,
    ),
  ];
};

export const printStringChecks: KeywordEmitter = (schema, name, file) => {
  const isOutside = (operator: "<" | ">", bound: number) =>
    `${file.runtime(operator === "<" ? "isShorter" : "isLonger")}(value, ${bound})`;
  const most = findLengthBeforePatterns(schema, file.lookup) ?? Infinity;
  const stopsEarly = most < Infinity;
  const tooLong = `must have at most ${most} character${most === 1 ? "" : "s"}`;
  const lines = [
    ...(stopsEarly
      ? printIf(isOutside(">", most), [
          `return ${file.call("fail", printString(tooLong))};`,
        ])
      : []),
    ...printSizeChecks(
      [schema.minLength, stopsEarly ? undefined : schema.maxLength],
      ["character", "characters"],
      isOutside,
      file,
    ),
  ];
  if (schema.pattern === undefined) return lines;
  const test = `!${file.pattern(schema.pattern, name)}.test(value)`;
  const message = `must match the pattern ${schema.pattern}`;
  return [...lines, ...printFailure(test, message, file)];
};

export const printArrayChecks: KeywordEmitter = (schema, name, file) => {
  const { prefixItems = [], items = true, contains } = schema;
  const lines = printSizeChecks(
    [schema.minItems, schema.maxItems],
    ["item", "items"],
    (operator, bound) => `value.length ${operator} ${bound}`,
    file,
  );
  prefixItems.forEach((item, index) => {
    if (isAnything(item)) return;
    const use = chooseUse(item, namePart(name, `item ${index}`), file);
    lines.push(`${file.call("item", "value", `${index}`, ...use)};`);
  });
  if (!isAnything(items)) {
    const check = chooseCheck(items, namePart(name, "item"), file);
    const from = prefixItems.length > 0 ? [`${prefixItems.length}`] : [];
    lines.push(`${file.call("items", "value", check, ...from)};`);
  }
  if (contains !== undefined) {
    const check = chooseCheck(contains, namePart(name, "contains"), file);
    const bounds = [schema.minContains ?? 1, schema.maxContains ?? []].flat();
    lines.push(
      `${file.call("contains", "value", check, ...bounds.map(String))};`,
    );
  }
  if (schema.uniqueItems) lines.push(`${file.call("uniqueItems", "value")};`);
  return lines;
};

/** The code that reads a property of the value in hand. */
export function printFieldRead(key: string, file: ValidatorFile): string {
  const literal = printString(key);
  if (key in Object.prototype)
    return `${file.runtime("own")}(value, ${literal})`;
  // Never `value.key`, which `noPropertyAccessFromIndexSignature` refuses.
  return `value[${literal}]`;
}

export const printObjectChecks: KeywordEmitter = (schema, name, file) => [
  ...printNamedFields(schema, name, file),
  ...printOtherFields(schema, name, file),
  ...printDependencies(schema, name, file),
  ...printSizeChecks(
    [schema.minProperties, schema.maxProperties],
    ["property", "properties"],
    (operator, bound) =>
      `${file.runtime("listKeys")}(value).length ${operator} ${bound}`,
    file,
  ),
];

const printNamedFields: KeywordEmitter = (schema, name, file) => {
  const required = new Set(schema.required);
  const keys = new Set([...Object.keys(schema.properties ?? {}), ...required]);
  return [...keys].flatMap((key) => {
    const member = getOwn(schema.properties, key) ?? true;
    const presence = required.has(key) ? "required" : "optional";
    if (presence === "optional" && isAnything(member)) return [];
    const [call, ...rest] = findFastCheck(presence, member) ?? [
      presence,
      ...chooseUse(member, namePart(name, key), file),
    ];
    return `${file.call(call, printString(key), printFieldRead(key, file), ...rest)};`;
  });
};

/** The runtime's faster function for a common kind of property, and its last argument. */
function findFastCheck(
  presence: "required" | "optional",
  member: Schema,
): [RuntimeName, ...string[]] | undefined {
  if (typeof member === "boolean") return undefined;
  if (member.type?.join() === "string" && saysOnly(member, "type"))
    return [`${presence}String`];
  const tag = printSoleScalar(member.enum ?? []);
  const isTag = presence === "required" && isPlainEnum(member);
  return isTag && tag ? ["requiredTag", tag] : undefined;
}

const printOtherFields: KeywordEmitter = (schema, name, file) => {
  const { additionalProperties = true, propertyNames = true } = schema;
  const lines: string[] = [];
  for (const [source, member] of Object.entries(
    schema.patternProperties ?? {},
  )) {
    if (isAnything(member)) continue;
    const pattern = file.pattern(source, name);
    const check = chooseCheck(member, namePart(name, "matching"), file);
    lines.push(`${file.call("patternProperties", "value", pattern, check)};`);
  }
  if (!isAnything(additionalProperties)) {
    const check = chooseCheck(
      additionalProperties,
      namePart(name, "value"),
      file,
    );
    const except = printList(printDeclaredKeys(schema, name, file));
    lines.push(`${file.call("otherProperties", "value", check, except)};`);
  }
  if (!isAnything(propertyNames)) {
    const check = chooseCheck(propertyNames, namePart(name, "key"), file);
    lines.push(`${file.call("propertyNames", "value", check)};`);
  }
  return lines;
};

/** The names and patterns under `properties` and `patternProperties`, as code. */
export function printDeclaredKeys(
  schema: SchemaObject,
  name: string,
  file: ValidatorFile,
): string[] {
  return [
    ...Object.keys(schema.properties ?? {}).map(printString),
    ...Object.keys(schema.patternProperties ?? {}).map((source) =>
      file.pattern(source, name),
    ),
  ];
}

const printDependencies: KeywordEmitter = (schema, name, file) => {
  const beside = (key: string, lines: string[]) =>
    lines.length > 0
      ? printIf(`${printFieldRead(key, file)} !== undefined`, lines)
      : [];
  const missing = (other: string, key: string) => {
    const texts = [`is required beside ${JSON.stringify(key)}`, other];
    return printIf(`${printFieldRead(other, file)} === undefined`, [
      `${file.call("fail", ...texts.map(printString))};`,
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
      beside(key, printApplication(part, namePart(name, `with ${key}`), file)),
    ),
  ];
};

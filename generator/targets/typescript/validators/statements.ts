import type { JsonType } from "../../../model/json-types.js";
import type { SchemaObject } from "../../../model/schema.js";
import { printString } from "../text.js";
import type { RuntimeName } from "./runtime.js";
import type { ValidatorFile } from "./validator-file.js";
import { indent } from "./validator-file.js";
// Statements are lists of lines, indented as they nest so that unformatted output is readable too.

/** An `if` statement, or nothing when there is nothing to do. */
export function printIf(condition: string, lines: string[]): string[] {
  const [first, second] = lines;
  if (first === undefined) return [];
  return second === undefined && !first.startsWith("if ")
    ? [`if (${condition}) ${first}`]
    : [`if (${condition}) {`, ...indent(lines), "}"];
}

export function printList(items: string[]): string {
  return `[${items.join(", ")}]`;
}

/** The statements for some of a schema's keywords. */
export type KeywordEmitter = (
  schema: SchemaObject,
  name: string,
  file: ValidatorFile,
) => string[];

export function printFailure(
  condition: string,
  message: string,
  file: ValidatorFile,
): string[] {
  return printIf(condition, [`${file.call("fail", printString(message))};`]);
}

/** A lower and an upper bound on the size of something. */
export function printSizeChecks(
  [least, most]: (number | undefined)[],
  [one, many]: [string, string],
  isOutside: (operator: "<" | ">", bound: number) => string,
  file: ValidatorFile,
): string[] {
  const rule = (operator: "<" | ">", side: string, bound: number) =>
    printFailure(
      isOutside(operator, bound),
      `must have at ${side} ${bound} ${bound === 1 ? one : many}`,
      file,
    );
  return [
    ...(least ? rule("<", "least", least) : []),
    ...(most === undefined ? [] : rule(">", "most", most)),
  ];
}

const TYPES: Record<
  JsonType,
  { noun: string; check?: RuntimeName; printTypeTest?: RuntimeName }
> = {
  null: { noun: "null" },
  boolean: { noun: "a boolean", check: "aBoolean" },
  integer: {
    noun: "an integer",
    check: "anInteger",
    printTypeTest: "isInteger",
  },
  number: { noun: "a number", check: "aNumber", printTypeTest: "isNumber" },
  string: { noun: "a string", check: "aString" },
  array: { noun: "an array", check: "anArray", printTypeTest: "isArray" },
  object: { noun: "an object", check: "anObject", printTypeTest: "isObject" },
};

/** The runtime's check for a type with no further rules. */
export function getTypeCheck(type: JsonType): RuntimeName | undefined {
  return TYPES[type].check;
}

function test(type: JsonType, holds: boolean, file: ValidatorFile): string {
  const predicate = TYPES[type].printTypeTest;
  if (predicate) return `${holds ? "" : "!"}${file.runtime(predicate)}(value)`;
  const operator = holds ? "===" : "!==";
  return type === "null"
    ? `value ${operator} null`
    : `typeof value ${operator} "${type}"`;
}

export function printAnyTypeTest(
  types: JsonType[],
  file: ValidatorFile,
): string {
  return types.map((type) => test(type, true, file)).join(" || ");
}

/** The call that rejects a value for not having one of the types. */
export function printWrongType(types: JsonType[], file: ValidatorFile): string {
  if (types.length === 0) return file.call("nothing", "value");
  const nouns = types.map((type) => TYPES[type].noun).join(", ");
  const message = `must be ${nouns.replace(/, ([^,]+)$/, " or $1")}`;
  return file.call("fail", printString(message));
}

/** Leaves the function unless the value has one of the types. */
export function printTypeGuard(
  types: JsonType[] | undefined,
  file: ValidatorFile,
): string[] {
  if (!types) return [];
  const condition = types.map((type) => test(type, false, file)).join(" && ");
  return printIf(condition, [`return ${printWrongType(types, file)};`]);
}

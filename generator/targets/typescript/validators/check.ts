import {
  findRoundedConstants,
  isUnsafeInteger,
} from "../../../model/exact-numbers.js";
import {
  toDisjointType,
  type DisjointType,
} from "../../../model/json-types.js";
import {
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import { namePart } from "./function-names.js";
import {
  printArrayChecks,
  printNumberChecks,
  printObjectChecks,
  printStringChecks,
} from "./keywords.js";
import {
  printFailure,
  printAnyTypeTest,
  printTypeGuard,
  printIf,
  type KeywordEmitter,
} from "./statements.js";
import { createUnevaluatedEmitter } from "./unevaluated.js";
import { printUnionBody } from "./unions.js";
import {
  printUse,
  printApplication,
  chooseCheck,
  chooseEnumUse,
  findShorthand,
} from "./use.js";
import { printCheckFunction, type ValidatorFile } from "./validator-file.js";

/** The statements of the function that checks a schema. */
export function printCheckBody(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): string[] {
  const use = findShorthand(schema, name, file);
  if (use) return [`${printUse(use)};`];
  return printKeywords(schema as SchemaObject, name, file);
}

/** A schema's own rules come before its bases', because only the first issue at a path is kept, and theirs is the more exact one. */
function printKeywords(
  schema: SchemaObject,
  name: string,
  file: ValidatorFile,
): string[] {
  const forKind = (kind: DisjointType, rules: KeywordEmitter): string[] => {
    const kinds = schema.type?.map(toDisjointType);
    if (kinds && !kinds.includes(kind)) return [];
    const lines = rules(schema, name, file);
    if (lines.length === 0 || kinds?.every((k) => k === kind)) return lines;
    return printIf(printAnyTypeTest([kind], file), lines);
  };
  const safeIntegers = () => [`${file.call("safeIntegers", "value")};`];
  return [
    ...printTypeGuard(schema.type, file),
    ...(findRoundedConstants(schema).length > 0
      ? safeIntegers()
      : forKind("number", () => (isWideInteger(schema) ? safeIntegers() : []))),
    ...(schema.enum ? [`${printUse(chooseEnumUse(schema.enum, file))};`] : []),
    ...forKind("number", printNumberChecks),
    ...forKind("string", printStringChecks),
    ...forKind("array", printArrayChecks),
    ...forKind("object", printObjectChecks),
    ...(schema.$ref ? [`${printUse([file.reference(schema.$ref)])};`] : []),
    ...(schema.allOf ?? []).flatMap((part, index) =>
      printApplication(part, namePart(name, `part ${index + 1}`), file),
    ),
    ...printNegation(schema, name, file),
    ...printConditional(schema, name, file),
    ...printUnions(schema, name, file),
    ...forKind("array", createUnevaluatedEmitter("unevaluatedItems")),
    ...forKind("object", createUnevaluatedEmitter("unevaluatedProperties")),
  ];
}

/** Whether a schema asks for an integer, and its own bounds do not keep that within 2^53. */
function isWideInteger(schema: SchemaObject): boolean {
  const { type = [], minimum = -Infinity, maximum = Infinity } = schema;
  return type.includes("integer") && [minimum, maximum].some(isUnsafeInteger);
}

const printNegation: KeywordEmitter = (schema, name, file) => {
  if (schema.not === undefined) return [];
  const excluded = chooseCheck(schema.not, namePart(name, "not"), file);
  return printFailure(
    file.call("matches", "value", excluded),
    `must not match what "not" describes`,
    file,
  );
};

const printConditional: KeywordEmitter = (schema, name, file) => {
  const { then: whenMet = true, else: otherwise = true } = schema;
  if (schema.if === undefined) return [];
  if (isAnything(whenMet) && isAnything(otherwise)) return [];
  const condition = chooseCheck(schema.if, namePart(name, "if"), file);
  const test = file.call("matches", "value", condition);
  const met = printApplication(whenMet, namePart(name, "then"), file);
  const unmet = printApplication(otherwise, namePart(name, "else"), file);
  if (met.length === 0) return printIf(`!${test}`, unmet);
  return [...printIf(test, met), ...unmet.map((line) => `else ${line}`)];
};

/** A union's statements return, so one that others follow gets a function of its own. */
const printUnions: KeywordEmitter = (schema, name, file) => {
  const keywords = (["anyOf", "oneOf"] as const).filter((key) => schema[key]);
  const isLast =
    keywords.length === 1 &&
    schema.unevaluatedItems === undefined &&
    schema.unevaluatedProperties === undefined;
  return keywords.flatMap((keyword) => {
    const body = () => printUnionBody(schema, keyword, name, file);
    if (isLast) return body();
    const check = file.declare(
      keyword,
      schema,
      namePart(name, keyword),
      (own) =>
        printCheckFunction(
          own,
          [...printTypeGuard(schema.type, file), ...body()],
          file,
        ),
    );
    return [`${printUse([check])};`];
  });
};

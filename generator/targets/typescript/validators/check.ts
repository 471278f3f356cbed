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
import { arrayChecks } from "./arrays.js";
import { when } from "./code.js";
import { partName } from "./function-names.js";
import { isAnyOf, typeGuard } from "./json-types.js";
import { objectChecks } from "./objects.js";
import { numberChecks, stringChecks } from "./scalars.js";
import { failWhen, type KeywordEmitter } from "./statements.js";
import { unevaluated } from "./unevaluated.js";
import { unionBody } from "./unions.js";
import { applied, apply, checkOf, enumUse, shorthand } from "./use.js";
import { checkFunction, type ValidatorFile } from "./validator-file.js";

/** The statements of the function that checks a schema. */
export function checkBody(
  schema: Schema,
  name: string,
  file: ValidatorFile,
): string[] {
  const use = shorthand(schema, name, file);
  if (use) return [`${applied(use)};`];
  return keywordStatements(schema as SchemaObject, name, file);
}

/** A schema's own rules come before its bases', so that the more exact complaint about a place is the one kept. */
function keywordStatements(
  schema: SchemaObject,
  name: string,
  file: ValidatorFile,
): string[] {
  const forKind = (kind: DisjointType, rules: KeywordEmitter): string[] => {
    const kinds = schema.type?.map(toDisjointType);
    if (kinds && !kinds.includes(kind)) return [];
    const lines = rules(schema, name, file);
    if (lines.length === 0 || kinds?.every((k) => k === kind)) return lines;
    return when(isAnyOf([kind], file), lines);
  };
  const safeIntegers = () => [`${file.call("safeIntegers", "value")};`];
  return [
    ...typeGuard(schema.type, file),
    ...(findRoundedConstants(schema).length > 0
      ? safeIntegers()
      : forKind("number", () => (isWideInteger(schema) ? safeIntegers() : []))),
    ...(schema.enum ? [`${applied(enumUse(schema.enum, file))};`] : []),
    ...forKind("number", numberChecks),
    ...forKind("string", stringChecks),
    ...forKind("array", arrayChecks),
    ...forKind("object", objectChecks),
    ...(schema.$ref ? [`${applied([file.reference(schema.$ref)])};`] : []),
    ...(schema.allOf ?? []).flatMap((part, index) =>
      apply(part, partName(name, `part ${index + 1}`), file),
    ),
    ...negation(schema, name, file),
    ...conditional(schema, name, file),
    ...unions(schema, name, file),
    ...forKind("array", unevaluated("unevaluatedItems")),
    ...forKind("object", unevaluated("unevaluatedProperties")),
  ];
}

/** Whether a schema asks for an integer, and its own bounds do not keep that within 2^53. */
function isWideInteger(schema: SchemaObject): boolean {
  const { type = [], minimum = -Infinity, maximum = Infinity } = schema;
  return type.includes("integer") && [minimum, maximum].some(isUnsafeInteger);
}

const negation: KeywordEmitter = (schema, name, file) => {
  if (schema.not === undefined) return [];
  const excluded = checkOf(schema.not, partName(name, "not"), file);
  return failWhen(
    file.call("matches", "value", excluded),
    `must not match what "not" describes`,
    file,
  );
};

const conditional: KeywordEmitter = (schema, name, file) => {
  const { then: whenMet = true, else: otherwise = true } = schema;
  if (schema.if === undefined) return [];
  if (isAnything(whenMet) && isAnything(otherwise)) return [];
  const condition = checkOf(schema.if, partName(name, "if"), file);
  const test = file.call("matches", "value", condition);
  const met = apply(whenMet, partName(name, "then"), file);
  const unmet = apply(otherwise, partName(name, "else"), file);
  if (met.length === 0) return when(`!${test}`, unmet);
  return [...when(test, met), ...unmet.map((line) => `else ${line}`)];
};

/** A union's statements return, so one that others follow gets a function of its own. */
const unions: KeywordEmitter = (schema, name, file) => {
  const keywords = (["anyOf", "oneOf"] as const).filter((key) => schema[key]);
  const isLast =
    keywords.length === 1 &&
    schema.unevaluatedItems === undefined &&
    schema.unevaluatedProperties === undefined;
  return keywords.flatMap((keyword) => {
    const body = () => unionBody(schema, keyword, name, file);
    if (isLast) return body();
    const check = file.declare(
      keyword,
      schema,
      partName(name, keyword),
      (own) =>
        checkFunction(own, [...typeGuard(schema.type, file), ...body()], file),
    );
    return [`${applied([check])};`];
  });
};

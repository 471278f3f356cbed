import {
  findRoundedConstants,
  holdsUnsafeInteger,
  isUnsafeInteger,
} from "../model/exact-numbers.js";
import {
  extendPointer,
  getOwn,
  isJsonObject,
  toJsonKey,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import type { Lookup } from "../model/lookup.js";
import { listFieldSchemas, listItemSchemas } from "../model/parts.js";
import type { DefinitionId, Schema, SchemaObject } from "../model/schema.js";
import type { Issue } from "./issues.js";
import { findOwnIssues } from "./own-issues.js";

export type Verdict = {
  valid: boolean;
  issues: Issue[];
  /** Whether a validator with other arithmetic, or with more time for a pattern, could give the other answer. */
  doubtful: boolean;
};

/** What one schema found in one value. The pointers of its issues start at that value. */
type Outcome = {
  issues: Issue[];
  /** The keys or indices that it looked at, for the `unevaluated` keywords. */
  evaluated: Set<string | number> | undefined;
};

type Evaluation = {
  lookup: Lookup;
  /**
   * The outcome of each definition for each value. Without it, definitions that reach each
   * other by two routes would double the work at each level.
   */
  known: Map<DefinitionId, Map<JsonValue, Outcome>>;
  doubtful: boolean;
  /** Whether an integer past 2^53 fails where a schema needs an exact one. */
  refusesUnsafe: boolean;
  /** Whether such an integer was met. */
  metUnsafe: boolean;
};

/**
 * Judges a value by all the schemas, as our validators for JavaScript do. That is as
 * JSON Schema says, except that a number past 2^53 is refused where an integer
 * is due. Other languages hold it exactly, so that refusal is doubtful.
 */
export function evaluate(
  schemas: Schema[],
  value: JsonValue,
  lookup: Lookup,
): Verdict {
  // The value must pass both with unsafe integers allowed and with them refused. With only
  // the second check, a `not` would turn that failure into a pass.
  const { metUnsafe, ...standard } = judge(schemas, value, lookup, false);
  if (!standard.valid || !metUnsafe) return standard;
  const { valid, issues } = judge(schemas, value, lookup, true);
  return valid ? standard : { valid, issues, doubtful: true };
}

/** Judges a value as JSON Schema 2020-12 alone does, which suits one from a peer in any language. `format` rejects nothing. */
export function evaluateStandard(
  schemas: Schema[],
  value: JsonValue,
  lookup: Lookup,
): Verdict {
  const { valid, issues, doubtful } = judge(schemas, value, lookup, false);
  return { valid, issues, doubtful };
}

function judge(
  schemas: Schema[],
  value: JsonValue,
  lookup: Lookup,
  refusesUnsafe: boolean,
): Verdict & Pick<Evaluation, "metUnsafe"> {
  const run: Evaluation = {
    lookup,
    known: new Map(),
    doubtful: false,
    refusesUnsafe,
    metUnsafe: false,
  };
  const issues = schemas.flatMap((schema) => check(run, schema, value).issues);
  const { doubtful, metUnsafe } = run;
  return { valid: issues.length === 0, issues, doubtful, metUnsafe };
}

function check(run: Evaluation, schema: Schema, value: JsonValue): Outcome {
  const outcome: Outcome = { issues: [], evaluated: undefined };
  if (typeof schema === "boolean") {
    if (!schema) fail(outcome, "false", "is not allowed");
    return outcome;
  }
  outcome.issues = findOwnIssues(schema, value, () => (run.doubtful = true));
  if (breaksSafeRange(schema, value)) {
    run.metUnsafe = true;
    if (run.refusesUnsafe) fail(outcome, "exact", UNSAFE);
  }
  checkInPlace(run, schema, value, outcome);
  if (Array.isArray(value)) checkItems(run, schema, value, outcome);
  else if (isJsonObject(value)) checkFields(run, schema, value, outcome);
  return outcome;
}

const UNSAFE =
  "must be within ±9007199254740991, since JavaScript rounds larger integers";

/** Whether a schema needs an exact integer where this value has one that JavaScript may have rounded. */
function breaksSafeRange(schema: SchemaObject, value: JsonValue): boolean {
  return findRoundedConstants(schema).length > 0
    ? holdsUnsafeInteger(value)
    : isUnsafeInteger(value) && schema.type?.includes("integer") === true;
}

function checkDefinition(run: Evaluation, id: DefinitionId, value: JsonValue) {
  const known = run.known.get(id) ?? new Map<JsonValue, Outcome>();
  run.known.set(id, known);
  const outcome = known.get(value) ?? check(run, run.lookup(id).schema, value);
  known.set(value, outcome);
  return outcome;
}

/** The keywords whose schemas apply to the value itself. */
function checkInPlace(
  run: Evaluation,
  schema: SchemaObject,
  value: JsonValue,
  outcome: Outcome,
): void {
  const { $ref, allOf, anyOf, oneOf, not, dependentSchemas } = schema;
  if ($ref) adopt(outcome, checkDefinition(run, $ref, value));
  if (allOf)
    for (const inner of allOf) adopt(outcome, check(run, inner, value));
  if (anyOf) checkUnion(run, "anyOf", anyOf, value, outcome);
  if (oneOf) checkUnion(run, "oneOf", oneOf, value, outcome);
  if (not !== undefined && hasPassed(check(run, not, value))) {
    fail(outcome, "not", 'must not match what "not" describes');
  }
  if (schema.if !== undefined) {
    const test = check(run, schema.if, value);
    if (hasPassed(test)) adopt(outcome, test);
    const branch = hasPassed(test) ? schema.then : schema.else;
    adopt(outcome, check(run, branch ?? true, value));
  }
  if (!dependentSchemas || !isJsonObject(value)) return;
  for (const [key, inner] of Object.entries(dependentSchemas)) {
    if (Object.hasOwn(value, key)) adopt(outcome, check(run, inner, value));
  }
}

function checkUnion(
  run: Evaluation,
  keyword: "anyOf" | "oneOf",
  schemas: Schema[],
  value: JsonValue,
  outcome: Outcome,
): void {
  const members = schemas.map((member) => check(run, member, value));
  const matches = members.filter(hasPassed);
  for (const match of matches) adopt(outcome, match);
  if (matches.length === 0) {
    outcome.issues.push({
      keyword,
      pointer: "",
      message: "must match a member of the union",
      members: members.map(({ issues }) => issues),
    });
  } else if (keyword === "oneOf" && matches.length > 1) {
    fail(outcome, keyword, "must match only one member of the union");
  }
}

/** Adds what another schema found in the same value. An issue that was reached by two routes is kept once. */
function adopt(outcome: Outcome, { issues, evaluated }: Outcome): void {
  if (issues.length > 0) {
    outcome.issues =
      outcome.issues.length === 0
        ? [...issues]
        : [...new Set([...outcome.issues, ...issues])];
  }
  if (evaluated) for (const key of evaluated) markEvaluated(outcome, key);
}

function markEvaluated(outcome: Outcome, key: string | number): void {
  (outcome.evaluated ??= new Set()).add(key);
}

function checkItems(
  run: Evaluation,
  schema: SchemaObject,
  items: JsonValue[],
  outcome: Outcome,
): void {
  const { prefixItems = [], contains, minContains, maxContains } = schema;
  let matches = 0;
  for (const [index, item] of items.entries()) {
    const apply = createChildCheck(run, outcome, index, item);
    for (const inner of listItemSchemas([schema], index)) {
      apply(inner, index < prefixItems.length ? "prefixItems" : "items");
    }
    if (contains !== undefined && hasPassed(check(run, contains, item))) {
      markEvaluated(outcome, index);
      matches++;
    }
    if (!outcome.evaluated?.has(index)) {
      apply(schema.unevaluatedItems, "unevaluatedItems");
    }
  }
  if (contains === undefined) return;
  const such = 'of the items that "contains" describes';
  if (matches < (minContains ?? 1)) {
    const keyword = minContains === undefined ? "contains" : "minContains";
    fail(outcome, keyword, `must have at least ${minContains ?? 1} ${such}`);
  }
  if (maxContains !== undefined && matches > maxContains) {
    fail(outcome, "maxContains", `must have at most ${maxContains} ${such}`);
  }
}

function checkFields(
  run: Evaluation,
  schema: SchemaObject,
  object: JsonObject,
  outcome: Outcome,
): void {
  const { properties, additionalProperties, propertyNames = true } = schema;
  const { patternProperties, unevaluatedProperties } = schema;
  const rules =
    properties ??
    additionalProperties ??
    patternProperties ??
    unevaluatedProperties;
  if (rules === undefined && propertyNames === true) return;
  for (const [key, field] of Object.entries(object)) {
    const apply = createChildCheck(run, outcome, key, field);
    const isOther =
      additionalProperties === false && getOwn(properties, key) === undefined;
    for (const inner of listFieldSchemas([schema], key)) {
      apply(inner, isOther ? "additionalProperties" : "properties");
    }
    if (!outcome.evaluated?.has(key)) {
      apply(unevaluatedProperties, "unevaluatedProperties");
    }
    if (propertyNames !== true && !hasPassed(check(run, propertyNames, key))) {
      fail(outcome, "propertyNames", `must not have the key ${toJsonKey(key)}`);
    }
  }
}

/** Gives a function that applies one keyword's schema to a field or an item. */
function createChildCheck(
  run: Evaluation,
  outcome: Outcome,
  key: string | number,
  child: JsonValue,
) {
  return (schema: Schema | undefined, keyword: keyof SchemaObject): void => {
    if (schema === undefined) return;
    markEvaluated(outcome, key);
    const isNamed = keyword === "properties" || keyword === "prefixItems";
    if (schema === false && !isNamed) {
      const noun = typeof key === "string" ? "the field" : "an item at";
      fail(outcome, keyword, `must not have ${noun} ${toJsonKey(key)}`);
      return;
    }
    for (const issue of check(run, schema, child).issues) {
      const pointer = extendPointer("", key) + issue.pointer;
      outcome.issues.push({ ...issue, pointer });
    }
  };
}

function fail(outcome: Outcome, keyword: Issue["keyword"], message: string) {
  outcome.issues.push({ keyword, pointer: "", message });
}

function hasPassed({ issues }: Outcome): boolean {
  return issues.length === 0;
}

import { cached } from "../model/cached.js";
import { findReachable } from "../model/collections.js";
import { planUnion, type Dispatch } from "../model/dispatch.js";
import { createFacts, type Facts } from "../model/facts.js";
import type { DisjointType } from "../model/json-types.js";
import type { JsonValue } from "../model/json.js";
import type { Lookup } from "../model/lookup.js";
import type { Module } from "../model/model.js";
import { createNamer } from "../model/namer.js";
import { findLengthBeforePatterns } from "../model/parts.js";
import {
  listAssertions,
  listDescendants,
  listReferences,
  listSubschemas,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import { mayBacktrack, toPortablePattern } from "./patterns.js";
import { createRecursionFinder } from "./recursion.js";
import {
  DRAFT,
  printJson,
  referToKey,
  toWellFormed,
  writeConstants,
  writeKeywords,
  type Json,
  type Keywords,
} from "./schema-json.js";

/**
 * What a language embeds and hands to its JSON Schema library. It accepts what
 * the module's definitions accept, and is arranged so that a library finds a
 * mistake at the path where the TypeScript validators find it:
 *
 * - A union is a tree of `if` and `then` on the value's type and tags.
 * - Members that neither tells apart stand in
 *   `{ "$comment": "union", "if": { "anyOf": MEMBERS }, "else": false }`, or the
 *   same with `oneOf`. Where that `else` fails, the language's support code
 *   reports the closest member. Under a plain `anyOf`, a library would collect
 *   the errors of every member, which takes exponential time in a recursive union.
 * - A text that is too long never reaches a pattern.
 * - With `timesPatterns`, a schema whose patterns may backtrack stands under
 *   `{ "if": { "x-inTime": { "text": PATTERNS, "keys": PATTERNS } } }`, for a
 *   library that has no other place at which their time can be counted.
 * - `propertyNames` stands alone under `allOf`, since one of the libraries
 *   gives the right path for that `allOf` and not for the keyword itself.
 */
export type SchemaPlan = {
  /**
   * JSON Schema 2020-12 in printable ASCII. Each definition is in `$defs` under
   * its name, and every `$ref` leads to an entry of `$defs`.
   */
  text: string;
  /**
   * The `RecursiveParts` of each definition that has any, by name, as JSON in printable ASCII.
   * Check their depth first, or a deep value can exhaust the library's stack.
   */
  recursive?: string;
};

/** `extra` holds more schemas to embed, under keys that are not the names of the module's definitions. */
export function planSchema(
  module: Module,
  lookup: Lookup,
  extra: ReadonlyMap<string, Schema> = new Map(),
  { timesPatterns = false } = {},
): SchemaPlan {
  const roots = new Map(
    module.definitions.map(({ name, schema }) => [name, schema]),
  );
  for (const [key, schema] of extra) {
    if (roots.has(key)) throw new Error(`${key} is the name of a definition`);
    roots.set(key, schema);
  }
  const listTargets = cached((schema: Schema) =>
    listReferences(schema).map((id) => lookup(id).schema),
  );
  const reached = [...findReachable(roots.values(), listTargets)];
  const facts = createFacts(lookup);
  const $defs = lowerAll(roots, {
    module: module.name,
    facts,
    timesPatterns,
    hasUnevaluated: reached
      .flatMap(listDescendants)
      .some(
        (schema) =>
          "unevaluatedItems" in schema || "unevaluatedProperties" in schema,
      ),
  });
  const findRecursion = createRecursionFinder(facts);
  const recursive = [...roots]
    .map(([key, root]) => [key, findRecursion(root)] as const)
    .filter(([, parts]) => parts !== undefined);
  return {
    text: printJson({ $schema: DRAFT, $defs }, printAscii),
    ...(recursive.length > 0 && {
      recursive: printJson(Object.fromEntries(recursive), printAscii),
    }),
  };
}

/** Text in other languages is Unicode, so half of a surrogate pair becomes U+FFFD. */
function printAscii(text: string): string {
  return JSON.stringify(toWellFormed(text)).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

type Lowering = {
  facts: Facts;
  timesPatterns: boolean;
  /** Whether an `unevaluated*` keyword may depend on which members of a union a value matches. */
  hasUnevaluated: boolean;
  /** A member of a union, in a form that is short enough to repeat. */
  writeMember: (member: Schema) => Json;
};

/** The entries of `$defs`: the roots, and then all else that they refer to. */
function lowerAll(
  roots: ReadonlyMap<string, Schema>,
  { module, ...settings }: Omit<Lowering, "writeMember"> & { module: string },
): Keywords {
  const { lookup } = settings.facts;
  const entries = new Map(roots);
  const claim = createNamer({ taken: roots.keys() });
  let current = "";

  function addEntry(wanted: string, schema: Schema): string {
    const key = claim(wanted);
    entries.set(key, schema);
    return referToKey(key);
  }

  const reference = cached((id: DefinitionId) => {
    const { module: owner, name, schema } = lookup(id);
    return owner === module
      ? referToKey(name)
      : addEntry(`${owner}.${name}`, schema);
  });
  const lowering: Lowering = {
    ...settings,
    writeMember: cached((member: Schema) =>
      listSubschemas(member).length > 0
        ? { $ref: addEntry(`${current}.member`, member) }
        : lower(member),
    ),
  };

  function lower(schema: Schema): Json {
    if (typeof schema === "boolean") return schema;
    if (schema.type?.length === 0) return false;
    const keywords = writeKeywords(keepPlainAssertions(schema), {
      schema: lower,
      reference,
      pattern: toPortablePattern,
    });
    const plain = combine(
      setNamesApart(keywords),
      (["anyOf", "oneOf"] as const)
        .filter((keyword) => schema[keyword])
        .map((keyword) => lowerUnion(schema, keyword, lowering)),
    );
    const whole = settings.timesPatterns ? addClock(schema, plain) : plain;
    const maxLength = findLengthBeforePatterns(schema, lookup);
    return maxLength === undefined
      ? whole
      : { if: { maxLength }, then: whole, else: { maxLength } };
  }

  const lowered: [string, Json][] = [];
  // The loop also reaches the entries that lowering adds.
  for (const [key, schema] of entries) {
    current = key;
    lowered.push([key, lower(schema)]);
  }
  return Object.fromEntries(lowered);
}

function addClock(
  { pattern = "", patternProperties = {} }: SchemaObject,
  lowered: Json,
): Json {
  const keepSlow = (sources: string[]) =>
    sources.filter(mayBacktrack).map(toPortablePattern);
  const text = pattern ? keepSlow([pattern]) : [];
  const keys = keepSlow(Object.keys(patternProperties));
  return text.length + keys.length > 0
    ? { if: { "x-inTime": { text, keys } }, then: lowered }
    : lowered;
}

/** A schema without its annotations and its unions. */
function keepPlainAssertions(schema: SchemaObject): SchemaObject {
  const kept = listAssertions(schema)
    .filter((keyword) => keyword !== "anyOf" && keyword !== "oneOf")
    .map((keyword) => [keyword, schema[keyword]] as const);
  const { at, exact } = schema;
  return { ...Object.fromEntries(kept), at, ...(exact && { exact }) };
}

function setNamesApart({ propertyNames, ...keywords }: Keywords): Keywords {
  if (propertyNames === undefined) return keywords;
  const { allOf = [] } = keywords as { allOf?: Json[] };
  return { ...keywords, allOf: [...allOf, { propertyNames }] };
}

function combine(keywords: Keywords, unions: Json[]): Json {
  const [first, second] = unions;
  if (first === undefined) return keywords;
  if (second === undefined && Object.keys(keywords).length === 0) return first;
  const { allOf = [] } = keywords as { allOf?: Json[] };
  return { ...keywords, allOf: [...allOf, ...unions] };
}

function lowerUnion(
  parent: SchemaObject,
  keyword: "anyOf" | "oneOf",
  { facts, hasUnevaluated, writeMember }: Lowering,
): Json {
  const members = parent[keyword] ?? [];

  function tryEach(candidates: Schema[]): Json {
    const written = candidates.map((member) => writeMember(member));
    if (written.length < 2) return written[0] ?? false;
    return { $comment: "union", if: { [keyword]: written }, else: false };
  }

  function lowerDispatch(dispatch: Dispatch): Json {
    if (dispatch.kind === "pass") return true;
    if (dispatch.kind === "try") return tryEach(dispatch.members);
    // The dispatch knows a tag only as JavaScript has rounded it.
    if (dispatch.cases.some(({ value }) => mayBeRounded(value)))
      return tryEach(members);
    return switchOnTag(
      dispatch.tag,
      dispatch.cases.map((each) => [each.value, lowerDispatch(each.dispatch)]),
      dispatch.otherwise && lowerDispatch(dispatch.otherwise),
    );
  }

  const lowered = switchOnType(
    [...planUnion(parent, keyword, facts)].map(([type, dispatch]) => [
      type,
      lowerDispatch(dispatch),
    ]),
  );
  if (!hasUnevaluated) return lowered;
  // The tests of tags would mark fields as evaluated, and members that are
  // skipped would mark none. So the union as it was written decides, and the
  // lowered one only says where the mistake is.
  const written = members.map((member) => writeMember(member));
  return { if: { [keyword]: written }, else: lowered };
}

function mayBeRounded(tag: JsonValue | undefined): boolean {
  return typeof tag === "number" && !Number.isSafeInteger(tag);
}

function switchOnType(cases: [DisjointType, Json][]): Json {
  if (cases.length === 0) return false;
  const testType = (types: DisjointType[]) => ({
    type: types.length === 1 ? types[0] : types,
  });
  return groupCases(
    cases.filter(([, then]) => then !== true),
  ).reduceRight<Json>(
    (rest, { values, then }) => ({ if: testType(values), then, else: rest }),
    testType(cases.map(([type]) => type)),
  );
}

/** The case of an absent tag has the value `undefined`. Without `otherwise`, an unknown tag is itself the mistake. */
function switchOnTag(
  tag: string,
  cases: [JsonValue | undefined, Json][],
  otherwise: Json | undefined,
): Json {
  const groups = groupCases(
    cases.filter((entry): entry is [JsonValue, Json] => entry[0] !== undefined),
  );
  const testTag = (some: typeof groups) => ({
    properties: { [tag]: writeConstants(some.flatMap(({ values }) => values)) },
  });
  // Halving keeps both the nesting and the number of tests small in a wide union.
  function choose(some: typeof groups): Json {
    if (some.length < 2) return some[0]?.then ?? false;
    const half = Math.floor(some.length / 2);
    const [first, second] = [some.slice(0, half), some.slice(half)];
    return { if: testTag(first), then: choose(first), else: choose(second) };
  }

  const isKnown = { ...testTag(groups), required: [tag] };
  const unknown = otherwise ?? isKnown;
  const [, absent] = cases.find(([value]) => value === undefined) ?? [];
  return {
    if: isKnown,
    then: choose(groups),
    else:
      absent === undefined
        ? unknown
        : { if: { required: [tag] }, then: unknown, else: absent },
  };
}

/** Joins the cases that lead to the same schema. */
function groupCases<Value>(
  cases: [Value, Json][],
): { values: Value[]; then: Json }[] {
  const groups = new Map<string, { values: Value[]; then: Json }>();
  for (const [value, then] of cases) {
    const key = JSON.stringify(then);
    const group = groups.get(key) ?? { values: [], then };
    groups.set(key, group);
    group.values.push(value);
  }
  return [...groups.values()];
}

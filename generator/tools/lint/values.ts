import { createRequire } from "node:module";
import type * as Scslre from "scslre";
import { append } from "../../model/collections.js";
import {
  getExactText,
  holdsUnsafeInteger,
  isUnsafeInteger,
  listExactKeys,
} from "../../model/exact-numbers.js";
import { createFacts, type Facts } from "../../model/facts.js";
import {
  isJsonObject,
  toJsonKey,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Module } from "../../model/model.js";
import {
  collectFields,
  listMembers,
  listObjectParts,
} from "../../model/parts.js";
import { choosePatternFlags } from "../../model/patterns.js";
import { findRange, toEdges } from "../../model/ranges.js";
import {
  listDescendants,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { excerpt } from "../../text/display.js";
import { accepts, makeValue, MINIMAL } from "../../values/make-value.js";
import { seedRandom } from "../../values/random.js";
import { createVariantLister } from "../../values/typed-variants.js";
import { quote, type RuleFinding, type Subject } from "./rule.js";
// Rules on the values that a schema allows: integers, tags and patterns.

/** The formats that exporters write for an integer of 64 bits or more. */
const WIDE_FORMAT = /^(u?int(64|128)|uint)$/;

const BOUNDS = [
  "maximum",
  "exclusiveMaximum",
  "minimum",
  "exclusiveMinimum",
] as const;

export function findUnsafeIntegers({ module, lookup }: Subject): RuleFinding[] {
  const facts = createFacts(lookup);
  return listSchemas(module).flatMap(({ schema, name }) => {
    const cause = findUnsafeValue(schema) ?? findWideRange(schema, facts);
    if (!cause) return [];
    return {
      at: schema.at,
      message: `${name} invites an integer past 2^53, which JavaScript cannot hold exactly: ${cause}.`,
      fix: "Keep it within ±9007199254740991, or send it as a string. A peer in JavaScript refuses or rounds a larger integer.",
    };
  });
}

function findUnsafeValue(schema: SchemaObject): string | undefined {
  const written = {
    "it lists": listExactKeys(schema, "enum"),
    "its default is":
      "default" in schema ? [getExactText(schema, "default")] : [],
    "it has the example": listExactKeys(schema, "examples"),
  };
  for (const [words, keys] of Object.entries(written)) {
    // A number with an exponent, such as 6.02e23, is meant as a float.
    const key = keys.find(
      (text) =>
        /(?<![.\d])\d{16,}(?![.\de])/.test(text) &&
        holdsUnsafeInteger(JSON.parse(text) as JsonValue),
    );
    if (key) return `${words} ${excerpt(key, 60)}`;
  }
  return undefined;
}

function findWideRange(schema: SchemaObject, facts: Facts): string | undefined {
  const isWide = WIDE_FORMAT.test(schema.format ?? "");
  const unsafe = BOUNDS.filter((bound) => isUnsafeInteger(schema[bound] ?? 0));
  if ((!isWide && unsafe.length === 0) || facts.constants([schema]))
    return undefined;
  const types = facts.jsonTypes([schema]);
  const isInteger = types.includes("integer");
  if (!isInteger && !types.includes("number")) return undefined;
  const parts = listObjectParts(schema, facts.lookup);
  const { low, high } = toEdges(findRange(parts, "integer"));
  const [reachesDown, reachesUp] = [low, high].map(isUnsafeInteger);
  // A float's bound may be as large as it likes, unless it was written as a long integer.
  const bound = unsafe.find(
    (keyword) =>
      (/max/i.test(keyword) ? reachesUp : reachesDown) &&
      (isInteger || /^-?\d+$/.test(schema.exact?.[keyword] ?? "")),
  );
  if (bound) return `its "${bound}" is ${getExactText(schema, bound)}`;
  return isWide && reachesUp
    ? `its "format" is ${quote(schema.format ?? "")}`
    : undefined;
}

export function findOptionalTags({ module, lookup }: Subject): RuleFinding[] {
  const facts = createFacts(lookup);
  const describe = (member: Schema, members: Schema[]) =>
    typeof member === "object" && member.$ref
      ? quote(lookup(member.$ref).name)
      : `member ${members.indexOf(member) + 1}`;
  return listSchemas(module).flatMap(({ schema, name }) => {
    const members = listMembers(schema);
    for (const [tag, tagged] of groupByOptionalTag(schema, facts)) {
      const pair = findConfusedPair(tag, tagged, facts);
      if (!pair) continue;
      const names = pair.map((member) => describe(member, members));
      return {
        at: schema.at,
        message: `${name} is a union in which only the optional ${quote(tag)} tells ${names.join(" from ")}, so a value without it may be taken for either.`,
        fix: `Make ${quote(tag)} required, or give the union a "discriminator".`,
      };
    }
    return [];
  });
}

/** For each field that a union lets a value leave out, the members that have constants for it. */
function groupByOptionalTag(union: SchemaObject, facts: Facts) {
  const groups = new Map<string, Schema[]>();
  for (const member of listMembers(union)) {
    for (const [tag, field] of collectFields(member, facts.lookup)) {
      if (field.required || !facts.constants(field.schemas)) continue;
      if (!facts.requires(union, tag)) append(groups, tag, member);
    }
  }
  return [...groups].filter(([, members]) => members.length > 1);
}

/**
 * Finds two members with different tags, such that the smallest value of the
 * first also fits the second once its tag is left out.
 */
function findConfusedPair(tag: string, members: Schema[], facts: Facts) {
  const sampling = {
    facts,
    listVariants: createVariantLister(facts),
    random: seedRandom(tag),
  };
  const candidates = members.map((member) => ({
    member,
    keys: (facts.fieldConstants(member, tag) ?? []).map(toJsonKey),
    required: [...collectFields(member, facts.lookup)].flatMap(
      ([name, field]) => (field.required ? name : []),
    ),
  }));
  for (const { member, keys } of candidates) {
    const least = makeValue(sampling, [member], MINIMAL);
    if (!isJsonObject(least)) continue;
    const { [tag]: _, ...untagged }: JsonObject = least;
    const twin = candidates.find(
      (other) =>
        other.required.every((name) => Object.hasOwn(untagged, name)) &&
        !other.keys.some((key) => keys.includes(key)) &&
        accepts(sampling, [member, other.member], untagged),
    );
    if (twin) return [member, twin.member];
  }
  return undefined;
}

/** Each schema object that the author wrote, with the words that start a sentence about it. */
function listSchemas({ definitions }: Module) {
  return definitions
    .filter(({ origin }) => origin !== "inferred")
    .flatMap(({ name, schema: root }) =>
      listDescendants(root).map((schema) => ({
        schema,
        name: `${schema === root ? "" : "A schema in "}${quote(name)}`,
      })),
    );
}

export function findSlowPatterns({ module }: Subject): RuleFinding[] {
  return module.definitions
    .flatMap(({ schema }) => listDescendants(schema))
    .flatMap(({ pattern, patternProperties = {}, at }) =>
      [pattern ?? [], Object.keys(patternProperties)]
        .flat()
        .flatMap((source) => {
          const character = findExplodingCharacter(source);
          if (character === undefined) return [];
          return {
            at,
            message: `The pattern ${quote(source)} can take twice as long for each further ${quote(character)} in a text, so a short value can stall a server.`,
            fix: "Let it match each text in one way only, as ^[a-z]+( [a-z]+)*$ does for words.",
          };
        }),
    );
}

/** The character whose repetition makes a pattern backtrack exponentially, if there is one. */
function findExplodingCharacter(source: string): string | undefined {
  // Loaded on first use, since it is large and few schemas have a pattern.
  const { analyse } = createRequire(import.meta.url)("scslre") as typeof Scslre;
  const { reports } = analyse(
    { source, flags: choosePatternFlags(source) },
    { reportTypes: { Move: false } },
  );
  return reports.find(({ exponential }) => exponential)?.character.pick;
}

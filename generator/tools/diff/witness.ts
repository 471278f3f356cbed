import { cached } from "../../model/cached.js";
import {
  findChild,
  isJsonObject,
  listChildren,
  splitPointer,
  toJsonKey,
  type JsonValue,
} from "../../model/json.js";
import {
  listSubschemas,
  mapSubschemas,
  type Schema,
} from "../../model/schema.js";
import { hasTags } from "../../model/tags.js";
import { evaluate } from "../../values/evaluate.js";
import type { Issue } from "../../values/issues.js";
import { createSampler } from "../../values/sampler.js";
import type { Witness } from "./change.js";
import { mapBoth, type Both } from "./compare/finding.js";
import type { Edit, Trail } from "./trace.js";
import type { IndexedVersion } from "./version.js";
import type { Lookup } from "../../model/lookup.js";

type Search = {
  edit: Edit;
  schemas: Both<Schema[]>;
  /** Where the change is, in values of the schemas. */
  pointer: string;
  validIn: Witness["validIn"];
  /** Whether the other version may reject the value for a reason elsewhere. */
  anywhere?: boolean;
};

type Side = keyof Both<unknown>;

/** How many samples are combined with how many values for the place of the change. */
const MOST_COMBINED = { samples: 16, values: 24 };

/** Gives a function that finds the smallest witness of a change. */
export function createWitnessFinder(
  versions: Both<IndexedVersion>,
): (search: Search) => Witness | undefined {
  const samplers = mapBoth(versions, ({ model }) => createSampler(model));

  const sampleAlong = (side: Side, schemas: Schema[], place: string[]) =>
    samplers[side].casesAlong(schemas, (pointer) => {
      const keys = splitPointer(pointer);
      return keys.length <= place.length + 1 && overlap(keys, place);
    });

  /** Lists of values to try, the cheapest and likeliest first. */
  function* listCandidates(
    { edit, schemas, pointer }: Search,
    own: Side,
    other: Side,
  ): Generator<JsonValue[]> {
    const { finding, trail } = edit;
    const place = splitPointer(pointer);
    const focus = (side: Side, some: Schema[], neighbours: number) =>
      focusOnEdit(some, edit, side, neighbours, versions[side].lookup);
    const sampleValid = (some: Schema[]) =>
      sampleAlong(own, some, place).flatMap((one) =>
        one.valid ? [one.value] : [],
      );
    const combine = (samples: JsonValue[], at: string[], values: JsonValue[]) =>
      samples
        .slice(0, MOST_COMBINED.samples)
        .flatMap((sample) =>
          values
            .slice(0, MOST_COMBINED.values)
            .map((value) => mergeValue(sample, at, value)),
        );

    const valid = sampleValid(focus(own, schemas[own], 0));
    // The other version's invalid samples may be valid in this one. Those that break a rule
    // below the changed place are left out, since they may only use a field that this
    // version does not declare.
    const isShared = !finding.variants || finding.variants[other] !== undefined;
    const borrowed = (
      isShared ? sampleAlong(other, focus(other, schemas[other], 0), place) : []
    )
      .filter(
        (one) => !one.valid && splitPointer(one.pointer).length <= place.length,
      )
      .map(({ value }) => value);
    yield [
      ...valid,
      ...borrowed,
      ...combine(valid, place, finding.examples ?? []),
    ];

    const isConditional = /^(condition-|unclassified)/.test(finding.rule);
    if (!finding.guard && !finding.changesPresence && !isConditional) return;
    const wider = focus(own, schemas[own], NEIGHBOURS);
    const samples = [
      ...(finding.guard ? sampleValid(wider) : valid),
      ...samplers[own].drawn(wider),
    ];
    yield samples;

    // A sample takes one way through the conditions, but the harm may show only where two
    // conditions meet. So each sample is merged with samples of every schema between the
    // edit and its outermost guard.
    let at = finding.key === undefined ? place : place.slice(0, -1);
    for (let step: Trail | undefined = trail; step; step = step.outer) {
      const { pair } = step;
      for (const side of [other, own]) {
        const cases = sampleAlong(
          side,
          focus(side, pair[side], NEIGHBOURS),
          place.slice(at.length),
        );
        yield combine(
          samples,
          pair.testsItems ? [...at, "*"] : at,
          cases.map(({ value }) => value),
        );
      }
      if (!pair.guard || (pair.key !== undefined && at.length === 0)) return;
      if (pair.key !== undefined) at = at.slice(0, -1);
    }
  }

  return (search) => {
    const { edit, schemas, pointer, validIn, anywhere } = search;
    const [own, other] =
      validIn === "old"
        ? (["before", "after"] as const)
        : (["after", "before"] as const);
    const judge = (side: Side, value: JsonValue) =>
      evaluate(schemas[side], value, versions[side].lookup);
    const place = splitPointer(pointer);
    const { variants, key, guard } = edit.finding;
    const member =
      !guard && variants?.[own]?.tags.size ? variants[own] : undefined;
    const memberPlace = key === undefined ? place : place.slice(0, -1);
    const measure = cached((value: JsonValue) => JSON.stringify(value).length);

    for (const values of listCandidates(search, own, other)) {
      let best: { value: JsonValue; unrelated: number } | undefined;
      const distinct = new Map(
        values.map((value) => [toJsonKey(value), value]),
      );
      for (const value of [...distinct.values()].sort(
        (a, b) => measure(a) - measure(b),
      )) {
        if (
          member &&
          !listValues(value, memberPlace).some((inner) =>
            hasTags(member.tags, inner),
          )
        )
          continue;
        const { issues, doubtful } = judge(other, value);
        const related = issues.filter((issue) => concerns(issue, [], place));
        if (doubtful || (anywhere ? issues : related).length === 0) continue;
        // The best witness is rejected for nothing but this change.
        const unrelated = issues.length - related.length;
        if (best && best.unrelated <= unrelated) continue;
        const accepted = judge(own, value);
        if (accepted.valid && !accepted.doubtful) best = { value, unrelated };
        if (best?.unrelated === 0) break;
      }
      if (best) return { value: best.value, validIn };
    }
    return undefined;
  };
}

/** A copy of a value with another at a place. Two objects there are merged. */
function mergeValue(
  value: JsonValue | undefined,
  [key, ...rest]: string[],
  inner: JsonValue,
): JsonValue {
  if (key === undefined)
    return isJsonObject(value) && isJsonObject(inner)
      ? { ...value, ...inner }
      : inner;
  if (key === "(names)" && typeof inner === "string" && isJsonObject(value))
    return { ...value, [inner]: Object.values(value)[0] ?? null };
  const children = new Map(
    listChildren(value ?? {}).map(([name, child]) => [String(name), child]),
  );
  const name = key === "*" ? ([...children.keys()].at(-1) ?? "0") : key;
  children.set(name, mergeValue(children.get(name), rest, inner));
  return Array.isArray(value)
    ? [...children.values()]
    : Object.fromEntries(children);
}

/** What a value holds at a place. */
function listValues(
  value: JsonValue | undefined,
  [key, ...rest]: string[],
): JsonValue[] {
  if (value === undefined) return [];
  if (key === undefined) return [value];
  const children =
    key === "*"
      ? listChildren(value).map(([, child]) => child)
      : [findChild(value, key)];
  return children.flatMap((child) => listValues(child, rest));
}

/** Whether one of two paths leads through the other. */
function overlap(keys: string[], place: string[]): boolean {
  return keys.every((key, index) =>
    [key, "*", undefined].includes(place[index]),
  );
}

/** The keywords that report, at a value, what is wrong somewhere inside it. */
const INDIRECT = /^(not|oneOf|enum|contains|m..Contains|propertyNames)$/;

/** Whether an issue is about a place, or about something inside it. */
function concerns(issue: Issue, outer: string[], place: string[]): boolean {
  const keys = [...outer, ...splitPointer(issue.pointer)];
  if (!overlap(keys, place)) return false;
  const next = place[keys.length];
  if (next === undefined) return true;
  if (issue.members)
    return issue.members.flat().some((inner) => concerns(inner, keys, place));
  // A field that is missing or forbidden is an issue of its object, which names it.
  return (
    INDIRECT.test(issue.keyword) ||
    issue.message.includes(next === "*" ? "must not have" : toJsonKey(next))
  );
}

/** How many members of a long union, or conditions of a long list, are sampled beside those that lead to the edit. */
const NEIGHBOURS = 6;

/**
 * A copy of some schemas to draw samples from. A union on the way to an edit keeps
 * the members that lead there, and at most `neighbours` others. Sampling all of
 * them for each edit would take time with the cube of the union's size.
 */
function focusOnEdit(
  schemas: Schema[],
  { finding, trail }: Edit,
  side: keyof Both<unknown>,
  neighbours: number,
  lookup: Lookup,
): Schema[] {
  const compared = new Set<Schema>();
  const parts = new Set<Schema>(finding.variants?.[side]?.parts);
  for (let step: Trail | undefined = trail; step; step = step.outer) {
    for (const schema of step.pair[side]) compared.add(schema);
    for (const part of step.pair.owners?.[side].parts ?? []) parts.add(part);
  }

  function shortenUnion(members: Schema[]): Schema[] {
    const chosen = members.filter((member) => parts.has(member));
    const others = members.filter((member) => !parts.has(member));
    return [
      ...chosen,
      ...others.slice(0, chosen.length > 0 ? neighbours : NEIGHBOURS),
    ];
  }

  function shortenConditions(members: Schema[]): Schema[] {
    const isAside = (member: Schema) =>
      typeof member === "object" &&
      member.if !== undefined &&
      member !== finding.source &&
      !listSubschemas(member).some((inner) => compared.has(inner));
    const dropped = new Set(members.filter(isAside).slice(NEIGHBOURS));
    return members.filter((member) => !dropped.has(member));
  }

  // Each definition is entered once, so that a recursive union can end with another member.
  const entered = new Set<string>();
  function focus(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const { anyOf, oneOf, allOf } = schema;
    const { $ref, ...copy } = mapSubschemas(
      {
        ...schema,
        ...(anyOf && { anyOf: shortenUnion(anyOf) }),
        ...(oneOf && { oneOf: shortenUnion(oneOf) }),
        ...(allOf && { allOf: shortenConditions(allOf) }),
      },
      focus,
    );
    if ($ref === undefined) return copy;
    if (entered.has($ref) || !(parts.has(schema) || compared.has(schema)))
      return { ...copy, $ref };
    entered.add($ref);
    return {
      ...copy,
      allOf: [focus(lookup($ref).schema), ...(copy.allOf ?? [])],
    };
  }
  return schemas.map(focus);
}

import { cached } from "../../model/cached.js";
import {
  findChild,
  isJsonObject,
  listChildren,
  splitPointer,
  toJsonKey,
  type JsonValue,
} from "../../model/json.js";
import type { Schema } from "../../model/schema.js";
import { hasTags } from "../../model/tags.js";
import { evaluate } from "../../values/evaluate.js";
import type { Issue } from "../../values/issues.js";
import { createSampler } from "../../values/sampler.js";
import type { Witness } from "./change.js";
import { mapBoth, type Both } from "./finding.js";
import { focusOnEdit, NEIGHBOURS } from "./focus.js";
import type { Edit, Trail } from "./trace.js";
import type { IndexedVersion } from "./version.js";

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
    // What only the other version rejects deeper down may be a field that this one has never heard of.
    const isShared = !finding.forms || finding.forms[other] !== undefined;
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

    // A sample follows one way through the conditions, and the harm may lie where two meet.
    // So samples of each schema between the edit and its outermost guard are merged into them.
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
    const { forms, key, guard } = edit.finding;
    const member = !guard && forms?.[own]?.tags.size ? forms[own] : undefined;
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
  const members = new Map(
    listChildren(value ?? {}).map(([name, member]) => [String(name), member]),
  );
  const name = key === "*" ? ([...members.keys()].at(-1) ?? "0") : key;
  members.set(name, mergeValue(members.get(name), rest, inner));
  return Array.isArray(value)
    ? [...members.values()]
    : Object.fromEntries(members);
}

/** What a value holds at a place. */
function listValues(
  value: JsonValue | undefined,
  [key, ...rest]: string[],
): JsonValue[] {
  if (value === undefined) return [];
  if (key === undefined) return [value];
  const members =
    key === "*"
      ? listChildren(value).map(([, member]) => member)
      : [findChild(value, key)];
  return members.flatMap((member) => listValues(member, rest));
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

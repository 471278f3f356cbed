import {
  attempt,
  enter,
  fail,
  isFull,
  toIssue,
  type Check,
  type Run,
} from "./run.js";
import { aString, exactly, isObject, nothing } from "./values.js";

// A property whose value is `undefined` counts as absent, as it is on the wire.

type Properties = Record<string, unknown>;

/** A property's name, a pattern for names, or `true` for every name. */
export type Name = string | RegExp | true;

/** Reads a property that `Object.prototype` has too, such as `constructor`. */
export function own(value: Properties, key: string): unknown {
  return Object.hasOwn(value, key) ? value[key] : undefined;
}

export function keysOf(value: Properties): string[] {
  return Object.keys(value).filter((key) => value[key] !== undefined);
}

export function required<Detail>(
  run: Run,
  key: string,
  member: unknown,
  check: Check<Detail>,
  detail?: Detail,
): void {
  if (member === undefined) fail(run, "is required", key);
  else enter(run, key, member, check, detail);
}

export function optional<Detail>(
  run: Run,
  key: string,
  member: unknown,
  check: Check<Detail>,
  detail?: Detail,
): void {
  if (member !== undefined) enter(run, key, member, check, detail);
}

// Most properties are strings or tags. These three spare them an indirect call, which is a quarter of all the time.

export function requiredString(run: Run, key: string, member: unknown): void {
  if (typeof member !== "string") required(run, key, member, aString);
}

export function optionalString(run: Run, key: string, member: unknown): void {
  if (typeof member !== "string") optional(run, key, member, aString);
}

export function requiredTag(
  run: Run,
  key: string,
  member: unknown,
  tag: unknown,
): void {
  if (member !== tag) required(run, key, member, exactly, tag);
}

export function recordOf(run: Run, value: unknown, check: Check): void {
  if (isObject(value)) otherProperties(run, value, check);
  else fail(run, "must be an object");
}

export function otherProperties(
  run: Run,
  value: Properties,
  check: Check,
  except?: Name[],
): void {
  if (run.allowsUnknownKeys && check === nothing) return;
  for (const key of Object.keys(value)) {
    if (isFull(run)) return;
    if (!except || !isNamed(key, except)) optional(run, key, value[key], check);
  }
}

function isNamed(key: string, names: Name[]): boolean {
  for (const name of names) {
    if (name === key || name === true) return true;
    if (typeof name === "object" && name.test(key)) return true;
  }
  return false;
}

export function patternProperties(
  run: Run,
  value: Properties,
  pattern: RegExp,
  check: Check,
): void {
  for (const key of Object.keys(value)) {
    if (pattern.test(key)) optional(run, key, value[key], check);
  }
}

export function propertyNames(run: Run, value: Properties, check: Check): void {
  if (run.allowsUnknownKeys) return;
  for (const key of keysOf(value)) {
    const fault = attempt(run, key, check)?.[0];
    if (fault) fail(run, `has a name that ${toIssue(fault).message}`, key);
  }
}

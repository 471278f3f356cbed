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

// A field whose value is `undefined` counts as absent, as it is on the wire.

type Properties = Record<string, unknown>;

/** A field's name, a pattern for names, or `true` for every name. */
export type Name = string | RegExp | true;

/** Reads a field that `Object.prototype` has too, such as `constructor`. */
export function own(value: Properties, key: string): unknown {
  return Object.hasOwn(value, key) ? value[key] : undefined;
}

export function listKeys(value: Properties): string[] {
  return Object.keys(value).filter((key) => value[key] !== undefined);
}

export function required<Detail>(
  run: Run,
  key: string,
  inner: unknown,
  check: Check<Detail>,
  detail?: Detail,
): void {
  if (inner === undefined) fail(run, "is required", key);
  else enter(run, key, inner, check, detail);
}

export function optional<Detail>(
  run: Run,
  key: string,
  inner: unknown,
  check: Check<Detail>,
  detail?: Detail,
): void {
  if (inner !== undefined) enter(run, key, inner, check, detail);
}

// Most fields are strings or tags. These three functions check them directly, since an indirect call for each is costly.

export function requiredString(run: Run, key: string, inner: unknown): void {
  if (typeof inner !== "string") required(run, key, inner, aString);
}

export function optionalString(run: Run, key: string, inner: unknown): void {
  if (typeof inner !== "string") optional(run, key, inner, aString);
}

export function requiredTag(
  run: Run,
  key: string,
  inner: unknown,
  tag: unknown,
): void {
  if (inner !== tag) required(run, key, inner, exactly, tag);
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
  for (const key of listKeys(value)) {
    const issue = attempt(run, key, check)?.[0];
    if (issue) fail(run, `has a name that ${toIssue(issue).message}`, key);
  }
}

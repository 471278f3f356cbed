import {
  attempt,
  descend,
  enter,
  fail,
  isFull,
  type Check,
  type Run,
} from "./run.js";
import { identities, isArray } from "./values.js";

/** The number of leading items, the items that pass a check, or `true` for every item. */
export type Items = number | Check | true;

export function arrayOf(run: Run, value: unknown, check: Check): void {
  if (isArray(value)) items(run, value, check);
  else fail(run, "must be an array");
}

export function item<Detail>(
  run: Run,
  value: unknown[],
  index: number,
  check: Check<Detail>,
  detail?: Detail,
): void {
  if (index < value.length) enter(run, index, value[index], check, detail);
}

export function items(
  run: Run,
  value: unknown[],
  check: Check,
  from = 0,
): void {
  for (let index = from; index < value.length && !isFull(run); index++) {
    enter(run, index, value[index], check);
  }
}

export function otherItems(
  run: Run,
  value: unknown[],
  check: Check,
  except: Items[],
): void {
  for (let index = 0; index < value.length && !isFull(run); index++) {
    const isExcepted = except.some((entry) =>
      typeof entry === "number"
        ? index < entry
        : entry === true || itemMatches(run, value[index], entry),
    );
    if (!isExcepted) enter(run, index, value[index], check);
  }
}

export function contains(
  run: Run,
  value: unknown[],
  check: Check,
  least: number,
  most = Infinity,
): void {
  let count = 0;
  for (const inner of value) if (itemMatches(run, inner, check)) count++;
  if (count >= least && count <= most) return;
  const bound = count < least ? `least ${least}` : `most ${most}`;
  fail(run, `must have at ${bound} of the items that "contains" describes`);
}

function itemMatches(run: Run, inner: unknown, check: Check): boolean {
  descend(run);
  const issues = attempt(run, inner, check);
  run.depth--;
  return !issues;
}

export function uniqueItems(run: Run, value: unknown[]): void {
  if (value.length < 2) return;
  const identify = identities(run);
  const indexes = new Map<number, number>();
  for (let index = 0; index < value.length; index++) {
    const id = identify(value[index]);
    const first = indexes.get(id);
    if (first !== undefined) {
      fail(run, `must have unique items, but ${first} and ${index} are equal`);
      return;
    }
    indexes.set(id, index);
  }
}

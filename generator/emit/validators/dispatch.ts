import type { Schema, SchemaObject } from "../../model/schema.js";
import { conjuncts } from "../../model/shape.js";
import type { Scope } from "./scope.js";

// Finds the property that tells a union's objects apart. A branch is only ever
// ruled out for values that it, or the schema around it, would reject.

/** Which branches to try for each value of a tag. */
export type Dispatch = {
  tag: string;
  /** By the tag's value as code, which is `undefined` for an absent tag. */
  cases: Map<string, Schema[]>;
  /** The branches that allow any value. They are in every case too. */
  open: Schema[];
};

/** How many times a dispatch may name each branch, on average, before it costs more code than it is worth. */
const MAX_REPEATS = 4;

export function findDispatch(
  branches: Schema[],
  parent: SchemaObject,
  usedTags: string[],
  scope: Scope,
): Dispatch | undefined {
  const mean = ({ cases }: Dispatch) => mentions(cases) / cases.size;
  const [best] = sharedProperties(branches, scope)
    .filter((tag) => !usedTags.includes(tag))
    .map((tag) => dispatchOn(tag, branches, parent, scope))
    .filter((dispatch) => {
      const limit = MAX_REPEATS * (branches.length + dispatch.cases.size);
      return (
        mean(dispatch) < branches.length && mentions(dispatch.cases) <= limit
      );
    })
    .sort((a, b) => a.open.length - b.open.length || mean(a) - mean(b));
  return best;
}

function mentions(cases: Dispatch["cases"]): number {
  return [...cases.values()].reduce((sum, { length }) => sum + length, 0);
}

function dispatchOn(
  tag: string,
  branches: Schema[],
  parent: SchemaObject,
  { outlines }: Scope,
): Dispatch {
  const valuesOf = outlines.tagValues(tag);
  const open = branches.filter((branch) => !valuesOf(branch));
  const cases = new Map<string, Schema[]>();
  for (const branch of branches) {
    const values = valuesOf(branch);
    if (!values) continue;
    const isRequired = [parent, branch].some((s) => outlines.requires(s, tag));
    for (const value of isRequired ? values : [...values, "undefined"]) {
      cases.set(value, [...(cases.get(value) ?? []), branch]);
    }
  }
  for (const candidates of cases.values()) candidates.push(...open);
  return { tag, cases, open };
}

/** The properties that at least two branches declare, themselves or in unions of their own. */
function sharedProperties(branches: Schema[], { lookup }: Scope): string[] {
  const seen = new Set<string>();
  const shared = new Set<string>();
  for (const branch of branches) {
    const keys = new Set<string>();
    const parts = new Set(conjuncts(branch, lookup));
    for (const part of parts) {
      if (!part) continue;
      for (const key of Object.keys(part.properties ?? {})) keys.add(key);
      const inner = [...(part.anyOf ?? []), ...(part.oneOf ?? [])];
      for (const next of conjuncts(inner, lookup)) parts.add(next);
    }
    for (const key of keys) (seen.has(key) ? shared : seen).add(key);
  }
  return [...shared];
}

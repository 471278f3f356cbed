import { append } from "./collections.js";
import type { Facts } from "./facts.js";
import {
  DISJOINT_TYPES,
  toDisjointType,
  isScalar,
  type DisjointType,
} from "./json-types.js";
import type { JsonValue } from "./json.js";
import { collectFieldNames } from "./parts.js";
import { saysOnly, type Schema, type SchemaObject } from "./schema.js";

// Decides which branches of a union a validator tries, and so which one it blames,
// in every language. A branch is only ever ruled out for values that it, or the
// schema around it, would reject.

/** What to do with a value of which the type, and perhaps a tag, is known. */
export type Dispatch =
  | { kind: "pass" }
  | { kind: "try"; branches: Schema[] }
  | {
      kind: "tag";
      tag: string;
      /** The case of an absent tag has the value `undefined`. */
      cases: { value: JsonValue | undefined; choice: Dispatch }[];
      /** For any other value. Without it, the tag itself is the issue. */
      otherwise?: Dispatch;
    };

/** Enough for a result's kind and then its status. Each level can multiply the code. */
const MAX_TAGS = 2;

/** The choice for each JSON type that the union allows. */
export function planUnion(
  parent: SchemaObject,
  keyword: "anyOf" | "oneOf",
  facts: Facts,
): Map<DisjointType, Dispatch> {
  function tryEach(branches: Schema[]): Dispatch {
    const isOneEnough = keyword === "anyOf" || branches.length === 1;
    return isOneEnough && branches.some(isTypeOnly)
      ? { kind: "pass" }
      : { kind: "try", branches };
  }

  function byTag(branches: Schema[], usedTags: string[]): Dispatch {
    const plain = tryEach(branches);
    const dispatch =
      plain.kind === "try" &&
      branches.length > 1 &&
      usedTags.length < MAX_TAGS &&
      findDispatch(branches, parent, usedTags, facts);
    if (!dispatch) return plain;
    const { tag, open } = dispatch;
    const cases = [...dispatch.cases].map(([value, listed]) => ({
      value,
      choice: byTag([...listed, ...open], [...usedTags, tag]),
    }));
    return {
      kind: "tag",
      tag,
      cases,
      ...(open.length > 0 && { otherwise: tryEach(open) }),
    };
  }

  const allows = (schema: Schema, type: DisjointType) =>
    facts.jsonTypes([schema]).map(toDisjointType).includes(type);
  return new Map(
    DISJOINT_TYPES.filter((type) => allows(parent, type)).map((type) => {
      const branches = (parent[keyword] ?? []).filter((each) =>
        allows(each, type),
      );
      return [
        type,
        type === "object" ? byTag(branches, []) : tryEach(branches),
      ];
    }),
  );
}

function isTypeOnly(branch: Schema): boolean {
  if (typeof branch === "boolean") return branch;
  return saysOnly(branch, "type") && !branch.type?.includes("integer");
}

/** Which branches to try for each value of a tag. */
type TagSwitch = {
  tag: string;
  cases: Map<JsonValue | undefined, Schema[]>;
  /** The branches that allow any value, and so are tried in every case too. */
  open: Schema[];
};

/** Each case names every open branch again. Past this, a switch costs more code than it is worth. */
const MAX_REPEATS = 500;

function findDispatch(
  branches: Schema[],
  parent: SchemaObject,
  usedTags: string[],
  facts: Facts,
): TagSwitch | undefined {
  const [best] = commonFields(branches, facts)
    .filter((tag) => !usedTags.includes(tag))
    .map((tag) => dispatchOn(tag, branches, parent, facts))
    .filter(({ cases, open }) => cases.size * open.length <= MAX_REPEATS)
    .filter((dispatch) => meanTries(dispatch) < branches.length)
    .sort(
      (a, b) => a.open.length - b.open.length || meanTries(a) - meanTries(b),
    );
  return best;
}

function meanTries({ cases, open }: TagSwitch): number {
  if (cases.size === 0) return Infinity;
  return [...cases.values()].flat().length / cases.size + open.length;
}

function dispatchOn(
  tag: string,
  branches: Schema[],
  parent: SchemaObject,
  facts: Facts,
): TagSwitch {
  const dispatch: TagSwitch = { tag, cases: new Map(), open: [] };
  for (const branch of branches) {
    const constants = facts.fieldConstants(branch, tag);
    if (!constants?.every(isScalar)) {
      dispatch.open.push(branch);
      continue;
    }
    const isRequired = [parent, branch].some((s) => facts.requires(s, tag));
    for (const value of isRequired ? constants : [...constants, undefined]) {
      append(dispatch.cases, value, branch);
    }
  }
  return dispatch;
}

/** The fields that two or more branches have, and at least a quarter of them. */
function commonFields(branches: Schema[], { lookup }: Facts): string[] {
  const owners = new Map<string, Schema[]>();
  for (const branch of branches) {
    for (const field of collectFieldNames(branch, lookup))
      append(owners, field, branch);
  }
  return [...owners]
    .filter(([, { length }]) => length >= Math.max(2, branches.length / 4))
    .map(([field]) => field);
}

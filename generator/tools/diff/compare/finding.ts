import type { JsonValue } from "../../../model/json.js";
import type {
  DefinitionId,
  Schema,
  SchemaObject,
} from "../../../model/schema.js";
import type { NarrowVariant } from "./variants.js";
import type { Effect, RuleId } from "../rules.js";

export type Both<T> = { before: T; after: T };

/**
 * A keyword around a change that can alter its effect. Under `not`, for example, a looser
 * schema accepts fewer values.
 */
export type Guard = {
  /**
   * It is `inverts` under `not`, and `selects` under `if`, which picks a branch. It is
   * `interacts` under `then`, `else`, `contains`, `dependentSchemas` and a `oneOf` whose
   * members overlap.
   */
  kind: "inverts" | "selects" | "interacts";
  /**
   * What happens to the whole when the guarded schema accepts more: it accepts more (1),
   * accepts less (-1), or may do either (0).
   */
  sign: number;
  /** Set under an `if` that decides which fields are required. */
  changesPresence?: boolean;
};

/** A difference between two schemas, before it is known where they stand or how they travel. */
export type Finding = {
  rule: RuleId;
  message: string;
  /** The schema object, old or new, that was edited. */
  source?: SchemaObject | undefined;
  /** The field concerned, if the finding is not about the value itself. */
  key?: string;
  /** The variants that it is about. A member that came or went has one in only one version. */
  variants?: Partial<Both<NarrowVariant>>;
  /** If it is about one member of a union, that member's tags in words, such as `"type" is "text"`. */
  member?: string;
  guard?: Guard | undefined;
  /** What it does to the accepted values, where that is not what its rule usually does. */
  effect?: Effect;
  /** Set if one version requires a field or an item that the other may leave out. */
  changesPresence?: boolean;
  /** Set if old values were replaced or all forbidden. In a result that breaks peers as a renamed or removed field does. */
  replacesValues?: boolean;
  /** Only values that have all these fields, or that are one of these constants, are affected. */
  onlyAffects?: { fields: string[] } | { constants: JsonValue[] };
  /** Set if no old peer would send a value that the change affects. */
  sparesOldValues?: boolean;
  /**
   * Values for the changed place that only one version is likely to accept. The search for a
   * witness tries them.
   */
  examples?: JsonValue[];
};

/** What applies to one value in each version. Every schema of a list applies. */
export type Pair = Both<Schema[]> & {
  /** The way from the enclosing value: a field, an index, or `*` for all the others. */
  key?: string;
  /** The variants whose field, item or condition this is. */
  owners?: Both<NarrowVariant>;
  /** Set for the schema of `contains`, which describes some item and so has no key. */
  testsItems?: boolean;
  guard?: Guard | undefined;
  /** Fields that are compared elsewhere. */
  skip?: string[];
};

/**
 * The result of comparing one level of a value. Its fields, items and conditions are left as
 * pairs to compare later, so that a recursive schema ends.
 */
export type Step = {
  findings: Finding[];
  pairs: Pair[];
  /** For each two variants that were matched, the definitions that each version refers to there. */
  references: Both<DefinitionId[]>[];
};

export function createStep(findings: Finding[], pairs: Pair[] = []): Step {
  return { findings, pairs, references: [] };
}

export function joinSteps(steps: Step[]): Step {
  return {
    findings: steps.flatMap((step) => step.findings),
    pairs: steps.flatMap((step) => step.pairs),
    references: steps.flatMap((step) => step.references),
  };
}

/** Objects with one field of this name, which holds a value of each JSON type in turn. */
export function listExampleObjects(name: string): JsonValue[] {
  return [0, "", true, null, [], {}].map((value) => ({ [name]: value }));
}

export function nestGuards(outer?: Guard, inner?: Guard): Guard | undefined {
  if (!outer || !inner) return outer ?? inner;
  const isPlain = outer.kind === "interacts" && inner.kind === "interacts";
  return {
    kind: isPlain ? "interacts" : "selects",
    sign: outer.sign * inner.sign,
    changesPresence:
      outer.changesPresence === true || inner.changesPresence === true,
  };
}

export function mapBoth<T, U>(both: Both<T>, map: (side: T) => U): Both<U> {
  return { before: map(both.before), after: map(both.after) };
}

/** Pairs the items of two lists that have the same key, and lists those that were removed or added. */
export function align<T>(
  { before, after }: Both<readonly T[]>,
  getKey: (item: T) => unknown = (item) => item,
): { removed: T[]; added: T[]; kept: Both<T>[] } {
  const old = new Set(before.map(getKey));
  const current = new Map(after.map((item) => [getKey(item), item]));
  return {
    removed: before.filter((item) => !current.has(getKey(item))),
    added: after.filter((item) => !old.has(getKey(item))),
    kept: before.flatMap((item) => {
      const match = current.get(getKey(item));
      return match === undefined ? [] : [{ before: item, after: match }];
    }),
  };
}

/** Names and values from a schema, as they stand in a message. */
export function quote(...values: JsonValue[]): string {
  return values.map((value) => JSON.stringify(value)).join(", ");
}

import type { JsonValue } from "../../model/json.js";
import type { DefinitionId, Schema, SchemaObject } from "../../model/schema.js";
import type { Form } from "./forms.js";
import type { Effect, RuleId } from "./rules.js";

export type Both<T> = { before: T; after: T };

/** A keyword around a change, which keeps it from being taken at face value. */
export type Guard = {
  /** Under `not` a change `inverts`, under `if` it `selects` another branch, and elsewhere it `interacts` with the schemas beside it. */
  kind: "inverts" | "selects" | "interacts";
  /** If the part accepts more, the whole accepts more (1), accepts less (-1), or may do either (0). */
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
  /** The forms that it is about. A member that came or went has one in only one version. */
  forms?: Partial<Both<Form>>;
  /** The tags of the one member of a union that it is about, as a clause. */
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
  /** Set if no old peer has a reason to send a value that is affected. */
  sparesOldValues?: boolean;
  /** Values for its place that only one version is likely to accept. */
  examples?: JsonValue[];
};

/** What applies to one value in each version. Every schema of a list applies. */
export type Pair = Both<Schema[]> & {
  /** The way from the enclosing value: a field, an index, or `*` for all the others. */
  key?: string;
  /** The forms whose field, item or condition this is. */
  owners?: Both<Form>;
  /** Set for the schema of `contains`, which describes some item and so has no key. */
  testsItems?: boolean;
  guard?: Guard | undefined;
  /** Fields that are compared elsewhere. */
  skip?: string[];
};

/** One level of a comparison. What lies deeper is left as pairs, so recursion ends. */
export type Step = {
  findings: Finding[];
  pairs: Pair[];
  /** The definitions that led to each two forms that were matched. */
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

/** Lines up two lists by a key. */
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

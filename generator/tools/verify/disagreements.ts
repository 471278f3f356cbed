import {
  extendPointer,
  isWithin,
  toJsonKey,
  listChildren,
  type JsonValue,
} from "../../model/json.js";
import { getJsonType } from "../../model/json-types.js";
import type { Case } from "../../values/cases/case-list.js";
import type { Answer } from "./adapter.js";

/** A case that the SDK treats otherwise than the schema, and the place in it that is to blame. */
export type Disagreement = {
  kind: "rejects-valid" | "accepts-invalid" | "changes-value";
  value: JsonValue;
  pointer: string;
  /** What the SDK does, in a few words. */
  detail: string;
  /** What the SDK put in a place that had nothing. */
  added?: JsonValue | undefined;
};

export type Answered = Case & { answer: Answer };

/** A place at which two values differ. A side that has nothing there is absent. */
type Difference = {
  pointer: string;
  before: JsonValue | undefined;
  after: JsonValue | undefined;
};

export function differences(
  before: JsonValue | undefined,
  after: JsonValue | undefined,
  pointer = "",
): Difference[] {
  const here = [{ pointer, before, after }];
  if (before === undefined || after === undefined) return here;
  if (getJsonType(before) !== getJsonType(after)) return here;
  if (typeof before !== "object") return before === after ? [] : here;
  const [old, current] = [
    new Map(listChildren(before)),
    new Map(listChildren(after)),
  ];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((key) =>
    differences(old.get(key), current.get(key), extendPointer(pointer, key)),
  );
}

/** The disagreements among the cases of one definition. */
export function disagreementsIn(cases: Answered[]): Disagreement[] {
  const valid = cases.filter((one) => one.valid);
  return cases.flatMap((one): Disagreement[] => {
    const { answer, value } = one;
    if (answer === "unknown") return [];
    if (answer === "rejected") return one.valid ? [rejection(one, valid)] : [];
    if (!one.valid) return [leniency(one, cases)];
    return differences(value, answer.accepted).map((difference) => ({
      kind: "changes-value",
      value,
      pointer: difference.pointer,
      detail: describe(difference),
      added: difference.before === undefined ? difference.after : undefined,
    }));
  });
}

function differsOnlyAt(one: JsonValue, other: JsonValue, place: string) {
  return differences(one, other).every(({ pointer }) =>
    isWithin(pointer, place),
  );
}

/** An SDK that takes any type at a place checks nothing inside it, which is one cause. */
function leniency(accepted: Answered, cases: Answered[]): Disagreement {
  const unchecked = cases.find(
    (other) =>
      other.rule === "type" &&
      other.answer !== "rejected" &&
      other.pointer !== accepted.pointer &&
      isWithin(accepted.pointer, other.pointer) &&
      differsOnlyAt(accepted.value, other.value, other.pointer),
  );
  const { value, pointer, rule = "" } = unchecked ?? accepted;
  const detail = `accepts a value that breaks "${rule}"`;
  return { kind: "accepts-invalid", value, pointer, detail };
}

function describe({ before, after }: Difference): string {
  if (after === undefined)
    return before === null ? "drops a null" : "drops the value";
  return before === undefined
    ? `adds ${toJsonKey(after)}`
    : `turns ${toJsonKey(before)} into ${toJsonKey(after)}`;
}

/**
 * Each valid case is an earlier one with one place changed. That place is to
 * blame, unless the SDK rejects the earlier case too.
 */
function rejection(rejected: Answered, valid: Answered[]): Disagreement {
  const { value, pointer, category } = rejected;
  const earlier = valid.find(
    (other) =>
      other.answer === "rejected" &&
      other.category !== "full" &&
      (category === "full" ||
        (other.pointer !== pointer &&
          isWithin(pointer, other.pointer) &&
          differsOnlyAt(value, other.value, pointer))),
  );
  if (earlier) return rejection(earlier, valid);

  const mended = valid.find(
    (other) =>
      other.answer !== "rejected" &&
      other.pointer !== pointer &&
      isWithin(other.pointer, pointer) &&
      differences(value, other.value).every(
        (one) => one.pointer === other.pointer && one.before === undefined,
      ),
  );
  return {
    kind: "rejects-valid",
    value,
    pointer: mended?.pointer ?? pointer,
    detail: mended ? "requires an optional field" : "rejects a valid value",
  };
}

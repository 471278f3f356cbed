import {
  extendPointer,
  isWithin,
  listChildren,
  toJsonKey,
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

export function listDifferences(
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
    listDifferences(
      old.get(key),
      current.get(key),
      extendPointer(pointer, key),
    ),
  );
}

/** The disagreements among the cases of one definition. */
export function listDisagreements(cases: Answered[]): Disagreement[] {
  const valid = cases.filter((one) => one.valid);
  return cases.flatMap((one): Disagreement[] => {
    const { answer, value } = one;
    if (answer === "unknown") return [];
    if (answer === "rejected")
      return one.valid ? [explainRejection(one, valid)] : [];
    if (!one.valid) return [explainLeniency(one, cases)];
    return listDifferences(value, answer.accepted).map((difference) => ({
      kind: "changes-value",
      value,
      pointer: difference.pointer,
      detail: describeDifference(difference),
      added: difference.before === undefined ? difference.after : undefined,
    }));
  });
}

function differsOnlyInside(one: JsonValue, other: JsonValue, place: string) {
  return listDifferences(one, other).every(({ pointer }) =>
    isWithin(pointer, place),
  );
}

/**
 * An SDK that accepts any type at a place checks nothing inside it. All that it lets through
 * there is reported at that place.
 */
function explainLeniency(accepted: Answered, cases: Answered[]): Disagreement {
  const unchecked = cases.find(
    (other) =>
      other.rule === "type" &&
      other.answer !== "rejected" &&
      other.pointer !== accepted.pointer &&
      isWithin(accepted.pointer, other.pointer) &&
      differsOnlyInside(accepted.value, other.value, other.pointer),
  );
  const { value, pointer, rule = "" } = unchecked ?? accepted;
  const detail = `accepts a value that breaks "${rule}"`;
  return { kind: "accepts-invalid", value, pointer, detail };
}

function describeDifference({ before, after }: Difference): string {
  if (after === undefined)
    return before === null ? "drops a null" : "drops the value";
  return before === undefined
    ? `adds ${toJsonKey(after)}`
    : `turns ${toJsonKey(before)} into ${toJsonKey(after)}`;
}

/**
 * Finds the place for which the SDK rejects a valid case. Each case is an earlier one with
 * one place changed, so that place is to blame, unless the SDK rejects the earlier case too.
 */
function explainRejection(rejected: Answered, valid: Answered[]): Disagreement {
  const { value, pointer, category } = rejected;
  const earlier = valid.find(
    (other) =>
      other.answer === "rejected" &&
      other.category !== "full" &&
      (category === "full" ||
        (other.pointer !== pointer &&
          isWithin(pointer, other.pointer) &&
          differsOnlyInside(value, other.value, pointer))),
  );
  if (earlier) return explainRejection(earlier, valid);

  const mended = valid.find(
    (other) =>
      other.answer !== "rejected" &&
      other.pointer !== pointer &&
      isWithin(other.pointer, pointer) &&
      listDifferences(value, other.value).every(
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

import { toJsonKey, type JsonValue } from "../../model/json.js";
import type { Verdict } from "../evaluate.js";
import { breaks } from "../issues.js";

/** What a case tries. */
export type Label = {
  /** `member` tries one member of a union or an enum, one optional field, an empty value or a wide number. */
  category: "minimal" | "full" | "member" | "boundary" | "invalid";
  /** The place in the value that the case is about, as a JSON Pointer. For a missing property, where it would be. */
  pointer: string;
  /**
   * The keyword of JSON Schema 2020-12 that a boundary case only just satisfies, or that an invalid one
   * breaks. `enum` also stands for `const`, and `false` for a property that must be absent.
   */
  rule?: string;
};

/**
 * A sample value, and whether its schema accepts it. That says what a peer may send, and a client may
 * be more lenient on purpose. A valid string also has its `format`, where the other rules allow that.
 */
export type Case = Label & { valid: boolean; value: JsonValue };

/**
 * A case without a value: none was found, or each that breaks the rule is allowed by another member of a
 * union. The search stops at 65,537 characters, 1,025 members and 256 combinations of union members.
 */
export type Gap = Label & { reason: "not-found" | "allowed" };

export type Cases = { cases: Case[]; gaps: Gap[] };

/** Collects cases, each judged by the evaluator, and remembers the labels that got none. */
export function createCaseList(judge: (value: JsonValue) => Verdict) {
  const cases = new Map<string, Case>();
  const gaps = new Map<string, Gap>();
  const filled = new Set<string>();
  const miss = (label: Label, reason: Gap["reason"] = "not-found") => {
    gaps.set(toJsonKey(label), { ...label, reason });
  };
  return {
    miss,
    /**
     * Whether the whole value is valid with this variant at this place. If it never is, that
     * is recorded as a gap.
     */
    fits(
      pointer: string,
      variant: number,
      value: JsonValue | undefined,
    ): boolean {
      const name = `${variant}${pointer}`;
      const valid = value !== undefined && judge(value).valid;
      if (valid) filled.add(name);
      else gaps.set(name, { category: "member", pointer, reason: "not-found" });
      return valid;
    },
    /** Keeps the first value that is valid, or for an invalid case breaks the rule named. */
    offer(label: Label, offered: (JsonValue | undefined)[]): void {
      const { category, rule } = label;
      const name = toJsonKey(label);
      const valid = category !== "invalid";
      // One value of the wrong type is enough for a place, however many members its union
      // has.
      if (!valid && rule === "type" && filled.has(name)) return;
      const values = offered.filter((value) => value !== undefined);
      const value = values.find((value) => {
        const verdict = judge(value);
        if (verdict.doubtful) return false;
        return valid ? verdict.valid : breaks(verdict.issues, rule ?? "");
      });
      if (value === undefined) {
        const allowed = !valid && values.some((value) => judge(value).valid);
        miss(label, allowed ? "allowed" : "not-found");
        return;
      }
      if (category !== "member") filled.add(name);
      const key = toJsonKey(value);
      if (!cases.has(key)) cases.set(key, { valid, ...label, value });
    },
    close: (): Cases => ({
      cases: [...cases.values()],
      gaps: [...gaps].flatMap(([name, gap]) => (filled.has(name) ? [] : gap)),
    }),
  };
}

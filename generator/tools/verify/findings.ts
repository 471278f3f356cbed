import type { JsonValue } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import type { Sampler } from "../../values/sampler.js";
import type { Ask } from "./adapter.js";
import { findCause } from "./causes.js";
import { listDisagreements, type Answered } from "./disagreements.js";

/** The faults first, and then leniency and what is missing. */
export const KINDS = [
  "rejects-valid",
  "changes-value",
  "accepts-invalid",
  "not-implemented",
] as const;

/** One way in which an SDK differs from the schemas. */
export type Finding = {
  kind: (typeof KINDS)[number];
  definition: string;
  /** Into a value of the definition, with `*` for any item or key. */
  pointer: string;
  /** How many cases show it. */
  cases: number;
  /** The smallest value of the definition that shows it. */
  example: JsonValue;
  /** What the SDK does with the example. Its wording may change. */
  detail: string;
  /** The definitions whose cases show it. */
  seenIn: string[];
  /** The reason that the file of accepted findings gives. */
  accepted?: string;
};

/** Puts each definition's cases to the SDK, and groups the disagreements by their cause. */
export async function collectFindings(
  definitions: Definition[],
  { sampler, lookup, ask }: { sampler: Sampler; lookup: Lookup; ask: Ask },
): Promise<{ findings: Finding[]; cases: number }> {
  const findings = new Map<string, Finding>();
  const note = (
    cause: Definition,
    seenIn: Definition,
    found: Pick<Finding, "kind" | "pointer" | "example" | "detail">,
  ) => {
    const { kind, pointer } = found;
    const key = JSON.stringify([kind, cause.id, pointer]);
    const earlier = findings.get(key);
    const { example, detail } =
      earlier && sizeOf(earlier) <= sizeOf(found) ? earlier : found;
    findings.set(key, {
      kind,
      definition: cause.name,
      pointer,
      cases: (earlier?.cases ?? 0) + 1,
      example,
      detail,
      seenIn: [...new Set([...(earlier?.seenIn ?? []), seenIn.name])],
    });
  };

  let cases = 0;
  for (const definition of definitions) {
    const example = sampler.minimal(definition.id) ?? null;
    if ((await ask(definition, example)) === "unknown") {
      // Params that are written inline have no name that an SDK could be held to.
      if (definition.origin !== "declared") continue;
      const detail = "has no such type";
      const kind = "not-implemented";
      note(definition, definition, { kind, pointer: "", example, detail });
      continue;
    }
    const answered: Answered[] = [];
    for (const one of sampler.cases(definition.id).cases)
      answered.push({ ...one, answer: await ask(definition, one.value) });
    cases += answered.length;
    for (const disagreement of listDisagreements(answered)) {
      const cause = await findCause(definition, disagreement, lookup, ask);
      if (cause)
        note(cause.definition, definition, { ...disagreement, ...cause });
    }
  }
  return { findings: [...findings.values()].sort(inOrder), cases };
}

function sizeOf({ example }: Pick<Finding, "example">): number {
  return JSON.stringify(example).length;
}

function inOrder(one: Finding, other: Finding): number {
  return (
    KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind) ||
    one.definition.localeCompare(other.definition, "en") ||
    one.pointer.localeCompare(other.pointer, "en")
  );
}

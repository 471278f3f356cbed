import type { JsonObject, JsonValue } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import type { DefinitionId } from "../../model/schema.js";
import { excerpt } from "../../text/display.js";
import { evaluateStandard } from "../../values/evaluate.js";
import { describeIssues } from "../../values/issues.js";
import type { Sampler } from "../../values/sampler.js";
import type { Reply } from "./transport.js";

/** One line of a probe's report. */
export type Check = {
  /** The kind of check. docs/conformance.md lists the names. */
  name:
    | "advertised"
    | "revision"
    | "settings"
    | "capabilities"
    | "requires"
    | "legacy"
    | "meta"
    | "fields"
    | "input-request"
    | "undeclared"
    | "bad-params"
    | "answers"
    | "result-kind"
    | "result-shape"
    | "cache-hints"
    | "notifications"
    | "subscription"
    | "filter"
    | "name-header"
    | "scenario"
    | "stdout";
  /** The method, extension identifier or `_meta` key that was checked, or the name of the scenario. */
  subject: string;
  outcome: "passed" | "failed" | "skipped";
  /** What the probe saw, or why it skipped the check. */
  detail: string;
  /** The step at which a scenario failed. `expected` and `received` use the keys of a step. */
  step?: {
    /** Counted from 1. */
    number: number;
    at: Position;
    expected: JsonObject;
    /** Absent if nothing came. */
    received?: JsonObject;
  };
};

export type Verdict = Pick<Check, "outcome" | "detail">;

export const pass = (detail: string): Verdict => ({
  outcome: "passed",
  detail,
});
export const fail = (detail: string): Verdict => ({
  outcome: "failed",
  detail,
});
export const skip = (detail: string): Verdict => ({
  outcome: "skipped",
  detail,
});

/** The schemas that a server is checked against, and what the probe declares. */
export type Spec = {
  model: Model;
  lookup: Lookup;
  sampler: Sampler;
  /** The client's settings for each extension, as a request declares them. */
  declared: JsonObject;
  /** Set where the probe opens with `initialize`. A stateless server opens no session, so it does not remember what the client declared. */
  legacy?: { readonly stateless: boolean };
};

/** What is wrong with a value, as a clause. Undefined when it is valid. */
export function findMismatch(
  { lookup }: Spec,
  id: DefinitionId,
  value: JsonValue,
): string | undefined {
  const { valid, issues } = evaluateStandard(
    [lookup(id).schema],
    value,
    lookup,
  );
  return valid ? undefined : describeIssues(issues);
}

/** Whether a value has the shape of a definition. */
export function judgeShape(
  spec: Spec,
  id: DefinitionId,
  value: JsonValue,
): Verdict {
  const { name } = spec.lookup(id);
  const wrong = findMismatch(spec, id, value);
  return wrong
    ? fail(`Not a valid ${name}: ${wrong}.`)
    : pass(`A valid ${name}.`);
}

/** True for an internal error, a 5xx status or no answer. A deliberate refusal is not a crash. */
export function isCrash(reply: Reply): boolean {
  if (reply.type === "result") return false;
  if (reply.type === "error") return reply.code === -32603;
  const { open, status = 0 } = reply;
  return !open && !(status >= 400 && status < 500);
}

/** Why a reply has no result, as a sentence. */
export function explainReply(reply: Reply): string {
  return reply.type === "broken" ? reply.cause : `Got ${describeReply(reply)}.`;
}

/** Describes a reply so that it can follow the word "got". */
export function describeReply(
  reply: Exclude<Reply, { type: "broken" }>,
): string {
  return reply.type === "error"
    ? `error ${reply.code} (${excerpt(reply.message)})`
    : "a result";
}

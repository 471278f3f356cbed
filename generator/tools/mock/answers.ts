import { createReport, relay, type Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { WrittenAnswer } from "../../load/own-formats.js";
import {
  isJsonObject,
  toJsonKey,
  toObject,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Model } from "../../model/model.js";
import { chooseErrorMessage } from "../../plan/service.js";
import { evaluate } from "../../values/evaluate.js";
import { describeIssues } from "../../values/issues.js";
import { findPartIssue, HANDLER_ERRORS } from "../exchanges.js";
import type { Endpoint, Offered } from "./endpoints.js";
import type { Samples } from "./samples.js";
import type { Call, Reply } from "./script.js";

/** An entry of the file of answers, checked against the schemas. */
export type Answer = { endpoint: Endpoint; params: JsonObject } & (
  | { offered: Offered; fields: JsonObject | undefined }
  | Extract<Reply, { error: unknown }>
);

type Checking = {
  model: Model;
  endpoints: Endpoint[];
  samples: Samples;
  report: Report;
};

/** Reports each entry that the schemas rule out, and gives the others. */
export function checkAnswers(
  entries: WrittenAnswer[],
  checking: Checking,
): Answer[] {
  const { endpoints, report } = checking;
  return entries.flatMap((entry) => {
    const { method, params = {} } = entry;
    const named = endpoints.filter((each) => each.method === method);
    if (named.length === 0) {
      report.error(
        entry.at("method"),
        `The mock has no method ${JSON.stringify(method)}.`,
        didYouMean(
          method,
          endpoints.map((each) => each.method),
        ),
      );
      return [];
    }
    const stray = (
      entry.error === undefined
        ? (["message", "data"] as const)
        : (["kind", "result"] as const)
    ).find((key) => entry[key] !== undefined);
    if (stray) {
      report.error(
        entry.at(stray),
        `"${stray}" cannot be used ${entry.error === undefined ? "without" : "with"} "error".`,
      );
      return [];
    }
    // Where two extensions define the method, the entry is for each whose schemas it fits.
    const trials = named.map((endpoint) => {
      const trial = { ...checking, report: createReport() };
      checkParams(entry, endpoint, trial);
      const reply =
        entry.error === undefined
          ? checkResult(entry, endpoint, trial)
          : checkError(entry, entry.error, trial);
      const isSound = reply && !trial.report.hasErrors();
      return {
        ...trial,
        answers: isSound ? [{ endpoint, params, ...reply }] : [],
      };
    });
    const answers = trials.flatMap((trial) => trial.answers);
    if (answers.length === 0)
      relay(trials[0]?.report.diagnostics ?? [], report);
    return answers;
  });
}

/** An entry whose params no valid call can have would silently never match. */
function checkParams(
  entry: WrittenAnswer,
  endpoint: Endpoint,
  { model, samples: { lookup }, report }: Checking,
): void {
  const params = entry.params ?? {};
  const issue = findPartIssue(endpoint.params, params, { model, lookup });
  if (!issue) return;
  report.error(
    entry.at("params"),
    `No call of ${entry.method} has these params: ${issue}.`,
  );
}

function checkResult(
  entry: WrittenAnswer,
  { outcomes }: Endpoint,
  { model, samples, report }: Checking,
) {
  const { result: fields } = entry;
  const written = entry.kind ?? fields?.["resultType"];
  const offered =
    written === undefined
      ? outcomes[0]
      : outcomes.find(({ kind }) => kind === written);
  if (!offered) {
    report.error(
      entry.at(entry.kind === undefined ? "result" : "kind"),
      `${entry.method} has no result kind ${JSON.stringify(written)}.`,
      `Its kinds are ${outcomes.map(({ kind }) => kind).join(", ")}.`,
    );
    return undefined;
  }
  if (!fields) return { offered, fields };
  const { name, schema } = samples.lookup(offered.definition);
  const whole = {
    resultType: offered.kind,
    ...toObject(samples.sample(offered.definition)),
    ...fields,
  };
  const wrong =
    findPartIssue([offered.definition], fields, {
      model,
      lookup: samples.lookup,
    }) ??
    (samples.sampleLeastWith(offered.definition, fields)
      ? undefined
      : describeIssues(evaluate([schema], whole, samples.lookup).issues));
  if (wrong === undefined) return { offered, fields };
  report.error(entry.at("result"), `This is not a valid ${name}: ${wrong}.`);
  return undefined;
}

function checkError(
  entry: WrittenAnswer,
  name: string,
  { model, samples, report }: Checking,
) {
  const known = [
    ...model.modules.flatMap(({ errors }) => errors),
    ...HANDLER_ERRORS,
  ];
  const error = known.find((each) => each.name === name);
  if (!error) {
    report.error(
      entry.at("error"),
      `No manifest declares the error ${JSON.stringify(name)}.`,
      `The errors are ${known.map((each) => each.name).join(", ")}.`,
    );
    return undefined;
  }
  const {
    message = chooseErrorMessage(error),
    data = error.data && samples.sample(error.data),
  } = entry;
  if (error.data && data === undefined) {
    report.error(
      entry.at("error"),
      `No valid data was found for ${name}.`,
      'Give this answer "data".',
    );
  } else if (error.data && data !== undefined) {
    const { schema } = samples.lookup(error.data);
    const { valid, issues } = evaluate([schema], data, samples.lookup);
    if (!valid)
      report.error(
        entry.at("data"),
        `This is not valid data for ${name}: ${describeIssues(issues)}.`,
      );
  }
  return { error: { code: error.code, message, data } };
}

export function matches(
  answer: Answer,
  endpoint: Endpoint,
  { params, isRetry }: Call,
): boolean {
  // A call that answers an input request must not get that request again, or it would never end.
  const asksAgain =
    isRetry && "offered" in answer && answer.offered.kind === "input_required";
  return (
    answer.endpoint === endpoint &&
    !asksAgain &&
    includes(params, answer.params)
  );
}

/** An object in an entry's `params` matches one with more fields, at any depth. */
function includes(value: JsonValue | undefined, part: JsonValue): boolean {
  if (!isJsonObject(part))
    return value !== undefined && toJsonKey(value) === toJsonKey(part);
  return (
    isJsonObject(value) &&
    Object.entries(part).every(([key, inner]) =>
      includes(getOwn(value, key), inner),
    )
  );
}

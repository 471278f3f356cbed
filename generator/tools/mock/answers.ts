import type { Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { WrittenAnswer } from "../../load/answers.js";
import {
  isJsonObject,
  toJsonKey,
  toObject,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { DeclaredError } from "../../model/model.js";
import {
  collectFieldNames,
  listFieldSchemas,
  listPossibleParts,
} from "../../model/parts.js";
import { isAnything, type DefinitionId } from "../../model/schema.js";
import { evaluate } from "../../values/evaluate.js";
import { describeIssues } from "../../values/issues.js";
import type { Extension } from "../extensions.js";
import type { Endpoint, Offered } from "./endpoints.js";
import type { Samples } from "./samples.js";
import type { Call, Outcome } from "./script.js";

/** An entry of the file of answers, checked against the schemas. */
export type Answer = { method: string; params: JsonObject } & (
  | { offered: Offered; fields: JsonObject | undefined }
  | Extract<Outcome, { error: unknown }>
);

type Checking = {
  extensions: Extension[];
  endpoints: Endpoint[];
  samples: Samples;
  report: Report;
};

export const INTERNAL_ERROR = -32603;

/** Any method may fail with these. */
const STANDARD_ERRORS = [
  { name: "InvalidParams", code: -32602 },
  { name: "InternalError", code: INTERNAL_ERROR },
];

/** Reports each entry that the schemas rule out, and gives the others. */
export function checkAnswers(
  entries: WrittenAnswer[],
  checking: Checking,
): Answer[] {
  const { endpoints, report } = checking;
  return entries.flatMap((entry) => {
    const { method, params = {} } = entry;
    const endpoint = endpoints.find((each) => each.method === method);
    if (!endpoint) {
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
    checkParams(entry, endpoint, checking);
    const outcome =
      entry.error === undefined
        ? resultOf(entry, endpoint, checking)
        : errorOf(entry, entry.error, checking);
    return outcome ? { method, params, ...outcome } : [];
  });
}

/** An entry whose params no valid call can have would silently never match. */
function checkParams(
  entry: WrittenAnswer,
  endpoint: Endpoint,
  checking: Checking,
): void {
  const { extensions, samples, report } = checking;
  const added = extensions
    .flatMap((extension) => extension.extends)
    .flatMap(({ method, params }) =>
      method === entry.method && params ? params.definition : [],
    );
  const ids = [...(endpoint.params ? [endpoint.params] : []), ...added];
  const params = entry.params ?? {};
  const issues = ids
    .flatMap(
      (id) =>
        evaluate([samples.lookup(id).schema], params, samples.lookup).issues,
    )
    // The entry names only some of the fields.
    .filter(({ keyword, members }) => keyword !== "required" && !members);
  const wrong =
    strayField(ids, params, samples) ?? (issues[0] && describeIssues(issues));
  if (wrong)
    report.error(
      entry.at("params"),
      `No call of ${entry.method} has these params: ${wrong}.`,
    );
}

function resultOf(
  entry: WrittenAnswer,
  { results }: Endpoint,
  { samples, report }: Checking,
) {
  const { result: fields } = entry;
  const written = entry.kind ?? fields?.["resultType"];
  const offered =
    written === undefined
      ? results[0]
      : results.find(({ kind }) => kind === written);
  if (!offered) {
    report.error(
      entry.at(entry.kind === undefined ? "result" : "kind"),
      `${entry.method} has no result kind ${JSON.stringify(written)}.`,
      `Its kinds are ${results.map(({ kind }) => kind).join(", ")}.`,
    );
    return undefined;
  }
  if (!fields) return { offered, fields };
  const { name, schema } = samples.lookup(offered.definition);
  const whole = {
    resultType: offered.kind ?? "complete",
    ...toObject(samples.value(offered.definition)),
    ...fields,
  };
  const wrong =
    strayField([offered.definition], fields, samples) ??
    (samples.leastWith(offered.definition, fields)
      ? undefined
      : describeIssues(evaluate([schema], whole, samples.lookup).issues));
  if (wrong === undefined) return { offered, fields };
  report.error(entry.at("result"), `This is not a valid ${name}: ${wrong}.`);
  return undefined;
}

/** Most objects take any field, but one that the schema does not know is more likely a slip. */
function strayField(
  ids: DefinitionId[],
  fields: JsonObject,
  { lookup }: Samples,
) {
  const schemas = ids.map((id) => lookup(id).schema);
  const names = schemas.flatMap((schema) => [
    ...collectFieldNames(schema, lookup),
  ]);
  const parts = listPossibleParts(schemas, lookup);
  const stray = Object.keys(fields).find(
    (key) =>
      key !== "_meta" &&
      !names.includes(key) &&
      listFieldSchemas(parts, key).every(isAnything),
  );
  return stray !== undefined && names.length > 0
    ? `the schema has no field ${JSON.stringify(stray)}`
    : undefined;
}

function errorOf(
  entry: WrittenAnswer,
  name: string,
  { extensions, samples, report }: Checking,
) {
  const known: Omit<DeclaredError, "at">[] = [
    ...extensions.flatMap(({ errors }) => errors),
    ...STANDARD_ERRORS,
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
  const { message = name, data = error.data && samples.value(error.data) } =
    entry;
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
  { method, params, isRetry }: Call,
): boolean {
  // To ask again what the client has just answered would never end.
  const asksAgain =
    isRetry && "offered" in answer && answer.offered.kind === "input_required";
  return (
    answer.method === method && !asksAgain && includes(params, answer.params)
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

import { didYouMean } from "../diagnostics/suggest.js";
import {
  findChild,
  getOwn,
  isWithin,
  splitPointer,
  toObject,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import { findFilter, type Lookup } from "../model/lookup.js";
import type { Method, Model, Module, Notification } from "../model/model.js";
import type { Position } from "../model/position.js";
import type {
  CallStep,
  EndStep,
  NotificationStep,
  Step,
} from "../model/scenarios.js";
import type { DefinitionId } from "../model/schema.js";
import { evaluateStandard } from "../values/evaluate.js";
import { describeIssues, findCauses } from "../values/issues.js";
import {
  createVocabulary,
  findPartIssue,
  INVALID_PARAMS,
  LISTEN,
  listParamsDefinitions,
  listResults,
  MISSING_CAPABILITY,
  type NamedError,
  type PartChecking,
  type Vocabulary,
} from "./exchanges.js";
import {
  ABSENT,
  ANY,
  BUILT_IN_NAMES,
  fillValue,
  isName,
  listUses,
  MORE,
  UNIQUE,
} from "./placeholders.js";

/** A place where a scenario contradicts the schemas, or cannot be played. */
export type ScenarioFinding = { at: Position; message: string; fix: string };

type Checking = Vocabulary &
  PartChecking & {
    /** Reports a finding at a key of the step. */
    report: (key: string, message: string, fix?: string) => void;
  };

const SENT_KEYS = ["params", "declare", "headers", "input"];
const EXPECTED_KEYS = ["result", "message", "data"];

/** Holds an extension's scenarios to its schemas. `lint` lists the findings, and `probe` plays no scenario while there are any. */
export function checkScenarios(
  model: Model,
  module: Module,
  lookup: Lookup,
): ScenarioFinding[] {
  const findings: ScenarioFinding[] = [];
  const vocabulary = createVocabulary(model, module);
  const titles = new Set<string>();
  for (const { name, steps, at } of module.scenarios) {
    if (titles.has(name)) {
      const message = `Two scenarios have the name ${JSON.stringify(name)}.`;
      findings.push({ at, message, fix: "Give each its own." });
    }
    titles.add(name);
    const names = [UNIQUE];
    let subscriptions = 0;
    for (const step of steps) {
      const checking: Checking = {
        ...vocabulary,
        model,
        lookup,
        isUnknown: (value) =>
          typeof value === "string" &&
          (value.includes("$$") || listUses(value).length > 0),
        report(key, message, fix = "Correct the step, or the schema.") {
          findings.push({ at: step.keysAt[key] ?? step.at, message, fix });
        },
      };
      checkPlaceholders(step, names, checking);
      if ("notification" in step) checkNotification(step, checking);
      else if ("method" in step) {
        checkCall(step, checking);
        if (step.method === LISTEN && step.error === undefined) subscriptions++;
      } else {
        checkError(step, checking);
        if (subscriptions-- > 0) continue;
        checking.report(
          "ends",
          "No subscription is open at this step.",
          `Open one in an earlier step, with "method: ${LISTEN}".`,
        );
      }
    }
  }
  return findings;
}

/** The error that a step names. A code stands for itself. */
export function findError(
  { errors }: Vocabulary,
  written: string | number,
): NamedError | undefined {
  return typeof written === "number"
    ? { name: "error", code: written }
    : errors.find(({ name }) => name === written);
}

/** Checks the placeholders of a step, and adds the names that it keeps to `names`. */
function checkPlaceholders(step: Step, names: string[], { report }: Checking) {
  const written: Record<string, JsonValue> = step;
  for (const key of [...SENT_KEYS, ...EXPECTED_KEYS]) {
    const isSent = "method" in step && SENT_KEYS.includes(key);
    const role = key === "data" ? "field" : "text";
    for (const { name, as } of listUses(written[key] ?? null, role)) {
      if (names.includes(name)) continue;
      if (!BUILT_IN_NAMES.includes(name)) {
        report(
          key,
          `No earlier step keeps a value as "${name}".`,
          didYouMean(name, [...names, ANY, ABSENT, MORE]) ??
            `Name it in "keep", or write $$${name} for the text itself.`,
        );
      } else if (isSent) {
        report(
          key,
          `$${name} only matches what comes, and "${key}" is sent.`,
          "Write the value to send.",
        );
      } else if (name === ABSENT && as !== "field") {
        report(
          key,
          "$absent can only be the whole value of a field.",
          "Move it there.",
        );
      } else if (name === MORE && as !== "item") {
        report(key, "$more can only be an item of a list.", "Move it there.");
      }
    }
  }
  for (const name of Object.keys(("keep" in step && step.keep) || {})) {
    if (isName(name) && !BUILT_IN_NAMES.includes(name)) names.push(name);
    else {
      report(
        "keep",
        `A value cannot be kept as ${JSON.stringify(name)}.`,
        `A name has a letter and then letters, digits or underscores, and is none of ${BUILT_IN_NAMES.join(", ")}.`,
      );
    }
  }
}

/** Finds a message by the name under a key of the step, or reports that there is none. */
function findNamed<Message extends Notification>(
  messages: Message[],
  [key, name]: [string, string],
  what: string,
  { report }: Checking,
): Message | undefined {
  const found = messages.find(({ method }) => method === name);
  if (found) return found;
  const names = messages.map(({ method }) => method);
  report(
    key,
    `${JSON.stringify(name)} is no ${what} of the extension, of one that it requires, or of the core.`,
    didYouMean(name, names) ?? "Write its name on the wire.",
  );
  return undefined;
}

function checkPart(
  key: string,
  ids: DefinitionId[],
  value: JsonValue | undefined,
  checking: Checking,
): boolean {
  const [id] = ids;
  const issue =
    id && value !== undefined && findPartIssue(ids, value, checking);
  if (!issue) return true;
  const { name } = checking.lookup(id);
  checking.report(key, `This does not fit ${name}: ${issue}.`);
  return false;
}

function checkNotification(step: NotificationStep, checking: Checking): void {
  const { params } =
    findNamed(
      checking.serverNotifications,
      ["notification", step.notification],
      "server's notification",
      checking,
    ) ?? {};
  if (!params) return;
  checkPart("params", [params], step.params, checking);
  checkKept(step, params, checking);
}

/** Checks each pointer of `keep` as if the step expected some value there. */
function checkKept(
  { keep = {} }: CallStep | NotificationStep,
  id: DefinitionId,
  checking: Checking,
): void {
  for (const pointer of Object.values(keep)) {
    const keys = splitPointer(pointer);
    // A key of digits may be an index or a field, so the check stops before it.
    const end = keys.findIndex((key) => /^\d+$/.test(key));
    const part = keys
      .slice(0, end < 0 ? undefined : end)
      .reduceRight<JsonValue>((inner, key) => ({ [key]: inner }), `$${ANY}`);
    checkPart("keep", [id], part, checking);
  }
}

function checkCall(step: CallStep, checking: Checking): void {
  const { methods, clientNotifications, modules, report } = checking;
  const message = findNamed<Method | Notification>(
    [...methods, ...clientNotifications],
    ["method", step.method],
    "method or client's notification",
    checking,
  );
  if (!message) return;
  for (const [name, value] of Object.entries(step.headers ?? {})) {
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[ -~]*$/.test(value)) continue;
    report(
      "headers",
      `The header ${JSON.stringify(name)} has a character that HTTP does not allow.`,
      "Use printable ASCII.",
    );
  }
  const declared = modules.flatMap(({ id }) => id ?? []);
  for (const [id, settings] of Object.entries(step.declare || {})) {
    if (settings || declared.includes(id)) continue;
    report(
      "declare",
      `The scenario does not declare "${id}", so a step cannot leave it out.`,
      `It declares ${declared.join(", ")}.`,
    );
  }
  if (!("results" in message)) {
    checkParams(step, message, checking);
    const keys = ["kind", "error", "keep", "input", ...EXPECTED_KEYS];
    for (const key of keys.filter((each) => each in step))
      report(key, "A notification gets no answer.", `Leave out "${key}".`);
    return;
  }
  // A step may have wrong params on purpose if it expects them to be refused, or not to be looked at.
  const { code } = checkError(step, checking) ?? {};
  const isRefused = code === INVALID_PARAMS || code === MISSING_CAPABILITY;
  if (!isRefused) checkParams(step, message, checking);
  if (step.error === undefined) checkResult(step, message, checking);
  const asked = [...modules, checking.model.core].flatMap(
    ({ inputRequests }) => inputRequests,
  );
  for (const [name, answer] of Object.entries(step.input ?? {})) {
    const { results = [] } =
      findNamed(asked, ["input", name], "input request", checking) ?? {};
    const ids = results.map(({ definition }) => definition);
    if (checkPart("input", ids, answer, checking))
      checkWhole("input", ids, answer, checking);
  }
}

function checkParams(
  step: CallStep,
  message: Notification,
  checking: Checking,
): void {
  const { params = {} } = step;
  if (!step.params && message.mayOmitParams) return;
  const ids = listParamsDefinitions(checking.modules, message);
  // A call may leave out all the fields that an extension adds, so only its own are required.
  if (
    checkPart("params", ids, params, checking) &&
    checkWhole(
      "params",
      message.params ? [message.params] : [],
      params,
      checking,
    )
  )
    checkFilter("params", step, checking);
}

/** Checks the extensions' fields in the filter that a subscription asks for, or that is acknowledged. */
function checkFilter(
  key: "params" | "result",
  step: CallStep,
  checking: Checking,
): void {
  if (step.method !== LISTEN) return;
  const filters = checking.modules.flatMap((each) => findFilter(each) ?? []);
  const core = checking.model.core.definitions
    .filter(({ name }) => name === "SubscriptionFilter")
    .map(({ id }) => id);
  const filter = getOwn(step[key], "notifications");
  checkPart(key, [...filters, ...core], filter, checking);
}

/** Checks a value that is sent as it stands, and so must also have its required fields. */
function checkWhole(
  key: string,
  ids: DefinitionId[],
  value: JsonObject,
  { lookup, report }: Checking,
): boolean {
  // The probe completes `_meta`, and `checkPart` has looked at the keys that are written there.
  const { _meta: _, ...bare } = value;
  const sent = fillValue(bare, new Map());
  for (const { name, schema } of ids.map(lookup)) {
    const issues = findCauses(
      evaluateStandard([schema], sent, lookup).issues,
    ).filter(({ keyword, pointer, message }) => {
      if (keyword === "required") return !message.includes('"_meta"');
      const written = splitPointer(pointer).reduce(findChild, toObject(bare));
      return !isWithin(pointer, "/_meta") && !listUses(written ?? null).length;
    });
    if (issues.length === 0) continue;
    report(key, `This is not a valid ${name}: ${describeIssues(issues)}.`);
    return false;
  }
  return true;
}

function checkResult(step: CallStep, method: Method, checking: Checking): void {
  const results = listResults(checking.modules, method);
  const kind = readKind(step);
  const result = results.find((each) => each.kind === kind);
  if (!result) {
    checking.report(
      step.kind === undefined ? "result" : "kind",
      `${step.method} has no result kind ${JSON.stringify(kind)}.`,
      `Its kinds are ${results.map((each) => each.kind).join(", ")}.`,
    );
  } else if (step.method === LISTEN) {
    checkFilter("result", step, checking);
  } else if (kind === "input_required") {
    checkInputRequired(step.result ?? {}, result.definition, checking);
  } else {
    // The cache hints belong to the envelope, so the definition need not declare them.
    const { ttlMs: _, cacheScope: __, ...body } = step.result ?? {};
    const fields = method.cacheable ? body : step.result;
    checkPart("result", [result.definition], fields, checking);
    checkKept(step, result.definition, checking);
  }
}

/** The core's schema knows only its own kinds of input request, so an extension's are checked apart. */
function checkInputRequired(
  result: JsonObject,
  id: DefinitionId,
  checking: Checking,
): void {
  const known = checking.modules.flatMap(({ inputRequests }) => inputRequests);
  const others = Object.entries(toObject(result["inputRequests"])).filter(
    ([, request]) => {
      const { method } = toObject(request);
      const own = known.find((each) => each.method === method);
      if (own) checkPart("result", [own.definition], request, checking);
      return !own;
    },
  );
  const inputRequests = Object.fromEntries(others);
  checkPart("result", [id], { ...result, inputRequests }, checking);
}

/** The result kind that a step expects. */
export function readKind({ kind, result }: CallStep): JsonValue {
  const written = getOwn(result, "resultType") ?? null;
  return kind ?? (listUses(written).length > 0 ? null : written) ?? "complete";
}

function checkError(
  step: CallStep | EndStep,
  checking: Checking,
): NamedError | undefined {
  const { errors, report } = checking;
  const [others, relation] =
    step.error === undefined
      ? [["message", "data"], "without"]
      : [["kind", "result"], "with"];
  for (const key of others.filter((each) => each in step))
    report(
      key,
      `"${key}" cannot be used ${relation} "error".`,
      "Leave it out.",
    );
  if (step.error === undefined) return undefined;
  const error = findError(checking, step.error);
  if (!error) {
    report(
      "error",
      `No manifest declares the error ${JSON.stringify(step.error)}.`,
      `Give a code, or one of ${errors.map(({ name }) => name).join(", ")}.`,
    );
  } else if (error.data) checkPart("data", [error.data], step.data, checking);
  return error;
}

import { randomUUID } from "node:crypto";
import {
  createReport,
  describePosition,
  refuse,
} from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import {
  findChild,
  getOwn,
  isJsonObject,
  splitPointer,
  toJsonKey,
  toObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { listLoneNotifications } from "../../model/lookup.js";
import type { Method } from "../../model/model.js";
import type {
  CallStep,
  EndStep,
  NotificationStep,
  Scenario,
  Step,
} from "../../model/scenarios.js";
import { preview } from "../../text/display.js";
import {
  createVocabulary,
  LISTEN,
  METHOD_NOT_FOUND,
  type Vocabulary,
} from "../exchanges.js";
import type { Extension } from "../extensions.js";
import {
  fillText,
  fillValue,
  findDifference,
  UNIQUE,
} from "../placeholders.js";
import { checkScenarios, findError, readKind } from "../scenario-rules.js";
import {
  describeReply,
  explainReply,
  fail,
  judgeShape,
  pass,
  skip,
  type Check,
  type Spec,
  type Verdict,
} from "./check.js";
import type { Session } from "./methods.js";
import { addRevision, findAdvertised } from "./negotiation.js";
import { judgeNotification } from "./notifications.js";
import type { Exchange, Inbox } from "./peer.js";
import { checkResult } from "./results.js";
import { ACKNOWLEDGED, DISCOVER, type Heard, type Reply } from "./transport.js";

/** One scenario under way. */
type Play = {
  session: Session;
  vocabulary: Vocabulary;
  kept: Map<string, JsonValue>;
  /** The notifications that no step has taken yet. */
  inbox: Inbox;
  subscriptions: Exchange[];
};

/** What came in a step, and what is wrong with it. `keep` reads from `value`. */
type Outcome = {
  wrong?: string | undefined;
  received?: JsonObject;
  value?: JsonValue | undefined;
};

/** A server that asks for input more often than this would never finish. */
const MAX_ROUNDS = 10;

type Chosen = { extension: Extension; scenario: Scenario };

/** The scenarios to play: none, all, or those with the given names. Throws an `InputError` before anything is sent. */
export function chooseScenarios(
  { model, lookup }: Spec,
  extensions: Extension[],
  wanted: boolean | string[],
): Chosen[] {
  if (wanted === false) return [];
  const report = createReport();
  const all = extensions.flatMap((extension) =>
    extension.scenarios.map((scenario) => ({ extension, scenario })),
  );
  const names = all.map(({ scenario }) => scenario.name);
  if (all.length === 0) {
    throw refuse(
      "No input has scenarios.",
      'Name a file of them in the manifest, as "scenarios": "./scenarios.yaml".',
    );
  }
  for (const extension of extensions) {
    for (const { at, message, fix } of checkScenarios(model, extension, lookup))
      report.error(at, message, fix);
  }
  for (const name of wanted === true ? [] : wanted) {
    if (names.includes(name)) continue;
    const message = `No scenario has the name ${JSON.stringify(name)}.`;
    report.error(undefined, message, didYouMean(name, names));
  }
  report.stopOnErrors();
  return all.filter(
    ({ scenario }) => wanted === true || wanted.includes(scenario.name),
  );
}

/** Gives a check for each scenario. `earlier` has the probe's other checks, which say whether the server has the extension at all. */
export async function playScenarios(
  session: Session,
  chosen: Chosen[],
  earlier: Check[],
): Promise<Check[]> {
  const checks: Check[] = [];
  for (const { extension, scenario } of chosen) {
    const lack = earlier.find(
      ({ name, subject, outcome }) =>
        outcome === "failed" &&
        (name === "answers"
          ? [DISCOVER, "initialize"].includes(subject)
          : ["advertised", "revision"].includes(name) &&
            subject === extension.id),
    );
    const verdict = lack
      ? skip(`The check "${lack.name}" of ${lack.subject} failed.`)
      : await playScenario(session, extension, scenario);
    checks.push({ name: "scenario", subject: scenario.name, ...verdict });
  }
  return checks;
}

/** Leaves out the checks that were skipped for want of a call, a notification or a key that a passed scenario then had. */
export function dropCovered(checks: Check[], chosen: Chosen[]): Check[] {
  const steps = chosen
    .filter(({ scenario }) =>
      checks.some(
        ({ name, subject, outcome }) =>
          name === "scenario" &&
          subject === scenario.name &&
          outcome === "passed",
      ),
    )
    .flatMap(({ scenario }) => scenario.steps)
    .filter((step) => !("error" in step));
  const isCovered = ({ name, subject }: Check) =>
    name === "meta"
      ? steps.some(
          (step) =>
            "result" in step &&
            getOwn(toObject(step.result["_meta"]), subject) !== undefined,
        )
      : ["answers", "notifications"].includes(name) &&
        steps.some((step) => nameStep(step) === subject);
  return checks.filter(
    (check) => check.outcome !== "skipped" || !isCovered(check),
  );
}

/** Plays the steps in their order, and stops at the first that fails. */
export async function playScenario(
  session: Session,
  extension: Extension,
  scenario: Scenario,
): Promise<Verdict & Pick<Check, "step">> {
  const { model, peer } = session;
  const play: Play = {
    session,
    vocabulary: createVocabulary(model, extension),
    kept: new Map([[UNIQUE, randomUUID().slice(0, 8)]]),
    inbox: peer.openInbox(),
    subscriptions: [],
  };
  try {
    const opening = await peer.call({ method: DISCOVER }, {}, declare(play));
    if (opening.type !== "result")
      return fail(`The server could not be reached. ${explainReply(opening)}`);
    const capabilities = toObject(opening.result["capabilities"]);
    const obstacle =
      findConnectionObstacle(play, extension, scenario) ??
      findSwitchedOff(play, scenario, capabilities);
    if (obstacle) return skip(obstacle);

    for (const [index, step] of scenario.steps.entries()) {
      const outcome = await playStep(play, step);
      const wrong = outcome.wrong ?? keepValues(play, step, outcome.value);
      if (!wrong) continue;
      const { received } = outcome;
      const number = index + 1;
      return {
        ...fail(
          `Step ${number} (${nameStep(step)}) at ${describePosition(step.at)}: ${wrong}`,
        ),
        step: {
          number,
          at: step.at,
          expected: describeExpected(play, step),
          ...(received && { received }),
        },
      };
    }
    const { length } = scenario.steps;
    return pass(
      length === 1 ? "Its step passed." : `All ${length} steps passed.`,
    );
  } finally {
    play.inbox.close();
    await Promise.all(play.subscriptions.map((exchange) => exchange.close()));
  }
}

/** Why this kind of connection cannot carry the scenario, as a sentence. */
function findConnectionObstacle(
  { session: { legacy, peer }, vocabulary }: Play,
  extension: Extension,
  { connection, steps }: Scenario,
): string | undefined {
  const calls = steps.filter((step) => "method" in step);
  if (peer.isStdio && calls.some(({ headers }) => headers))
    return "It sends headers, which stdio does not have.";
  const lone = listLone(vocabulary);
  const hearsLone = steps.some((step) => lone.includes(nameStep(step)));
  if (!legacy) {
    return connection === "legacy" || hearsLone
      ? "It is for a legacy connection, which --legacy opens."
      : undefined;
  }
  const needsModern = (step: CallStep) =>
    step.method === LISTEN || step.input || readKind(step) !== "complete";
  const isModern = connection
    ? connection === "modern"
    : !extension.legacy || calls.some(needsModern);
  if (isModern) return "It is for a modern connection.";
  if (
    legacy.stateless &&
    (hearsLone || calls.some((step) => "declare" in step))
  )
    return "It needs a session, which this server does not open.";
  const declarations = calls.map((step) => toJsonKey(step.declare ?? null));
  return peer.isStdio && new Set(declarations).size > 1
    ? "Its steps differ in what they declare, and a legacy client on stdio declares once."
    : undefined;
}

/** A server need not serve a method whose `when` setting it has switched off. */
function findSwitchedOff(
  { session, vocabulary }: Play,
  { steps }: Scenario,
  capabilities: JsonObject,
): string | undefined {
  const called = steps.flatMap((step) =>
    "method" in step &&
    findError(vocabulary, step.error ?? 0)?.code !== METHOD_NOT_FOUND
      ? step.method
      : [],
  );
  for (const module of vocabulary.modules) {
    const settings = findAdvertised(session, module, capabilities);
    const off = module.methods.find(
      ({ method, when }) =>
        called.includes(method) &&
        when !== undefined &&
        isJsonObject(settings) &&
        !getOwn(settings, when),
    );
    if (!off?.when) continue;
    // A server may choose its settings by the client's, which here are only a sample.
    const declared =
      module.settings.client && session.declared[module.id ?? ""];
    const client = declared
      ? ` for a client with the settings ${preview(declared)}`
      : "";
    return `The server's "${off.when}" setting is off${client}.`;
  }
  return undefined;
}

/** The names of the notifications that belong to no request. */
function listLone({ modules }: Vocabulary): string[] {
  return modules.flatMap(listLoneNotifications).map(({ method }) => method);
}

function nameStep(step: Step): string {
  if ("method" in step) return step.method;
  return "notification" in step ? step.notification : "the subscription's end";
}

/** What a step expects, in the words of its file. */
function describeExpected({ kept }: Play, step: Step): JsonObject {
  const keys =
    "notification" in step
      ? ["notification", "params"]
      : ["kind", "result", "error", "message", "data"];
  const written = Object.entries(step).filter(([key]) => keys.includes(key));
  const expected = written.length > 0 ? written : [["kind", "complete"]];
  return toObject(fillValue(Object.fromEntries(expected) as JsonObject, kept));
}

/** The extensions that a step declares: the scenario's own and those that it requires, with the step's changes. */
function declare(
  { session, vocabulary, kept }: Play,
  changes: CallStep["declare"] = {},
): JsonObject {
  if (changes === false) return {};
  const usual = Object.entries(session.declared).filter(([id]) =>
    vocabulary.modules.some((module) => module.id === id),
  );
  const changed = Object.entries(changes).map(([id, settings]) => {
    const module = session.model.modules.find((each) => each.id === id);
    const filled = settings && toObject(fillValue(settings, kept));
    return [id, filled && addRevision(module, filled)] as const;
  });
  const all = new Map([...usual, ...changed]);
  return Object.fromEntries([...all].filter(([, settings]) => settings));
}

function playStep(play: Play, step: Step): Promise<Outcome> {
  if ("method" in step) return playCall(play, step);
  return "notification" in step
    ? awaitNotification(play, step)
    : awaitEnd(play, step);
}

async function playCall(play: Play, step: CallStep): Promise<Outcome> {
  const { session, vocabulary, kept } = play;
  const { peer } = session;
  const params = toObject(fillValue(step.params ?? {}, kept));
  const declared = declare(play, step.declare);
  const headers = Object.fromEntries(
    Object.entries(step.headers ?? {}).map(([name, value]) => [
      name,
      fillText(value, kept),
    ]),
  );
  const method = vocabulary.methods.find((each) => each.method === step.method);
  if (!method)
    return { wrong: await peer.notify(step.method, params, declared, headers) };

  if (step.method === LISTEN) {
    const exchange = peer.open(method, params, declared, headers);
    play.subscriptions.push(exchange);
    await exchange.until(() => exchange.heard.length > 0);
    const [first] = exchange.heard;
    if (first?.method === ACKNOWLEDGED)
      return judgeReply(play, step, {
        type: "result",
        result: toObject(first.params),
      });
    play.subscriptions.pop();
    const reply = await exchange.close();
    return first || reply.type === "result"
      ? { wrong: `The subscription did not start with ${ACKNOWLEDGED}.` }
      : judgeReply(play, step, reply);
  }

  let retry: JsonObject | undefined = {};
  for (let round = 1; ; round++) {
    const sent = { ...params, ...retry };
    const reply = await peer.call(method, sent, declared, { headers });
    retry = round < MAX_ROUNDS ? answerInput(play, step, reply) : undefined;
    if (!retry) return judgeReply(play, step, reply, method);
    const wrong = findSchemaFailure(play, reply, method);
    if (wrong) return { wrong, ...describeReceived(reply) };
  }
}

/** What to add to the params of the next round, if the server asks for input and the step has every answer. */
function answerInput(
  { kept }: Play,
  { input }: CallStep,
  reply: Reply,
): JsonObject | undefined {
  if (!input || reply.type !== "result") return undefined;
  const { resultType, inputRequests, requestState } = reply.result;
  if (resultType !== "input_required") return undefined;
  const answers = new Map<string, JsonValue>();
  for (const [key, request] of Object.entries(toObject(inputRequests))) {
    const { method } = toObject(request);
    const answer = typeof method === "string" && getOwn(input, method);
    if (!answer) return undefined;
    answers.set(key, fillValue(answer, kept));
  }
  return {
    inputResponses: Object.fromEntries(answers),
    ...(requestState !== undefined && { requestState }),
  };
}

function describeReceived(reply: Reply): Omit<Outcome, "wrong"> {
  if (reply.type === "broken") return {};
  if (reply.type === "result")
    return { received: { result: reply.result }, value: reply.result };
  const { code: error, message, data } = reply;
  const received = { error, message, ...(data !== undefined && { data }) };
  return { received, value: data };
}

/** Holds a reply to what the step expects, and then to the schemas of the method. */
function judgeReply(
  play: Play,
  step: CallStep | EndStep,
  reply: Reply,
  method?: Method,
): Outcome {
  const wrong =
    findUnexpected(play, step, reply) ??
    (method && findSchemaFailure(play, reply, method));
  return { wrong, ...describeReceived(reply) };
}

function findUnexpected(
  { session, vocabulary, kept }: Play,
  step: CallStep | EndStep,
  reply: Reply,
): string | undefined {
  if (reply.type === "broken") return reply.cause;
  const compare = (
    part: string,
    expected: JsonValue | undefined,
    actual: JsonValue | undefined,
  ) => {
    if (expected === undefined) return undefined;
    const difference = findDifference(expected, actual, kept);
    return difference && `In the ${part}, ${difference}.`;
  };
  const error =
    step.error === undefined ? undefined : findError(vocabulary, step.error);
  const got = `got ${describeReply(reply)}.`;

  if (error) {
    if (reply.type !== "error" || reply.code !== error.code)
      return `Expected ${error.name} ${error.code}, ${got}`;
    const shape =
      error.data && judgeShape(session, error.data, reply.data ?? null);
    return (
      compare("error's message", step.message, reply.message) ??
      compare("error's data", step.data, reply.data) ??
      (shape && shape.outcome === "failed" ? shape.detail : undefined)
    );
  }
  if (reply.type !== "result") return `Expected a result, ${got}`;
  if ("ends" in step) return undefined;
  const { resultType = "complete" } = reply.result;
  const kind = readKind(step);
  if (resultType !== kind)
    return `The result's kind is ${JSON.stringify(resultType)}, not ${JSON.stringify(kind)}.`;
  // A tool reports its failure in a result, and one that succeeds may leave `isError` out.
  const mustSucceed = step.method === "tools/call" && !step.result?.["isError"];
  return mustSucceed
    ? compare(
        "result",
        { ...step.result, isError: false },
        { isError: false, ...reply.result },
      )
    : compare("result", step.result, reply.result);
}

function findSchemaFailure({ session }: Play, reply: Reply, method: Method) {
  // On a legacy connection, the result of `initialize` stands in for that of `server/discover`.
  const isHandshake = session.legacy && method.method === DISCOVER;
  if (reply.type !== "result" || isHandshake) return undefined;
  return checkResult(session, method, reply.result).find(
    ({ outcome }) => outcome === "failed",
  )?.detail;
}

async function awaitNotification(
  { session, vocabulary, inbox, kept }: Play,
  step: NotificationStep,
): Promise<Outcome> {
  const compare = ({ params = {} }: Heard) =>
    findDifference(step.params ?? {}, params, kept);
  // One that belongs to no request may have any cause, such as an earlier scenario, so those that differ are passed over.
  const isLone = listLone(vocabulary).includes(step.notification);
  let latest: Heard | undefined;
  const heard =
    (await inbox.take((each) => {
      if (each.method !== step.notification) return false;
      latest = each;
      return !isLone || !compare(each);
    })) ?? latest;
  if (!heard) return { wrong: "No such notification came in time." };
  const { method, params = {} } = heard;
  const difference = compare(heard);
  const invalid = vocabulary.serverNotifications
    .filter((each) => each.method === method)
    .slice(0, 1)
    .map((each) => judgeNotification(session, each, heard.params))
    .find(({ outcome }) => outcome === "failed");
  return {
    wrong: difference ? `In the params, ${difference}.` : invalid?.detail,
    received: { notification: method, params },
    value: params,
  };
}

async function awaitEnd(play: Play, step: EndStep): Promise<Outcome> {
  const exchange = play.subscriptions.pop();
  if (!exchange) throw new Error("The scenario has no open subscription");
  await exchange.until(() => false);
  const reply = await exchange.close();
  return reply.type === "broken" && reply.open
    ? { wrong: "The subscription stayed open." }
    : judgeReply(play, step, reply);
}

/** Keeps what the step names for later ones. Gives a sentence if a value is not there. */
function keepValues(
  { kept }: Play,
  step: Step,
  source: JsonValue | undefined,
): string | undefined {
  const pointers = "ends" in step ? {} : (step.keep ?? {});
  for (const [name, pointer] of Object.entries(pointers)) {
    const value = splitPointer(pointer).reduce(findChild, source);
    if (value === undefined)
      return `There is nothing at ${pointer} to keep as "${name}".`;
    kept.set(name, value);
  }
  return undefined;
}

import {
  toObject,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { filterBySender } from "../../model/lookup.js";
import type { MetaKey, PlacedFields } from "../../model/model.js";
import { LISTEN } from "../exchanges.js";
import type { Extension } from "../extensions.js";
import { pickAdded, findAddition, isClientRequest } from "./calls.js";
import {
  explainReply,
  judgeShape,
  describeReply,
  fail,
  isCrash,
  pass,
  skip,
  type Check,
  type Verdict,
} from "./check.js";
import { checkLegacy, checkWithheld } from "./legacy.js";
import { checkCoreMethod, checkMethod, type Session } from "./methods.js";
import { checkAdvertised, findAdvertised, isUsable } from "./negotiation.js";
import { checkResult } from "./results.js";
import { checkSubscription } from "./subscription.js";
import { DISCOVER } from "./transport.js";

const LISTS = {
  tool: "tools",
  resource: "resources",
  prompt: "prompts",
} as const;

/** Runs every check, one request at a time. */
export async function checkServer(
  session: Session,
  extensions: Extension[],
): Promise<Check[]> {
  const checks = await runChecks(session, extensions);
  if (checks.some(({ outcome }) => outcome === "failed")) return checks;
  // A server may answer the last request and then crash. One more request shows that.
  if (session.peer.isStdio)
    await session.peer.call({ method: DISCOVER }, {}, session.declared);
  // Some requests only prepare a check, and a crash in one of those must fail the run too.
  const crashes = session.peer.crashes.map(({ method, reply }): Check => ({
    name: "answers",
    subject: method,
    ...fail(explainReply(reply)),
  }));
  return [...checks, ...crashes.slice(0, 1)];
}

async function runChecks(
  session: Session,
  extensions: Extension[],
): Promise<Check[]> {
  const { model, peer, declared, calls, legacy } = session;
  const opening = legacy ? "initialize" : DISCOVER;
  const reply = await peer.call({ method: DISCOVER }, {}, declared);
  if (reply.type !== "result") {
    const cause =
      reply.type === "broken"
        ? reply.cause
        : `Got ${describeReply(reply)}. The server must ${legacy ? "take initialize" : "speak 2026-07-28"}.`;
    return [
      { name: "answers", subject: opening, ...fail(cause) },
      ...extensions.map(({ id }): Check => ({
        name: "advertised",
        subject: id,
        ...skip(`Nothing can be checked without ${opening}.`),
      })),
    ];
  }
  const checks = model.core.methods
    .filter(({ method }) => method === opening)
    .flatMap((method) => checkResult(session, method, reply.result));
  const capabilities = toObject(reply.result["capabilities"]);
  const findSettings = (extension: Extension) =>
    findAdvertised(session, extension, capabilities);
  const withheld = legacy ? extensions.filter((each) => !each.legacy) : [];
  const offered = extensions.filter((each) => !withheld.includes(each));
  const advertised = offered.filter((extension) =>
    isUsable(extension, findSettings(extension)),
  );
  for (const extension of offered)
    checks.push(...checkAdvertised(session, extension, capabilities));

  // Core methods go first, since they make what an extension's methods look up, such as a task.
  for (const method of model.core.methods) {
    if (method.method === LISTEN) continue;
    const isCalled = calls.some((call) => call.method === method.method);
    const mayAsk =
      isCalled && method.results.some(({ kind }) => kind === "input_required");
    const changing = advertised.filter((extension) => {
      const { results = [], params } = findAddition(method, extension) ?? {};
      return (
        results.length > 0 ||
        params ||
        (mayAsk && extension.inputRequests.length > 0)
      );
    });
    if (changing.length > 0 || isCalled) {
      checks.push(...(await checkCoreMethod(session, method, changing)));
    }
  }
  for (const extension of advertised) {
    checks.push(
      ...(await checkExtension(
        session,
        extension,
        toObject(findSettings(extension)),
        capabilities,
      )),
    );
  }
  for (const { key, place } of advertised.flatMap(({ meta }) => meta)) {
    if (getOwn(LISTS, place) || checks.some(({ subject }) => subject === key))
      continue;
    const detail =
      place === "request"
        ? "Only a client sends it."
        : "No result had it. Name a call that gives it with --call.";
    checks.push({ name: "meta", subject: key, ...skip(detail) });
  }
  for (const extension of withheld)
    checks.push(...(await checkWithheld(session, extension, capabilities)));
  if (legacy) return checks;
  const unseen = advertised
    .flatMap(({ inputRequests }) => inputRequests)
    .filter(({ method }) => !checks.some(({ subject }) => subject === method))
    .map(({ method }): Check => ({
      name: "input-request",
      subject: method,
      ...skip("No call drew it. Give one with --call."),
    }));
  return [...checks, ...unseen, ...(await checkLegacy(session, advertised))];
}

async function checkMethods(
  session: Session,
  extension: Extension,
  settings: JsonObject,
): Promise<Check[]> {
  const checks: Check[] = [];
  // The named methods go first and in the user's order, so that one can make what the next looks up.
  const turn = (name: string) =>
    session.calls.findIndex(({ method }) => method === name) >>> 0;
  const methods = extension.methods.toSorted(
    (a, b) => turn(a.method) - turn(b.method),
  );
  for (const method of methods.filter(isClientRequest)) {
    if (method.when === undefined || getOwn(settings, method.when)) {
      checks.push(...(await checkMethod(session, extension, method)));
    } else {
      const verdict = skip(`The server's "${method.when}" setting is off.`);
      checks.push({ name: "answers", subject: method.method, ...verdict });
    }
  }
  return checks;
}

async function checkExtension(
  session: Session,
  extension: Extension,
  settings: JsonObject,
  capabilities: JsonObject,
): Promise<Check[]> {
  const checks = await checkSubscription(session, extension, () =>
    checkMethods(session, extension, settings),
  );
  for (const meta of extension.meta) {
    const noun = getOwn(LISTS, meta.place);
    if (!noun) continue;
    checks.push({
      name: "meta",
      subject: meta.key,
      ...(await checkListed(session, capabilities, noun, meta, ({ _meta }) =>
        getOwn(toObject(_meta), meta.key),
      )),
    });
  }
  for (const added of extension.fields) {
    checks.push({
      name: "fields",
      subject: `${added.place}s/list`,
      ...(await checkListed(
        session,
        capabilities,
        LISTS[added.place],
        added,
        (entry) => pickListed(added, entry),
      )),
    });
  }
  for (const { method } of filterBySender(extension.notifications, "server")) {
    if (checks.some(({ subject }) => subject === method)) continue;
    const verdict = skip(
      "None was sent. Name a method that causes one with --call.",
    );
    checks.push({ name: "notifications", subject: method, ...verdict });
  }
  return checks;
}

/** The fields that an extension adds to a listed entry, with the keys that it adds inside `annotations`. */
function pickListed(added: PlacedFields, entry: JsonObject) {
  const fields = pickAdded(added, entry);
  const annotations = pickAdded(
    { names: added.annotations },
    toObject(entry["annotations"]),
  );
  return annotations ? { ...fields, annotations } : fields;
}

/** Checks a value on each listed entry that has it. `pickValue` takes it from one. */
async function checkListed(
  session: Session,
  capabilities: JsonObject,
  noun: (typeof LISTS)[keyof typeof LISTS],
  { place, definition }: MetaKey | PlacedFields,
  pickValue: (entry: JsonObject) => JsonValue | undefined,
): Promise<Verdict> {
  const { items, failure } = await session.peer.list(noun, session.declared);
  if (failure) {
    const isAbsent = !isCrash(failure) && !getOwn(capabilities, noun);
    return isAbsent
      ? skip(`The server has no ${noun}.`)
      : fail(`${noun}/list failed. ${explainReply(failure)}`);
  }
  let carriers = 0;
  for (const item of items) {
    const value = pickValue(item);
    if (value === undefined) continue;
    const { outcome, detail } = judgeShape(session, definition, value);
    if (outcome === "failed")
      return fail(`On the ${place} ${JSON.stringify(item["name"])}. ${detail}`);
    carriers++;
  }
  return carriers > 0
    ? pass(`Valid on every ${place} that has it (${carriers}).`)
    : skip(`No listed ${place} has it.`);
}

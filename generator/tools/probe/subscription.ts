import {
  extendPointer,
  toObject,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { findFilter } from "../../model/lookup.js";
import type { DefinitionId } from "../../model/schema.js";
import { preview } from "../../text/display.js";
import {
  findFieldValue,
  listSingulars,
  fillKnownFields,
} from "../../values/fields.js";
import { INVALID_PARAMS, LISTEN, MISSING_CAPABILITY } from "../exchanges.js";
import type { Extension } from "../extensions.js";
import { pickAdded, makeInvalidAddedParams } from "./calls.js";
import {
  describeReply,
  fail,
  isCrash,
  findMismatch,
  pass,
  skip,
  type Check,
  type Verdict,
} from "./check.js";
import { declareOthers, type Session } from "./methods.js";
import { checkHeard, readRequestId } from "./notifications.js";
import type { Exchange } from "./peer.js";
import { judgeMissingCapability } from "./results.js";
import { ACKNOWLEDGED, type Reply } from "./transport.js";

/** How long a subscription that has carried nothing stays open after the last call. */
const LINGER_MS = 1000;

/** How a request to listen began: with the part of the filter that the server honours, or else with a reply. */
type Opening = { honoured: JsonObject | undefined } | { reply: Reply };

type Filter = { definition: DefinitionId; names: string[] };

/** Checks an extension's subscription, which stays open during `calls` to hear what they cause. */
export async function checkSubscription(
  session: Session,
  extension: Extension,
  calls: () => Promise<Check[]>,
): Promise<Check[]> {
  const definition = findFilter(extension);
  if (!definition || session.legacy) return calls();
  const filter = {
    definition,
    names: extension.extends.flatMap(({ filterFields }) => filterFields),
  };
  const given = findGivenFilter(session, filter);
  const asked = given ?? makeUpFilter(session, filter);
  const listen = async (
    notifications: JsonObject,
    declared = session.declared,
  ) => {
    const exchange = session.peer.open(
      { method: LISTEN },
      { notifications },
      declared,
    );
    return { exchange, opening: await awaitOpening(exchange, filter) };
  };

  const main = await listen(asked);
  const { exchange, opening } = main;
  const isOpen = "honoured" in opening && opening.honoured !== undefined;
  // These subscriptions ask for nothing that the calls cause. If one of them hears of it, the server does not apply filters.
  const bystanders = [];
  for (const other of isOpen ? listOtherFilters(session, filter, asked) : [])
    bystanders.push(await listen(other));
  const checks = await calls();
  if (isOpen) await exchange.until(() => exchange.heard.length > 1, LINGER_MS);
  const reply = await exchange.close();
  for (const bystander of bystanders) await bystander.exchange.close();

  const add = (name: Check["name"], verdict: Verdict) =>
    checks.push({ name, subject: LISTEN, ...verdict });
  const verdict = judge(session, filter, opening, exchange, reply);
  if ("reply" in opening) {
    add("subscription", verdict);
    return checks;
  }

  const attempt = async (notifications: JsonObject, declared?: JsonObject) => {
    const other = await listen(notifications, declared);
    await other.exchange.close();
    return other.opening;
  };
  const [invalid] = makeInvalidAddedParams(session, filter, asked).filter(
    ({ value }) => pickAdded(filter, value),
  );
  const onInvalid = invalid && (await attempt(invalid.value));
  const onUndeclared = extension.clientMustDeclare
    ? await attempt(asked, declareOthers(session, extension.id))
    : undefined;

  // A server may leave made-up ids out of its acknowledgement. If it reads the filter at all, it refuses a bad one.
  const attempts = [onInvalid, onUndeclared].filter(
    (each) => each !== undefined,
  );
  const refusesNone =
    attempts.length > 0 && attempts.every((each) => "honoured" in each);
  // A filter of switches, like the core's `toolsListChanged`, asks for what a server need not offer.
  const isOptional =
    !given && Object.values(asked).every((each) => typeof each === "boolean");
  if (verdict.outcome === "skipped" && refusesNone && isOptional) {
    add(
      "subscription",
      skip("The server does not offer what the filter asks for."),
    );
    return checks;
  }
  if (verdict.outcome === "skipped" && (refusesNone || given)) {
    const cause = refusesNone
      ? "The server ignores the extension's filter: it neither acknowledges a valid one nor refuses a bad one."
      : "The server acknowledges none of the filter that you gave.";
    add("subscription", fail(cause));
    return checks;
  }
  add("subscription", verdict);
  if (onInvalid) {
    add(
      "bad-params",
      judgeRefused(onInvalid, INVALID_PARAMS, () =>
        pass("Refused with -32602."),
      ),
    );
  }
  if (onUndeclared) {
    add(
      "undeclared",
      judgeRefused(onUndeclared, MISSING_CAPABILITY, (error) =>
        judgeMissingCapability(error, extension.id),
      ),
    );
  }
  if (isOpen) add("filter", judgeFiltering(extension, [main, ...bystanders]));
  return [
    ...checks,
    ...checkHeard(session, exchange.heard, {
      carrier: LISTEN,
      allowed: extension.subscribable,
    }),
  ];
}

/** A filter with none of the extension's fields, and one whose lists of ids name something else. */
function listOtherFilters(
  session: Session,
  filter: Filter,
  asked: JsonObject,
): JsonObject[] {
  const lists = Object.keys(asked).filter((name) => name.endsWith("Ids"));
  const other = {
    ...asked,
    ...Object.fromEntries(lists.map((name) => [name, ["another"]])),
  };
  const isUsable =
    lists.length > 0 && !findMismatch(session, filter.definition, other);
  return isUsable ? [{}, other] : [{}];
}

/** No schema says how a filter selects. Only two things are sure enough to fail a server: an empty filter selects nothing, and a list of ids only what has those ids. */
function judgeFiltering(
  { subscribable }: Extension,
  subscriptions: { exchange: Exchange; opening: Opening }[],
): Verdict {
  let count = 0;
  for (const { exchange, opening } of subscriptions) {
    if (!("honoured" in opening)) continue;
    for (const { method, params } of exchange.heard) {
      if (!subscribable.includes(method)) continue;
      count++;
      if (!opening.honoured)
        return fail(
          `${method} came on a subscription that has none of the extension's filter.`,
        );
      const stray = findUnaskedId(opening.honoured, toObject(params));
      if (stray) return fail(`${method} came for ${stray}.`);
    }
  }
  return count > 0
    ? pass("Notifications came only where a filter asked for them.")
    : skip("No notification came. Name a method that causes one with --call.");
}

/** A notification is about the `noteId` or `note.id` that it has, and a filter asks for it in `noteIds`. */
function findUnaskedId(filter: JsonObject, params: JsonObject) {
  const lists = Object.entries(filter).flatMap(([name, ids]) => {
    const stem = name.slice(0, -"Ids".length);
    const id =
      getOwn(params, `${stem}Id`) ?? toObject(getOwn(params, stem))["id"];
    return name.endsWith("Ids") &&
      Array.isArray(ids) &&
      ids.length > 0 &&
      id !== undefined
      ? { name, id, ids }
      : [];
  });
  // With other fields in the filter, one of those may have selected it.
  const [first] = lists;
  return first &&
    lists.length === Object.keys(filter).length &&
    lists.every(({ id, ids }) => !ids.includes(id))
    ? `${preview(first.id)}, although "${first.name}" was ${preview(first.ids)}`
    : undefined;
}

function findGivenFilter(session: Session, filter: Filter) {
  return session.calls
    .filter(({ method }) => method === LISTEN)
    .map(({ params }) => pickAdded(filter, toObject(params?.["notifications"])))
    .find(Boolean);
}

/** A filter that asks for what the results so far and the calls to come name. */
function makeUpFilter(session: Session, filter: Filter): JsonObject {
  const sources = [
    session.earlier,
    ...session.calls.map(({ params = {} }) => params),
  ];
  const { cases } = session.sampler.cases(filter.definition);
  const known = filter.names.flatMap((name): [string, JsonValue][] => {
    const named = listSingulars(name)
      .flatMap((singular) =>
        sources.map((source) => findFieldValue(source, singular)),
      )
      .find((found) => found !== undefined);
    // Made-up params use the smallest valid value, so ask for that one.
    const smallest = cases.find(
      ({ valid, pointer }) => valid && pointer === extendPointer("", name, 0),
    );
    const value =
      named === undefined ? getOwn(toObject(smallest?.value), name) : [named];
    return value === undefined ? [] : [[name, value]];
  });
  const usual =
    pickAdded(filter, toObject(session.sampler.typical(filter.definition))) ??
    {};
  return fillKnownFields(
    usual,
    known,
    (value) => !findMismatch(session, filter.definition, value),
  );
}

async function awaitOpening(
  exchange: Exchange,
  filter: Filter,
): Promise<Opening> {
  await exchange.until(() => exchange.heard.length > 0);
  const [first] = exchange.heard;
  if (!first) return { reply: await exchange.close() };
  const honoured = toObject(toObject(first.params)["notifications"]);
  return { honoured: pickAdded(filter, honoured) };
}

function judge(
  session: Session,
  filter: Filter,
  opening: Opening,
  { id, heard }: Exchange,
  end: Reply,
): Verdict {
  const hint = `Give another with --call '${LISTEN}={"notifications":{…}}'.`;
  if ("reply" in opening) {
    const { reply } = opening;
    if (reply.type === "broken") return fail(reply.cause);
    if (reply.type === "result")
      return fail("It ended without an acknowledgement.");
    const got = `The filter got ${describeReply(reply)}.`;
    return isCrash(reply) || reply.code === MISSING_CAPABILITY
      ? fail(got)
      : skip(`${got} ${hint}`);
  }
  if (heard[0]?.method !== ACKNOWLEDGED)
    return fail(`Its first message is not ${ACKNOWLEDGED}.`);
  const unmarked = heard.find((message) => readRequestId(message) !== id);
  if (unmarked)
    return fail(
      `${unmarked.method} lacks the request's id as its subscriptionId.`,
    );
  if (end.type === "error") return fail(`It ended with ${describeReply(end)}.`);
  if (isCrash(end))
    return fail(`It broke off. ${end.type === "broken" ? end.cause : ""}`);
  if (!opening.honoured)
    return skip(`The server honours none of the filter. ${hint}`);
  const wrong = findMismatch(session, filter.definition, opening.honoured);
  return wrong
    ? fail(`The acknowledged filter is not valid: ${wrong}.`)
    : pass("Acknowledged, and each message has the subscription's id.");
}

/** A server may refuse a filter, or leave it out of what it acknowledges. */
function judgeRefused(
  opening: Opening,
  code: number,
  refused: (error: Extract<Reply, { type: "error" }>) => Verdict,
): Verdict {
  if ("honoured" in opening) {
    return opening.honoured
      ? fail(`Expected ${code}, but the filter was acknowledged.`)
      : pass("The filter was left out of the acknowledgement.");
  }
  const { reply } = opening;
  if (reply.type === "broken") return fail(reply.cause);
  return reply.type === "error" && reply.code === code
    ? refused(reply)
    : fail(`Expected ${code}, got ${describeReply(reply)}.`);
}

import {
  extendPointer,
  toObject,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { findFilter } from "../../model/lookup.js";
import type { DefinitionId } from "../../model/schema.js";
import {
  findFieldValue,
  listSingulars,
  fillKnownFields,
} from "../../values/fields.js";
import { LISTEN } from "../exchanges.js";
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
  const asked = chooseFilter(session, filter);
  const exchange = session.peer.open(
    { method: LISTEN },
    { notifications: asked },
    session.declared,
  );
  const opening = await awaitOpening(exchange, filter);
  const isOpen = "honoured" in opening && opening.honoured !== undefined;
  const checks = await calls();
  if (isOpen) await exchange.until(() => exchange.heard.length > 1, LINGER_MS);
  const reply = await exchange.close();

  const subject = LISTEN;
  checks.push({
    name: "subscription",
    subject,
    ...judge(session, filter, opening, exchange, reply),
  });
  checks.push(
    ...checkHeard(session, exchange.heard, {
      carrier: LISTEN,
      allowed: extension.subscribable,
    }),
  );
  // A server that ignores the filter has no reason to check it.
  if (!isOpen) return checks;

  const attempt = async (notifications: JsonObject, declared: JsonObject) => {
    const other = session.peer.open(
      { method: LISTEN },
      { notifications },
      declared,
    );
    return awaitOpening(other, filter).finally(() => other.close());
  };
  const [invalid] = makeInvalidAddedParams(session, filter, asked).filter(
    ({ value }) => pickAdded(filter, value),
  );
  if (invalid) {
    const verdict = judgeRefused(
      await attempt(invalid.value, session.declared),
      -32602,
      () => pass("Refused with -32602."),
    );
    checks.push({ name: "bad-params", subject, ...verdict });
  }
  if (!extension.clientMustDeclare) return checks;
  const undeclared = await attempt(asked, declareOthers(session, extension.id));
  const verdict = judgeRefused(undeclared, -32021, (error) =>
    judgeMissingCapability(error, extension.id),
  );
  return [...checks, { name: "undeclared", subject, ...verdict }];
}

/** The filter that the user gave, or else a made-up one that asks for what the results so far and the calls to come name. */
function chooseFilter(session: Session, filter: Filter): JsonObject {
  const given = session.calls
    .filter(({ method }) => method === LISTEN)
    .map(({ params }) => pickAdded(filter, toObject(params?.["notifications"])))
    .find(Boolean);
  if (given) return given;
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
    // The smallest entry is also what made-up params have.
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
    return isCrash(reply) || reply.code === -32021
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

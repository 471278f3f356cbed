import { getOwn, toObject, type JsonObject } from "../../model/json.js";
import { listLoneNotifications } from "../../model/lookup.js";
import type { Method } from "../../model/model.js";
import {
  HEADER_MISMATCH,
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  MISSING_CAPABILITY,
} from "../exchanges.js";
import type { Extension } from "../extensions.js";
import {
  findAddition,
  makeEmptyParams,
  makeInvalidAddedParams,
  makeInvalidParams,
  makeUpParams,
  type Call,
  type InvalidParams,
} from "./calls.js";
import {
  explainReply,
  judgeShape,
  describeReply,
  fail,
  isCrash,
  pass,
  skip,
  type Check,
  type Spec,
  type Verdict,
} from "./check.js";
import { checkHeard } from "./notifications.js";
import type { Peer } from "./peer.js";
import {
  demandsExtension,
  judgeMissingCapability,
  checkResult,
  listInputRequests,
} from "./results.js";
import { PROTOCOL_VERSION, type ErrorReply, type Reply } from "./transport.js";

/** A probe under way. */
export type Session = Spec & {
  peer: Peer;
  calls: Call[];
  /** The fields of the results so far, such as a `taskId`. */
  earlier: JsonObject;
};

type ValidCall = { params: JsonObject; madeUp: boolean };

/** The valid calls that are allowed: those that the user named, or else one to a cacheable method. */
export function listValidCalls(session: Session, method: Method): ValidCall[] {
  const named = session.calls.filter((call) => call.method === method.method);
  const calls: Partial<Call>[] =
    named.length === 0 && method.cacheable ? [{}] : named;
  return calls.flatMap((call) => {
    const params =
      call.params ?? makeUpParams(session, method, session.earlier);
    return params ? { params, madeUp: !call.params } : [];
  });
}

function suggestCall({ method }: Method): string {
  return `--call '${method}={…}'`;
}

function skipUncalled(method: Method): Verdict {
  return skip(`It needs a valid call. Give one with ${suggestCall(method)}.`);
}

/** Checks one of an extension's own methods. */
export async function checkMethod(
  session: Session,
  extension: Extension,
  method: Method,
): Promise<Check[]> {
  const subject = method.method;
  const calls = listValidCalls(session, method);
  const valid = calls[0]?.params;
  const invalid = valid
    ? makeInvalidParams(session, method, valid)
    : makeEmptyParams(session, method);
  const checks: Check[] = [];
  let firstReply: Reply | undefined;
  for (const call of calls) {
    const declared = await callDeclared(session, method, call);
    firstReply ??= declared.reply;
    checks.push(...declared.checks);
  }
  if (calls.length === 0) {
    const cause = method.cacheable
      ? "No valid params were found."
      : "It may change something, so no valid call was sent.";
    checks.push({
      name: "answers",
      subject,
      ...skip(`${cause} Give one with ${suggestCall(method)}.`),
    });
  }
  const badParams =
    invalid.length > 0
      ? await sendInvalid(session, method, invalid)
      : valid || !method.params
        ? skip("The schema rejects no params.")
        : skipUncalled(method);
  const undeclared = await sendUndeclared(
    session,
    extension,
    method,
    valid && firstReply && { params: valid, reply: firstReply },
    invalid[0]?.value,
  );
  checks.push(
    { name: "bad-params", subject, ...badParams },
    { name: "undeclared", subject, ...undeclared },
  );
  const hinted = checks.map((check) => addHeaderHint(check, method));
  const { legacy, peer } = session;
  if (method.nameHeader && !legacy && !peer.isStdio) {
    const verdict = valid
      ? await sendWrongName(session, method, valid)
      : skipUncalled(method);
    hinted.push({ name: "name-header", subject, ...verdict });
  }
  const hasRevision =
    extension.revision !== undefined && !extension.settingsDeclareRevision;
  if (hasRevision && !legacy?.stateless) {
    const verdict = valid
      ? await sendOtherRevision(session, extension, method, valid)
      : skipUncalled(method);
    hinted.push({ name: "revision", subject, ...verdict });
  }
  return hinted;
}

/** A proxy may route or authorise by `Mcp-Name`, so a server must refuse a request whose body names something else. */
async function sendWrongName(
  session: Session,
  method: Method,
  params: JsonObject,
): Promise<Verdict> {
  const name = getOwn(params, method.nameHeader ?? "");
  if (typeof name !== "string")
    return skip("The call has no name for the header to contradict.");
  const reply = await session.peer.call(method, params, session.declared, {
    isBrief: method.streams.length > 0,
    headers: { "Mcp-Name": name === "other" ? "another" : "other" },
  });
  const sent = `An Mcp-Name that contradicts "${String(method.nameHeader)}"`;
  if (reply.type === "broken")
    return fail(reply.open ? `${sent} got a stream.` : reply.cause);
  if (reply.type !== "error" || reply.code !== HEADER_MISMATCH)
    return fail(`${sent} got ${describeReply(reply)}, not -32020.`);
  return reply.status === 400
    ? pass(`${sent} was refused with -32020.`)
    : fail(
        `${sent} got -32020, but with HTTP status ${String(reply.status)}, not 400.`,
      );
}

/** A server must not serve a client whose revision it does not know (SEP-3392). */
async function sendOtherRevision(
  session: Session,
  { id }: Extension,
  method: Method,
  params: JsonObject,
): Promise<Verdict> {
  const settings = { ...toObject(session.declared[id]), revision: "unknown" };
  const reply = await session.peer.call(
    method,
    params,
    { ...session.declared, [id]: settings },
    { isBrief: method.streams.length > 0 },
  );
  const sent = "A client of another revision";
  if (reply.type === "broken")
    return fail(reply.open ? `${sent} got a stream.` : reply.cause);
  return isMissingCapability(reply)
    ? pass(`${sent} was refused with -32021.`)
    : fail(`${sent} got ${describeReply(reply)}, not -32021.`);
}

/** Adds advice to a check that got -32020. Only the manifest says which param goes in `Mcp-Name`, so it may be the manifest that is wrong. */
function addHeaderHint(check: Check, { method, nameHeader }: Method): Check {
  if (!check.detail.includes(`error ${HEADER_MISMATCH}`)) return check;
  const hint = nameHeader
    ? `The probe sent "${nameHeader}" as Mcp-Name, as "nameHeader" in the manifest says.`
    : `If the server wants a param as Mcp-Name, name it as the "nameHeader" of ${method} in the manifest.`;
  return { ...check, detail: `${check.detail} ${hint}` };
}

/** Checks a core method: that what extensions add to its results reaches only a client that declares them, and that added params are checked. */
export async function checkCoreMethod(
  session: Session,
  method: Method,
  changing: Extension[],
): Promise<Check[]> {
  const subject = method.method;
  const calls = listValidCalls(session, method);
  // A legacy connection gets no other kind, whatever it declares, and `result-kind` checks that.
  const answering = (session.legacy ? [] : changing).filter(
    (extension) =>
      findAddition(method, extension)?.results.length ||
      extension.inputRequests.length > 0,
  );
  const checks: Check[] = [];
  for (const call of calls) {
    const declared = await callDeclared(session, method, call);
    checks.push(...declared.checks);
    for (const extension of answering) {
      const reply = await session.peer.call(
        method,
        call.params,
        declareOthers(session, extension.id),
      );
      const verdict = judgeUndeclared(extension, method, declared.reply, reply);
      checks.push({ name: "undeclared", subject, ...verdict });
    }
  }
  for (const { id } of calls.length > 0 ? [] : answering) {
    const detail = `It needs a call that draws a result of ${id}. Give one with ${suggestCall(method)}.`;
    checks.push({ name: "undeclared", subject, ...skip(detail) });
  }
  for (const added of changing.flatMap(
    (extension) => findAddition(method, extension)?.params ?? [],
  )) {
    const invalid =
      calls[0] && makeInvalidAddedParams(session, added, calls[0].params);
    const verdict = !invalid
      ? skipUncalled(method)
      : invalid.length > 0
        ? await sendInvalid(session, method, invalid)
        : skip("The schema rejects no params.");
    checks.push({ name: "bad-params", subject, ...verdict });
  }
  return checks;
}

/** The result kind or the input request of an extension that a reply has. */
function findDrawn(
  extension: Extension,
  method: Method,
  reply: Reply,
): string | undefined {
  if (reply.type !== "result") return undefined;
  const { result } = reply;
  return (
    findAddition(method, extension)?.results.find(
      ({ kind }) => kind === result["resultType"],
    )?.kind ?? listInputRequests(result, [extension])[0]?.method.method
  );
}

/** Judges the reply to a client that did not declare an extension, beside the reply to one that did. */
function judgeUndeclared(
  extension: Extension,
  method: Method,
  declared: Reply,
  undeclared: Reply,
): Verdict {
  const { id } = extension;
  const [drawn, leaked] = [declared, undeclared].map((reply) =>
    findDrawn(extension, method, reply),
  );
  if (undeclared.type === "broken" || isCrash(undeclared))
    return fail(explainReply(undeclared));
  if (leaked) return failLeak(leaked, id);
  if (
    isMissingCapability(undeclared) &&
    (drawn ?? demandsExtension(undeclared, id))
  )
    return judgeMissingCapability(undeclared, id);
  if (!drawn)
    return skip(
      `This call drew no result of ${id} even when declared, so it proves nothing.`,
    );
  return undeclared.type === "error"
    ? fail(
        `Expected a core result or -32021, got ${describeReply(undeclared)}.`,
      )
    : pass(`Only a client that declares ${id} gets "${drawn}".`);
}

async function callDeclared(session: Session, method: Method, call: ValidCall) {
  const reply = await session.peer.call(method, call.params, session.declared);
  const subject = method.method;
  // On stdio, a notification that belongs to no request may arrive during any call.
  const lone = session.model.modules
    .flatMap(listLoneNotifications)
    .map((each) => each.method);
  const heard = checkHeard(session, reply.heard, {
    carrier: subject,
    allowed: [...method.streams, ...lone],
  });
  if (reply.type === "result") {
    session.earlier = { ...session.earlier, ...reply.result };
    return {
      reply,
      checks: [...checkResult(session, method, reply.result), ...heard],
    };
  }
  const verdict =
    reply.type === "error"
      ? judgeError(session, method, call, reply)
      : reply.open && method.streams.length > 0
        ? skip(`${reply.cause} So no result was seen.`)
        : fail(reply.cause);
  const checks: Check[] = [{ name: "answers", subject, ...verdict }, ...heard];
  return { reply, checks };
}

/** A schema cannot say which ids exist, so valid params may be refused for good reason. */
function judgeError(
  session: Session,
  method: Method,
  call: ValidCall,
  reply: ErrorReply,
): Verdict {
  const got = `${call.madeUp ? "Made-up" : "The given"} params got ${describeReply(reply)}`;
  if (session.legacy && reply.message.includes(PROTOCOL_VERSION))
    return pass(`${got}, which names the revision that it needs.`);
  const declared = session.model.modules
    .flatMap(({ errors }) => errors)
    .filter(({ code }) => code === reply.code);
  const shapes = declared.map(({ data }) =>
    data ? judgeShape(session, data, reply.data ?? null) : undefined,
  );
  const [shape] = shapes;
  if (
    shape &&
    shapes.every((verdict) => verdict?.outcome === "failed") &&
    reply.code !== INVALID_PARAMS
  ) {
    return fail(`${got}, whose data is wrong. ${shape.detail}`);
  }
  const ids = Object.keys(session.declared);
  const broken = isMissingCapability(reply)
    ? ids.some((id) => demandsExtension(reply, id))
    : isCrash(reply) ||
      [METHOD_NOT_FOUND, HEADER_MISMATCH].includes(reply.code) ||
      (!call.madeUp && declared.length === 0);
  return broken
    ? fail(`${got}.`)
    : skip(
        `${got}, so no result was seen. Give others with ${suggestCall(method)}.`,
      );
}

async function sendInvalid(
  session: Session,
  method: Method,
  cases: InvalidParams[],
): Promise<Verdict> {
  for (const { value, issue } of cases) {
    const reply = await session.peer.call(method, value, session.declared, {
      isBrief: method.streams.length > 0,
    });
    if (reply.type === "broken")
      return fail(
        reply.open
          ? `Params that ${issue} got a stream, not -32602.`
          : reply.cause,
      );
    if (refusesParams(reply, method, value)) continue;
    return fail(
      `Params that ${issue} got ${describeReply(reply)}, not -32602.`,
    );
  }
  return pass(
    `Refused ${cases.length > 1 ? `all ${cases.length} ` : ""}with -32602.`,
  );
}

/** If the params lack the field that `Mcp-Name` repeats, the header is missing too, so -32020 is as right as -32602. */
function refusesParams(
  reply: Reply,
  { nameHeader }: Method,
  params: JsonObject,
): boolean {
  if (reply.type !== "error") return false;
  const lacksName =
    nameHeader !== undefined && typeof getOwn(params, nameHeader) !== "string";
  return (
    reply.code === INVALID_PARAMS ||
    (lacksName && reply.code === HEADER_MISMATCH)
  );
}

async function sendUndeclared(
  session: Session,
  { id }: Extension,
  method: Method,
  /** A valid call, and the reply that it got with the declaration. */
  valid: { params: JsonObject; reply: Reply } | undefined,
  invalid: JsonObject | undefined,
): Promise<Verdict> {
  // Send valid params only if the user allowed the call, since a lax server would carry it out.
  const params = valid?.params ?? invalid;
  if (!params) return skipUncalled(method);
  const reply = await session.peer.call(
    method,
    params,
    declareOthers(session, id),
    { isBrief: method.streams.length > 0 },
  );
  // A stateless server cannot know what was declared, so there the call itself declares the extension.
  const mustDeclare = method.clientMustDeclare && !session.legacy?.stateless;
  if (reply.type === "broken") {
    if (!reply.open || !valid || method.streams.length === 0)
      return fail(reply.cause);
    return mustDeclare
      ? fail("Expected -32021, got a stream.")
      : NEED_NOT_DECLARE;
  }
  if (isMissingCapability(reply)) {
    return mustDeclare
      ? judgeMissingCapability(reply, id)
      : fail(
          "Refused with -32021, though a client need not declare the extension.",
        );
  }
  // The specification lets a server check the params before the capabilities.
  if (!valid && refusesParams(reply, method, params))
    return skipUncalled(method);
  if (mustDeclare) return fail(`Expected -32021, got ${describeReply(reply)}.`);
  if (reply.type === "error") {
    // A made-up id may get an error. That passes if the client that declared the extension got the same one.
    const isSame =
      valid?.reply.type === "error" && valid.reply.code === reply.code;
    const got = `A client that need not declare the extension got ${describeReply(reply)}.`;
    if (!isSame || isCrash(reply)) return fail(got);
    return [METHOD_NOT_FOUND, HEADER_MISMATCH].includes(reply.code)
      ? skip(got)
      : NEED_NOT_DECLARE;
  }
  const { resultType } = reply.result;
  return typeof resultType === "string" && resultType !== "complete"
    ? failLeak(resultType, id)
    : NEED_NOT_DECLARE;
}

const NEED_NOT_DECLARE = pass("A client need not declare the extension.");

function failLeak(kind: string, id: string): Verdict {
  return fail(
    `A "${kind}" result reached a client that did not declare ${id}.`,
  );
}

function isMissingCapability(
  reply: Reply,
): reply is ErrorReply & { code: typeof MISSING_CAPABILITY } {
  return reply.type === "error" && reply.code === MISSING_CAPABILITY;
}

export function declareOthers({ declared }: Session, id: string): JsonObject {
  return Object.fromEntries(
    Object.entries(declared).filter(([other]) => other !== id),
  );
}

import type { JsonObject } from "../model/json.js";
import type { Addition, Method, Module } from "../model/model.js";
import {
  invalidParams,
  madeUpParams,
  type Call,
  type InvalidParams,
} from "./calls.js";
import {
  conforms,
  describeReply,
  failed,
  passed,
  skipped,
  type Check,
  type Contract,
  type Verdict,
} from "./check.js";
import type { Peer } from "./peer.js";
import { asksFor, checkRefusal, checkResult } from "./results.js";
import type { ErrorReply, Reply } from "./transport.js";

/** A probe under way. */
export type Session = Contract & {
  peer: Peer;
  calls: Call[];
  /** The fields of the results so far, such as a `taskId`. */
  earlier: JsonObject;
};

export type Extension = Module & { id: string };

type ValidCall = { params: JsonObject; madeUp: boolean };

const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
const MISSING_CAPABILITY = -32021;

/** The valid calls that are allowed: those that the user named, or else one to a cacheable method. */
function validCalls(session: Session, method: Method): ValidCall[] {
  const named = session.calls.filter((call) => call.method === method.method);
  const calls: Partial<Call>[] =
    named.length === 0 && method.cacheable ? [{}] : named;
  return calls.flatMap((call) => {
    const params =
      call.params ?? madeUpParams(session, method, session.earlier);
    return params ? { params, madeUp: !call.params } : [];
  });
}

function callHint({ method }: Method): string {
  return `--call '${method}={…}'`;
}

/** Checks one of an extension's own methods. */
export async function checkMethod(
  session: Session,
  extension: Extension,
  method: Method,
): Promise<Check[]> {
  const subject = method.method;
  const calls = validCalls(session, method);
  const invalid = invalidParams(session, method, calls[0]?.params);
  const checks: Check[] = [];
  for (const call of calls)
    checks.push(...(await callDeclared(session, method, call)).checks);
  if (calls.length === 0) {
    const cause = method.cacheable
      ? "No valid params were found."
      : "It may change something, so no valid call was sent.";
    checks.push({
      name: "answers",
      subject,
      ...skipped(`${cause} Give one with ${callHint(method)}.`),
    });
  }
  return [
    ...checks,
    {
      name: "bad-params",
      subject,
      ...(await sendInvalid(session, method, invalid)),
    },
    {
      name: "undeclared",
      subject,
      ...(await sendUndeclared(
        session,
        extension,
        method,
        calls[0]?.params,
        invalid[0]?.value,
      )),
    },
  ];
}

/** Checks a core method, and that the results which extensions add to it reach only a client that declares them. */
export async function checkCoreMethod(
  session: Session,
  method: Method,
  additions: [Extension, Addition][],
): Promise<Check[]> {
  const subject = method.method;
  const calls = validCalls(session, method);
  const checks: Check[] = [];
  for (const call of calls) {
    const declared = await callDeclared(session, method, call);
    checks.push(...declared.checks);
    for (const [{ id }, { results }] of additions) {
      const addedKind = (reply: Reply) =>
        results.find(
          ({ kind }) =>
            reply.type === "result" && reply.result.resultType === kind,
        )?.kind;
      const reply = await session.peer.call(
        method,
        call.params,
        declaredBut(session, id),
      );
      const [leaked, drawn] = [addedKind(reply), addedKind(declared.reply)];
      let verdict = skipped(
        `This call drew no result of ${id} even when declared, so it proves nothing.`,
      );
      if (reply.type === "fault") verdict = failed(reply.cause);
      else if (leaked) verdict = leak(leaked, id);
      else if (isMissingCapability(reply) && (drawn ?? asksFor(reply, id)))
        verdict = checkRefusal(reply, id);
      else if (drawn && reply.type === "error")
        verdict = failed(
          `Expected a core result or -32021, got ${describeReply(reply)}.`,
        );
      else if (drawn)
        verdict = passed(`Only a client that declares ${id} gets "${drawn}".`);
      checks.push({ name: "undeclared", subject, ...verdict });
    }
  }
  if (calls.length > 0) return checks;
  return additions.map(([{ id }]) => ({
    name: "undeclared",
    subject,
    ...skipped(
      `It needs a call that draws a result of ${id}. Give one with ${callHint(method)}.`,
    ),
  }));
}

async function callDeclared(session: Session, method: Method, call: ValidCall) {
  const reply = await session.peer.call(method, call.params, session.declared);
  if (reply.type === "result") {
    session.earlier = { ...session.earlier, ...reply.result };
    return { reply, checks: checkResult(session, method, reply.result) };
  }
  const verdict =
    reply.type === "fault"
      ? failed(reply.cause)
      : judgeError(session, method, call, reply);
  const checks: Check[] = [
    { name: "answers", subject: method.method, ...verdict },
  ];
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
  const declared = session.model.modules
    .flatMap(({ errors }) => errors)
    .filter(({ code }) => code === reply.code);
  const shapes = declared.map(({ data }) =>
    data ? conforms(session, data, reply.data ?? null) : undefined,
  );
  const [shape] = shapes;
  if (
    shape &&
    shapes.every((verdict) => verdict?.outcome === "failed") &&
    reply.code !== INVALID_PARAMS
  ) {
    return failed(`${got}, whose data is wrong. ${shape.detail}`);
  }
  const ids = Object.keys(session.declared);
  const broken = isMissingCapability(reply)
    ? ids.some((id) => asksFor(reply, id))
    : [METHOD_NOT_FOUND, INTERNAL_ERROR].includes(reply.code) ||
      (!call.madeUp && declared.length === 0);
  return broken
    ? failed(`${got}.`)
    : skipped(
        `${got}, so no result was seen. Give others with ${callHint(method)}.`,
      );
}

async function sendInvalid(
  session: Session,
  method: Method,
  cases: InvalidParams[],
): Promise<Verdict> {
  if (cases.length === 0) return skipped("The schema rejects no params.");
  for (const { value, rule = "", pointer } of cases) {
    const reply = await session.peer.call(method, value, session.declared);
    if (reply.type === "fault") return failed(reply.cause);
    if (reply.type === "error" && reply.code === INVALID_PARAMS) continue;
    const place = pointer ? ` at ${pointer}` : "";
    return failed(
      `Params that break "${rule}"${place} got ${describeReply(reply)}, not -32602.`,
    );
  }
  return passed(
    `Refused ${cases.length > 1 ? `all ${cases.length} ` : ""}with -32602.`,
  );
}

async function sendUndeclared(
  session: Session,
  { id }: Extension,
  method: Method,
  valid: JsonObject | undefined,
  invalid: JsonObject | undefined,
): Promise<Verdict> {
  const unproven = skipped(
    `It needs a valid call. Give one with ${callHint(method)}.`,
  );
  // A server that fails to refuse would carry a valid call out.
  const params = valid ?? invalid;
  if (!params) return unproven;
  const reply = await session.peer.call(
    method,
    params,
    declaredBut(session, id),
  );
  if (reply.type === "fault") return failed(reply.cause);
  if (isMissingCapability(reply)) {
    return method.clientMustDeclare
      ? checkRefusal(reply, id)
      : failed(
          "Refused with -32021, though a client need not declare the extension.",
        );
  }
  // The specification lets a server check the params before the capabilities.
  if (!valid && reply.type === "error" && reply.code === INVALID_PARAMS)
    return unproven;
  if (method.clientMustDeclare)
    return failed(`Expected -32021, got ${describeReply(reply)}.`);
  const { resultType } = reply.type === "result" ? reply.result : {};
  return typeof resultType === "string" && resultType !== "complete"
    ? leak(resultType, id)
    : passed("A client need not declare the extension.");
}

function leak(kind: string, id: string): Verdict {
  return failed(
    `A "${kind}" result reached a client that did not declare ${id}.`,
  );
}

function isMissingCapability(
  reply: Reply,
): reply is ErrorReply & { code: typeof MISSING_CAPABILITY } {
  return reply.type === "error" && reply.code === MISSING_CAPABILITY;
}

function declaredBut({ declared }: Session, id: string): JsonObject {
  return Object.fromEntries(
    Object.entries(declared).filter(([other]) => other !== id),
  );
}

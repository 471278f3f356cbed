import {
  isJsonObject,
  toObject,
  getOwn,
  type JsonObject,
} from "../../model/json.js";
import { toDefinitionId } from "../../model/lookup.js";
import { checkMetaKey } from "../../model/meta-keys.js";
import type { Method, Module } from "../../model/model.js";
import { listResults } from "../exchanges.js";
import {
  judgeShape,
  fail,
  pass,
  type Check,
  type Spec,
  type Verdict,
} from "./check.js";
import type { ErrorReply } from "./transport.js";

/** Checks a result's kind, cache hints, shape and `_meta`. Each thing that is wrong fails only one of these checks. */
export function checkResult(
  spec: Spec,
  method: Method,
  result: JsonObject,
): Check[] {
  if (spec.legacy) return checkLegacyResult(spec, method, result);
  const { model } = spec;
  const subject = method.method;
  const results = listResults(model.modules, method);
  const { resultType = "complete", ttlMs, cacheScope } = result;
  const expected = results.find(({ kind }) => kind === resultType);
  const kinds = results.map(({ kind }) => JSON.stringify(kind)).join(" or ");
  const kind = !expected
    ? fail(`resultType is ${JSON.stringify(resultType)}, not ${kinds}.`)
    : "resultType" in result
      ? pass(`resultType is ${JSON.stringify(resultType)}.`)
      : fail("The result has no resultType.");
  const checks: Check[] = [{ name: "result-kind", subject, ...kind }];
  if (!expected) return checks;

  const mended: JsonObject = { ...result, resultType };
  // The core's schema knows only its own kinds of input request, so an extension's are checked apart.
  const asked = listInputRequests(result, model.modules);
  for (const {
    request,
    method: { method: name, definition, envelope },
  } of asked) {
    const whole = { jsonrpc: "2.0", id: 0, ...request };
    checks.push({
      name: "input-request",
      subject: name,
      ...judgeShape(spec, definition, envelope ? whole : request),
    });
  }
  if (asked.length > 0) {
    mended["inputRequests"] = Object.fromEntries(
      Object.entries(toObject(result["inputRequests"])).filter(
        ([, other]) => !asked.some(({ request }) => request === other),
      ),
    );
  }
  if (method.cacheable && resultType === "complete") {
    const wrong = listHintIssues(result);
    const verdict =
      wrong.length > 0
        ? fail(`${wrong.join(", and ")}.`)
        : pass(
            `ttlMs is ${JSON.stringify(ttlMs)}, and cacheScope is ${JSON.stringify(cacheScope)}.`,
          );
    checks.push({ name: "cache-hints", subject, ...verdict });
    if (wrong.length > 0)
      Object.assign(mended, { ttlMs: 0, cacheScope: "private" });
  }
  // Any result may have the envelope's fields, so a closed schema sees only those that it declares.
  const envelope = [
    "_meta",
    ...(method.cacheable ? ["ttlMs", "cacheScope"] : []),
  ];
  const body = Object.fromEntries(
    Object.entries(mended).filter(
      ([key]) =>
        !envelope.includes(key) || expected.envelopeFields.includes(key),
    ),
  );
  const shape = judgeShape(spec, expected.definition, body);
  const base = judgeShape(
    spec,
    toDefinitionId(model.core.name, "Result"),
    mended,
  );
  const verdict =
    shape.outcome === "passed" && base.outcome === "failed" ? base : shape;
  checks.push({ name: "result-shape", subject, ...verdict });
  return [...checks, ...checkMeta(spec, method, result)];
}

/** The objects of a result that can have `_meta`, by the manifest's name for their place. Lists have their own check. */
function listMetaHolders({ method }: Method, result: JsonObject) {
  const listed = (key: string, ...methods: string[]) => {
    const items = methods.includes(method) && result[key];
    return Array.isArray(items) ? items.map(toObject) : [];
  };
  const messages = listed("messages", "prompts/get");
  return {
    result: [result],
    resourceContents: listed("contents", "resources/read"),
    content: [
      ...listed("content", "tools/call"),
      ...messages.map(({ content }) => toObject(content)),
    ],
  };
}

/** Checks the spelling of each `_meta` key in a result, and the value of each that an extension declares there. */
function checkMeta(spec: Spec, method: Method, result: JsonObject): Check[] {
  const declared = spec.model.modules.flatMap(({ meta }) => meta);
  const checks = new Map<string, Check>();
  for (const [place, holders] of Object.entries(
    listMetaHolders(method, result),
  )) {
    for (const [key, value] of holders.flatMap(({ _meta }) =>
      Object.entries(toObject(_meta)),
    )) {
      const misspelling = checkMetaKey(key);
      const meta = declared.find(
        (each) => each.key === key && each.place === place,
      );
      const verdict = meta
        ? judgeShape(spec, meta.definition, value)
        : misspelling && fail(`It cannot be a key of _meta: ${misspelling}.`);
      if (!verdict || checks.get(key)?.outcome === "failed") continue;
      const detail = `The key ${JSON.stringify(key)} came in a result of ${method.method}. ${verdict.detail}`;
      checks.set(key, { name: "meta", subject: key, ...verdict, detail });
    }
  }
  return [...checks.values()];
}

/** The input requests in a result that are of these modules' kinds. */
export function listInputRequests(
  result: JsonObject,
  modules: Module[],
): { request: JsonObject; method: Method }[] {
  if (result["resultType"] !== "input_required") return [];
  const known = modules.flatMap(({ inputRequests }) => inputRequests);
  return Object.values(toObject(result["inputRequests"]))
    .filter(isJsonObject)
    .flatMap((request) =>
      known
        .filter(({ method }) => method === request["method"])
        .map((method) => ({ request, method })),
    );
}

/** A legacy result is always complete and has no envelope. The envelope is put back so that the modern schema can check it. */
function checkLegacyResult(
  { model, lookup, sampler, declared }: Spec,
  method: Method,
  result: JsonObject,
): Check[] {
  const subject = method.method;
  const { resultType = "complete" } = result;
  const kind =
    "resultType" in result
      ? fail(
          `resultType is ${JSON.stringify(resultType)}, and a legacy result has none.`,
        )
      : pass("It has no resultType.");
  const checks: Check[] = [{ name: "result-kind", subject, ...kind }];
  if (resultType !== "complete") return checks;
  const hints = method.cacheable && { ttlMs: 0, cacheScope: "private" };
  if (hints) {
    const sent = Object.keys(hints).filter((key) => key in result);
    const verdict =
      sent.length > 0
        ? fail(`It has ${sent.join(" and ")}, and a legacy result has none.`)
        : pass("It has none.");
    checks.push({ name: "cache-hints", subject, ...verdict });
  }
  const modern = checkResult({ model, lookup, sampler, declared }, method, {
    ...result,
    ...hints,
    resultType,
  });
  return [
    ...checks,
    ...modern.filter(({ name }) => name === "result-shape" || name === "meta"),
  ];
}

function listHintIssues({ ttlMs, cacheScope }: JsonObject): string[] {
  const hints = [
    [
      "ttlMs",
      ttlMs,
      "a whole number from 0 up",
      Number.isInteger(ttlMs) && Number(ttlMs) >= 0,
    ],
    [
      "cacheScope",
      cacheScope,
      '"private" or "public"',
      cacheScope === "private" || cacheScope === "public",
    ],
  ] as const;
  return hints.flatMap(([name, value, wanted, valid]) => {
    if (value === undefined) return `${name} is missing`;
    return valid ? [] : `${name} is ${JSON.stringify(value)}, not ${wanted}`;
  });
}

/** Whether a -32021 error asks the client to declare this extension. */
export function demandsExtension({ data }: ErrorReply, id: string): boolean {
  const required = isJsonObject(data)
    ? data["requiredCapabilities"]
    : undefined;
  return ["extensions", "experimental"].some(
    (place) => getOwn(toObject(toObject(required)[place]), id) !== undefined,
  );
}

/** Checks a -32021 error against what the specification asks of one. */
export function judgeMissingCapability(reply: ErrorReply, id: string): Verdict {
  if (!demandsExtension(reply, id)) {
    return fail(
      `Refused with -32021, but data.requiredCapabilities.extensions lacks "${id}".`,
    );
  }
  const { status = 400 } = reply;
  return status === 400
    ? pass("Refused with -32021.")
    : fail(`Refused with -32021, but with HTTP status ${status}, not 400.`);
}

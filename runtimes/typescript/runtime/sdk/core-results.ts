import {
  specTypeSchemas,
  type StandardSchemaV1Sync,
} from "@modelcontextprotocol/server";
import {
  ASKING_METHODS,
  CORE_KINDS,
  CORE_REQUESTS,
  findListKey,
  type CoreMethod,
} from "../core.js";
import { asJson, describeIssue } from "../envelope.js";
import { isFields, merge, getOwn, type Fields } from "../extension.js";
import { findListedIssue } from "../fields.js";
import { unstowFields } from "../sdk-patches/server/added-fields.js";
import {
  unpackCarried,
  removePadding,
} from "../sdk-patches/server/callback-results.js";
import { hide } from "../sdk-patches/server/result-kinds.js";
import { assertAnswerable } from "../server/input-requests.js";
import { toLegacyResult } from "../server/legacy.js";
import { checkResult, createUnsendableError } from "../server/methods.js";
import type { Negotiation } from "../server/negotiation.js";
import { createParamsError } from "../server/params.js";
import type { Issue } from "../validation.js";
import { listOwnExtensions, type HostServer } from "./request.js";

/** The SDK checks params only after its middleware, and `around` is promised valid ones. */
export function assertCoreParams(method: CoreMethod, request: object): void {
  const schema = specTypeSchemas[`${CORE_REQUESTS[method]}Request`];
  const issue = findFirstIssue(schema, request);
  if (issue)
    throw createParamsError(method, { ...issue, path: issue.path.slice(1) });
}

/** A result of the server's own code as `around` sees it, and whether it still needs a check because the SDK has made none. */
export function unwrapResult(
  host: HostServer,
  raw: Fields,
  negotiation: Negotiation,
): { result: Fields; needsCheck: boolean } {
  const inner = unpackCarried(raw);
  if (inner) return { result: inner, needsCheck: true };
  const resultType = raw["resultType"] ?? "complete";
  return CORE_KINDS.includes(resultType) ||
    isServersOwn(host, resultType, negotiation)
    ? { result: merge(raw, { resultType }), needsCheck: false }
    : { result: removePadding(raw), needsCheck: true };
}

/** A core method's result, as it goes back to the SDK. One that is not `trusted` is checked first. */
export function prepareResult(
  host: HostServer,
  method: CoreMethod,
  given: unknown,
  negotiation: Negotiation,
  trusted: boolean,
): Fields {
  if (!isFields(given))
    throw createUnsendableError(method, "it is not an object");
  // The SDK keeps a result's default cache hints under a symbol, which JSON would lose.
  const result = trusted
    ? given
    : (unpackCarried(given) ?? { ...given, ...asJson(given) });
  const { resultType = "complete", ...fields } = result;
  if (resultType === "complete") {
    const schema = specTypeSchemas[`${CORE_REQUESTS[method]}Result`];
    const issue = !trusted && findFirstIssue(schema, fields);
    if (issue) throw createUnsendableError(method, describeIssue(issue));
    const whole = restoreListedFields(method, fields, negotiation);
    return negotiation.legacy && !trusted ? toLegacyResult(whole, true) : whole;
  }
  if (trusted || isServersOwn(host, resultType, negotiation)) return result;
  if (resultType !== "input_required")
    return hide(checkResult(method, result, negotiation));
  if (!ASKING_METHODS.some((asking) => asking === method))
    throw createUnsendableError(method, "this method cannot ask for input");
  assertAnswerable(result, negotiation);
  return result;
}

function restoreListedFields(
  method: CoreMethod,
  result: Fields,
  { plugins }: Negotiation,
): Fields {
  const list = findListKey(method);
  if (!list) return result;
  const whole = {
    ...result,
    [list]: (result[list] as Fields[]).map(unstowFields),
  };
  for (const plugin of plugins) {
    const issue = findListedIssue(method, whole, plugin);
    if (issue) throw createUnsendableError(method, describeIssue(issue));
  }
  return whole;
}

/**
 * Whether a kind may belong to an extension of the author's own server, such as the SDK's Tasks.
 * The SDK does not say which kinds those have, so the request need only have declared one of them.
 */
function isServersOwn(
  host: HostServer,
  kind: unknown,
  { plugins, extensions }: Negotiation,
): boolean {
  const claimed = plugins.some(({ results = {} }) =>
    Object.values(results).some((kinds) => getOwn(kinds, String(kind))),
  );
  return (
    !claimed &&
    !CORE_KINDS.includes(kind) &&
    Object.keys(listOwnExtensions(host)).some((id) => getOwn(extensions, id))
  );
}

function findFirstIssue(
  schema: StandardSchemaV1Sync,
  value: unknown,
): Issue | undefined {
  const issue = schema["~standard"].validate(value).issues?.[0];
  const path = (issue?.path ?? []) as Issue["path"];
  return issue && { message: issue.message, path };
}

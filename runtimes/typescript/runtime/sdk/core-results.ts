import {
  specTypeSchemas,
  type StandardSchemaV1Sync,
} from "@modelcontextprotocol/server";
import {
  ASKING_METHODS,
  CORE_KINDS,
  CORE_REQUESTS,
  listOf,
  type CoreMethod,
} from "../core.js";
import { asJson, describeIssue } from "../envelope.js";
import { isFields, merged, own, type Fields } from "../extension.js";
import { issueInListed } from "../fields.js";
import { unstowFields } from "../sdk-patches/server/added-fields.js";
import {
  carried,
  withoutPadding,
} from "../sdk-patches/server/callback-results.js";
import { hide } from "../sdk-patches/server/result-kinds.js";
import { assertAnswerable } from "../server/input-requests.js";
import { legacyResult } from "../server/legacy.js";
import { checkedResult, unsendable } from "../server/methods.js";
import type { Negotiation } from "../server/negotiation.js";
import { invalidParamsAt } from "../server/params.js";
import type { Issue } from "../validation.js";
import { serversOwnExtensions, type HostServer } from "./request.js";

/** The SDK checks params only after its middleware, and `around` is promised valid ones. */
export function assertCoreParams(method: CoreMethod, request: object): void {
  const schema = specTypeSchemas[`${CORE_REQUESTS[method]}Request`];
  const issue = firstIssue(schema, request);
  if (issue)
    throw invalidParamsAt(method, { ...issue, path: issue.path.slice(1) });
}

/** A result of the server's own code as `around` sees it, and whether it is of a form that the SDK has not checked. */
export function unwrapped(
  host: HostServer,
  raw: Fields,
  negotiation: Negotiation,
): { result: Fields; needsCheck: boolean } {
  const inner = carried(raw);
  if (inner) return { result: inner, needsCheck: true };
  const resultType = raw["resultType"] ?? "complete";
  return CORE_KINDS.includes(resultType) ||
    isServersOwn(host, resultType, negotiation)
    ? { result: merged(raw, { resultType }), needsCheck: false }
    : { result: withoutPadding(raw), needsCheck: true };
}

/** A core method's result, as it goes back to the SDK. One that is not `trusted` is checked first. */
export function outgoing(
  host: HostServer,
  method: CoreMethod,
  given: unknown,
  negotiation: Negotiation,
  trusted: boolean,
): Fields {
  if (!isFields(given)) throw unsendable(method, "it is not an object");
  // The SDK keeps a result's default cache hints under a symbol, which JSON would lose.
  const result = trusted
    ? given
    : (carried(given) ?? { ...given, ...asJson(given) });
  const { resultType = "complete", ...fields } = result;
  if (resultType === "complete") {
    const schema = specTypeSchemas[`${CORE_REQUESTS[method]}Result`];
    const issue = !trusted && firstIssue(schema, fields);
    if (issue) throw unsendable(method, describeIssue(issue));
    const whole = withListedFields(method, fields, negotiation);
    return negotiation.legacy && !trusted ? legacyResult(whole, true) : whole;
  }
  if (trusted || isServersOwn(host, resultType, negotiation)) return result;
  if (resultType !== "input_required")
    return hide(checkedResult(method, result, negotiation));
  if (!ASKING_METHODS.some((asking) => asking === method))
    throw unsendable(method, "this method cannot ask for input");
  assertAnswerable(result, negotiation);
  return result;
}

function withListedFields(
  method: CoreMethod,
  result: Fields,
  { plugins }: Negotiation,
): Fields {
  const list = listOf(method);
  if (!list) return result;
  const whole = {
    ...result,
    [list]: (result[list] as Fields[]).map(unstowFields),
  };
  for (const plugin of plugins) {
    const issue = issueInListed(method, whole, plugin);
    if (issue) throw unsendable(method, describeIssue(issue));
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
    Object.values(results).some((kinds) => own(kinds, String(kind))),
  );
  return (
    !claimed &&
    !CORE_KINDS.includes(kind) &&
    Object.keys(serversOwnExtensions(host)).some((id) => own(extensions, id))
  );
}

function firstIssue(
  schema: StandardSchemaV1Sync,
  value: unknown,
): Issue | undefined {
  const issue = schema["~standard"].validate(value).issues?.[0];
  const path = (issue?.path ?? []) as Issue["path"];
  return issue && { message: issue.message, path };
}

import { describeIssue, findIssue } from "../envelope.js";
import { getFields, isFields, getOwn, type Fields } from "../extension.js";
import type { Context } from "./context.js";
import { MISSING_CAPABILITY, rpcError } from "./errors.js";
import { createLegacyError } from "./legacy.js";
import { describeMissingDeclaration, type Negotiation } from "./negotiation.js";
import { createNestedParamsError } from "./params.js";
import type { Plugin } from "./plugin.js";

/** Throws unless the client can answer each request of an `input_required` result. The error is -32021 if the client lacks a capability, and an internal one if a request is malformed. */
export function assertAnswerable(
  result: Fields,
  negotiation: Negotiation,
): void {
  const requests = Object.entries(getFields(result, "inputRequests") ?? {});
  if (requests.length === 0 && typeof result["requestState"] !== "string")
    throw new Error("`input_required` needs inputRequests or a requestState");
  for (const [key, request] of requests) {
    const method = String(isFields(request) ? request["method"] : undefined);
    const params = getFields(request, "params") ?? {};
    const needed = findCoreCapability(method, params);
    if (needed) {
      const requiredCapabilities = findUndeclaredCapability(
        negotiation.clientCapabilities,
        needed,
      );
      if (!requiredCapabilities) continue;
      const message = describeMissingDeclaration(
        `the capability "${needed[0]}"`,
        negotiation.legacy,
      );
      throw rpcError(MISSING_CAPABILITY, message, { requiredCapabilities });
    }
    const [plugin, context] =
      [...negotiation.active].find(([{ inputRequests }]) =>
        getOwn(inputRequests, method),
      ) ?? [];
    const invalid = (cause: string) =>
      new Error(`The input request "${key}" was not sent: ${cause}`);
    if (!context) throw invalid(`no plugin has the kind "${method}"`);
    if (negotiation.legacy)
      throw createLegacyError(
        `The input request "${method}"`,
        negotiation.legacy,
      );
    context.requireExtension();
    const issue = findIssue(
      getOwn(plugin?.inputRequests, method)?.params,
      params,
    );
    if (issue) throw invalid(describeIssue(issue));
  }
}

type Capability = [name: string, part?: string];

/** What a client must declare to get one of the core's input requests. */
export function findCoreCapability(
  method: string,
  { mode = "form", tools, toolChoice }: Fields,
): Capability | undefined {
  if (method === "elicitation/create") return ["elicitation", String(mode)];
  if (method === "sampling/createMessage")
    return (tools ?? toolChoice) ? ["sampling", "tools"] : ["sampling"];
  return method === "roots/list" ? ["roots"] : undefined;
}

/** The `requiredCapabilities` of a -32021 error, unless the client has declared the capability. */
export function findUndeclaredCapability(
  declared: object,
  [name, part]: Capability,
): Fields | undefined {
  const settings = getFields(declared, name);
  // The specification reads `elicitation` without a mode as form mode.
  const implied = part === "form" && !getOwn(settings, "url");
  if (settings && (!part || implied || getOwn(settings, part)))
    return undefined;
  return { [name]: part ? { [part]: {} } : {} };
}

/** The client's answer under a key, if it sent one. A malformed one fails the request with -32602. */
export function readInputResponse(
  { inputRequests }: Pick<Plugin, "inputRequests">,
  { inputResponses }: Context,
  key: string,
  method: string,
): unknown {
  const entry = getOwn(inputRequests, method);
  if (!entry) throw new TypeError(`There is no input request "${method}"`);
  const response = getOwn(inputResponses, key);
  const issue = response !== undefined && findIssue(entry.result, response);
  if (!issue) return response;
  throw createNestedParamsError(["inputResponses", key], issue);
}

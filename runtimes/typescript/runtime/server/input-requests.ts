import { describeIssue, issueIn } from "../envelope.js";
import { fieldsAt, isFields, own, type Fields } from "../extension.js";
import type { Context } from "./context.js";
import { MISSING_CAPABILITY, rpcError } from "./errors.js";
import { revisionError } from "./legacy.js";
import { mustDeclare, type Negotiation } from "./negotiation.js";
import { refusedParams } from "./params.js";
import type { Plugin } from "./plugin.js";

/** Throws unless the client can answer each request of an `input_required` result: -32021, or else the author's fault. */
export function assertAnswerable(
  result: Fields,
  negotiation: Negotiation,
): void {
  const requests = Object.entries(fieldsAt(result, "inputRequests") ?? {});
  if (requests.length === 0 && typeof result["requestState"] !== "string")
    throw new Error("`input_required` needs inputRequests or a requestState");
  for (const [key, request] of requests) {
    const method = String(isFields(request) ? request["method"] : undefined);
    const params = fieldsAt(request, "params") ?? {};
    const needed = coreCapabilityFor(method, params);
    if (needed) {
      const requiredCapabilities = missingIn(
        negotiation.clientCapabilities,
        needed,
      );
      if (!requiredCapabilities) continue;
      const message = mustDeclare(
        `capability "${needed[0]}"`,
        negotiation.legacy,
      );
      throw rpcError(MISSING_CAPABILITY, message, { requiredCapabilities });
    }
    const [plugin, context] =
      [...negotiation.active].find(([{ inputRequests }]) =>
        own(inputRequests, method),
      ) ?? [];
    const invalid = (cause: string) =>
      new Error(`The input request "${key}" was not sent: ${cause}`);
    if (!context) throw invalid(`no plugin has the kind "${method}"`);
    if (negotiation.legacy)
      throw revisionError(`The input request "${method}"`, negotiation.legacy);
    context.requireExtension();
    const issue = issueIn(own(plugin?.inputRequests, method)?.params, params);
    if (issue) throw invalid(describeIssue(issue));
  }
}

type Capability = [name: string, part?: string];

/** What a client must declare to get one of the core's input requests. */
export function coreCapabilityFor(
  method: string,
  { mode = "form", tools, toolChoice }: Fields,
): Capability | undefined {
  if (method === "elicitation/create") return ["elicitation", String(mode)];
  if (method === "sampling/createMessage")
    return (tools ?? toolChoice) ? ["sampling", "tools"] : ["sampling"];
  return method === "roots/list" ? ["roots"] : undefined;
}

/** The `requiredCapabilities` of a -32021 error, unless the client has declared the capability. */
export function missingIn(
  declared: object,
  [name, part]: Capability,
): Fields | undefined {
  const settings = fieldsAt(declared, name);
  // The specification reads `elicitation` without a mode as form mode.
  const implied = part === "form" && !own(settings, "url");
  if (settings && (!part || implied || own(settings, part))) return undefined;
  return { [name]: part ? { [part]: {} } : {} };
}

/** The client's answer under a key, if it sent one. A malformed one fails the request with -32602. */
export function checkedResponse(
  { inputRequests }: Pick<Plugin, "inputRequests">,
  { inputResponses }: Context,
  key: string,
  method: string,
): unknown {
  const entry = own(inputRequests, method);
  if (!entry) throw new TypeError(`There is no input request "${method}"`);
  const response = own(inputResponses, key);
  const issue = response !== undefined && issueIn(entry.result, response);
  if (!issue) return response;
  throw refusedParams(["inputResponses", key], issue);
}

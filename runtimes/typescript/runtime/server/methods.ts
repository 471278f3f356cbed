import {
  asJson,
  describeIssue,
  findResultIssue,
  applyCacheHints,
} from "../envelope.js";
import { isFields, merge, getOwn, type Fields } from "../extension.js";
import { findLegacyCapability } from "../legacy.js";
import type { Issue } from "../validation.js";
import { isWrapped } from "./around.js";
import type { Context } from "./context.js";
import {
  METHOD_NOT_FOUND,
  createMethodNotFoundError,
  rpcError,
} from "./errors.js";
import { describeNeededRevision, createLegacyError } from "./legacy.js";
import type { Negotiation } from "./negotiation.js";
import { checkParams } from "./params.js";
import type {
  Plugin,
  PluginMethod,
  PluginNotification,
  Send,
} from "./plugin.js";
import type { Operation } from "./stages.js";

/** A request for one of a plugin's methods. Params and result are as on the wire in 2026-07-28. */
export function createMethodOperation(
  plugin: Plugin,
  method: string,
  entry: PluginMethod,
  send: Send,
): Operation {
  let checked: Fields | undefined;
  const findContext = ({ active }: Negotiation): Context => {
    const context = active.get(plugin);
    if (context) return context;
    throw createMethodNotFoundError();
  };
  return {
    method,
    admit(negotiation) {
      const { offer, legacy } = negotiation;
      const context = findContext(negotiation);
      if (
        entry.when &&
        !getOwn(getOwn(offer.extensions, plugin.id), entry.when)
      )
        throw createMethodNotFoundError();
      if (legacy && !findLegacyCapability(plugin))
        throw rpcError(
          METHOD_NOT_FOUND,
          describeNeededRevision(method, legacy),
        );
      if (entry.clientMustDeclare) context.requireExtension();
    },
    checkParams(params) {
      checked = checkParams(method, params, entry.params);
    },
    async handle(params, negotiation) {
      // `around` may have changed the params, and is promised a result with its envelope.
      const wrapped = isWrapped(method, negotiation);
      const reply = await entry.handle(
        wrapped ? checkParams(method, params, entry.params) : checked,
        findContext(negotiation),
        send,
      );
      const result = reply === undefined ? {} : (reply as Fields);
      return wrapped ? checkResult(method, result, negotiation) : result;
    },
    checkResult: (result, negotiation) =>
      checkResult(method, result, negotiation),
  };
}

/** A client's notification for one of a plugin's listeners. It has no answer, so whatever fails is only reported. */
export function createNotificationOperation(
  plugin: Plugin,
  method: string,
  entry: PluginNotification,
): Operation {
  let checked: Fields | undefined;
  return {
    method,
    admit({ active }) {
      if (plugin.clientMustDeclare !== false)
        active.get(plugin)?.requireExtension();
    },
    checkParams(params) {
      checked = checkParams(method, params, entry.params);
    },
    async handle(_params, { active }) {
      const context = active.get(plugin);
      if (context) await entry.handle(checked, context);
      return {};
    },
    isPublic: () => true,
  };
}

/** The error for a result that must not be sent, which is the author's fault. */
export function createUnsendableError(method: string, cause: string): Error {
  return new Error(`The result of ${method} was not sent: ${cause}`);
}

/** A result with its envelope filled in. Throws if it must not be sent, which is the author's fault. */
export function checkResult(
  method: string,
  reply: unknown,
  { active, extensions, legacy }: Negotiation,
): Fields {
  const refuse = (cause: string): never => {
    throw createUnsendableError(method, cause);
  };
  if (!isFields(reply)) return refuse("it is not an object");
  const kind = reply["resultType"] ?? "complete";
  if (typeof kind !== "string") return refuse("its kind is not a string");
  for (const plugin of active.keys()) {
    const shape = getOwn(getOwn(plugin.results, method), kind);
    if (!shape) continue;
    if (kind !== "complete" && legacy)
      throw createLegacyError(`A result of the kind "${kind}"`, legacy);
    const owner = shape.extension ?? plugin.id;
    if (kind !== "complete" && !getOwn(extensions, owner)) {
      refuse(
        `its kind is "${kind}", and the request did not declare "${owner}"`,
      );
    }
    const cacheable = plugin.cacheable?.includes(method) ?? false;
    const result = applyCacheHints(
      merge(asJson(reply), { resultType: kind }),
      shape,
      cacheable,
    );
    const issue =
      findResultIssue(result, shape) ??
      findEnvelopeIssue(result, cacheable && kind === "complete");
    return issue ? refuse(describeIssue(issue)) : result;
  }
  return refuse(`no plugin claims the kind "${kind}" for this method`);
}

/** The protocol's rules hold for these fields whether or not a schema repeats them. */
function findEnvelopeIssue(
  { _meta = {}, ttlMs, cacheScope }: Fields,
  cacheable: boolean,
): Issue | undefined {
  if (!isFields(_meta))
    return { path: ["_meta"], message: "must be an object" };
  if (!cacheable) return undefined;
  if (!Number.isInteger(ttlMs) || Number(ttlMs) < 0)
    return { path: ["ttlMs"], message: "must be an integer, 0 or more" };
  if (cacheScope !== "public" && cacheScope !== "private")
    return { path: ["cacheScope"], message: 'must be "public" or "private"' };
  return undefined;
}

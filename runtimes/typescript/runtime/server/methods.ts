import {
  asJson,
  describeIssue,
  findResultIssue,
  applyCacheHints,
} from "../envelope.js";
import { isFields, merge, getOwn, type Fields } from "../extension.js";
import { findLegacyCapability } from "../settings.js";
import type { Issue } from "../validation.js";
import { isWrapped } from "./around.js";
import {
  METHOD_NOT_FOUND,
  createMethodNotFoundError,
  rpcError,
} from "./errors.js";
import { describeNeededRevision, createLegacyError } from "./legacy.js";
import { assertUsable, type Negotiation } from "./negotiation.js";
import { checkParams } from "./params.js";
import type {
  Plugin,
  PluginMethod,
  PluginNotification,
  Send,
} from "./plugin.js";
import { chooseCandidate, type Candidate } from "./shared-methods.js";
import type { Operation } from "./stages.js";

/** The plugin that serves a request, with its entry for the method. */
export type ServedMethod = Candidate & { entry: PluginMethod };

/**
 * A request for a method of the plugins. Params and result are as on the wire in 2026-07-28.
 * `begin` is told which plugin serves it, may refuse it, and returns the way to send its notifications.
 */
export function createMethodOperation(
  method: string,
  begin: (served: ServedMethod) => Send | undefined,
): Operation {
  // The stages call `admit` first, and nothing else if that throws.
  let served: ServedMethod;
  let send: Send | undefined;
  let checked: Fields | undefined;
  const check = (result: unknown, negotiation: Negotiation) =>
    checkResult(method, result, negotiation, [served.plugin]);
  return {
    method,
    admit(negotiation) {
      served = chooseMethod(method, negotiation);
      send = begin(served);
      assertUsable(served.plugin, served.clientMustDeclare, negotiation);
      negotiation.owner = served.plugin.id;
    },
    checkParams(params) {
      checked = checkParams(method, params, served.entry.params);
    },
    async handle(params, negotiation) {
      const { plugin, entry } = served;
      const context = negotiation.active.get(plugin);
      if (!context) throw createMethodNotFoundError();
      // `around` may have changed the params, and is promised a result with its envelope.
      const wrapped = isWrapped(method, negotiation);
      const reply = await entry.handle(
        wrapped ? checkParams(method, params, entry.params) : checked,
        context,
        send ?? sendNothing,
      );
      const result = reply === undefined ? {} : (reply as Fields);
      return wrapped ? check(result, negotiation) : result;
    },
    checkResult: check,
  };
}

const sendNothing: Send = async () => {};

function chooseMethod(method: string, negotiation: Negotiation): ServedMethod {
  const { active, offer, legacy } = negotiation;
  const candidates: ServedMethod[] = [];
  let needsModern = false;
  for (const plugin of active.keys()) {
    const entry = getOwn(plugin.methods, method);
    if (!entry) continue;
    const { when, clientMustDeclare = false } = entry;
    if (when && !getOwn(getOwn(offer.extensions, plugin.id), when)) continue;
    if (legacy && !findLegacyCapability(plugin)) needsModern = true;
    else candidates.push({ plugin, entry, clientMustDeclare });
  }
  const served = chooseCandidate(method, candidates, negotiation);
  if (served) return served;
  throw legacy && needsModern
    ? rpcError(METHOD_NOT_FOUND, describeNeededRevision(method, legacy))
    : createMethodNotFoundError();
}

/** A client's notification for a plugin's listener. It has no answer, so whatever fails is only reported. */
export function createNotificationOperation(method: string): Operation {
  let served: (Candidate & { entry: PluginNotification }) | undefined;
  let checked: Fields | undefined;
  return {
    method,
    admit(negotiation) {
      const candidates = [...negotiation.active.keys()].flatMap((plugin) => {
        const entry = getOwn(plugin.notifications, method);
        const { clientMustDeclare = true } = plugin;
        return entry ? { plugin, entry, clientMustDeclare } : [];
      });
      served = chooseCandidate(method, candidates, negotiation);
      if (served)
        assertUsable(served.plugin, served.clientMustDeclare, negotiation);
    },
    checkParams(params) {
      checked = checkParams(method, params, served?.entry.params);
    },
    async handle(_params, { active }) {
      const context = served && active.get(served.plugin);
      if (context) await served?.entry.handle(checked, context);
      return {};
    },
    isPublic: () => true,
  };
}

/** The error that tells the server's author why a result must not be sent. */
export function createUnsendableError(method: string, cause: string): Error {
  return new Error(`The result of ${method} was not sent: ${cause}`);
}

/** Gives a result with its envelope filled in, or throws if it must not be sent. `owners` are the plugins whose result kinds count. */
export function checkResult(
  method: string,
  reply: unknown,
  { active, extensions, legacy }: Negotiation,
  owners: Iterable<Plugin> = active.keys(),
): Fields {
  const refuse = (cause: string): never => {
    throw createUnsendableError(method, cause);
  };
  if (!isFields(reply)) return refuse("it is not an object");
  const kind = reply["resultType"] ?? "complete";
  if (typeof kind !== "string") return refuse("its kind is not a string");
  for (const plugin of owners) {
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

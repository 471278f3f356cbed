import type { ServerContext, Transport } from "@modelcontextprotocol/server";
import { LISTEN } from "../../envelope.js";
import { getFields, type Fields } from "../../extension.js";
import { weighJson } from "../../server/budget.js";
import {
  readDeliberateError,
  invalidParams,
  createShortageError,
  METHOD_NOT_FOUND,
  toError,
} from "../../server/errors.js";
import { serveRequest } from "../../server/stages.js";
import { normaliseUri, spellAsRegistered } from "../../server/uris.js";
import { MAX_SUBSCRIPTIONS } from "../listen.js";
import {
  toArrival,
  findLegacyConnection,
  restoreWireParams,
  type HostServer,
} from "../request.js";

/** About what one subscription keeps, apart from its request. */
const SUBSCRIPTION_BYTES = 16 * 1024;

/** A session's transport counts what is kept for it. It throws past the limit, and returns a function that gives the bytes back. */
export type Keeping = { keep?: (bytes: number) => () => void };

/**
 * Keeps track of `resources/subscribe`, which is how a legacy client listens to a resource.
 * It passes the stages as `subscriptions/listen` does, with a filter of that one URI.
 */
export function wrapResourceSubscriptions(host: HostServer): void {
  const { server, subscribed } = host;
  /** The author's own handlers get the spelling that a rule saw. */
  const spell = (uri: string) =>
    spellAsRegistered(uri, host.indexResources?.());
  /** Answers in place of a missing handler. A server that advertises subscriptions needs no handler for a modern client, so a legacy client must not need one either. */
  const serveUnaided =
    (ctx: ServerContext) =>
    (error: unknown): Fields => {
      const canNotify =
        findLegacyConnection(host, ctx.http?.req)?.stateless === false;
      const isAdvertised = server.getCapabilities().resources?.subscribe;
      if (
        canNotify &&
        isAdvertised &&
        readDeliberateError(error)?.code === METHOD_NOT_FOUND
      )
        return {};
      throw error;
    };

  server.use("resources/subscribe", (request, ctx, next) => {
    const asked = request.params?.["uri"];
    if (typeof asked !== "string") return next(request, ctx);
    const uri = spell(asked);
    const key = normaliseUri(uri);
    if (subscribed.size >= MAX_SUBSCRIPTIONS && !subscribed.has(key))
      throw createShortageError(
        "caller",
        `has its limit of ${MAX_SUBSCRIPTIONS} subscriptions on this connection`,
      );
    const transport: (Transport & Keeping) | undefined = server.transport;
    const giveBack = transport?.keep?.(
      SUBSCRIPTION_BYTES + weighJson(JSON.stringify(request)),
    );
    const subscription = Object.assign(new AbortController(), {
      uri,
      caller: ctx.http?.authInfo,
    });
    const { signal } = subscription;
    const ended = new Promise((end) => signal.addEventListener("abort", end));
    void ended.then(() => {
      giveBack?.();
      if (subscribed.get(key) === subscription) subscribed.delete(key);
    });
    const cannotSubscribe = invalidParams(`Cannot subscribe to ${asked}`);
    const params = {
      ...restoreWireParams(host, {}, ctx),
      notifications: { resourceSubscriptions: [asked] },
    };

    // The request is answered once the server has subscribed, while `around` waits for the subscription's end.
    return new Promise<Fields>((answer, fail) => {
      const handle = async (changed: Fields): Promise<Fields> => {
        const filter = getFields(changed, "notifications");
        const uris = filter?.["resourceSubscriptions"];
        if (!Array.isArray(uris) || !uris.includes(uri)) throw cannotSubscribe;
        const spelt = { ...request, params: { ...request.params, uri } };
        await next(spelt, ctx)
          .catch(serveUnaided(ctx))
          .then((result) => {
            subscribed.get(key)?.abort();
            subscribed.set(key, subscription);
            answer(result);
            return ended;
          }, fail);
        return { resultType: "complete" };
      };
      const arrival = toArrival(host, ctx, params, { signal });
      serveRequest({ ...arrival, signal }, { method: LISTEN, handle })
        .then(() => cannotSubscribe, toError)
        .then(fail, fail)
        .finally(() => subscription.abort());
    });
  });

  server.use("resources/unsubscribe", async (request, ctx, next) => {
    const asked = request.params?.["uri"];
    if (typeof asked !== "string") return next(request, ctx);
    const params = { ...request.params, uri: spell(asked) };
    const result = await next({ ...request, params }, ctx).catch(
      serveUnaided(ctx),
    );
    subscribed.get(normaliseUri(asked))?.abort();
    return result;
  });
}

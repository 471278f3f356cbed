import type { ServerContext } from "@modelcontextprotocol/server";
import {
  ACKNOWLEDGED,
  asJson,
  LISTEN,
  SUBSCRIPTION_KEY,
  UNCHECKED,
} from "../envelope.js";
import { fieldsAt, own, pickFields, type Fields } from "../extension.js";
import { RENAMED_LISTEN } from "../sdk-patches/server/listen.js";
import { throughPlugins } from "../server/around.js";
import { missedEvents } from "../server/bus.js";
import { INTERNAL_ERROR, methodNotFound, rpcError } from "../server/errors.js";
import type { Mount } from "../server/mount.js";
import type { Negotiation } from "../server/negotiation.js";
import { onStream } from "../server/notifier.js";
import { checkedParams, invalidParamsAt } from "../server/params.js";
import type { Message, Send } from "../server/plugin.js";
import { blaming } from "../server/report.js";
import { asksFor, honouredFilter } from "./core-changes.js";
import {
  guarded,
  hostRequest,
  legacyConnection,
  negotiateOn,
  wireParams,
  type HostServer,
} from "./request.js";

/** The SDK's own default. */
const MAX_SUBSCRIPTIONS = 1024;

/** How many notifications may wait for one subscriber. */
export const MAX_BACKLOG = 10_000;

/** What HTTP and stdio each supply. */
export type ListenOptions = {
  maxSubscriptions?: number | undefined;
  /** Whether the author gave a bus. The SDK would leave a subscription open after that has lost an event. */
  hasBus?: boolean;
  /** Passes on the core's change notifications, and calls `missed` if one may be lost. Returns a function that stops it. */
  watch(listener: (change: Message) => void, missed: () => void): () => void;
  senderOn(host: HostServer, ctx: ServerContext): Send;
};

/** The open subscriptions of one server. */
export type ListenServer = {
  serveOn(host: HostServer): void;
  /** Ends each subscription with a result, which tells its client that nothing broke. */
  close(): Promise<void>;
};

/** Undefined where no plugin has a filter or wraps the method, and the SDK serves subscriptions unaided. */
export function createListenServer(
  mount: Mount,
  options: ListenOptions,
): ListenServer | undefined {
  const needed = mount.plugins.some(
    ({ subscriptions, around }) => subscriptions ?? own(around, LISTEN),
  );
  if (!needed && !options.hasBus) return undefined;
  const open = new Set<AbortController>();

  return {
    serveOn(host) {
      host.server.setRequestHandler(
        RENAMED_LISTEN,
        { params: UNCHECKED },
        async (params, ctx) => {
          const { id, signal } = ctx.mcpReq;
          if (legacyConnection(host)) throw methodNotFound();
          if (open.size >= (options.maxSubscriptions ?? MAX_SUBSCRIPTIONS)) {
            throw rpcError(INTERNAL_ERROR, "Subscription limit reached");
          }
          signal.throwIfAborted();
          const subscription = new AbortController();
          open.add(subscription);
          signal.addEventListener("abort", () => subscription.abort());
          try {
            await guarded(host, ctx, () =>
              throughPlugins(
                LISTEN,
                {
                  ...wireParams(host, params, ctx),
                  notifications: filterIn(params),
                },
                negotiateOn(
                  host,
                  {
                    ...hostRequest(host, ctx),
                    signal: subscription.signal,
                  },
                  LISTEN,
                ),
                async (changed, negotiation) => {
                  const request = { host, ctx, signal: subscription.signal };
                  await listen(
                    request,
                    filterIn(changed),
                    negotiation,
                    options,
                  );
                  return { resultType: "complete" };
                },
              ),
            );
          } finally {
            open.delete(subscription);
            subscription.abort();
          }
          return { _meta: { [SUBSCRIPTION_KEY]: id } };
        },
      );
    },
    async close() {
      const nextTurn = () => new Promise((resolve) => setTimeout(resolve));
      // What has been published is sent within one turn of the event loop, and so are the results.
      await nextTurn();
      for (const subscription of open) subscription.abort();
      await nextTurn();
    },
  };
}

/** A request to listen. The signal aborts when either side ends the subscription. */
type ListenRequest = {
  host: HostServer;
  ctx: ServerContext;
  signal: AbortSignal;
};

function filterIn(params: Fields): Fields {
  const filter = fieldsAt(params, "notifications");
  if (filter) return filter;
  throw invalidParamsAt(LISTEN, {
    path: ["notifications"],
    message: "must be an object",
  });
}

/** Acknowledges a subscription, and feeds it until it ends. */
async function listen(
  { host, ctx, signal }: ListenRequest,
  requested: Fields,
  negotiation: Negotiation,
  options: ListenOptions,
): Promise<void> {
  const core = honouredFilter(requested, host.server.getCapabilities());
  const parts = await acceptedParts(requested, negotiation);
  if (signal.aborted) return;

  const notifications = parts.reduce<Fields>(
    (all, { filter }) => ({ ...all, ...filter }),
    core,
  );
  // Nothing is awaited until all is open, so no change falls between the acknowledgement and the first delivery.
  await new Promise((end, fail) => {
    const deliver = bounded(options.senderOn(host, ctx), fail);
    const send: Send = async (message) => {
      if (!signal.aborted) await deliver(onStream(message, ctx.mcpReq.id));
    };
    void send({ method: ACKNOWLEDGED, params: { notifications } });
    if (Object.keys(notifications).length === 0) return end(undefined);
    const unwatch = options.watch(
      (change) => {
        if (asksFor(core, change)) void send(change);
      },
      () => {
        if (Object.keys(core).length > 0) fail(missedEvents());
      },
    );
    signal.addEventListener("abort", unwatch);
    signal.addEventListener("abort", end);
    for (const part of parts) part.open(send).catch(fail);
  });
}

/** Sends nothing more once a client is too far behind. The subscription fails when the client has read the rest. */
function bounded(send: Send, fail: (error: Error) => void): Send {
  let waiting = 0;
  let room = true;
  const sent = (): void => {
    waiting -= 1;
    if (!room && waiting === 0)
      fail(rpcError(INTERNAL_ERROR, "The subscriber fell too far behind"));
  };
  return async (message) => {
    room &&= waiting < MAX_BACKLOG;
    if (!room) return;
    waiting += 1;
    await send(message).then(sent);
  };
}

type Part = { filter: Fields; open(send: Send): Promise<void> };

/** Each plugin's part of a filter, checked against its schema and narrowed to what the caller may hear. */
async function acceptedParts(
  requested: Fields,
  { active }: Negotiation,
): Promise<Part[]> {
  const parts: Part[] = [];
  for (const [{ id, subscriptions }, context] of active) {
    if (!subscriptions) continue;
    const { fields } = subscriptions.filter;
    const asked = pickFields(requested, fields);
    if (!asked) continue;
    context.requireExtension();
    checkedParams(LISTEN, asked, subscriptions.filter);
    const filter = pickFields(
      await blaming(id, () => subscriptions.accept(asked, context)),
      fields,
    );
    if (filter)
      parts.push({
        filter: asJson(filter),
        open: (send) =>
          blaming(id, () => subscriptions.open(filter, context, send)),
      });
  }
  return parts;
}

import type { ServerContext } from "@modelcontextprotocol/server";
import {
  ACKNOWLEDGED,
  asJson,
  LISTEN,
  SUBSCRIPTION_KEY,
  UNCHECKED,
} from "../envelope.js";
import { getFields, pickFields, type Fields } from "../extension.js";
import { RENAMED_LISTEN } from "../sdk-patches/server/listen.js";
import type { Backlog } from "../server/backlog.js";
import { createBudget } from "../server/budget.js";
import { createMissedEventsError } from "../server/bus.js";
import { toBudgetKey, watchExpiry } from "../server/context.js";
import {
  INTERNAL_ERROR,
  createShortageError,
  createMethodNotFoundError,
  rpcError,
} from "../server/errors.js";
import { assertUsable, type Negotiation } from "../server/negotiation.js";
import { tieToRequest } from "../server/notifier.js";
import { checkParams, createParamsError } from "../server/params.js";
import type { Message, Send } from "../server/plugin.js";
import { runAsExtension } from "../server/report.js";
import { serveRequest } from "../server/stages.js";
import { abortWith, runWithTimeout } from "../waiting.js";
import { narrowFilter, matchChanges, spellAsAsked } from "./core-changes.js";
import {
  toArrival,
  describeStream,
  findLegacyConnection,
  restoreWireParams,
  type HostServer,
} from "./request.js";

/** The SDK's own default. */
export const MAX_SUBSCRIPTIONS = 1024;

/** How long a closing server waits for its subscribers to read what was published. */
const FLUSH_MS = 1000;

export type SubscriptionLimits = {
  /** How many subscriptions may be open. Default: 1,024. */
  maxSubscriptions?: number | undefined;
  /** How many of them one verified caller may have. Default: a quarter. */
  maxSubscriptionsPerCaller?: number | undefined;
};

/** What HTTP and stdio each supply. */
export type ListenHooks = {
  /** Passes on the core's change notifications, and calls `missed` if one may be lost. Returns a function that stops it. */
  watch(listener: (change: Message) => void, missed: () => void): () => void;
  createDelivery(host: HostServer, ctx: ServerContext): Send;
};

/** The open subscriptions of one server. */
export type ListenServer = {
  addListenHandler: (host: HostServer) => void;
  /** Ends each subscription with a result, which tells its client that it has missed nothing, or else with an error. */
  close(): Promise<void>;
};

/** One request to listen. The signal aborts when either side ends it. */
type Subscription = {
  host: HostServer;
  ctx: ServerContext;
  ended: AbortController;
  /** Set once the subscription has been acknowledged. */
  backlog?: Backlog;
};

export function createListenServer(
  {
    maxSubscriptions: total = MAX_SUBSCRIPTIONS,
    maxSubscriptionsPerCaller: share = Math.ceil(total / 4),
  }: SubscriptionLimits,
  hooks: ListenHooks,
): ListenServer {
  const budget = createBudget({ total, share });
  const open = new Set<Subscription>();

  async function serve(host: HostServer, params: Fields, ctx: ServerContext) {
    const { id, signal } = ctx.mcpReq;
    if (findLegacyConnection(host)) throw createMethodNotFoundError();
    signal.throwIfAborted();
    const lease = budget.lease(toBudgetKey(ctx.http?.authInfo));
    const shortage = lease.grow(1);
    if (shortage) {
      const limit = shortage === "caller" ? share : total;
      throw createShortageError(
        shortage,
        `has its limit of ${limit} subscriptions`,
      );
    }
    const ended = new AbortController();
    const subscription: Subscription = { host, ctx, ended };
    open.add(subscription);
    abortWith(ended, signal);
    const arrival = toArrival(host, ctx, restoreWireParams(host, params, ctx), {
      signal: ended.signal,
    });
    try {
      await serveRequest(arrival, {
        method: LISTEN,
        checkParams: findFilter,
        async handle(changed, negotiation) {
          const filters = {
            asked: findFilter(params),
            to: findFilter(changed),
          };
          await listen(subscription, filters, negotiation, hooks);
          return { resultType: "complete" };
        },
      });
    } finally {
      open.delete(subscription);
      lease.release();
      ended.abort();
      subscription.backlog?.close();
    }
    return { _meta: { [SUBSCRIPTION_KEY]: id } };
  }

  return {
    addListenHandler: (host) =>
      host.server.setRequestHandler(
        RENAMED_LISTEN,
        { params: UNCHECKED },
        (params, ctx) => serve(host, params, ctx),
      ),
    async close() {
      if (open.size === 0) return;
      const nextTurn = () => new Promise((resolve) => setTimeout(resolve));
      // What has been published reaches a backlog within one turn of the event loop, and the results go out within the next.
      await nextTurn();
      await runWithTimeout(FLUSH_MS, () =>
        Promise.all([...open].map(async ({ backlog }) => backlog?.flush())),
      );
      for (const { ended } of open) ended.abort();
      await nextTurn();
    },
  };
}

function findFilter(params: Fields): Fields {
  const filter = getFields(params, "notifications");
  if (filter) return filter;
  throw createParamsError(LISTEN, {
    path: ["notifications"],
    message: "must be an object",
  });
}

/** Acknowledges a subscription, and feeds it until it ends. `asked` is the client's filter, and `to` is that filter after each `around` has changed it. */
async function listen(
  subscription: Subscription,
  { asked, to }: { asked: Fields; to: Fields },
  negotiation: Negotiation,
  hooks: ListenHooks,
): Promise<void> {
  const { host, ctx, ended } = subscription;
  const { signal } = ended;
  const caller = ctx.http?.authInfo;
  const core = narrowFilter(to, host.server.getCapabilities());
  const parts = await acceptFilter(to, negotiation);
  if (signal.aborted) return;

  const notifications = parts.reduce<Fields>(
    (all, { filter }) => ({ ...all, ...filter }),
    spellAsAsked(core, asked),
  );
  // Nothing is awaited until all is open, so no change falls between the acknowledgement and the first delivery.
  await new Promise<void>((end, reject) => {
    const deliver = hooks.createDelivery(host, ctx);
    let failure: Error | undefined;
    const backlog = host.backlogs.open({
      ...describeStream(host, caller, ctx.http?.req),
      deliver: (message) => deliver(tieToRequest(message, ctx.mcpReq.id)),
      // The subscription counts against the limit until its client has read the rest. Otherwise a client that never reads could open any number.
      overflowed: (error, read) => failAfter(read, error),
    });
    subscription.backlog = backlog;
    const send: Send = (message) =>
      failure || signal.aborted ? Promise.resolve() : backlog.send(message);
    const failAfter = (sent: Promise<void>, error: Error): void => {
      const first = (failure ??= error);
      void sent.then(() => reject(first));
    };
    /** What came before the failure is still sent. */
    const fail = (error: Error): void => failAfter(backlog.flush(), error);

    void send({ method: ACKNOWLEDGED, params: { notifications } });
    if (Object.keys(notifications).length === 0) return end();
    const isAsked = matchChanges(core);
    const unwatch =
      Object.keys(core).length > 0
        ? hooks.watch(
            (change) => void (isAsked(change) && send(change)),
            () => fail(createMissedEventsError()),
          )
        : undefined;
    const cancelExpiry = watchExpiry(caller, () => {
      backlog.close();
      fail(createExpiredError());
    });
    signal.addEventListener("abort", () => {
      unwatch?.();
      cancelExpiry();
      if (failure || !backlog.isEmpty())
        reject(failure ?? createMissedEventsError());
      else end();
    });
    for (const part of parts) part.open(send).catch(fail);
  });
}

function createExpiredError(): Error {
  return rpcError(
    INTERNAL_ERROR,
    "The subscription's token has expired. Listen again with a new one",
    { reason: "token_expired" },
  );
}

type Part = { filter: Fields; open(send: Send): Promise<void> };

/** Each plugin's part of a filter, checked against its schema and narrowed to what the caller may hear. */
async function acceptFilter(
  requested: Fields,
  negotiation: Negotiation,
): Promise<Part[]> {
  const parts: Part[] = [];
  for (const [plugin, context] of negotiation.active) {
    const { id, subscriptions, clientMustDeclare = true } = plugin;
    if (!subscriptions) continue;
    const { fields } = subscriptions.filter;
    const asked = pickFields(requested, fields);
    if (!asked) continue;
    assertUsable(plugin, clientMustDeclare, negotiation);
    checkParams(LISTEN, asked, subscriptions.filter);
    const filter = pickFields(
      await runAsExtension(id, () => subscriptions.accept(asked, context)),
      fields,
    );
    if (filter)
      parts.push({
        filter: asJson(filter),
        open: (send) =>
          runAsExtension(id, () => subscriptions.open(filter, context, send)),
      });
  }
  return parts;
}

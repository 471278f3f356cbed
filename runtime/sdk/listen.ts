import type { ServerContext } from "@modelcontextprotocol/server";
import { LISTEN, SUBSCRIPTION_KEY, UNCHECKED } from "../envelope.js";
import { fieldsAt, isFields, type Fields } from "../extension.js";
import {
  INTERNAL_ERROR,
  invalidParams,
  METHOD_NOT_FOUND,
  rpcError,
} from "../server/errors.js";
import { checkedParams } from "../server/methods.js";
import type { Mount } from "../server/mount.js";
import type { Negotiation } from "../server/negotiation.js";
import { onStream } from "../server/notifier.js";
import type { Message, Send } from "../server/plugin.js";
import { asksFor, honouredFilter } from "./core-changes.js";
import {
  guarded,
  hostRequest,
  negotiateOn,
  senderUntil,
  type Served,
} from "./request.js";

// The SDK answers `subscriptions/listen` before any middleware, and drops the filter
// fields that it does not know. So each transport renames the request, and it is served here.

export const RENAMED_LISTEN = "mcp-extgen/listen";

/** The SDK's own default. */
const MAX_SUBSCRIPTIONS = 1024;

/** What differs between transports. */
export type ListenOptions = {
  maxSubscriptions?: number | undefined;
  /** Passes on the core's change notifications. Returns a function that stops it. */
  watch(listener: (change: Message) => void): () => void;
  deliver(message: Message, ctx: ServerContext): Promise<void>;
};

/** The open subscriptions of one server. */
export type Listening = {
  serveOn(served: Served): void;
  /** Ends each subscription with a result, which tells its client that nothing broke. */
  close(): Promise<void>;
};

/** Undefined where no plugin has a filter, and the SDK serves subscriptions unaided. */
export function createListening(
  mount: Mount,
  options: ListenOptions,
): Listening | undefined {
  if (!mount.plugins.some((plugin) => plugin.subscriptions)) return undefined;
  const open = new Set<AbortController>();

  const listen = async (
    served: Served,
    params: Fields,
    ctx: ServerContext,
    signal: AbortSignal,
  ): Promise<void> => {
    const requested = fieldsAt(params, "notifications");
    if (!requested)
      throw invalidParams(
        `Invalid params for ${LISTEN}: notifications: must be an object`,
      );
    const core = honouredFilter(requested, served.server.getCapabilities());
    const negotiation = negotiateOn(served, {
      ...hostRequest(ctx),
      signal,
    });
    const parts = await acceptedParts(requested, negotiation);
    if (signal.aborted) return;

    const ended = new Promise((resolve) =>
      signal.addEventListener("abort", resolve),
    );
    const send = senderUntil(signal, mount, (message) =>
      options.deliver(onStream(message, ctx.mcpReq.id), ctx),
    );
    const notifications = parts.reduce<Fields>(
      (all, { filter }) => ({ ...all, ...filter }),
      core,
    );
    // Nothing is awaited until all is open, so no change falls between the acknowledgement and the first delivery.
    void send({
      method: "notifications/subscriptions/acknowledged",
      params: { notifications },
    });
    if (Object.keys(notifications).length === 0) return;
    const unwatch = options.watch((change) => {
      if (asksFor(core, change)) void send(change);
    });
    signal.addEventListener("abort", unwatch);
    await Promise.race([
      ended,
      Promise.all([ended, ...parts.map((part) => part.open(send))]),
    ]);
  };

  return {
    serveOn(served) {
      served.server.setRequestHandler(
        RENAMED_LISTEN,
        { params: UNCHECKED },
        async (params, ctx) => {
          const { id, signal } = ctx.mcpReq;
          if (!served.modern)
            throw rpcError(METHOD_NOT_FOUND, "Method not found");
          if (open.size >= (options.maxSubscriptions ?? MAX_SUBSCRIPTIONS)) {
            throw rpcError(INTERNAL_ERROR, "Subscription limit reached");
          }
          signal.throwIfAborted();
          const subscription = new AbortController();
          open.add(subscription);
          signal.addEventListener("abort", () => subscription.abort());
          try {
            await guarded(mount, signal, () =>
              listen(served, params, ctx, subscription.signal),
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
      for (const subscription of open) subscription.abort();
      // The SDK sends the results within this turn of the event loop.
      await new Promise((resolve) => setTimeout(resolve));
    },
  };
}

/** The message under its private name, if it asks to listen. */
export function renamed<T>(message: T): T {
  return isFields(message) && message["method"] === LISTEN
    ? { ...message, method: RENAMED_LISTEN }
    : message;
}

type Part = { filter: Fields; open(send: Send): unknown };

/** Each plugin's share of a filter, checked against its schema and narrowed to what the caller may hear. */
async function acceptedParts(
  requested: Fields,
  { active }: Negotiation,
): Promise<Part[]> {
  const parts: Part[] = [];
  for (const [{ subscriptions }, context] of active) {
    if (!subscriptions) continue;
    const share = (filter: Fields = {}): Fields | undefined => {
      const entries = Object.entries(filter).filter(
        ([field, value]) =>
          value !== undefined && subscriptions.filter.fields.includes(field),
      );
      return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    };
    const asked = share(requested);
    if (!asked) continue;
    context.requireExtension();
    const filter = share(
      await subscriptions.accept(
        checkedParams(LISTEN, asked, subscriptions.filter),
        context,
      ),
    );
    if (filter)
      parts.push({
        filter,
        open: (send) => subscriptions.open(filter, context, send),
      });
  }
  return parts;
}

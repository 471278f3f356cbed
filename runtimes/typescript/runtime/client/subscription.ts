import type {
  McpSubscription,
  SubscriptionFilter,
} from "@modelcontextprotocol/client";
import { ACKNOWLEDGED, LISTEN } from "../envelope.js";
import { getFields, type Fields } from "../extension.js";
import {
  decodeNotification,
  createDisconnectedError,
  findNotification,
  type Received,
} from "./decode.js";
import { createQueue, type StreamOptions } from "./queue.js";
import {
  createDeclarer,
  findUnsupportedError,
  type Binding,
} from "./support.js";
import { withExchange, type Exchange } from "../sdk-patches/client/exchange.js";

const CORE_CHANGES = [
  "notifications/tools/list_changed",
  "notifications/prompts/list_changed",
  "notifications/resources/list_changed",
  "notifications/resources/updated",
] as const;

export type ListenOptions<Settings> = StreamOptions & {
  /** How long to wait for the acknowledgement. An open subscription never times out. */
  timeout?: number;
  /** What to declare, in place of the client's own declaration. */
  settings?: Settings;
};

/** An open subscription. A loop over it ends when either side closes it, and throws if it breaks. */
export type Subscription<Filter, Notification> = AsyncIterable<Notification> & {
  /** What the server agreed to, which may be less than was asked. */
  filter: Partial<Filter> & SubscriptionFilter;
  close: () => Promise<void>;
};

/** The second overload also asks for the core's changes, and so also yields them. */
export type Subscribe<Filter, Notification, Settings> = {
  (
    client: Binding["client"],
    filter: Filter & { [Field in keyof SubscriptionFilter]?: never },
    options?: ListenOptions<Settings>,
  ): Promise<Subscription<Filter, Notification>>;
  (
    client: Binding["client"],
    filter: Filter & SubscriptionFilter,
    options?: ListenOptions<Settings>,
  ): Promise<
    Subscription<
      Filter,
      Notification | Received<(typeof CORE_CHANGES)[number], Fields>
    >
  >;
};

/** Makes an extension's `…Listen` function. Generated code gives it its type. */
export function bindSubscriber(extension: Binding["extension"]): unknown {
  return (
    client: Binding["client"],
    filter: Fields,
    { settings, ...options }: ListenOptions<unknown> = {},
  ) => subscribe({ extension, client, settings }, filter, options);
}

async function subscribe(
  binding: Binding,
  filter: Fields,
  options: ListenOptions<never>,
): Promise<Subscription<Fields, Received>> {
  const { client, extension } = binding;
  const unsupported = findUnsupportedError(binding, LISTEN);
  if (unsupported) throw unsupported;

  const subject = { extension: extension.id, method: LISTEN };
  const queue = createQueue<Received>(subject, options);
  let acknowledged: Fields = {};
  const exchange: Exchange = {
    declare: createDeclarer(binding, LISTEN),
    onNotification(method, params) {
      const entry = findNotification(extension, method);
      if (entry)
        queue.push(() => decodeNotification(extension.id, entry, params));
      else if (CORE_CHANGES.some((change) => change === method))
        queue.push(() => ({ method, params }));
      else if (method === ACKNOWLEDGED)
        acknowledged = getFields(params, "notifications") ?? {};
    },
  };

  const opened = await new Promise<McpSubscription>((resolve, reject) => {
    withExchange(client, exchange, async (mark) => {
      const subscription = await client.listen(
        { ...filter, ...mark },
        { ...options, signal: queue.signal },
      );
      resolve(subscription);
      if ((await subscription.closed) !== "remote") queue.end();
      else
        queue.fail(
          createDisconnectedError(
            subject,
            exchange.dropped ? undefined : exchange.error,
          ),
        );
    }).catch(reject);
  }).catch((error: unknown) => {
    queue.end();
    throw error;
  });
  return { ...queue.items, filter: acknowledged, close: () => opened.close() };
}

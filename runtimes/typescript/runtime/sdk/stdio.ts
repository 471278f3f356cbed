import type { McpServerFactory, Transport } from "@modelcontextprotocol/server";
import {
  serveStdio as serveSdkStdio,
  StdioServerTransport,
  type ServeStdioOptions,
} from "@modelcontextprotocol/server/stdio";
import { CANCELLED, LISTEN } from "../envelope.js";
import { getOwn } from "../extension.js";
import { renameListen } from "../sdk-patches/server/listen.js";
import {
  deferClose,
  keepNotificationsModern,
} from "../sdk-patches/server/stdio.js";
import {
  createClosingError,
  createLifecycle,
  drainAndClose,
} from "../server/lifecycle.js";
import { toWireError } from "../server/errors.js";
import type { MountOptions } from "../server/mount.js";
import type { Message } from "../server/plugin.js";
import { assertDelay } from "../waiting.js";
import { mountAll, wrapFactory } from "./attach.js";
import { DEFAULT_MAX_BODY_BYTES } from "./body.js";
import { tryFactory } from "./factory.js";
import { createListenServer } from "./listen.js";
import { closeOnSignals } from "./closing.js";

export type StdioOptions = Omit<ServeStdioOptions, "onerror"> &
  MountOptions & {
    /** How long requests and running tasks may take to finish, after `close` or the end of the input. Default: 0. */
    drainMs?: number | undefined;
    /** Whether SIGINT and SIGTERM close the server. Default: false. */
    signals?: boolean;
  };

export type StdioServer = {
  /** Settles when every plugin is set up. */
  ready: Promise<void>;
  /** Refuses new work, lets the rest finish for `drainMs`, and stops. */
  close(): Promise<void>;
  /** Resolves when the server has stopped, whatever the cause. */
  closed: Promise<void>;
};

/**
 * Serves stdio with plugins, until its input ends. It takes the place of the SDK's `serveStdio`. For a server
 * on which you used to call `connect`, the factory is `() => server`. Requests have no `caller`.
 */
export function serveStdio(
  factory: McpServerFactory,
  given: StdioOptions,
): StdioServer {
  const { drainMs = 0 } = given;
  assertDelay("drainMs", drainMs);
  const mount = mountAll(factory, given);
  const { options, plugins, report } = mount;
  const transport: Transport =
    options.transport ??
    new StdioServerTransport(undefined, undefined, {
      maxBufferSize: DEFAULT_MAX_BODY_BYTES,
    });
  const { lifecycle, work, admits } = createLifecycle(mount);
  const watchers = new Set<(change: Message) => void>();
  const listenServer = createListenServer(options, {
    watch(listener) {
      watchers.add(listener);
      return () => watchers.delete(listener);
    },
    // Sent through the server, a core change would go only to the subscriptions that the SDK itself serves.
    createDelivery: () => (message) =>
      transport.send({ jsonrpc: "2.0", ...message }).catch(report),
  });
  const servers = wrapFactory(factory, mount, {
    work,
    addListenHandler: listenServer.addListenHandler,
    observe(message) {
      if (!("method" in message)) return;
      for (const watcher of watchers)
        watcher({ method: message.method, params: message.params ?? {} });
    },
  });

  let stopped = (): void => {};
  const closed = new Promise<void>((resolve) => (stopped = resolve));
  let closing: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    await listenServer.close();
    work.interruptAll();
    await connection.close();
    await closeTransport();
    await mount.close();
  };
  const close = () =>
    (closing ??= drainAndClose(drainMs, lifecycle.drain, stop).finally(
      stopped,
    ));
  const closeTransport = deferClose(transport, () => void close());
  const connection = serveSdkStdio(servers, { ...options, transport });

  // A request counts from the moment that it is read, since the input may end before the factory has made its server.
  const unanswered = new Map<unknown, () => void>();
  const settle = (id: unknown): void => {
    unanswered.get(id)?.();
    unanswered.delete(id);
  };
  const send = transport.send.bind(transport);
  transport.send = (message, sendOptions) => {
    const sending = send(message, sendOptions);
    return "method" in message
      ? sending
      : sending.finally(() => settle(message.id));
  };
  const { onmessage, onclose } = transport;
  const keepModern = keepNotificationsModern((method) =>
    plugins.some(({ notifications }) => getOwn(notifications, method)),
  );
  transport.onmessage = (message, extra) => {
    if ("method" in message && "id" in message) {
      const { jsonrpc, id } = message;
      if (!admits(message)) {
        const error = toWireError(createClosingError());
        return void send({ jsonrpc, id, error }).catch(report);
      }
      if (message.method !== LISTEN && !unanswered.has(id))
        unanswered.set(id, work.add());
    } else if ("method" in message && message.method === CANCELLED) {
      settle(message.params?.["requestId"]);
    }
    onmessage?.(renameListen(keepModern(message)), extra);
  };
  transport.onclose = () => {
    onclose?.();
    for (const id of unanswered.keys()) settle(id);
    void close();
  };
  const ready = mount.ready().then(() => tryFactory(factory, plugins));
  ready.catch(close);
  if (given.signals) closeOnSignals(close, closed);
  // A promise of its own, so that a failure ends the process if nothing awaits it.
  return { ready: ready.then(), close, closed };
}

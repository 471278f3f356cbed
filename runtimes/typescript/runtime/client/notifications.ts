import type { Client } from "@modelcontextprotocol/client";
import { UNCHECKED } from "../envelope.js";
import { getOwn, type Extension, type Fields } from "../extension.js";
import { decodeNotification } from "./decode.js";
import { advertisesOtherRevision } from "./support.js";

/** Hears a notification that belongs to no request. Returns a function that stops it. */
export type On<Params> = <Name extends keyof Params>(
  client: Client,
  name: Name,
  listener: (params: Params[Name]) => unknown,
) => () => void;

type Listener = (wire: Fields) => Promise<unknown>;

/** The SDK has one handler for each method, so the listeners of every output are kept on the client. */
const LISTENERS = Symbol.for("mcp-extgen.listeners");

/** Makes an extension's `…On` function. Generated code gives it its type. */
export function bindListener(extension: Extension): unknown {
  const on: On<Fields> = (client, name, listener) => {
    const entry = getOwn(extension.notifications, name);
    if (!entry)
      throw new TypeError(`"${extension.id}" has no notification "${name}"`);
    const listeners = registerListeners(client, entry.method);
    const checked: Listener = async (wire) => {
      if (advertisesOtherRevision({ extension, client })) return;
      await listener(decodeNotification(extension.id, entry, wire).params);
    };
    listeners.add(checked);
    return () => listeners.delete(checked);
  };
  return on;
}

function registerListeners(client: Client, method: string): Set<Listener> {
  const owner = client as { [LISTENERS]?: Map<string, Set<Listener>> };
  const all = owner[LISTENERS] ?? new Map<string, Set<Listener>>();
  owner[LISTENERS] = all;
  const listeners = all.get(method) ?? new Set();
  all.set(method, listeners);
  // The SDK passes a failure on to `client.onerror`.
  client.setNotificationHandler(method, { params: UNCHECKED }, async (wire) => {
    await Promise.all([...listeners].map((listener) => listener(wire)));
  });
  return listeners;
}

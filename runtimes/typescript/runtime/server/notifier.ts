import {
  asJson,
  describeIssue,
  readParams,
  SUBSCRIPTION_KEY,
  type Sent,
} from "../envelope.js";
import {
  getFields,
  filterBySender,
  type Extension,
  type Fields,
  listLoneNotifications,
} from "../extension.js";
import type { Message, Plugin, Send } from "./plugin.js";

/** Adds `notify` to a context. `Params` holds each notification's params, by its name in code. */
export type Notifier<Params> = {
  /** Sends a notification to this client, and resolves when it has kept up. Throws if the params are malformed. */
  notify<Name extends keyof Params>(
    name: Name,
    params: Sent<Params[Name]>,
  ): Promise<void>;
};

/** Makes a notification from its name in code, and checks its params. `allowed` lists the wire names that may be sent here. */
export function createNotification(
  extension: Extension,
  name: string,
  given: Fields = {},
  allowed?: readonly string[],
): Message {
  const [, entry] =
    filterBySender("server", extension.notifications).find(
      ([each]) => each === name,
    ) ?? [];
  if (!entry || (allowed && !allowed.includes(entry.method))) {
    throw new TypeError(
      `"${extension.id}" cannot send the notification "${name}" here`,
    );
  }
  const message = { method: entry.method, params: asJson(given) };
  // A schema may require the subscription's id, so a stand-in is there for the check.
  const { issue } = readParams(tieToRequest(message, 0).params, entry.params);
  if (issue) {
    throw new TypeError(
      `Invalid params for ${entry.method}: ${describeIssue(issue)}`,
    );
  }
  return message;
}

/** Ties a notification to the open request that it belongs to, since stdio has one channel for all. */
export function tieToRequest(
  { method, params }: Message,
  requestId: string | number,
): Message {
  return { method, params: addRequestId(params, requestId) };
}

/** A notification's params, or the result that ends a stream, with the id of the stream's request in `_meta`. */
export function addRequestId(
  fields: Fields,
  requestId: string | number,
): Fields {
  const _meta = {
    ...getFields(fields, "_meta"),
    [SUBSCRIPTION_KEY]: requestId,
  };
  return { ...fields, _meta };
}

export type Broadcaster<Params> = {
  /** Sends a notification to each client with a lasting legacy connection, and resolves with their number. A client for which `initEvent` returned undefined is left out. Throws if the params are malformed. */
  notify<Name extends keyof Params>(
    name: Name,
    params: Sent<Params[Name]>,
  ): Promise<number>;
};

/** The lasting connections of one plugin, where it has notifications that belong to no request. */
export function createConnections(
  extension: Extension,
): Partial<Broadcaster<Record<string, Fields>>> & Pick<Plugin, "connected"> {
  const allowed = listLoneNotifications(extension);
  if (allowed.length === 0) return {};
  const connections = new Set<Send>();
  return {
    connected(send) {
      connections.add(send);
      return () => connections.delete(send);
    },
    notify(name, params) {
      const message = createNotification(extension, name, params, allowed);
      const sending = [...connections].map((send) => send(message));
      return Promise.all(sending).then(({ length }) => length);
    },
  };
}

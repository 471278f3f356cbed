import type { Sent } from "../envelope.js";
import {
  listLoneNotifications,
  type Extension,
  type Fields,
} from "../extension.js";
import { createNotification } from "./notifier.js";
import type { Plugin, Send } from "./plugin.js";

export type Broadcaster<Params> = {
  /** Sends a notification to each client with a lasting legacy connection, and resolves with their number. One for which `initEvent` returned undefined is left out. Throws if the params are malformed. */
  notify<Member extends keyof Params>(
    member: Member,
    params: Sent<Params[Member]>,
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
    notify(member, params) {
      const message = createNotification(extension, member, params, allowed);
      const sending = [...connections].map((send) => send(message));
      return Promise.all(sending).then(({ length }) => length);
    },
  };
}

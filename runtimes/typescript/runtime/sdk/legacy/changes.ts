import type { ServerEvent } from "@modelcontextprotocol/server";
import { LISTS } from "../../core.js";
import type { Bus } from "../../server/bus.js";
import type { Message } from "../../server/plugin.js";
import { toNotification, narrowFilter, matchChanges } from "../core-changes.js";
import type { HostServer } from "../request.js";
import type { SessionTransport } from "./session.js";

const EVERY_LIST = {
  toolsListChanged: true,
  promptsListChanged: true,
  resourcesListChanged: true,
};

/**
 * Sends a session the changes that `handler.notify` announces. Returns a function that stops it.
 * Each change only tells the client to read again, so while it is not listening, one of each is kept for it.
 */
export function passChanges(
  bus: Bus,
  { server, subscribed, mount }: HostServer,
  transport: SessionTransport,
): () => void {
  const capabilities = server.getCapabilities();
  const isAsked = matchChanges(
    narrowFilter(EVERY_LIST, capabilities),
    capabilities.resources?.subscribe ? subscribed : undefined,
  );
  const kept = new Map<string, Message>();
  let streams = 0;

  const send = (change: Message): void => {
    if (streams > 0) server.notification(change).catch(mount.report);
    else kept.set(`${change.method} ${String(change.params["uri"])}`, change);
  };
  const pass = (event: { kind: string }): void => {
    const change = toNotification(event as ServerEvent);
    if (isAsked(change)) send(change);
  };
  transport.onlisten.push(() => {
    streams++;
    kept.forEach(send);
    kept.clear();
    return () => streams--;
  });
  // Where the bus may have lost a change, the client is told that everything has changed.
  return bus.subscribe(pass, () => {
    for (const list of LISTS) pass({ kind: `${list}_list_changed` });
    for (const { uri } of subscribed.values())
      pass({ kind: "resource_updated", uri } as ServerEvent);
  });
}

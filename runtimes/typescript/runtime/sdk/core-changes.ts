import {
  isSpecType,
  type ServerCapabilities,
  type ServerEvent,
  type SubscriptionFilter,
} from "@modelcontextprotocol/server";
import { LISTS } from "../core.js";
import type { Fields } from "../extension.js";
import { invalidParams } from "../server/errors.js";
import type { Message } from "../server/plugin.js";
import { normaliseUri } from "../server/uris.js";

const RESOURCE_UPDATED = "notifications/resources/updated";

/** The core's part of a filter, as far as the server has the capability to honour it. */
export function narrowFilter(
  filter: Fields,
  capabilities: ServerCapabilities,
): SubscriptionFilter {
  if (!isSpecType.SubscriptionFilter(filter)) {
    throw invalidParams(
      "Invalid params for subscriptions/listen: the filter is malformed",
    );
  }
  const honoured: SubscriptionFilter = {};
  for (const list of LISTS) {
    const field = `${list}ListChanged` as const;
    if (filter[field] && capabilities[list]?.listChanged)
      honoured[field] = true;
  }
  if (
    filter.resourceSubscriptions?.length &&
    capabilities.resources?.subscribe
  ) {
    honoured.resourceSubscriptions = filter.resourceSubscriptions;
  }
  return honoured;
}

/** Gives a function that says whether a filter asks for a change. `uris` are the normal URIs of its resources. */
export function matchChanges(
  filter: SubscriptionFilter,
  uris: { has(uri: string): boolean } = new Set(
    filter.resourceSubscriptions?.map(normaliseUri),
  ),
): (change: Message) => boolean {
  return ({ method, params }) =>
    method === RESOURCE_UPDATED
      ? uris.has(normaliseUri(String(params["uri"])))
      : LISTS.some(
          (list) =>
            filter[`${list}ListChanged`] &&
            method === `notifications/${list}/list_changed`,
        );
}

/** A filter with its URIs as the client wrote them, so that it finds them in the acknowledgement. */
export function spellAsAsked(
  filter: SubscriptionFilter,
  { resourceSubscriptions: asked }: Fields,
): SubscriptionFilter {
  const granted = filter.resourceSubscriptions;
  if (!granted || !Array.isArray(asked)) return filter;
  const spellings = new Map(
    asked.map((uri) => [normaliseUri(String(uri)), String(uri)]),
  );
  const resourceSubscriptions = granted.map(
    (uri) => spellings.get(normaliseUri(uri)) ?? uri,
  );
  return { ...filter, resourceSubscriptions };
}

/** The notification for an event on the SDK's bus. */
export function toNotification(event: ServerEvent): Message {
  const params = { ...event.params };
  return event.kind === "resource_updated"
    ? { method: RESOURCE_UPDATED, params: { ...params, uri: event.uri } }
    : { method: `notifications/${event.kind.replace("_", "/")}`, params };
}

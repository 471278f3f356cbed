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
} from "../extension.js";
import type { Message } from "./plugin.js";

/** Adds `notify` to a context. `Params` holds each notification's params, by member name. */
export type Notifier<Params> = {
  /** Sends a notification to this client, and resolves when it has kept up. Throws if the params are malformed. */
  notify<Member extends keyof Params>(
    member: Member,
    params: Sent<Params[Member]>,
  ): Promise<void>;
};

/** The notification for a member name, checked. `allowed` limits it to some wire names. */
export function createNotification(
  extension: Extension,
  member: string,
  given: Fields = {},
  allowed?: readonly string[],
): Message {
  const [, entry] =
    filterBySender("server", extension.notifications).find(
      ([name]) => name === member,
    ) ?? [];
  if (!entry || (allowed && !allowed.includes(entry.method))) {
    throw new TypeError(
      `"${extension.id}" cannot send the notification "${member}" here`,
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
  const _meta = {
    ...getFields(params, "_meta"),
    [SUBSCRIPTION_KEY]: requestId,
  };
  return { method, params: { ...params, _meta } };
}

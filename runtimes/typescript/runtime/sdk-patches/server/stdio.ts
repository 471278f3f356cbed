import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/server";
import { REVISION } from "../../envelope.js";
import { getFields } from "../../extension.js";
import { addEnvelope } from "../../server/legacy.js";

// The SDK's stdio transport closes itself as soon as its input ends, and can then send nothing.
// And until the first request that is no `server/discover`, the SDK takes a notification without
// the envelope for the start of a legacy connection, though only a request must have one.

/** Makes a transport call `ended` in place of closing. Returns a function that really closes it. */
export function deferClose(
  transport: Transport,
  ended: () => void,
): () => Promise<void> {
  const close = transport.close.bind(transport);
  transport.close = () => {
    ended();
    return Promise.resolve();
  };
  return close;
}

/** Gives a function for a connection's messages, which adds the envelope to a notification that comes before any `initialize`. */
export function keepNotificationsModern(
  isServed: (method: string) => boolean,
): (message: JSONRPCMessage) => JSONRPCMessage {
  let initialized = false;
  return (message) => {
    if (!("method" in message)) return message;
    initialized ||= message.method === "initialize";
    if (initialized || "id" in message || !isServed(message.method))
      return message;
    const sent = message.params ?? {};
    const params = addEnvelope(sent, { revision: REVISION }, {});
    const _meta = { ...getFields(params, "_meta"), ...sent._meta };
    return { ...message, params: { ...params, _meta } };
  };
}

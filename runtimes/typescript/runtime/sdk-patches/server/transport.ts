import {
  isJSONRPCResponse,
  type JSONRPCMessage,
  type McpServer,
  type MessageExtraInfo,
  type Transport,
} from "@modelcontextprotocol/server";
import { getFields } from "../../extension.js";
import {
  createInternalError,
  toError,
  type Report,
} from "../../server/errors.js";
import { reveal } from "./result-kinds.js";

// The SDK's handlers see a message without its envelope, and a notification without its caller.
// The SDK also makes the transport itself, so `connect` is the one place to get at it.

/** What to do with the messages of one connection, as they are on the wire. */
export type ConnectionObserver = {
  received(message: JSONRPCMessage, extra?: MessageExtraInfo): void;
  /** Returns what to send. `length` is that of a response's JSON. */
  sent(message: JSONRPCMessage, length: number): JSONRPCMessage;
  closed(): void;
};

/** Calls `connecting` before each connection of a server, and shows the messages to what it returns. */
export function observeConnections(
  server: McpServer["server"],
  report: Report,
  connecting: (transport: Transport) => Promise<ConnectionObserver>,
): void {
  const connect = server.connect.bind(server);
  server.connect = async (transport) => {
    const observer = await connecting(transport);
    const send = transport.send.bind(transport);
    transport.send = (message, options) =>
      send(observer.sent(...makeSendable(reveal(message), report)), options);
    // The SDK keeps a listener that is already there, and calls it before its own.
    const { onmessage, onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      observer.closed();
    };
    transport.onmessage = (message, extra) => {
      onmessage?.(message, extra);
      observer.received(message, extra);
    };
    return connect(transport);
  };
}

/** Replaces a response that is malformed or is not JSON with an internal error. The SDK would drop it, and the client would wait for ever. */
function makeSendable(
  message: JSONRPCMessage,
  report: Report,
): [JSONRPCMessage, length: number] {
  if ("method" in message) return [message, 0];
  const { jsonrpc, id } = message;
  try {
    const { length } = JSON.stringify(message);
    // A result whose `_meta` is an object passes the SDK's schema, so most responses skip that check.
    const hasMeta = getFields(getFields(message, "result"), "_meta");
    if (hasMeta ?? isJSONRPCResponse(message)) return [message, length];
    throw new Error("it is not a JSON-RPC response");
  } catch (cause) {
    const reason = toError(cause).message;
    report(new Error(`A response was not sent: ${reason}`, { cause }));
    const { code, message } = createInternalError();
    return [{ jsonrpc, id, error: { code, message } }, 0];
  }
}

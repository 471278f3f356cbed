import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import type { Fields } from "../../extension.js";

// The SDK answers -32603 for a result kind that it does not know, on all but three methods.
// So such a result passes through the SDK under a symbol, and is put back at the transport.

const HIDDEN = Symbol("hidden result");

/** Makes a result look like an empty complete one. */
export function hide(result: Fields): Fields {
  if (result["resultType"] === "complete") return result;
  return { _meta: result["_meta"], [HIDDEN]: result };
}

/** Puts a hidden result back as it leaves, with the `_meta` that the SDK added. */
export function reveal(message: JSONRPCMessage): JSONRPCMessage {
  if (!("result" in message) || !(HIDDEN in message.result)) return message;
  const { [HIDDEN]: hidden, _meta } = message.result;
  return { ...message, result: { ...(hidden as Fields), _meta } };
}

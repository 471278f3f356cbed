import type { JSONRPCMessage } from "@modelcontextprotocol/server";
import { fieldsAt, type Fields } from "../extension.js";

// The SDK answers -32603 for a result kind that it does not know, on all but three
// methods, and holds what a tool returns to the schema of a complete result.

const HIDDEN = Symbol("hidden result");

/** The SDK's check of a tool's result drops symbols, so this key is text. */
const CARRIED = "mcp-extgen/result";

/** A result of an extension's kind, in a form that any callback of the SDK may return. */
export type Carrier = {
  resultType: string;
  content: [];
  contents: [];
  messages: [];
};

export function carry(result: { resultType: string }): Carrier {
  const carrier: Carrier = {
    resultType: result.resultType,
    content: [],
    contents: [],
    messages: [],
  };
  return Object.assign(carrier, { [CARRIED]: result });
}

/** The result that a callback meant, without the empty `content` that the SDK gives a tool's. */
export function uncarry(result: Fields): Fields {
  const { content, ...rest } = result;
  const padded = Array.isArray(content) && content.length === 0;
  return fieldsAt(result, CARRIED) ?? (padded ? rest : result);
}

/** Passes a result through the SDK as an empty complete one. */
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

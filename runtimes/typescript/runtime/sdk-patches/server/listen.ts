import { PROTOCOL_VERSION_META_KEY } from "@modelcontextprotocol/server";
import { LISTEN, REVISION } from "../../envelope.js";
import { getFields, isFields } from "../../extension.js";

// The SDK answers `subscriptions/listen` before any middleware, and drops the filter fields
// that it does not know. So each transport renames the request, and sdk/listen.ts serves it.

export const RENAMED_LISTEN = "mcp-extgen/listen";

/** The message under its private name, if it asks to listen. Any other revision is left for the SDK to refuse. */
export function renameListen<T>(message: T): T {
  if (!isFields(message) || message["method"] !== LISTEN) return message;
  const _meta = getFields(message["params"], "_meta");
  return _meta?.[PROTOCOL_VERSION_META_KEY] === REVISION
    ? { ...message, method: RENAMED_LISTEN }
    : message;
}

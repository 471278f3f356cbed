import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { excerpt } from "../../text/display.js";

export const PROTOCOL_VERSION = "2026-07-28";

export const LISTEN = "subscriptions/listen";

export const INITIALIZED = JSON.stringify({
  jsonrpc: "2.0",
  method: "notifications/initialized",
});

export type Request = {
  jsonrpc: "2.0";
  id: number;
  method: string;
  params: JsonObject;
};

export type ErrorReply = {
  type: "error";
  code: number;
  message: string;
  data: JsonValue | undefined;
  /** The HTTP status. */
  status?: number;
};

export type Reply =
  | { type: "result"; result: JsonObject }
  | ErrorReply
  /** No JSON-RPC response came. `cause` says what happened, as a sentence. */
  | {
      type: "broken";
      cause: string;
      /** The HTTP status. */
      status?: number;
      /** Set if the server had begun a stream, and the probe left it. */
      open?: true;
    };

/** A notification from the server. */
export type Heard = { method: string; params: JsonValue | undefined };

export function readNotification({
  id,
  method,
  params,
}: JsonObject): Heard | undefined {
  return id === undefined && typeof method === "string"
    ? { method, params }
    : undefined;
}

/** Carries raw JSON-RPC, and repairs nothing on the way. */
export type Transport = {
  /** Whether all requests share one connection, which speaks only one revision. */
  shared?: true;
  /** The HTTP session that `initialize` has opened. */
  session?: string;
  /** Gives up once the signal aborts. `mirrored` has the params that HTTP repeats, by header name. */
  send(
    request: Request,
    mirrored: Record<string, string>,
    signal: AbortSignal,
    hear?: (heard: Heard) => void,
  ): Promise<Reply>;
  /** Ends the handshake of a legacy connection. The next request shows whether that failed. */
  initialized(version: string, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
};

export function makeBroken(cause: string): Reply {
  return { type: "broken", cause };
}

export function readResponse(message: JsonObject, request: Request): Reply {
  const { jsonrpc, id = null, result, error } = message;
  const quoted = excerpt(JSON.stringify(message));
  const single = (result === undefined) !== (error === undefined);
  if (jsonrpc === "2.0" && single) {
    // An error may lack the id, when the server could not read it.
    if (id !== request.id && (result !== undefined || id !== null)) {
      return makeBroken(
        `The response lacks the request's id ${request.id}: ${quoted}`,
      );
    }
    if (isJsonObject(result)) return { type: "result", result };
    const { code, message, data } = isJsonObject(error) ? error : {};
    if (typeof code === "number" && typeof message === "string") {
      return { type: "error", code, message, data };
    }
  }
  return makeBroken(`The answer is not a JSON-RPC response: ${quoted}`);
}

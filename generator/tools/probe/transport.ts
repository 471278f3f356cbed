import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { excerpt } from "../../text/display.js";

export const PROTOCOL_VERSION = "2026-07-28";

export const DISCOVER = "server/discover";

export const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";

/** An identifier with a second slash is not allowed in `capabilities.extensions`, so it goes in `capabilities.experimental`. */
export function isExperimentalKey(id: string): boolean {
  return id.indexOf("/") !== id.lastIndexOf("/");
}

export type Notice = { jsonrpc: "2.0"; method: string; params: JsonObject };

export type Request = Notice & { id: number };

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

/** How one message is sent. */
export type Sending = {
  /** The transport gives up once it aborts. */
  signal: AbortSignal;
  /** The params that HTTP repeats, by header name. */
  mirrored?: Record<string, string>;
  /** HTTP headers that win over all others. */
  headers?: Record<string, string>;
  /** The revision of a legacy connection. */
  version?: string;
  hear?: (heard: Heard) => void;
};

/** Carries raw JSON-RPC, and repairs nothing on the way. */
export type Transport = {
  /** Set on stdio, where a connection is a process and speaks only one revision. */
  isStdio?: boolean;
  /** The HTTP session that `initialize` has opened. */
  session?: string;
  send(request: Request, sending: Sending): Promise<Reply>;
  /** Sends a notification. Gives a sentence if that failed. */
  notify(notice: Notice, sending: Sending): Promise<string | undefined>;
  /** Hears the notifications that come outside any request, until the signal aborts. Resolves once it is listening. */
  listen(sending: Sending): Promise<void>;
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

import {
  WebStandardStreamableHTTPServerTransport,
  type HandleRequestOptions,
  type JSONRPCMessage,
  type MessageExtraInfo,
  type RequestId,
  type WebStandardStreamableHTTPServerTransportOptions,
} from "@modelcontextprotocol/server";
import { CANCELLED } from "../../envelope.js";
import { getFields, isFields } from "../../extension.js";
import { waitUntilRead } from "../../sdk-patches/server/backpressure.js";
import { forgetRequest } from "../../sdk-patches/server/cancelled-requests.js";
import type { Backlog } from "../../server/backlog.js";
import { watchExpiry } from "../../server/context.js";
import { createInterruptedError } from "../../server/lifecycle.js";
import { schedule } from "../../waiting.js";
import { describeStream, type HostServer } from "../request.js";
import type { Keeping } from "./subscribe.js";

export type SessionOptions = WebStandardStreamableHTTPServerTransportOptions &
  Required<Keeping> & { idleMs: number };

/**
 * The SDK's transport for one session. It closes itself when no connection has been open for `idleMs`.
 * A call goes on when its connection drops, as 2025-11-25 asks. Its client cancels it by saying so.
 */
export class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  /** Each is called when the client opens its stream of notifications, and returns a function for when that ends. */
  readonly onlisten: ((extra: MessageExtraInfo) => () => void)[] = [];
  /** The server that is connected to it. */
  host: HostServer | undefined;
  readonly keep: SessionOptions["keep"];
  /** When its last connection ended. Undefined while one is open, and before the first. */
  idleSince: number | undefined;
  readonly #options: SessionOptions;
  /** Ends each HTTP request that is being answered. */
  readonly #open = new Set<() => void>();
  #cancelIdleClose: (() => void) | undefined;
  /** What waits for the stream of notifications, while that is open. */
  #backlog: Backlog | undefined;
  #initialized = false;
  #closed = false;

  constructor(options: SessionOptions) {
    super(options);
    this.#options = options;
    this.keep = options.keep;
  }

  override async handleRequest(
    request: Request,
    options: HandleRequestOptions = {},
  ): Promise<Response> {
    const atEnd: (() => void)[] = [];
    const end = (): void => {
      if (!this.#open.delete(end)) return;
      for (const stop of atEnd) stop();
      if (this.#open.size > 0 || this.#closed) return;
      this.idleSince = performance.now();
      const close = () => void this.close();
      this.#cancelIdleClose = schedule(this.#options.idleMs, close);
    };
    this.#open.add(end);
    this.idleSince = undefined;
    this.#cancelIdleClose?.();

    const response = await super
      .handleRequest(request, options)
      .catch((error: unknown) => {
        end();
        throw error;
      });
    for (const message of response.ok ? [options.parsedBody].flat() : []) {
      if (!isFields(message) || message["method"] !== CANCELLED) continue;
      const id = getFields(message, "params")?.["requestId"];
      forgetRequest(this, id as RequestId);
    }
    if (!response.ok || !response.body || this.#closed) {
      end();
      return response;
    }
    if (request.method === "GET" && this.host)
      atEnd.push(...this.#listen(this.host, { ...options, request }, end));
    const { readable, writable } = new TransformStream<Uint8Array>({
      // Many servers hold the headers back until the first byte, and a stream may have none for long.
      start: (stream) => stream.enqueue(new TextEncoder().encode(": open\n\n")),
    });
    response.body
      .pipeTo(writable, { signal: request.signal })
      .catch(() => {})
      .finally(end);
    return new Response(readable, response);
  }

  override async send(
    message: JSONRPCMessage,
    options?: { relatedRequestId?: RequestId },
  ): Promise<void> {
    const belongsToNoRequest =
      options?.relatedRequestId === undefined && !("id" in message);
    // Its sender does not wait, since one client that stops reading would hold up all the others.
    if (belongsToNoRequest && "method" in message && this.#backlog) {
      const { method, params = {} } = message;
      return void this.#backlog.send({ method, params });
    }
    this.#initialized ||= "result" in message;
    await super.send(message, options);
    // A refused `initialize` must not count against the limit on sessions.
    if (!this.#initialized && "error" in message) await this.close();
  }

  override async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    for (const { interrupt } of [...(this.host?.open.values() ?? [])])
      interrupt(createInterruptedError("The session ended"));
    this.#cancelIdleClose?.();
    for (const end of this.#open) end();
    await super.close();
  }

  /**
   * Starts the stream of notifications, and returns what stops it. The stream cannot carry an error, and a client
   * silently opens it again when it ends. So a client that has missed a notification loses its session, and gets 404.
   */
  #listen(
    host: HostServer,
    extra: MessageExtraInfo,
    end: () => void,
  ): (() => void)[] {
    const backlog = host.backlogs.open({
      ...describeStream(host, extra.authInfo, extra.request),
      deliver: (message) =>
        super
          .send({ jsonrpc: "2.0", ...message })
          .then(() => waitUntilRead(this)),
      overflowed: () => void this.close(),
    });
    this.#backlog = backlog;
    return [
      ...this.onlisten.map((listen) => listen(extra)),
      watchExpiry(extra.authInfo, () => {
        end();
        this.closeStandaloneSSEStream();
      }),
      () => {
        if (!backlog.isEmpty() && !this.#closed) void this.close();
        backlog.close();
        if (this.#backlog === backlog) this.#backlog = undefined;
      },
    ];
  }
}

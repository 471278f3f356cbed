import {
  ProtocolError,
  SdkHttpError,
  UnauthorizedError,
  type Client,
} from "@modelcontextprotocol/client";
import { isExtensionError } from "#runtime/client/errors.js";
import { taskError } from "./errors.js";
import { sleep } from "./sleep.js";

export type RetryOptions = {
  /** How long the server may be away before a call gives up. Default: 5 minutes. */
  retryForMs?: number;
  /** Connects the client again after its connection has closed, as a stdio one does when the server dies. */
  reconnect?: () => Promise<void>;
};

/** Sends a request about a task, which is always safe to repeat, until the server answers. */
export type Retry = <T>(
  taskId: string,
  signal: AbortSignal,
  send: () => Promise<T>,
) => Promise<T>;

export function retrying(
  client: Client,
  { retryForMs = 300_000, reconnect }: RetryOptions,
): Retry {
  let reconnecting: Promise<void> | undefined;
  return async (taskId, signal, send) => {
    const deadline = Date.now() + retryForMs;
    for (let delay = 100; ; delay = Math.min(delay * 2, 2000)) {
      try {
        if (reconnect && !client.transport)
          reconnecting ??= reconnect().finally(
            () => (reconnecting = undefined),
          );
        await reconnecting;
        return await send();
      } catch (cause) {
        signal.throwIfAborted();
        const closed = !client.transport;
        if (!closed && !mayPass(cause)) throw cause;
        if (Date.now() >= deadline || (closed && !reconnect))
          throw taskError(
            "unreachable",
            taskId,
            `The server cannot be reached about task ${taskId}.`,
            { cause },
          );
      }
      // Jitter keeps many calls from meeting a restarted server all at once.
      await sleep(delay * (0.5 + Math.random()), signal);
    }
  };
}

/** Whether a fault can be the work of a restart, rather than the server's considered answer. */
export function mayPass(error: unknown) {
  if (error instanceof ProtocolError) return error.code === -32603;
  if (error instanceof SdkHttpError)
    return error.status >= 500 || [408, 429].includes(error.status);
  if (isExtensionError(error)) return error.reason === "disconnected";
  return !(error instanceof UnauthorizedError);
}

import {
  OAuthClientFlowError,
  OAuthError,
  ProtocolError,
  SdkHttpError,
  UnauthorizedError,
  type Client,
} from "@modelcontextprotocol/client";
import { isExtensionError } from "#runtime/client/errors.js";
import { captureContext } from "#runtime/server/async-context.js";
import { LONGEST_DELAY_MS, raceWithSignal } from "#runtime/waiting.js";
import { createTaskError } from "./errors.js";

/**
 * The OAuth errors that mean that the issuer is having trouble, and not that
 * the credentials are wrong.
 */
const ISSUER_OUTAGES = [
  "server_error",
  "temporarily_unavailable",
  "too_many_requests",
];

/** How a call keeps trying while its server is unreachable. */
export type RetryOptions = {
  /** How long the server may be unreachable before a call gives up. Default: 5 minutes. */
  retryForMs?: number;
  /**
   * Connects the client again after its connection has closed, as a stdio
   * connection does when the server dies. End all calls before you close the
   * client yourself, or they will reconnect it.
   */
  reconnect?: () => Promise<void>;
};

/**
 * Repeats a request about a task until the server answers. Every such request
 * is safe to repeat.
 */
export type Retry = <T>(
  taskId: string,
  signal: AbortSignal,
  send: () => Promise<T>,
) => Promise<T>;

/** The `Retry` of one client. Its calls share one attempt to reconnect. */
export function createRetry(
  client: Client,
  { retryForMs = 300_000, reconnect }: RetryOptions,
): Retry {
  // A new connection serves every call, so it must not keep the async context of one of them.
  const inOwnContext = captureContext();
  let reconnecting: Promise<void> | undefined;
  return async (taskId, signal, send) => {
    const deadline = Date.now() + retryForMs;
    for (let delay = 100; ; delay = Math.min(delay * 2, 2000)) {
      try {
        if (reconnect && !client.transport)
          reconnecting ??= inOwnContext(reconnect).finally(
            () => (reconnecting = undefined),
          );
        if (reconnecting) await raceWithSignal(reconnecting, signal);
        return await send();
      } catch (cause) {
        signal.throwIfAborted();
        const closed = !client.transport;
        if (closed ? isAccessDenied(cause) : !isTemporary(cause)) throw cause;
        const message = `The server cannot be reached about task ${taskId}.`;
        if (Date.now() >= deadline || (closed && !reconnect))
          throw createTaskError("unreachable", taskId, message, { cause });
      }
      // The delay is random, so that the waiting calls do not all reach a
      // restarted server at once.
      await sleep(delay * (0.5 + Math.random()), signal);
    }
  };
}

/** Whether an error may go away by itself, as after a restart, so that the request is worth repeating. */
export function isTemporary(error: unknown): boolean {
  if (error instanceof ProtocolError) return error.code === -32603;
  if (error instanceof SdkHttpError)
    return error.status >= 500 || [408, 429].includes(error.status);
  if (isExtensionError(error)) return error.reason === "disconnected";
  return !isAccessDenied(error);
}

/** Whether the server or its issuer refused the client's credentials or scopes. */
function isAccessDenied(error: unknown): boolean {
  if (error instanceof OAuthError) return !ISSUER_OUTAGES.includes(error.code);
  if (error instanceof SdkHttpError) return [401, 403].includes(error.status);
  return (
    error instanceof UnauthorizedError || error instanceof OAuthClientFlowError
  );
}

/** Waits, or rejects when the signal aborts. It uses nothing of Node, as the client may run in a browser. */
export async function sleep(ms: number, signal: AbortSignal) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.min(ms, LONGEST_DELAY_MS));
  });
  await raceWithSignal(elapsed, signal).finally(() => clearTimeout(timer));
}

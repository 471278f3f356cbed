import type { IncomingMessage, ServerResponse } from "node:http";
import { runWithTimeout } from "../waiting.js";
import { isStream } from "./answers.js";
import { refuseMalformedHost } from "./endpoint/access.js";
import { answerSafely } from "./endpoint/endpoint.js";
import { createErrorResponse, REFUSED } from "./responses.js";

// The SDK has such an adapter in @modelcontextprotocol/node. That package imports Node's modules,
// so no file that leads to it, even by `import()`, can be bundled for a browser or an edge runtime.

/** How long a connection that is to be closed waits for the rest of a body that nobody reads. */
const LINGER_MS = 2000;

/** Express takes the prefix of a mount out of `url`, and its parsers put what they read in `body`. */
type FrameworkRequest = IncomingMessage & {
  originalUrl?: string;
  body?: unknown;
};

/** Answers a request of Node's HTTP server with a fetch handler. It never rejects. */
export async function answerNodeRequest(
  fetch: (request: Request) => Promise<Response>,
  maxBodyBytes: number,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const gone = watchClient(outgoing);
  const response = await answerSafely(gone, async () => {
    const request = toRequest(incoming, maxBodyBytes, gone.signal);
    return request instanceof Response ? request : fetch(request);
  });
  await sendResponse(response, incoming, outgoing, gone);
}

/** Answers a request if `route` does, and says whether it did. Otherwise the request is left as it came, for the next middleware. */
export async function offerNodeRequest(
  route: (request: Request) => Promise<Response | undefined>,
  maxBodyBytes: number,
  incoming: FrameworkRequest,
  outgoing: ServerResponse,
): Promise<boolean> {
  const gone = watchClient(outgoing);
  const response = await answerSafely(gone, async () => {
    const request = toRequest(incoming, maxBodyBytes, gone.signal);
    // The application decides what a malformed request gets.
    return request instanceof Response ? undefined : route(request);
  });
  if (response) await sendResponse(response, incoming, outgoing, gone);
  return response !== undefined;
}

/** Aborts if the client leaves before it has its answer. */
function watchClient(outgoing: ServerResponse): AbortController {
  const gone = new AbortController();
  // It may have left while earlier middleware was at work.
  if (outgoing.destroyed) gone.abort();
  outgoing.once("close", () => {
    if (!outgoing.writableEnded) gone.abort();
  });
  return gone;
}

async function sendResponse(
  response: Response,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  gone: AbortController,
): Promise<void> {
  // What the handler has not read is thrown away as it comes.
  incoming.removeAllListeners("data").resume();
  try {
    outgoing.writeHead(response.status, flattenHeaders(response.headers));
    // A stream may have no event for long, and Node would hold its headers back until the first.
    if (isStream(response)) outgoing.flushHeaders();
    if (response.body) await writeBody(response.body, outgoing, gone.signal);
  } catch {
    // The client has left, or the body has failed after its status was sent.
  }
  // Closing a socket on which a body is still coming resets it, and its client would lose the answer.
  if (!incoming.complete && !incoming.destroyed && !outgoing.shouldKeepAlive)
    await runWithTimeout(
      LINGER_MS,
      () => new Promise((ended) => incoming.once("close", ended)),
    );
  outgoing.end();
}

/** The request for the handler, or the answer to one that cannot be given to it. */
function toRequest(
  incoming: FrameworkRequest,
  maxBodyBytes: number,
  signal: AbortSignal,
): Request | Response {
  const { method = "GET", url = "/", originalUrl: target = url } = incoming;
  if (method === "OPTIONS" && target === "*")
    return new Response(null, { status: 204 });
  // A `Request` cannot have these methods.
  if (method === "TRACE" || method === "TRACK")
    return createErrorResponse(405, {
      code: REFUSED,
      message: "Method not allowed",
    });
  // A target that is a whole URL names the host in place of the header (RFC 9112, section 3.2.2).
  const [, host = incoming.headers.host ?? "localhost", path = target] =
    /^https?:\/\/([^/?]*)(.*)$/i.exec(target) ?? [];
  const malformed = refuseMalformedHost(host) ?? refuseMalformedPath(path);
  if (malformed) return malformed;
  const headers = Object.entries({ ...incoming.headers, host }).map(
    ([name, value]): [string, string] => [name, String(value)],
  );
  const hasBody = method !== "GET" && method !== "HEAD";
  const init = { method, headers, signal, duplex: "half" as const };
  const read = incoming.readableEnded ? readParsed : readLazily;
  const body = hasBody ? read(incoming, maxBodyBytes) : null;
  return new Request(`http://${host}${path}`, { ...init, body });
}

/** A URL resolves `..` and reads `\` as `/`, so the handler would serve another path than a proxy has allowed. */
function refuseMalformedPath(path: string): Response | undefined {
  if (!/^[^/?]|^[^?]*(\\|\/(\.|%2e){1,2}([/?#]|$))/i.test(path))
    return undefined;
  const message =
    "Bad Request: the path is malformed, or not in its normal form";
  return createErrorResponse(400, { code: REFUSED, message });
}

/**
 * Takes nothing from the socket until the handler reads, so a request that a guard refuses holds no memory.
 * The handler stops at `maxBytes` by itself, with 413. A wrapper around it that reads on gets an error.
 */
function readLazily(
  incoming: IncomingMessage,
  maxBytes: number,
): ReadableStream<Uint8Array> {
  let started = false;
  let bytes = 0;
  let stopReading = (): void => {};
  const start = (stream: ReadableStreamDefaultController<Uint8Array>): void => {
    started = true;
    if (incoming.destroyed) throw new Error("The client has left");
    const pass = (chunk: Buffer): void => {
      incoming.pause();
      bytes += chunk.length;
      stream.enqueue(chunk);
    };
    const close = () => stream.close();
    incoming.on("data", pass).once("end", close);
    incoming.once("error", (error) => stream.error(error));
    stopReading = () => incoming.off("data", pass).off("end", close);
  };
  return new ReadableStream<Uint8Array>(
    {
      pull(stream) {
        if (!started) {
          start(stream);
          return;
        }
        if (bytes <= maxBytes) return void incoming.resume();
        stopReading();
        throw new RangeError(
          `The request's body has more than ${maxBytes} bytes`,
        );
      },
      cancel: () => stopReading(),
    },
    { highWaterMark: 0 },
  );
}

/** The body that a framework's parser has already read. It is written out again only if the handler reads it. */
function readParsed({ body }: FrameworkRequest): ReadableStream<Uint8Array> {
  return new ReadableStream<Uint8Array>(
    {
      pull(stream) {
        const encode = () =>
          new TextEncoder().encode(
            typeof body === "string" ? body : JSON.stringify(body),
          );
        stream.enqueue(body instanceof Uint8Array ? body : encode());
        stream.close();
      },
    },
    { highWaterMark: 0 },
  );
}

/** Names and values in turn, as `writeHead` takes them. */
function flattenHeaders(headers: Headers): string[] {
  const entries: string[] = [];
  headers.forEach((value, name) => entries.push(name, value));
  return entries;
}

/**
 * Takes the next chunk only when the socket has room, so that a slow client holds its sender back.
 * `pipeTo` would do the same, at about a tenth of the cost of a whole small request.
 */
async function writeBody(
  body: ReadableStream<Uint8Array>,
  outgoing: ServerResponse,
  gone: AbortSignal,
): Promise<void> {
  const reader = body.getReader();
  const cancel = () => reader.cancel(gone.reason).catch(() => {});
  if (gone.aborted) return cancel();
  let resume: (() => void) | undefined;
  outgoing.on("drain", () => resume?.());
  outgoing.once("close", () => {
    if (gone.aborted) void cancel();
    resume?.();
  });
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return;
    if (!outgoing.write(value) && !outgoing.destroyed)
      await new Promise<void>((resolve) => (resume = resolve));
  }
}

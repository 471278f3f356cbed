import { EventSourceParserStream } from "eventsource-parser/stream";
import { refuse } from "../../diagnostics/report.js";
import { parseObject } from "../../model/json.js";
import { excerpt } from "../../text/display.js";
import {
  makeBroken,
  readNotification,
  INITIALIZED,
  PROTOCOL_VERSION,
  readResponse,
  type Heard,
  type Reply,
  type Request,
  type Transport,
} from "./transport.js";

/** How long a server gets to end a session. */
const CLOSE_MS = 1000;

/** Streamable HTTP: a POST for each request, answered with JSON or an event stream. */
export function openHttp(
  address: string,
  given: Record<string, string>,
): Transport {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw refuse("The URL must start with http:// or https://.");
  }
  if (url.username || url.password) {
    throw refuse(
      "The URL holds a user name or password.",
      "Send an Authorization header with --header.",
    );
  }
  const extra = new Headers();
  for (const [name, value] of Object.entries(given)) {
    try {
      extra.set(name, value);
    } catch {
      // The value stays out of the message, since it is often a secret.
      throw refuse(
        `The header "${name}" has a character that HTTP does not allow.`,
      );
    }
  }

  /** `own` has the headers that this message adds to those of every message. */
  function exchange(
    init: Pick<RequestInit, "method" | "body" | "signal">,
    own: Record<string, string>,
  ): Promise<Response> {
    const headers = new Headers({
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      ...(transport.session && { "Mcp-Session-Id": transport.session }),
    });
    for (const [name, value] of Object.entries(own))
      headers.set(name, encodeHeader(value));
    for (const [name, value] of extra) headers.set(name, value);
    // Following a redirect would take the user's headers to a host that they did not name.
    return fetch(address, { ...init, headers, redirect: "manual" });
  }
  const discard = (sending: Promise<Response>) =>
    sending.then(({ body }) => body?.cancel()).catch(() => undefined);

  const transport: Transport = {
    async send(request, mirrored, signal, hear = () => {}) {
      try {
        // Only a legacy request names its own version.
        const modern = !("MCP-Protocol-Version" in mirrored) && {
          "MCP-Protocol-Version": PROTOCOL_VERSION,
          "Mcp-Method": request.method,
        };
        const response = await exchange(
          { method: "POST", body: JSON.stringify(request), signal },
          { ...modern, ...mirrored },
        );
        const session = response.headers.get("Mcp-Session-Id");
        if (session && request.method === "initialize")
          transport.session = session;
        const reply = await readReply(response, request, hear);
        return reply.type === "result"
          ? reply
          : { ...reply, status: response.status };
      } catch (error) {
        const { message, cause } = error as Error & {
          cause?: NodeJS.ErrnoException;
        };
        return makeBroken(
          `The request failed: ${cause?.message || (cause?.code ?? message)}.`,
        );
      }
    },
    initialized: (version, signal) =>
      discard(
        exchange(
          { method: "POST", body: INITIALIZED, signal },
          { "MCP-Protocol-Version": version },
        ),
      ),
    async close() {
      if (!transport.session) return;
      const signal = AbortSignal.timeout(CLOSE_MS);
      await discard(exchange({ method: "DELETE", signal }, {}));
    },
  };
  return transport;
}

/** The specification's Base64 form carries whatever a header cannot, and text that looks like that form. */
function encodeHeader(text: string): string {
  const plain =
    /^[!-~]([ -~]*[!-~])?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text);
  return plain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

async function readReply(
  response: Response,
  request: Request,
  hear: (heard: Heard) => void,
): Promise<Reply> {
  const { status, headers, body } = response;
  const type = headers.get("Content-Type")?.split(";")[0]?.trim().toLowerCase();
  if (type === "text/event-stream" && body)
    return readEvents(body, request, hear);
  const text = await response.text();
  const message = type === "application/json" ? parseObject(text) : undefined;
  if (message && (response.ok || "jsonrpc" in message))
    return readResponse(message, request);
  const location = headers.get("Location");
  if (location)
    return makeBroken(`HTTP ${status} redirects to ${excerpt(location)}.`);
  if (status === 401 || status === 403) {
    return makeBroken(`HTTP ${status}. Send credentials with --header.`);
  }
  return makeBroken(
    `HTTP ${status} (${type ?? "no content type"}) is not a JSON-RPC response: ${excerpt(text)}`,
  );
}

async function readEvents(
  body: NonNullable<Response["body"]>,
  request: Request,
  hear: (heard: Heard) => void,
): Promise<Reply> {
  const events = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) {
    if (!data) continue;
    const message = parseObject(data);
    if (!message)
      return makeBroken(`An event is not a JSON-RPC message: ${excerpt(data)}`);
    if (!("method" in message)) return readResponse(message, request);
    const heard = readNotification(message);
    if (heard) hear(heard);
  }
  return makeBroken("The event stream ended without a response.");
}

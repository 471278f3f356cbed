import { setTimeout } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { refuse } from "../../diagnostics/report.js";
import { parseObject, type JsonObject } from "../../model/json.js";
import { excerpt } from "../../text/display.js";
import {
  makeBroken,
  readNotification,
  PROTOCOL_VERSION,
  readResponse,
  type Reply,
  type Request,
  type Sending,
  type Transport,
} from "./transport.js";

/** How long a server gets to open a session's stream, and to end the session. */
const GRACE_MS = 1000;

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

  function exchange(
    method: "POST" | "GET" | "DELETE",
    { signal, version, mirrored = {}, headers: last = {} }: Sending,
    message?: { method: string },
  ): Promise<Response> {
    const headers = new Headers({
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      ...(transport.session && { "Mcp-Session-Id": transport.session }),
      ...(version && { "MCP-Protocol-Version": version }),
    });
    const modern = message &&
      !version && {
        "MCP-Protocol-Version": PROTOCOL_VERSION,
        "Mcp-Method": message.method,
      };
    for (const [name, value] of Object.entries({ ...modern, ...mirrored }))
      headers.set(name, encodeHeader(value));
    for (const [name, value] of [...extra, ...Object.entries(last)])
      headers.set(name, value);
    const body = message ? JSON.stringify(message) : null;
    // Following a redirect would take the user's headers to a host that they did not name.
    return fetch(address, {
      method,
      body,
      signal,
      headers,
      redirect: "manual",
    });
  }

  const transport: Transport = {
    async send(request, sending) {
      try {
        const response = await exchange("POST", sending, request);
        const session = response.headers.get("Mcp-Session-Id");
        if (session && request.method === "initialize")
          transport.session = session;
        const reply = await readReply(response, request, sending.hear);
        return reply.type === "result"
          ? reply
          : { ...reply, status: response.status };
      } catch (error) {
        return makeBroken(describeFailure(error));
      }
    },
    async notify(notice, sending) {
      try {
        const response = await exchange("POST", sending, notice);
        const text = await response.text();
        return response.ok
          ? undefined
          : `The notification got HTTP ${response.status}: ${excerpt(text)}`;
      } catch (error) {
        return describeFailure(error);
      }
    },
    async listen(sending) {
      if (!transport.session) return;
      // A server need not have this stream. A step that waits for it then fails.
      const opening = exchange("GET", sending).then(({ body }) => {
        if (body) readEvents(body, sending.hear).catch(() => undefined);
      });
      // Some servers send no headers until they have an event.
      const waited = setTimeout(GRACE_MS, undefined, { ref: false });
      await Promise.race([opening.catch(() => undefined), waited]);
    },
    async close() {
      if (!transport.session) return;
      await exchange("DELETE", { signal: AbortSignal.timeout(GRACE_MS) })
        .then(({ body }) => body?.cancel())
        .catch(() => undefined);
    },
  };
  return transport;
}

function describeFailure(error: unknown): string {
  const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
  return `The request failed: ${cause?.message || (cause?.code ?? message)}.`;
}

/** The specification has a Base64 form for text that a header cannot hold. Text that already looks like that form is encoded too. */
function encodeHeader(text: string): string {
  const plain =
    /^[!-~]([ -~]*[!-~])?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text);
  return plain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

async function readReply(
  response: Response,
  request: Request,
  hear: Sending["hear"],
): Promise<Reply> {
  const { status, headers, body } = response;
  const type = headers.get("Content-Type")?.split(";")[0]?.trim().toLowerCase();
  if (type === "text/event-stream" && body) {
    const end = await readEvents(body, hear);
    return typeof end === "string"
      ? makeBroken(end)
      : readResponse(end, request);
  }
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

/** Reads a stream up to its response. Gives a sentence if it has none. */
async function readEvents(
  body: NonNullable<Response["body"]>,
  hear: Sending["hear"],
): Promise<JsonObject | string> {
  const events = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) {
    if (!data) continue;
    const message = parseObject(data);
    if (!message) return `An event is not a JSON-RPC message: ${excerpt(data)}`;
    if (!("method" in message)) return message;
    const heard = readNotification(message);
    if (heard) hear?.(heard);
  }
  return "The event stream ended without a response.";
}

import {
  deserializeMessage,
  SdkHttpError,
  type Client,
  type JSONRPCMessage,
  type MessageExtraInfo,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/client";
import { CAPABILITIES_KEY, SUBSCRIPTION_KEY } from "../../envelope.js";
import { getFields, type Fields } from "../../extension.js";
import { createSdkError } from "../private-parts.js";

// The SDK's client fixes its declarations when it is made, refuses a result without a kind
// that it knows, and keeps an extension's filter and notifications from the request that they
// belong to. A wrapper around the transport gives each call its own messages, as they are on the wire.

const OPEN_CALLS = Symbol("open calls");
const EXCHANGE = Symbol("exchange");

/** One call: what to add to its request, and what came back on the wire. */
export type Exchange = {
  /** The capabilities to declare, given the client's own. */
  declare(capabilities: Fields): Fields;
  headers?: Record<string, string>;
  /** The notifications that the request streams. */
  streams?: readonly string[] | undefined;
  onNotification?: ((method: string, params: Fields) => void) | undefined;
  /** Called in its place for a notification that names no request, and may be another's. */
  onAmbiguous?: (() => void) | undefined;
  /** An answer to give at once, without sending anything. */
  answer?: Fields;
  /** Set by the wrapper: whether it saw the call, the last result or error, and whether the stream ended without one. */
  sent?: boolean;
  result?: Fields;
  error?: { code: number; message: string; data?: unknown };
  dropped?: boolean;
};

type OpenCalls = Map<RequestId, Exchange> & {
  /** The notifications of cancelled calls that may still come. Such a call gets no answer, so nothing tells when they end. */
  abandoned: Set<string>;
};

/** Runs a call of the SDK. `send` must spread `mark` into the params, or the filter, so that the wrapper knows the call. */
export async function withExchange<T>(
  client: Client,
  exchange: Exchange,
  send: (mark: object) => Promise<T>,
): Promise<T> {
  const { transport } = client;
  const open = transport && getOpenCalls(transport);
  try {
    const result = await send({ [EXCHANGE]: exchange });
    if (exchange.sent) return result;
    throw createSdkError("does not pass a call's params on to its transport");
  } finally {
    // On modern HTTP, cancelling closes the call's own response.
    const isShared =
      !transport?.hasPerRequestStream || client.getProtocolEra() === "legacy";
    for (const [id, entry] of open ?? []) {
      if (entry !== exchange) continue;
      open?.delete(id);
      if (isShared) entry.streams?.forEach((name) => open?.abandoned.add(name));
    }
  }
}

function getOpenCalls(
  transport: Transport & { [OPEN_CALLS]?: OpenCalls },
): OpenCalls {
  const open = transport[OPEN_CALLS] ?? wrapTransport(transport);
  transport[OPEN_CALLS] = open;
  return open;
}

function wrapTransport(transport: Transport): OpenCalls {
  const open = Object.assign(new Map<RequestId, Exchange>(), {
    abandoned: new Set<string>(),
  });
  const send = transport.send.bind(transport);
  const pass = transport.onmessage;

  const receive = (message: JSONRPCMessage, extra?: MessageExtraInfo): void => {
    if ("method" in message) {
      route(open, message.method, message.params ?? {});
    } else if (message.id !== undefined) {
      const exchange = open.get(message.id);
      open.delete(message.id);
      if (exchange && "error" in message) exchange.error = message.error;
      if (exchange && "result" in message) {
        // The specification tells clients to read a result without a kind as complete.
        exchange.result = { resultType: "complete", ...message.result };
        message = { ...message, result: exchange.result };
      }
    }
    pass?.(message, extra);
  };
  transport.onmessage = receive;

  transport.send = async (message, options) => {
    if (!("method" in message) || !message.params)
      return send(message, options);
    const { params } = message;
    const exchange = readMark(params) ?? readMark(params["notifications"]);
    if (!exchange) return send(message, options);
    exchange.sent = true;
    const declared = { ...message, params: addDeclaration(params, exchange) };
    if (!("id" in message)) return send(declared, options);

    const { id, jsonrpc } = message;
    open.set(id, exchange);
    delete exchange.result;
    if (exchange.answer) {
      receive({ jsonrpc, id, result: exchange.answer });
      return;
    }
    // Left alone, a request whose stream breaks would wait for its time-out.
    const drop = (): void => {
      if (!open.has(id)) return;
      exchange.dropped = true;
      receive({
        jsonrpc,
        id,
        error: { code: -32000, message: "The stream ended" },
      });
    };
    return send(declared, {
      ...options,
      headers: { ...options?.headers, ...exchange.headers },
      onRequestStreamEnd: options?.onRequestStreamEnd ?? drop,
    }).catch((error: unknown) => {
      const response = readResponse(error, id);
      if (!response) throw error;
      receive(response);
    });
  };
  return open;
}

/** A server answers -32601 with status 404, and the SDK reads a JSON-RPC error only from status 400. */
function readResponse(
  error: unknown,
  id: RequestId,
): JSONRPCMessage | undefined {
  if (!(error instanceof SdkHttpError) || error.status !== 404)
    return undefined;
  try {
    const message = deserializeMessage(String(error.data["text"]));
    return "error" in message && message.id === id ? message : undefined;
  } catch {
    return undefined;
  }
}

function readMark(value: unknown): Exchange | undefined {
  return (value as { [EXCHANGE]?: Exchange } | null | undefined)?.[EXCHANGE];
}

/** The params without the mark, and with the extensions declared. A legacy request has nowhere to declare anything. */
function addDeclaration(marked: Fields, exchange: Exchange): Fields {
  const params = Object.fromEntries(Object.entries(marked));
  const meta = getFields(params, "_meta");
  const capabilities = getFields(meta, CAPABILITIES_KEY);
  if (!capabilities) return params;
  return {
    ...params,
    _meta: { ...meta, [CAPABILITIES_KEY]: exchange.declare(capabilities) },
  };
}

/** Gives a notification to the request that it names, or else to the only one that streams it. */
function route(open: OpenCalls, method: string, params: Fields): void {
  const id = getFields(params, "_meta")?.[SUBSCRIPTION_KEY];
  const owners = [...open].filter(([key, { streams }]) =>
    id === undefined ? streams?.includes(method) : key === id,
  );
  if (owners.length > 1 || (id === undefined && open.abandoned.has(method))) {
    for (const [, exchange] of owners) exchange.onAmbiguous?.();
  } else {
    owners[0]?.[1].onNotification?.(method, params);
  }
}

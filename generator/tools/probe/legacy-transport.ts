import type { JsonObject } from "../../model/json.js";
import type { Extension } from "../extensions.js";
import { explainReply } from "./check.js";
import {
  LEGACY_VERSION,
  makeInitializeParams,
  removeEnvelope,
} from "./peer.js";
import {
  DISCOVER,
  type Reply,
  type Sending,
  type Transport,
} from "./transport.js";

type Connection = {
  transport: Transport;
  handshake: Reply;
  version: string;
  isListening?: true;
};

/** `stateless` and `isStdio` are known once the server has answered `initialize`. */
export type LegacyTransport = Transport & { stateless: boolean };

/**
 * Carries a probe's requests as a client of 2025-11-25 would. Such a client declares its extensions once, so each
 * set of them gets a connection of its own. `server/discover` is answered with the result of `initialize`.
 */
export function openLegacy(
  open: () => Promise<Transport>,
  extensions: Extension[],
): LegacyTransport {
  const connections = new Map<string, Connection>();
  const closing = new AbortController();
  let listener: Sending | undefined;
  let latest: Connection | undefined;

  function placeDeclared(declared: JsonObject): JsonObject {
    const pick = (experimental: boolean) =>
      Object.fromEntries(
        Object.entries(declared).filter(([id]) => {
          const { legacy } = extensions.find((each) => each.id === id) ?? {};
          return (legacy === "experimental") === experimental;
        }),
      );
    return { extensions: pick(false), experimental: pick(true) };
  }

  async function connect(declared: JsonObject, sending: Sending) {
    const transport = await open();
    const params = makeInitializeParams(placeDeclared(declared));
    const handshake = await transport.send(
      { jsonrpc: "2.0", id: 0, method: "initialize", params },
      { ...sending, version: LEGACY_VERSION },
    );
    if (handshake.type !== "result")
      return { transport, handshake, version: LEGACY_VERSION };
    const { protocolVersion: agreed } = handshake.result;
    const version = typeof agreed === "string" ? agreed : LEGACY_VERSION;
    // The next request shows whether this failed.
    await transport.notify(
      { jsonrpc: "2.0", method: "notifications/initialized", params: {} },
      { ...sending, version },
    );
    legacy.isStdio = transport.isStdio === true;
    legacy.stateless = !transport.isStdio && !transport.session;
    return { transport, handshake, version };
  }

  /** Finds or opens the connection for a message. A session belongs to one caller, so other headers need another. */
  async function route(whole: JsonObject, { signal, headers = {} }: Sending) {
    const { params, declared } = removeEnvelope(whole);
    const key = JSON.stringify([declared, headers]);
    const connection: Connection =
      connections.get(key) ?? (await connect(declared, { signal, headers }));
    connections.set(key, connection);
    const { transport, handshake, version } = connection;
    if (listener && !connection.isListening) {
      connection.isListening = true;
      await transport.listen({
        signal: closing.signal,
        headers,
        version,
        // A server may notify every session, and only the one in use counts.
        hear(heard) {
          if (latest === connection && !listener?.signal.aborted)
            listener?.hear?.(heard);
        },
      });
    }
    latest = connection;
    return { transport, handshake, params, version };
  }

  const legacy: LegacyTransport = {
    stateless: false,
    async send(request, { mirrored: _, ...sending }) {
      const { transport, handshake, params, version } = await route(
        request.params,
        sending,
      );
      if (request.method === DISCOVER || handshake.type !== "result")
        return handshake;
      const reply = await transport.send(
        { ...request, params },
        { ...sending, version },
      );
      // Before 2026-07-28, no error has an HTTP status of its own.
      if (reply.type === "error") delete reply.status;
      return reply;
    },
    async notify(notice, sending) {
      const { transport, handshake, params, version } = await route(
        notice.params,
        sending,
      );
      return handshake.type === "result"
        ? transport.notify({ ...notice, params }, { ...sending, version })
        : explainReply(handshake);
    },
    listen(sending) {
      listener = sending;
      return Promise.resolve();
    },
    async close() {
      closing.abort();
      const all = [...connections.values()];
      await Promise.all(all.map(({ transport }) => transport.close()));
    },
  };
  return legacy;
}

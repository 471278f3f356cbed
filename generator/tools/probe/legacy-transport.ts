import type { JsonObject } from "../../model/json.js";
import type { Extension } from "../extensions.js";
import {
  makeInitializeParams,
  LEGACY_VERSION,
  removeEnvelope,
} from "./peer.js";
import type { Reply, Transport } from "./transport.js";

type Connection = { transport: Transport; handshake: Reply; version: string };

/** `stateless` is known once the server has answered `initialize`. */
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

  function placeDeclared(declared: JsonObject): JsonObject {
    const under = (experimental: boolean) =>
      Object.fromEntries(
        Object.entries(declared).filter(([id]) => {
          const { legacy } = extensions.find((each) => each.id === id) ?? {};
          return (legacy === "experimental") === experimental;
        }),
      );
    return { extensions: under(false), experimental: under(true) };
  }

  async function connect(declared: JsonObject, signal: AbortSignal) {
    const transport = await open();
    const params = makeInitializeParams(placeDeclared(declared));
    const handshake = await transport.send(
      { jsonrpc: "2.0", id: 0, method: "initialize", params },
      { "MCP-Protocol-Version": LEGACY_VERSION },
      signal,
    );
    if (handshake.type !== "result")
      return { transport, handshake, version: LEGACY_VERSION };
    const { protocolVersion: agreed } = handshake.result;
    const version = typeof agreed === "string" ? agreed : LEGACY_VERSION;
    await transport.initialized(version, signal);
    legacy.stateless = !transport.shared && !transport.session;
    return { transport, handshake, version };
  }

  const legacy: LegacyTransport = {
    stateless: false,
    async send(request, _mirrored, signal, hear) {
      const { params, declared } = removeEnvelope(request.params);
      const key = JSON.stringify(declared);
      const connection =
        connections.get(key) ?? (await connect(declared, signal));
      connections.set(key, connection);
      const { transport, handshake, version } = connection;
      if (request.method === "server/discover" || handshake.type !== "result")
        return handshake;
      const headers = { "MCP-Protocol-Version": version };
      const reply = await transport.send(
        { ...request, params },
        headers,
        signal,
        hear,
      );
      // Before 2026-07-28, no error has an HTTP status of its own.
      if (reply.type === "error") delete reply.status;
      return reply;
    },
    initialized: () => Promise.resolve(),
    async close() {
      const all = [...connections.values()];
      await Promise.all(all.map(({ transport }) => transport.close()));
    },
  };
  return legacy;
}

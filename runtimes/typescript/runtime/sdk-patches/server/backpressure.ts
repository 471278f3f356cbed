import type { RequestId, Transport } from "@modelcontextprotocol/server";

// Over HTTP, the SDK's `send` resolves as soon as a message is queued. Only a private method tells
// when the client has read it, and the transport of legacy connections has only its private queues.

/** How many messages a legacy stream may hold before its sender waits. */
const MAX_QUEUED = 16;

/** The sender polls at growing intervals up to this one, since a client may have stopped reading for good. */
const MAX_POLL_MS = 250;

type LegacyTransport = {
  _standaloneSseStreamId?: string;
  _requestToStreamMapping?: Map<RequestId, string>;
  _streamMapping?: Map<
    unknown,
    { controller?: { desiredSize: number | null } }
  >;
};

/** How many messages a legacy HTTP client has yet to read: on a request's stream, or else on the session's own. */
function countUnread(transport: object | undefined, id?: RequestId): number {
  const legacy: LegacyTransport = transport ?? {};
  const stream =
    id === undefined
      ? legacy._standaloneSseStreamId
      : legacy._requestToStreamMapping?.get(id);
  return 1 - (legacy._streamMapping?.get(stream)?.controller?.desiredSize ?? 1);
}

/** Resolves when the client has kept up with what was sent on a request, or else on its session's own stream. On stdio, `send` itself waits for that. */
export async function waitUntilRead(
  transport: Transport | undefined,
  id?: RequestId,
): Promise<void> {
  await (transport as { drained?(): Promise<void> } | undefined)?.drained?.();
  for (
    let ms = 1;
    countUnread(transport, id) > MAX_QUEUED;
    ms = Math.min(2 * ms, MAX_POLL_MS)
  )
    await new Promise((resolve) => setTimeout(resolve, ms));
}

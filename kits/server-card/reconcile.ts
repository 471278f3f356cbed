import { ImplementationSchema } from "#generated/core/validators.js";
import type { ServerCard } from "#generated/server-card/types.js";
import { toCanonicalJson, REVISION } from "#runtime/envelope.js";
import { parse } from "./card.js";
import { pickIdentity } from "./identity.js";

/** What is needed of the SDK's `Client`. */
export type ConnectedClient = {
  getServerVersion(): object | undefined;
  getDiscoverResult(): { supportedVersions: string[] } | undefined;
  getNegotiatedProtocolVersion?(): string | undefined;
};

/**
 * Compares a card with what the connected server says of itself. It gives the card
 * with the server's values, and in `differences` the fields that disagreed.
 */
export function reconcileCard(
  card: ServerCard,
  client: ConnectedClient,
  remote = card.remotes?.find(({ type }) => type === "streamable-http"),
): { card: ServerCard; differences: string[] } {
  const versions = listLiveVersions(client, remote?.supportedProtocolVersions);
  const info = client.getServerVersion();
  const identity = pickIdentity(
    info && parse(ImplementationSchema, info, "server info"),
  );
  const stated = new Map<string, unknown>([
    ...Object.entries(card),
    [
      "supportedProtocolVersions",
      remote?.supportedProtocolVersions?.slice().sort(),
    ],
  ]);
  const differences = Object.entries({
    ...identity,
    supportedProtocolVersions: [...versions].sort(),
  })
    .filter(
      ([field, value]) =>
        stated.get(field) !== undefined &&
        toCanonicalJson(stated.get(field)) !== toCanonicalJson(value),
    )
    .map(([field]) => field);
  const remotes = card.remotes?.map((each) =>
    each === remote ? { ...each, supportedProtocolVersions: versions } : each,
  );
  return {
    card: { ...card, ...identity, ...(remotes && { remotes }) },
    differences,
  };
}

/**
 * The protocol versions that the connection confirms, and those on the card
 * that it has no way to check.
 */
function listLiveVersions(
  client: ConnectedClient,
  stated: string[] = [],
): string[] {
  // `server/discover` names no revision before its own, and `initialize` only the one that it agrees to.
  const discovered = client.getDiscoverResult()?.supportedVersions;
  if (discovered) {
    const earlier = stated.filter((version) => version < REVISION);
    return [...new Set([...discovered, ...earlier])];
  }
  const agreed = client.getNegotiatedProtocolVersion?.();
  if (agreed) return [...new Set([...stated, agreed])];
  throw new Error("The client knows nothing of its server. Connect it first.");
}

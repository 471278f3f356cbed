import { ImplementationSchema } from "#generated/core/validators.js";
import type { ServerCard } from "#generated/server-card/types.js";
import { parse } from "./card.js";
import { identityOf } from "./identity.js";

/** What is needed of the SDK's `Client`. */
export type ConnectedClient = {
  getServerVersion(): object | undefined;
  getDiscoverResult(): { supportedVersions: string[] } | undefined;
};

/**
 * The card as the connected server would have it: where the two disagree, the
 * server's `server/discover` wins, and `differences` names the field.
 */
export function reconcileCard(
  card: ServerCard,
  client: ConnectedClient,
  remote = card.remotes?.find(({ type }) => type === "streamable-http"),
): { card: ServerCard; differences: string[] } {
  const live = client.getDiscoverResult();
  if (!live)
    throw new Error(
      "The client has no server/discover result. Connect it first, with version negotiation on.",
    );
  const info = client.getServerVersion();
  const identity = identityOf(
    info && parse(ImplementationSchema, info, "server info"),
  );
  const stated = new Map<string, unknown>([
    ...Object.entries(card),
    [
      "supportedProtocolVersions",
      remote?.supportedProtocolVersions?.toSorted(),
    ],
  ]);
  const differences = Object.entries({
    ...identity,
    supportedProtocolVersions: live.supportedVersions.toSorted(),
  })
    .filter(
      ([field, value]) =>
        stated.get(field) !== undefined &&
        JSON.stringify(stated.get(field)) !== JSON.stringify(value),
    )
    .map(([field]) => field);
  const remotes = card.remotes?.map((each) =>
    each === remote
      ? { ...each, supportedProtocolVersions: live.supportedVersions }
      : each,
  );
  return {
    card: { ...card, ...identity, ...(remotes && { remotes }) },
    differences,
  };
}

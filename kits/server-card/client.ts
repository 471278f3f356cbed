import { ImplementationSchema } from "#generated/core/validators.js";
import type { ServerCard } from "#generated/server-card/types.js";
import {
  AiCatalogSchema,
  ServerCardEntrySchema,
} from "#generated/server-card/validators.js";
import type { AddressOptions } from "./addresses.js";
import {
  CARD_MEDIA_TYPE,
  CATALOG_MEDIA_TYPE,
  CATALOG_PATH,
  parse,
  parseServerCard,
} from "./card.js";
import { download, type DownloadOptions } from "./download.js";
import { identityOf } from "./identity.js";
import type { FoundCard } from "./remote.js";

export { resolveRemote, type FoundCard, type RemoteOptions } from "./remote.js";

const MAX_CARDS = 100;

export type DiscoveryOptions = AddressOptions & {
  /** For the whole discovery, in milliseconds. Default: 10,000. */
  timeout?: number;
  signal?: AbortSignal;
  /** Default: the global one. Give a caching one to honour `Cache-Control` and `ETag` outside a browser. */
  fetch?: typeof fetch;
};

export type Discovery = {
  cards: FoundCard[];
  /** The catalog's entries that gave no card. One bad entry does not hide the others. */
  refused: { identifier: unknown; error: unknown }[];
};

/** The cards that a domain, or an origin, lists in its catalog. Throws if it has no valid catalog. */
export async function discoverServerCards(
  domain: string | URL,
  options: DiscoveryOptions = {},
): Promise<Discovery> {
  const { timeout = 10_000, signal, fetch = globalThis.fetch } = options;
  const limits = {
    ...options,
    fetch,
    signal: AbortSignal.any([
      AbortSignal.timeout(timeout),
      ...(signal ? [signal] : []),
    ]),
  };
  const start = new URL(
    CATALOG_PATH,
    String(domain).includes("://") ? domain : `https://${String(domain)}`,
  );
  const { value, url } = await download(
    start,
    start,
    CATALOG_MEDIA_TYPE,
    limits,
  );
  const entries = parse(
    AiCatalogSchema,
    value,
    `catalog at ${url.href}`,
  ).entries.filter(({ type }) => type === CARD_MEDIA_TYPE);
  if (entries.length > MAX_CARDS)
    throw new Error(`${url.href} lists more than ${MAX_CARDS} cards.`);

  const outcomes = await Promise.allSettled(
    entries.map((entry) => readEntry(entry, url, limits)),
  );
  signal?.throwIfAborted();
  return {
    cards: outcomes.flatMap((outcome) =>
      outcome.status === "fulfilled" ? outcome.value : [],
    ),
    refused: outcomes.flatMap((outcome, index) =>
      outcome.status === "rejected"
        ? {
            identifier: entries[index]?.identifier,
            error: outcome.reason as unknown,
          }
        : [],
    ),
  };
}

async function readEntry(
  entry: unknown,
  catalog: URL,
  options: DownloadOptions,
): Promise<FoundCard> {
  const { url: link, data } = parse(
    ServerCardEntrySchema,
    entry,
    "catalog entry",
  );
  const { value, url } =
    link === undefined
      ? { value: data, url: catalog }
      : await download(
          new URL(link, catalog),
          catalog,
          CARD_MEDIA_TYPE,
          options,
        );
  return { card: parseServerCard(value), source: url };
}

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

import {
  AiCatalogSchema,
  ServerCardEntrySchema,
} from "#generated/server-card/validators.js";
import { abortWith } from "#runtime/waiting.js";
import type { AddressOptions } from "./addresses.js";
import {
  CARD_MEDIA_TYPE,
  CATALOG_MEDIA_TYPE,
  CATALOG_PATH,
  parse,
  parseServerCard,
} from "./card.js";
import { download, type DownloadOptions } from "./download.js";
import type { FoundCard } from "./remote.js";

export { reconcileCard, type ConnectedClient } from "./reconcile.js";
export {
  resolveRemote,
  type FoundCard,
  type RemoteOptions,
  type ResolvedRemote,
} from "./remote.js";

const MAX_CARDS = 100;

/** How a catalog and its cards are fetched. */
export type DiscoveryOptions = AddressOptions & {
  /** For the whole discovery, in milliseconds. Default: 10,000. */
  timeout?: number;
  signal?: AbortSignal;
  /** Default: the global one. Give a caching one to honour `Cache-Control` and `ETag` outside a browser. */
  fetch?: typeof fetch;
};

/** What a catalog led to. */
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
  const start = new URL(
    CATALOG_PATH,
    String(domain).includes("://") ? domain : `https://${String(domain)}`,
  );
  signal?.throwIfAborted();
  // On Node 20, `AbortSignal.any` can lose an `AbortSignal.timeout`.
  const stop = new AbortController();
  const untie = abortWith(stop, signal);
  const timer = setTimeout(() => {
    const message = `Discovery at ${start.origin} passed its timeout of ${timeout} ms.`;
    stop.abort(new DOMException(message, "TimeoutError"));
  }, timeout);
  try {
    const found = await readCatalog(start, {
      ...options,
      fetch,
      signal: stop.signal,
    });
    signal?.throwIfAborted();
    return found;
  } finally {
    clearTimeout(timer);
    untie();
  }
}

async function readCatalog(
  start: URL,
  options: DownloadOptions,
): Promise<Discovery> {
  const { value, url } = await download(
    start,
    start,
    CATALOG_MEDIA_TYPE,
    options,
  );
  const entries = parse(
    AiCatalogSchema,
    value,
    `catalog at ${url.href}`,
  ).entries.filter(({ type }) => type === CARD_MEDIA_TYPE);
  if (entries.length > MAX_CARDS)
    throw new Error(`${url.href} lists more than ${MAX_CARDS} cards.`);

  const outcomes = await Promise.allSettled(
    entries.map((entry) => readEntry(entry, url, options)),
  );
  return {
    cards: outcomes.flatMap((outcome) =>
      outcome.status === "fulfilled" ? outcome.value : [],
    ),
    refused: outcomes.flatMap((outcome, index) =>
      outcome.status === "rejected"
        ? {
            identifier: entries[index]?.["identifier"],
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
  if (link === undefined)
    return { card: parseServerCard(data), source: catalog };
  const { value, url, leftOrigin } = await download(
    new URL(link, catalog),
    catalog,
    CARD_MEDIA_TYPE,
    options,
  );
  const isVerified = url.protocol === "https:" && !leftOrigin;
  return {
    card: parseServerCard(value),
    source: url,
    ...(isVerified && { verifiedOrigin: url.origin }),
  };
}

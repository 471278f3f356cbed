import ipaddr from "ipaddr.js";

/** Which addresses a catalog or a card may lead to. */
export type AddressOptions = {
  /** Host names that may be private although a link led to them, as on a company's own network. */
  trustedHosts?: string[];
  /** Resolves a host name to its IP addresses. Default: the system's resolver. A browser has none. */
  lookup?: (hostname: string) => Promise<string[]>;
};

function findRange(address: string): string | undefined {
  const bare = address.replace(/^\[|\]$/g, "");
  return ipaddr.isValid(bare) ? ipaddr.process(bare).range() : undefined;
}

export function isLoopback({ hostname }: URL): boolean {
  return (
    /(^|\.)localhost\.?$/.test(hostname) || findRange(hostname) === "loopback"
  );
}

/**
 * Throws unless a document at `from` may send a client to `target`. A name could
 * resolve differently a moment later, but a private host would then also need
 * that name's certificate.
 */
export async function checkLink(
  target: URL,
  from: URL,
  options: AddressOptions,
): Promise<void> {
  const { hostname, protocol } = target;
  if (target.username || target.password)
    throw new Error(`The address at ${hostname} holds credentials.`);
  const staysLocal = isLoopback(from) && isLoopback(target);
  if (protocol !== "https:" && !(staysLocal && protocol === "http:")) {
    throw new Error(`${protocol}//${target.host} is not HTTPS.`);
  }
  if (
    staysLocal ||
    target.origin === from.origin ||
    options.trustedHosts?.includes(hostname)
  )
    return;

  if (
    isLoopback(target) ||
    (await resolveHost(hostname, options)).some(
      (address) => findRange(address) !== "unicast",
    )
  ) {
    throw new Error(
      `${from.origin} may not lead to ${hostname}, which is a private address.`,
    );
  }
}

async function resolveHost(
  hostname: string,
  { lookup = lookUpInSystem }: AddressOptions,
): Promise<string[]> {
  return findRange(hostname) ? [hostname] : lookup(hostname);
}

async function lookUpInSystem(hostname: string): Promise<string[]> {
  if (typeof process === "undefined") return [];
  const dns = process.getBuiltinModule("node:dns/promises");
  // A name that does not resolve here fails in the request, or is one for a proxy to resolve.
  const found = await dns.lookup(hostname, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

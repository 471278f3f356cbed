const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/**
 * Refuses a URL that is not HTTPS, except on loopback, since keys and tokens
 * sent in the clear can be stolen or replaced. The error never repeats the
 * address, which may hold a password.
 */
export function requireSecureUrl(address: string | URL, what: string): URL {
  const url = URL.canParse(String(address)) ? new URL(address) : undefined;
  const isLocal = url?.protocol === "http:" && LOOPBACK.includes(url.hostname);
  if (url?.protocol !== "https:" && !isLocal)
    throw new Error(`The ${what} must be an HTTPS URL, or HTTP on loopback.`);
  if (url.username || url.password)
    throw new Error(`The ${what} must not hold credentials.`);
  return url;
}

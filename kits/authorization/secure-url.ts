const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** Keys and tokens that travel in the clear can be replaced or stolen. An error never repeats the address, which may hold a password. */
export function requireSecureUrl(address: string | URL, what: string): URL {
  const url = URL.canParse(String(address)) ? new URL(address) : undefined;
  const isLocal = url?.protocol === "http:" && LOOPBACK.includes(url.hostname);
  if (url?.protocol !== "https:" && !isLocal)
    throw new Error(`The ${what} must be an HTTPS URL, or HTTP on loopback.`);
  if (url.username || url.password)
    throw new Error(`The ${what} must not hold credentials.`);
  return url;
}

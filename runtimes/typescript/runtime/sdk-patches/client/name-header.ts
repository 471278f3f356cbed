import {
  StreamableHTTPClientTransport,
  type Client,
  type FetchLike,
} from "@modelcontextprotocol/client";
import { encodeName, isHeaderValue, NAME_HEADER } from "../../envelope.js";
import { assertPrivatePart } from "../private-parts.js";

// The SDK sets `Mcp-Name` for a fixed table of methods, and drops one that is given with
// a request. So the value travels under another name as far as the transport's `fetch`.

const IN_TRANSIT = "mcp-extgen-name";
const WRAPPED = Symbol("wrapped");

/** The headers to give a request so that a param leaves as `Mcp-Name`. */
export function createNameHeaders(
  client: Client,
  param: unknown,
): Record<string, string> {
  // The SDK has no public way to wrap the `fetch` of a transport that is already made.
  const transport: {
    hasPerRequestStream?: boolean;
    _fetch?: FetchLike | undefined;
    [WRAPPED]?: true;
  } = client.transport ?? {};
  if (client.transport instanceof StreamableHTTPClientTransport)
    assertPrivatePart(transport, "StreamableHTTPClientTransport", "_fetch");
  if (!isHeaderValue(param) || !("_fetch" in transport)) return {};
  if (!transport[WRAPPED]) {
    const inner = transport._fetch;
    transport[WRAPPED] = true;
    transport._fetch = (url, init) => {
      const headers = new Headers(init?.headers);
      const name = headers.get(IN_TRANSIT);
      headers.delete(IN_TRANSIT);
      if (name !== null) headers.set(NAME_HEADER, name);
      return (inner ?? fetch)(url, { ...init, headers });
    };
  }
  return { [IN_TRANSIT]: encodeName(param) };
}

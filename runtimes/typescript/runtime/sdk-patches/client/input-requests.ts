import type { Client } from "@modelcontextprotocol/client";
import { assertPrivatePart } from "../private-parts.js";

// The SDK answers `input_required` with the client's request handlers, and calls again.
// But it first refuses any kind of input request that is not one of the core's three.

/** Separately generated outputs share the key. */
const ALLOWED = Symbol.for("mcp-extgen.inputRequests");

type Flow = { codec: { hasInputRequestMethod(method: string): boolean } };

type Patched = {
  _resolveNonCompleteResult(result: unknown, flow: Flow): unknown;
  [ALLOWED]?: Set<string>;
};

/** Lets the SDK pass one more kind of input request to its handler. */
export function allowInputRequest(client: Client, method: string): void {
  const owner = client as object as Patched;
  const allowed = owner[ALLOWED] ?? patch(owner);
  owner[ALLOWED] = allowed.add(method);
}

function patch(owner: Patched): Set<string> {
  assertPrivatePart(owner, "Client", "_resolveNonCompleteResult");
  const allowed = new Set<string>();
  const resolve = owner._resolveNonCompleteResult.bind(owner);
  owner._resolveNonCompleteResult = (result, { codec, ...flow }) => {
    assertPrivatePart(codec, "WireCodec", "hasInputRequestMethod");
    const hasInputRequestMethod = (method: string) =>
      allowed.has(method) || codec.hasInputRequestMethod(method);
    return resolve(result, {
      ...flow,
      codec: { ...codec, hasInputRequestMethod },
    });
  };
  return allowed;
}

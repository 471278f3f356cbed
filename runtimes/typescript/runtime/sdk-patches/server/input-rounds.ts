import type {
  JSONRPCRequest,
  McpServer,
  ServerContext,
} from "@modelcontextprotocol/server";
import type { Fields } from "../../extension.js";

// On a legacy connection the SDK answers `input_required` itself: it asks the client, and runs the
// handler again. It does so inside all middleware, where `around` would see neither the questions
// nor the answers, and could ask none of its own. So the rounds are moved to the outside.

type Serve = (request: JSONRPCRequest, ctx: ServerContext) => Promise<Fields>;

/** Sends the client the questions of the `first` result, and serves the request again until it has a result of another kind. */
export type FulfilInput = (
  method: string,
  serve: Serve,
  request: JSONRPCRequest,
  ctx: ServerContext,
  first: Fields,
) => Promise<Fields>;

type Shim = {
  fulfill: FulfilInput;
  _host?: { verifyRequestState?: () => Promise<void> };
};

type Patched = {
  _legacyInputRequiredShim(): Shim;
  _inputRequiredServing: { legacyShim: boolean };
};

/** Lets `input_required` out of a server's handlers, and returns the SDK's rounds unless the author has switched them off. */
export function takeInputRounds(
  server: McpServer["server"],
): FulfilInput | undefined {
  const owner = server as object as Patched;
  if (!owner._inputRequiredServing.legacyShim) return undefined;
  const getShim = owner._legacyInputRequiredShim.bind(owner);
  owner._legacyInputRequiredShim = () => ({
    fulfill: (_method, _serve, _request, _ctx, first) => Promise.resolve(first),
  });
  return (...call) => {
    const shim = getShim();
    // The handler verifies `requestState` in each round, and a state may be valid only once, so the shim must not verify it too.
    shim._host = { ...shim._host, verifyRequestState: async () => {} };
    return shim.fulfill(...call);
  };
}

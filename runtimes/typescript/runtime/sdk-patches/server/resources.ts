import type { McpServer } from "@modelcontextprotocol/server";
import type { Fields } from "../../extension.js";
import { normaliseUri, spellAsRegistered } from "../../server/uris.js";

// The SDK normalises a URI inside its handler of `resources/read`, after all middleware, so a rule
// there sees another spelling than the one that is served. Nothing public lists its resources.

type Challenged = { request: { method: string; params?: Fields } };

type Patched = {
  _registeredResources: Record<string, unknown>;
  resolveScopeChallenge(context: Challenged): unknown;
};

/** Gives a function that finds the spelling under which a resource is registered, from its normal URI. It is good for one request. */
export function indexResources(
  server: McpServer,
): (normal: string) => string | undefined {
  const registered = (server as object as Patched)._registeredResources;
  let byNormalUri: Map<string, string> | undefined;
  return (normal) => {
    if (Object.hasOwn(registered, normal)) return normal;
    byNormalUri ??= new Map(
      Object.keys(registered).map((uri) => [normaliseUri(uri), uri]),
    );
    return byNormalUri.get(normal);
  };
}

/** The SDK looks for a resource's `scopeChallenge` before any middleware. This makes it look under the URI that will be served. */
export function challengeServedUri(server: McpServer): void {
  const owner = server as object as Patched;
  const resolve = owner.resolveScopeChallenge.bind(owner);
  owner.resolveScopeChallenge = (context) => {
    const { request } = context;
    const asked = request.params?.["uri"];
    if (request.method !== "resources/read" || typeof asked !== "string")
      return resolve(context);
    const uri = spellAsRegistered(asked, indexResources(server));
    const params = { ...request.params, uri };
    return resolve({ ...context, request: { ...request, params } });
  };
}

import type { IncomingMessage, ServerResponse } from "node:http";
import type { AuthInfo } from "@modelcontextprotocol/server";
import { isFields } from "../../extension.js";
import { DEFAULT_MAX_BODY_BYTES } from "../body.js";
import { offerNodeRequest } from "../node-adapter.js";
import { refuseMalformedHost } from "./access.js";
import {
  createEndpoint,
  type Endpoint,
  type EndpointOptions,
  type Servable,
} from "./endpoint.js";

/** An endpoint that shares its HTTP server with an application. */
export type FrameworkEndpoint<Extra> = Endpoint<Extra> & {
  /**
   * `route` as middleware for Express or Connect: `app.use(mcp.middleware)`. The caller is `request.auth`, if
   * that is an `AuthInfo`. Mount it before `express.json()`, or that parser's limit of 100 kB applies to calls.
   */
  middleware: (
    request: IncomingMessage,
    response: ServerResponse,
    next: () => void,
  ) => void;
};

/** Puts the checks of `Host` and `Origin`, CORS, `/healthz`, `/readyz` and draining in front of a handler. */
export function httpEndpoint<Extra = never>(
  handler: Servable<Extra>,
  options: EndpointOptions = {},
): FrameworkEndpoint<Extra> {
  const { maxRequestBodySize = DEFAULT_MAX_BODY_BYTES } = handler;
  const { fetch, route, close } = createEndpoint(handler, options);
  // The application goes on without the endpoint, and nothing else may be there to say why.
  handler.ready?.catch((error: unknown) => console.error(error));
  const checkHost = (request: Request) =>
    refuseMalformedHost(request.headers.get("host") ?? "localhost");
  return {
    fetch: async (request, extra) =>
      checkHost(request) ?? fetch(request, extra),
    route: async (request, extra) =>
      checkHost(request) ? undefined : route(request, extra),
    middleware(incoming, outgoing, next) {
      const authInfo = readAuthInfo(incoming);
      const extra = authInfo && ({ authInfo } as Extra);
      const answer = (request: Request) => route(request, extra);
      void offerNodeRequest(
        answer,
        maxRequestBodySize,
        incoming,
        outgoing,
      ).then((isAnswered) => isAnswered || next());
    },
    close,
  };
}

/** The SDK's middleware puts the caller in `auth`. Other libraries use that name for a token's claims, or for a function. */
function readAuthInfo(incoming: IncomingMessage): AuthInfo | undefined {
  const { auth } = incoming as { auth?: unknown };
  return isFields(auth) && typeof auth["clientId"] === "string"
    ? (auth as object as AuthInfo)
    : undefined;
}

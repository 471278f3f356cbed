import { REVISION } from "../../envelope.js";
import { getFields, getOwn, pickFields, type Fields } from "../../extension.js";
import { isWrapped } from "../../server/around.js";
import { placeExtensions } from "../../server/negotiation.js";
import { serveRequest } from "../../server/stages.js";
import { prepareResult } from "../core-results.js";
import {
  toArrival,
  listOwnExtensions,
  restoreWireParams,
  type HostServer,
} from "../request.js";

const DISCOVER = "server/discover";

/** Advertises the plugins in the result of `initialize`. That result holds the same facts as that of `server/discover`, so it passes that method's `around`. */
export function wrapInitialize(host: HostServer): void {
  host.server.use("initialize", async (request, ctx, next) => {
    const { capabilities, instructions, ...handshake } = await next(
      request,
      ctx,
    );
    // The SDK has already left out those of the server's own extensions that need 2026-07-28.
    const advertised = getFields(capabilities, "extensions") ?? {};
    const serversOwn = listOwnExtensions(host, advertised);
    const modernOnly = Object.keys(listOwnExtensions(host)).filter(
      (id) => !getOwn(serversOwn, id),
    );
    const told = await serveRequest(
      toArrival(host, ctx, restoreWireParams(host, {}, ctx)),
      {
        method: DISCOVER,
        handle(_params, { offer }) {
          const extensions = Object.fromEntries(
            Object.entries(offer.extensions).filter(
              ([id]) => !modernOnly.includes(id),
            ),
          );
          return Promise.resolve(
            structuredClone({
              resultType: "complete",
              supportedVersions: [REVISION],
              capabilities: { ...(capabilities as Fields), extensions },
              instructions,
            }),
          );
        },
        checkResult: (result, negotiation) =>
          isWrapped(DISCOVER, negotiation)
            ? prepareResult(host, DISCOVER, result, negotiation, false)
            : result,
      },
    );
    return {
      ...handshake,
      ...pickFields(told, ["instructions"]),
      capabilities: placeExtensions(
        told["capabilities"] as Fields,
        host.mount.plugins,
        true,
        serversOwn,
      ),
    };
  });
}

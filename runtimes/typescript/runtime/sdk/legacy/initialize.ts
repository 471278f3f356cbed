import { REVISION } from "../../envelope.js";
import { fieldsAt, own, pickFields, type Fields } from "../../extension.js";
import { isWrapped } from "../../server/around.js";
import { capabilityFor } from "../../server/legacy.js";
import { serveRequest } from "../../server/stages.js";
import { outgoing } from "../core-results.js";
import {
  arrivalOf,
  serversOwnExtensions,
  wireParams,
  type HostServer,
} from "../request.js";

const DISCOVER = "server/discover";

/** Advertises the plugins in the result of `initialize`. It tells what `server/discover` does, so it passes that method's `around`. */
export function wrapInitialize(host: HostServer): void {
  host.server.use("initialize", async (request, ctx, next) => {
    const { capabilities, instructions, ...handshake } = await next(
      request,
      ctx,
    );
    // The SDK has left out those of the server's own that are for 2026-07-28 only.
    const advertised = fieldsAt(capabilities, "extensions") ?? {};
    const serversOwn = serversOwnExtensions(host, advertised);
    const told = await serveRequest(
      arrivalOf(host, ctx, wireParams(host, {}, ctx)),
      {
        method: DISCOVER,
        handle() {
          const extensions = {
            ...serversOwn,
            ...host.mount.offer().extensions,
          };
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
            ? outgoing(host, DISCOVER, result, negotiation, false)
            : result,
      },
    );
    return {
      ...handshake,
      ...pickFields(told, ["instructions"]),
      capabilities: placed(host, told["capabilities"] as Fields, serversOwn),
    };
  });
}

/** The capabilities with each extension where `initialize` negotiates it, and without those that it cannot. */
function placed(
  { mount }: HostServer,
  { extensions, ...capabilities }: Fields,
  serversOwn: Fields,
): Fields {
  for (const [id, settings] of Object.entries((extensions ?? {}) as Fields)) {
    const name = own(serversOwn, id)
      ? "extensions"
      : capabilityFor(id, mount.plugins);
    if (name)
      capabilities[name] = { ...fieldsAt(capabilities, name), [id]: settings };
  }
  return capabilities;
}

import {
  isJsonObject,
  toObject,
  getOwn,
  type JsonObject,
} from "../../model/json.js";
import { filterBySender } from "../../model/lookup.js";
import type { Notification } from "../../model/model.js";
import {
  conforms,
  failed,
  passed,
  type Check,
  type Contract,
  type Verdict,
} from "./check.js";
import type { Heard } from "./transport.js";

/** Checks the extensions' notifications among those heard on one request. `allowed` names those that it may carry. */
export function checkHeard(
  contract: Contract,
  heard: Heard[],
  { carrier, allowed }: { carrier: string; allowed: string[] },
): Check[] {
  return contract.model.modules
    .flatMap(({ notifications }) => filterBySender(notifications, "server"))
    .flatMap((notification) => {
      const subject = notification.method;
      const messages = heard.filter(({ method }) => method === subject);
      if (messages.length === 0) return [];
      const wrong = allowed.includes(subject)
        ? messages
            .map(({ params }) => judge(contract, notification, params))
            .find(({ outcome }) => outcome === "failed")
        : failed("The manifest does not list it there.");
      const verdict = wrong
        ? failed(`Sent on ${carrier}. ${wrong.detail}`)
        : passed(`Valid each time on ${carrier} (${messages.length}).`);
      return { name: "notifications", subject, ...verdict };
    });
}

function judge(
  contract: Contract,
  { params: id, paramsHaveMeta, mayOmitParams }: Notification,
  params: Heard["params"],
): Verdict {
  if (params !== undefined && !isJsonObject(params))
    return failed("Its params are not an object.");
  const { _meta: _, ...bare } = params ?? {};
  if (!id || (mayOmitParams && Object.keys(bare).length === 0))
    return passed("");
  // Any notification may carry `_meta`, even if its schema is closed.
  return conforms(contract, id, paramsHaveMeta ? (params ?? {}) : bare);
}

/** The id of the request that a notification says it belongs to. */
export function requestIdIn({ params }: Heard): JsonObject[string] | undefined {
  return getOwn(
    toObject(toObject(params)["_meta"]),
    "io.modelcontextprotocol/subscriptionId",
  );
}

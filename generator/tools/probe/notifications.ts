import {
  isJsonObject,
  toObject,
  getOwn,
  type JsonObject,
} from "../../model/json.js";
import { filterBySender } from "../../model/lookup.js";
import type { Notification } from "../../model/model.js";
import {
  judgeShape,
  fail,
  pass,
  type Check,
  type Spec,
  type Verdict,
} from "./check.js";
import type { Heard } from "./transport.js";

/** Checks the extensions' notifications among those heard on one request. `allowed` names those that it may carry. */
export function checkHeard(
  spec: Spec,
  heard: Heard[],
  { carrier, allowed }: { carrier: string; allowed: string[] },
): Check[] {
  return spec.model.modules
    .flatMap(({ notifications }) => filterBySender(notifications, "server"))
    .flatMap((notification) => {
      const subject = notification.method;
      const messages = heard.filter(({ method }) => method === subject);
      if (messages.length === 0) return [];
      const wrong = allowed.includes(subject)
        ? messages
            .map(({ params }) => judgeNotification(spec, notification, params))
            .find(({ outcome }) => outcome === "failed")
        : fail("The manifest does not list it there.");
      const verdict = wrong
        ? fail(`Sent on ${carrier}. ${wrong.detail}`)
        : pass(`Valid each time on ${carrier} (${messages.length}).`);
      return { name: "notifications", subject, ...verdict };
    });
}

export function judgeNotification(
  spec: Spec,
  { params: id, paramsHaveMeta, mayOmitParams }: Notification,
  params: Heard["params"],
): Verdict {
  if (params !== undefined && !isJsonObject(params))
    return fail("Its params are not an object.");
  const { _meta: _, ...bare } = params ?? {};
  if (!id || (mayOmitParams && Object.keys(bare).length === 0)) return pass("");
  // Any notification may carry `_meta`, even if its schema is closed.
  return judgeShape(spec, id, paramsHaveMeta ? (params ?? {}) : bare);
}

/** The id of the request that a notification says it belongs to. */
export function readRequestId({
  params,
}: Heard): JsonObject[string] | undefined {
  return getOwn(
    toObject(toObject(params)["_meta"]),
    "io.modelcontextprotocol/subscriptionId",
  );
}

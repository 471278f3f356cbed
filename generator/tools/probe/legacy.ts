import { toObject, getOwn, type JsonObject } from "../../model/json.js";
import type { Extension } from "../extensions.js";
import { isClientRequest } from "./calls.js";
import {
  causeOf,
  describeReply,
  failed,
  isCrash,
  passed,
  skipped,
  type Check,
  type Verdict,
} from "./check.js";
import { validCalls, type Session } from "./methods.js";
import type { Reply } from "./transport.js";

/** Checks where `initialize` offers each extension whose manifest has a rule for that. */
export async function checkLegacy(
  { peer, declared }: Session,
  extensions: Extension[],
): Promise<Check[]> {
  const ruled = extensions.filter(({ legacy }) => legacy !== true);
  if (ruled.length === 0) return [];
  const reply = await peer.initialize({
    extensions: declared,
    experimental: declared,
  });
  return ruled.map((extension) => ({
    name: "legacy",
    subject: extension.id,
    ...judge(extension, reply),
  }));
}

/** The capability that holds an extension's settings. */
export function placeOf({ legacy }: Session, extension: Extension): string {
  return legacy && extension.legacy === "experimental"
    ? "experimental"
    : "extensions";
}

/** Checks that a legacy connection is neither offered nor served an extension that is not for it. */
export async function checkWithheld(
  session: Session,
  { id, methods }: Extension,
  capabilities: JsonObject,
): Promise<Check[]> {
  const [place] = placesOf(id, capabilities);
  const verdict = place ? failed(offeredIn(place)) : NOT_OFFERED;
  const checks: Check[] = [{ name: "legacy", subject: id, ...verdict }];
  for (const method of methods.filter(isClientRequest)) {
    for (const { params } of validCalls(session, method)) {
      const reply = await session.peer.call(method, params, session.declared);
      const verdict =
        reply.type === "fault" || isCrash(reply)
          ? failed(causeOf(reply))
          : reply.type === "error"
            ? passed(`Refused with ${describeReply(reply)}.`)
            : failed("It is served, but is not for legacy connections.");
      checks.push({ name: "legacy", subject: method.method, ...verdict });
    }
  }
  return checks;
}

const NOT_OFFERED = passed("initialize does not offer it.");

function offeredIn(place: string): string {
  return `initialize offers it in capabilities.${place}, but it is not for legacy connections.`;
}

function placesOf(id: string, capabilities: JsonObject): string[] {
  return ["extensions", "experimental"].filter(
    (place) => getOwn(toObject(capabilities[place]), id) !== undefined,
  );
}

function judge({ id, legacy }: Extension, reply: Reply | undefined): Verdict {
  if (!reply) return skipped("A probe sends initialize only over HTTP.");
  if (reply.type !== "result") {
    return isCrash(reply)
      ? failed(`initialize failed. ${causeOf(reply)}`)
      : skipped(`The server does not take initialize. ${causeOf(reply)}`);
  }
  const places = placesOf(id, toObject(reply.result["capabilities"]));
  if (legacy === "experimental") {
    return places.includes(legacy)
      ? passed("initialize offers it in capabilities.experimental.")
      : failed("initialize does not offer it in capabilities.experimental.");
  }
  const [place] = places;
  if (!place) return NOT_OFFERED;
  const offered = offeredIn(place);
  // SEP-2663 forbids only serving Tasks there, and the SDK's own server lists it.
  return id.startsWith("io.modelcontextprotocol/")
    ? skipped(`${offered} Only --legacy tries whether it is served there.`)
    : failed(offered);
}

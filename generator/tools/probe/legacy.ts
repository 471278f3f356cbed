import { toObject, getOwn, type JsonObject } from "../../model/json.js";
import type { Extension } from "../extensions.js";
import { isClientRequest } from "./calls.js";
import {
  explainReply,
  describeReply,
  fail,
  isCrash,
  pass,
  skip,
  type Check,
  type Verdict,
} from "./check.js";
import { listValidCalls, type Session } from "./methods.js";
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

/** Checks that a legacy connection is neither offered nor served an extension that is not for it. */
export async function checkWithheld(
  session: Session,
  { id, methods }: Extension,
  capabilities: JsonObject,
): Promise<Check[]> {
  const [place] = listPlaces(id, capabilities);
  const verdict = place ? fail(describeOffer(place)) : NOT_OFFERED;
  const checks: Check[] = [{ name: "legacy", subject: id, ...verdict }];
  for (const method of methods.filter(isClientRequest)) {
    for (const { params } of listValidCalls(session, method)) {
      const reply = await session.peer.call(method, params, session.declared);
      const verdict =
        reply.type === "broken" || isCrash(reply)
          ? fail(explainReply(reply))
          : reply.type === "error"
            ? pass(`Refused with ${describeReply(reply)}.`)
            : fail("It is served, but is not for legacy connections.");
      checks.push({ name: "legacy", subject: method.method, ...verdict });
    }
  }
  return checks;
}

const NOT_OFFERED = pass("initialize does not offer it.");

function describeOffer(place: string): string {
  return `initialize offers it in capabilities.${place}, but it is not for legacy connections.`;
}

function listPlaces(id: string, capabilities: JsonObject): string[] {
  return ["extensions", "experimental"].filter(
    (place) => getOwn(toObject(capabilities[place]), id) !== undefined,
  );
}

function judge({ id, legacy }: Extension, reply: Reply | undefined): Verdict {
  if (!reply) return skip("A probe sends initialize only over HTTP.");
  if (reply.type !== "result") {
    return isCrash(reply)
      ? fail(`initialize failed. ${explainReply(reply)}`)
      : skip(`The server does not take initialize. ${explainReply(reply)}`);
  }
  const places = listPlaces(id, toObject(reply.result["capabilities"]));
  if (legacy === "experimental") {
    return places.includes(legacy)
      ? pass("initialize offers it in capabilities.experimental.")
      : fail("initialize does not offer it in capabilities.experimental.");
  }
  const [place] = places;
  if (!place) return NOT_OFFERED;
  const offered = describeOffer(place);
  // SEP-2663 forbids serving Tasks on a legacy connection, but not listing it, and the SDK's own server does list it.
  return id.startsWith("io.modelcontextprotocol/")
    ? skip(`${offered} Only --legacy tries whether it is served there.`)
    : fail(offered);
}

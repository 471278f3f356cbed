import { CANCELLED, CAPABILITIES_KEY, LISTEN } from "../envelope.js";
import { getFields, isFields } from "../extension.js";
import {
  createBudget,
  measureMemoryUnit,
  weighJson,
  type Lease,
} from "../server/budget.js";
import { toBudgetKey, type Caller } from "../server/context.js";
import { createErrorResponse, refuseAtLimit, REFUSED } from "./responses.js";

const KIB = 1024;

/** Arguments of 16 MiB, which is what a task may have, and room for the rest of the request. */
export const DEFAULT_MAX_BODY_BYTES = 16 * KIB * KIB + 64 * KIB;

/** About what the SDK keeps for a request while it is open, with the server that it made for it. */
const REQUEST_BYTES = 48 * KIB;

/** A request without a token up to this size is still taken when larger ones have used up a caller's share. */
const SMALL_BYTES = REQUEST_BYTES + 64 * KIB;

/** Zod, with which the SDK and most tools check their input, keeps an issue of about this size for each item that is wrong. */
const ITEM_BYTES = 256;

/** The SDK copies a client's declaration several times as it checks it, and a session keeps it. */
const MAX_DECLARATION_BYTES = KIB * KIB;

const AT_LIMIT =
  "has too many requests open, or too large ones. Try again when one has ended";

/** A parsed body, and about how many bytes it takes in memory. */
export type Body = { json: unknown; weight: number };

/** Reads the bodies of one handler's requests, within a budget that lasts until each is answered. */
export function createBodyReader(maxBytes: number) {
  const share = Math.max(2 * maxBytes, measureMemoryUnit());
  const budget = createBudget({ total: 2 * share, share, small: SMALL_BYTES });

  const tooLarge = (cause: string): Response =>
    createErrorResponse(413, {
      code: REFUSED,
      message: `Payload Too Large: ${cause}`,
    });
  const tooLong = () =>
    tooLarge(`a request may have at most ${maxBytes} bytes`);

  const tooHeavy = (subject: string, limit: number) =>
    tooLarge(
      `${subject} has so many values that it would take more than ${limit} bytes of memory`,
    );

  /** It counts bytes as they arrive, so that a large `Content-Length` alone takes nothing from the budget. */
  async function readText(
    request: Request,
    lease: Lease,
  ): Promise<{ text: string; bytes: number } | Response> {
    if (Number(request.headers.get("content-length")) > maxBytes)
      return tooLong();
    const reader = request.body?.getReader();
    const decoder = new TextDecoder();
    let text = "";
    let bytes = 0;
    // The last chunk is decoded without `stream`, which is much quicker for a body that has only one.
    let last: Uint8Array | undefined;
    for (;;) {
      const chunk = (await reader?.read())?.value as Uint8Array | undefined;
      if (!chunk) return { text: text + decoder.decode(last), bytes };
      bytes += chunk.length;
      if (bytes > maxBytes) return tooLong();
      const shortage = lease.grow(chunk.length);
      if (shortage) return refuseAtLimit(shortage, AT_LIMIT);
      if (last) text += decoder.decode(last, { stream: true });
      last = chunk;
    }
  }

  /** `parsed` is a body that a framework has already read. */
  async function readBody(
    request: Request,
    parsed: unknown,
    lease: Lease,
  ): Promise<Body | Response> {
    const read =
      parsed === undefined
        ? await readText(request, lease)
        : { text: JSON.stringify(parsed), bytes: 0 };
    if (read instanceof Response) return read;
    const weight = weighJson(read.text, ITEM_BYTES);
    if (weight + REQUEST_BYTES > share) return tooHeavy("the request", share);
    const unparsed = lease.grow(weight - read.bytes);
    if (unparsed) return refuseAtLimit(unparsed, AT_LIMIT);
    const json: unknown = parsed === undefined ? JSON.parse(read.text) : parsed;
    if (
      weight > MAX_DECLARATION_BYTES &&
      listMessages(json).some(declaresTooMuch)
    )
      return tooHeavy("the client's declaration", MAX_DECLARATION_BYTES);
    if (Array.isArray(json) && repeatsId(json))
      return createErrorResponse(400, {
        code: -32600,
        message: "Invalid Request: two requests of the batch have one id",
      });
    const shortage = lease.grow(countCalls(json) * REQUEST_BYTES);
    return shortage
      ? refuseAtLimit(shortage, AT_LIMIT, json)
      : { json, weight };
  }

  return {
    lease: (caller: Caller | undefined) => budget.lease(toBudgetKey(caller)),
    /** The body, or the answer to a bad one. */
    read: (...call: Parameters<typeof readBody>) =>
      readBody(...call).catch(() =>
        createErrorResponse(400, {
          code: -32700,
          message: "Parse error: the request body is not valid JSON",
        }),
      ),
  };
}

function listMessages(json: unknown): unknown[] {
  return Array.isArray(json) ? json : [json];
}

/** Counts the messages that take a request's share of the budget. Subscriptions have a limit of their own, and a caller at its limit must still be able to cancel and to answer. */
function countCalls(json: unknown): number {
  return listMessages(json).filter((message) => {
    const method = isFields(message) ? message["method"] : undefined;
    return method !== undefined && method !== LISTEN && method !== CANCELLED;
  }).length;
}

function declaresTooMuch(message: unknown): boolean {
  const params = getFields(message, "params");
  const isHandshake = isFields(message) && message["method"] === "initialize";
  const declared = isHandshake
    ? params
    : getFields(params, "_meta")?.[CAPABILITIES_KEY];
  const text = JSON.stringify(declared ?? null);
  return weighJson(text, ITEM_BYTES) > MAX_DECLARATION_BYTES;
}

/** The requests of a batch take turns, and are told apart by their ids. */
function repeatsId(batch: unknown[]): boolean {
  const ids = batch.flatMap((message) =>
    isFields(message) && "method" in message && "id" in message
      ? [message["id"]]
      : [],
  );
  return new Set(ids).size < ids.length;
}

import { createParser } from "eventsource-parser";
import {
  toObject,
  parseObject,
  type JsonObject,
} from "../../../generator/model/json.js";
import type {
  LoggedCall,
  ServeOptions,
} from "../../../generator/tools/mock/script.js";
import { ACKNOWLEDGED, SUBSCRIPTION_KEY } from "../runtime/envelope.js";

/** Follows the messages of one connection in both directions, and logs each call with its result or error. */
export function createCallLog(onCall: ServeOptions["onCall"]) {
  const open = new Map<unknown, Omit<LoggedCall, "outcome">>();
  const settle = (id: unknown, outcome: string) => {
    const call = open.get(id);
    open.delete(id);
    if (call) onCall({ ...call, outcome });
  };
  return {
    receive({ id, method, params: sent }: JsonObject) {
      if (typeof method !== "string") return;
      const { _meta: _, ...params } = toObject(sent);
      if (id === undefined) onCall({ method, params, outcome: "heard" });
      else open.set(id, { method, params });
    },
    send({ id, method, params, result, error }: JsonObject) {
      if (method === ACKNOWLEDGED)
        settle(toObject(toObject(params)["_meta"])[SUBSCRIPTION_KEY], "open");
      if (result === undefined && error === undefined) return;
      const { code, message } =
        (error as { code?: number; message?: string } | undefined) ?? {};
      const { resultType = "complete" } = toObject(result) as {
        resultType?: string;
      };
      // An error has no id if the request was refused before its body was read.
      settle(
        id ?? [...open.keys()][0],
        error ? `error ${String(code)} (${String(message)})` : resultType,
      );
    },
  };
}

/** Logs the call that one HTTP request makes. */
export async function answerAndLog(
  request: Request,
  answer: (request: Request) => Promise<Response>,
  onCall: ServeOptions["onCall"],
): Promise<Response> {
  const log = createCallLog(onCall);
  log.receive(parseObject(await request.clone().text()) ?? {});
  const response = await answer(request);
  const hear = (text: string) => log.send(parseObject(text) ?? {});
  if (!response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
    hear(await response.clone().text());
    return response;
  }
  const decoder = new TextDecoder();
  const events = createParser({ onEvent: ({ data }) => hear(data) });
  const watching = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      events.feed(decoder.decode(chunk, { stream: true }));
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(watching), response);
}

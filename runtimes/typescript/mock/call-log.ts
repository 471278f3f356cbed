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

/** Gives a function to show the messages of one connection, in both directions. It logs each call with its answer, refusals too. */
export function callLog(onCall: ServeOptions["onCall"]) {
  const open = new Map<unknown, Omit<LoggedCall, "outcome">>();
  const settle = (id: unknown, outcome: string) => {
    const call = open.get(id);
    open.delete(id);
    if (call) onCall({ ...call, outcome });
  };
  return {
    received({ id, method, params: sent }: JsonObject) {
      if (typeof method !== "string") return;
      const { _meta: _, ...params } = toObject(sent);
      if (id === undefined) onCall({ method, params, outcome: "heard" });
      else open.set(id, { method, params });
    },
    sent({ id, method, params, result, error }: JsonObject) {
      if (method === ACKNOWLEDGED)
        settle(toObject(toObject(params)["_meta"])[SUBSCRIPTION_KEY], "open");
      if (method !== undefined) return;
      const { code, message } =
        (error as { code?: number; message?: string } | undefined) ?? {};
      const { resultType = "complete" } = toObject(result) as {
        resultType?: string;
      };
      // A refusal at the door has no id.
      settle(
        id ?? [...open.keys()][0],
        error ? `error ${String(code)} (${String(message)})` : resultType,
      );
    },
  };
}

/** Logs the call that one HTTP request makes. */
export async function withLog(
  request: Request,
  answer: (request: Request) => Promise<Response>,
  onCall: ServeOptions["onCall"],
): Promise<Response> {
  const log = callLog(onCall);
  log.received(parseObject(await request.clone().text()) ?? {});
  const response = await answer(request);
  // The SDK writes a JSON body, or one event, in each chunk.
  const watching = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      for (const line of new TextDecoder().decode(chunk).split("\n")) {
        const message = parseObject(line.replace(/^data:/, ""));
        if (message) log.sent(message);
      }
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(watching), response);
}

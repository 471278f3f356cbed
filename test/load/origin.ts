import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** A server that lasts for one test. `answer` is the text to serve, or a function that takes the response. */
export async function startOrigin(answer) {
  const origin = { answer, requests: 0, url: "" };
  const server = createServer((_request, response) => {
    origin.requests++;
    if (typeof origin.answer === "string") response.end(origin.answer);
    else origin.answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  origin.url = `http://127.0.0.1:${server.address().port}/schema.json`;
  return origin;
}

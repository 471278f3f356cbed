import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveHttp } from "../../runtimes/typescript/runtime/sdk/node.js";

async function serve(fetch) {
  const { url, close } = await serveHttp({ fetch });
  onTestFinished(close);
  return url;
}

test("a request and its response pass whole, with repeated headers", async () => {
  const url = await serve(async (received) => {
    const text = `${received.headers.get("x-name")} ${await received.text()}`;
    const headers = [
      ["set-cookie", "a=1"],
      ["set-cookie", "b=2"],
    ];
    return new Response(text, { status: 201, headers });
  });
  const body = "é".repeat(100_000);
  const response = await fetch(url, {
    method: "POST",
    headers: { "x-name": "Ada" },
    body,
  });
  expect(response.status).toBe(201);
  expect(response.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
  expect(await response.text()).toBe(`Ada ${body}`);
});

/** The status of a request that no HTTP client would write, and the URL that the handler got. */
async function sendRaw(line, host) {
  const seen = [];
  const url = await serve(({ url }) => (seen.push(url), new Response()));
  const socket = connect(url.port, "127.0.0.1");
  socket.write(
    `${line} HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`,
  );
  return [Number((await text(socket)).split(" ")[1]), ...seen];
}

test.each([
  ["POST /healthz", "localhost/mcp?", [400]],
  ["POST /healthz", "localhost\\mcp#", [400]],
  ["POST /mcp", "evil.example@localhost", [400]],
  ["POST /mcp", "local host", [400]],
  ["POST /mcp", "localhost:99999", [400]],
  ["POST /mcp", "[", [400]],
  ["POST /mcp", "", [400]],
  ["POST /healthz/../mcp", "localhost", [400]],
  ["POST /healthz/%2E%2e/mcp", "localhost", [400]],
  ["POST /healthz\\..\\mcp", "localhost", [400]],
  ["POST ftp://localhost/mcp", "localhost", [400]],
  ["GET *", "localhost", [400]],
  ["OPTIONS *", "localhost", [204]],
  ["TRACE /mcp", "localhost", [405]],
  ["POST http://evil.example/mcp", "localhost", [403]],
  ["POST http://localhost/mcp?a", "other", [200, "http://localhost/mcp?a"]],
  ["POST /mcp?to=/../a", "[::1]:80", [200, "http://[::1]/mcp?to=/../a"]],
])("%s with the Host %j gives %j", async (line, host, outcome) => {
  expect(await sendRaw(line, host)).toEqual(outcome);
});

test("a handler answers before any of the body has come", async () => {
  const url = await serve(() => new Response(null, { status: 401 }));
  const headers = { "content-length": 1000 };
  const sent = request(url, { method: "POST", headers });
  sent.on("error", () => undefined).flushHeaders();
  const [response] = await once(sent, "response");
  sent.destroy();
  expect(response.statusCode).toBe(401);
});

test("a wrapper cannot read more of a body than its handler allows", async () => {
  const { url, close } = await serveHttp({
    maxRequestBodySize: 100_000,
    fetch: async (received) =>
      new Response(await received.text().catch(String)),
  });
  onTestFinished(close);
  const response = await fetch(url, { method: "POST", body: "x".repeat(1e6) });
  expect(await response.text()).toContain("more than 100000 bytes");
});

test("the headers of a stream go out before its first event", async () => {
  const headers = { "content-type": "text/event-stream" };
  const url = await serve(
    () => new Response(new ReadableStream(), { headers }),
  );
  const response = await fetch(url);
  expect(response.status).toBe(200);
  await response.body.cancel();
});

test.each([
  [{}, "timeout=65"],
  [{ keepAliveTimeoutMs: 620_000 }, "timeout=620"],
])("with %j, an idle connection has %s", async (options, header) => {
  const { url, close } = await serveHttp(
    { fetch: () => new Response() },
    options,
  );
  onTestFinished(close);
  expect((await fetch(url)).headers.get("keep-alive")).toBe(header);
});

test("a handler that throws is logged, and its client told nothing of it", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  const error = new Error("secret");
  const response = await fetch(await serve(() => Promise.reject(error)));
  expect(response.status).toBe(500);
  expect(await response.text()).not.toContain("secret");
  expect(log).toHaveBeenCalledWith(error);
});

test("a client that leaves aborts its request, and ends the stream that waits for it", async () => {
  const [aborted, cancel] = [vi.fn(), vi.fn()];
  const url = await serve(({ signal }) => {
    signal.addEventListener("abort", aborted);
    const pull = (stream) => stream.enqueue(new Uint8Array(65_536));
    return new Response(new ReadableStream({ pull, cancel }));
  });
  const sent = request(url).end();
  await once(sent, "response");
  sent.destroy();
  await expect
    .poll(() => [aborted, cancel].map(({ mock }) => mock.calls.length), {
      timeout: 30_000,
    })
    .toEqual([1, 1]);
});

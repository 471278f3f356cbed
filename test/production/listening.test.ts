import { request } from "node:http";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  createFetchHandler,
  httpEndpoint,
  serveHttp,
} from "#runtime/sdk/server.js";
import { describeBrowser } from "../support/browser.js";
import { findFreePort } from "../support/postgres.js";
import { eventually, gate, wire } from "../tasks/server.js";

function handlerWith(hooks = {}) {
  const factory = () => {
    const server = new McpServer({ name: "test", version: "1" });
    server.registerTool("ping", {}, () => ({ content: [] }));
    return server;
  };
  return createFetchHandler(factory, {
    plugins: [{ id: "com.example/a", settings: {}, ...hooks }],
  });
}

async function served(options, handler = handlerWith()) {
  const server = await serveHttp(handler, options);
  onTestFinished(server.close);
  return server.url;
}

/** `fetch` would not send another `Host`. */
const statusOf = (url, path, headers = {}) =>
  new Promise((resolve, reject) =>
    request(new URL(path, url), { headers }, (response) =>
      resolve(response.resume().statusCode),
    )
      .on("error", reject)
      .end(),
  );

test("it listens on the given address, and only there", async () => {
  const url = await served({ host: "127.0.0.2" });
  expect(url.hostname).toBe("127.0.0.2");
  expect(await wire(url).call("ping")).toMatchObject({ content: [] });
  await expect(
    statusOf(`http://127.0.0.3:${url.port}`, "/healthz"),
  ).rejects.toThrow("ECONNREFUSED");
});

test.each([
  // No machine has this address, so nothing could listen there if the refusal failed.
  [{ host: "192.0.2.1" }, "not loopback, give allowedHosts"],
  [{ host: "192.0.2.1", allowedHosts: [] }, "not loopback, give allowedHosts"],
  [{ allowedHosts: ["https://mcp.example.com"] }, "Write no scheme"],
  [{ allowedHosts: ["*.example.com"] }, "not a host"],
  [{ allowedOrigins: ["app.example.com"] }, "Write a scheme"],
  [{ allowedOrigins: ["https://app.example.com/page"] }, "not an origin"],
  [{ allowedOrigins: ["*"] }, "not an origin"],
  [{ drainMs: NaN }, "drainMs must be"],
])("%j is refused, and the plugins are closed", async (options, message) => {
  const close = vi.fn();
  await expect(serveHttp(handlerWith({ close }), options)).rejects.toThrow(
    message,
  );
  expect(close).toHaveBeenCalledOnce();
});

test("a Host must be allowed, except for a probe", async () => {
  const url = await served(
    { allowedHosts: ["MCP.example.com:8443", "fd00::1"] },
    { fetch: () => new Response() },
  );
  const statuses = (host) =>
    Promise.all(
      ["/mcp", "/healthz", "/readyz"].map((path) =>
        statusOf(url, path, { host }),
      ),
    );
  for (const host of [
    "mcp.example.com",
    "mcp.example.com:80",
    "[fd00::1]:80",
    "localhost",
  ])
    expect(await statuses(host)).toEqual([200, 200, 200]);
  for (const host of [
    "example.com",
    "mcp.example.com.example",
    "10.0.0.7:3000",
  ])
    expect(await statuses(host)).toEqual([403, 200, 200]);
});

test("a route of the author's for /healthz still answers", async () => {
  const url = await served({
    routes: [() => new Response(null, { status: 204 })],
  });
  expect(await statusOf(url, "/healthz")).toBe(204);
});

test("an allowed origin gets its preflight before any guard, and can read a refusal", async () => {
  const origin = "https://app.example.com";
  const url = await served(
    { allowedOrigins: ["https://App.example.com:443/"] },
    { fetch: () => new Response(null, { status: 401 }) },
  );
  const ask = (method, headers) => fetch(url, { method, headers });
  const preflight = await ask("OPTIONS", {
    origin,
    "access-control-request-headers": "authorization,mcp-param-a",
  });
  expect(preflight.status).toBe(204);
  expect(Object.fromEntries(preflight.headers)).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-headers": "authorization,mcp-param-a",
    vary: expect.stringContaining("origin"),
  });
  const refusal = await ask("POST", { origin });
  expect(refusal.status).toBe(401);
  expect(refusal.headers.get("access-control-expose-headers")).toContain(
    "www-authenticate",
  );
  for (const other of ["http://app.example.com", `${origin}:8443`, "null"]) {
    const { status, headers } = await ask("OPTIONS", { origin: other });
    expect([status, headers.get("access-control-allow-origin")]).toEqual([
      403,
      null,
    ]);
  }
});

describeBrowser("a page in a browser", (newPage) => {
  test("can call the server from an allowed origin, and from no other", async () => {
    const site = (host) =>
      served({ host, path: "/" }, { fetch: () => new Response("A page") });
    const [allowed, other] = [await site("127.0.0.2"), await site("127.0.0.3")];
    const url = await served({ allowedOrigins: [allowed.origin] });
    const page = await newPage();
    const callFrom = async ({ href }) => {
      await page.goto(href);
      const init = {
        method: "POST",
        headers: {
          accept: "application/json, text/event-stream",
          "content-type": "application/json",
        },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
      };
      return page.evaluate(
        async ([url, init]) => (await fetch(url, init)).text(),
        [url.href, init],
      );
    };
    expect(await callFrom(allowed)).toContain('"name":"ping"');
    await expect(callFrom(other)).rejects.toThrow("Failed to fetch");
  });
});

test("it is alive but unready until every setup has run, and a call waits", async () => {
  const setup = gate();
  const port = await findFreePort();
  const url = new URL(`http://127.0.0.1:${port}/mcp`);
  const starting = served({ port }, handlerWith({ setup: () => setup.opened }));
  await eventually(async () =>
    expect(await statusOf(url, "/healthz")).toBe(200),
  );
  const call = wire(url).call("ping");
  expect(await statusOf(url, "/readyz")).toBe(503);
  setup.open();
  await starting;
  expect(await statusOf(url, "/readyz")).toBe(200);
  expect(await call).toMatchObject({ content: [] });
});

test("a setup that fails leaves nothing listening", async () => {
  const port = await findFreePort();
  const setup = () => Promise.reject(new Error("No database"));
  await expect(served({ port }, handlerWith({ setup }))).rejects.toThrow(
    "No database",
  );
  await expect(
    statusOf(`http://127.0.0.1:${port}`, "/healthz"),
  ).rejects.toThrow("ECONNREFUSED");
});

test("it is unready while a plugin says no, throws or does not answer, and never says why", async () => {
  const isReady = vi
    .fn()
    .mockReturnValueOnce(false)
    .mockRejectedValueOnce(new Error("postgres://secret"))
    .mockReturnValueOnce(true)
    .mockReturnValueOnce(gate().opened);
  const { fetch } = httpEndpoint(handlerWith({ isReady }));
  const ask = async (path = "/readyz") =>
    (await fetch(new Request(`http://localhost${path}`))).text();
  await ask("/once-it-has-started");
  expect([await ask(), await ask(), await ask()]).toEqual([
    "unready",
    "unready",
    "ready",
  ]);
  expect(await Promise.all([ask(), ask()])).toEqual(["unready", "unready"]);
  expect(isReady).toHaveBeenCalledTimes(4);
});

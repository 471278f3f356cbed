import { once } from "node:events";
import { request as send } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { McpServer } from "@modelcontextprotocol/server";
import express from "express";
import { Hono } from "hono";
import { describe, expect, onTestFinished, test } from "vitest";
import { createFetchHandler, httpEndpoint } from "#runtime/sdk/server.js";
import { createGuard } from "../../kits/authorization/server.js";
import { gate, text, wire } from "../tasks/server.js";

/** Its tool says who called it. */
function createHandler(plugins = []) {
  const factory = ({ authInfo }) => {
    const server = new McpServer({ name: "test", version: "1" });
    server.registerTool("who", {}, () => text(authInfo?.clientId ?? "nobody"));
    return server;
  };
  return createFetchHandler(factory, { plugins });
}

async function listen(app, mcp) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(async () => {
    await mcp.close();
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Each application has a route of its own, which echoes a body. */
const applications = {
  Express: (mcp) =>
    express()
      .use(mcp.middleware)
      .post("/echo", express.text(), (request, response) => {
        response.send(request.body);
      }),
  Hono: (mcp) =>
    express().use(
      getRequestListener(
        new Hono()
          .use(async (c, next) => (await mcp.route(c.req.raw)) ?? next())
          .post("/echo", async (c) => c.text(await c.req.text())).fetch,
        { overrideGlobalObjects: false },
      ),
    ),
};

/** `fetch` would not send another `Host`. */
async function post(url, headers) {
  const request = send(url, { method: "POST", headers }).end("hello");
  const [response] = await once(request, "response");
  return [response.statusCode, (await response.toArray()).join("")];
}

describe.each(Object.entries(applications))("under %s", (_, createApp) => {
  test("a guard's 401 points to a document that is served", async () => {
    const resource = "https://mcp.example.com/api/mcp";
    const guard = createGuard({ issuer: "https://auth.example.com", resource });
    const mcp = httpEndpoint(guard.protect(createHandler()), {
      path: "/api/mcp",
    });
    const origin = await listen(createApp(mcp), mcp);
    const refused = await fetch(`${origin}/api/mcp`, { method: "POST" });
    expect(refused.status).toBe(401);
    const [, path] = /resource_metadata="https:..[^/]+(.*?)"/.exec(
      refused.headers.get("www-authenticate"),
    );
    expect(await (await fetch(origin + path)).json()).toMatchObject({
      resource,
    });
    expect((await fetch(`${origin}/readyz`)).status).toBe(200);
  });

  test("the application's requests keep their bodies, and are neither checked nor held up", async () => {
    const setup = gate();
    const slow = { id: "a.b/c", settings: {}, setup: () => setup.opened };
    const mcp = httpEndpoint(createHandler([slow]), {
      routes: [() => undefined],
    });
    const origin = await listen(createApp(mcp), mcp);
    const plain = { "content-type": "text/plain" };
    const foreign = { host: "shop.example", origin: "https://a.example" };
    for (const headers of [plain, { ...plain, ...foreign }])
      expect(await post(`${origin}/echo`, headers)).toEqual([200, "hello"]);
    setup.open();
    expect((await post(`${origin}/mcp`, foreign))[0]).toBe(403);
    expect(await wire(`${origin}/mcp`).call("who")).toMatchObject(
      text("nobody"),
    );
  });
});

test.each([
  ["json", express.json()],
  ["raw", express.raw({ type: "*/*" })],
  ["text", express.text({ type: "*/*" })],
  ["urlencoded", express.urlencoded()],
])(
  "the middleware works under a prefix, after the parser %s",
  async (_, parser) => {
    const mcp = httpEndpoint(createHandler(), { path: "/api/mcp" });
    const app = express().use(parser).use("/api", mcp.middleware);
    const { call } = wire(`${await listen(app, mcp)}/api/mcp`);
    expect(await call("who")).toMatchObject(text("nobody"));
  },
);

test("the middleware takes its caller from request.auth", async () => {
  const mcp = httpEndpoint(createHandler());
  const auth = { token: "t", clientId: "ann", scopes: [] };
  const app = express()
    .use((request, _, next) => (Object.assign(request, { auth }), next()))
    .use(mcp.middleware);
  const { call } = wire(`${await listen(app, mcp)}/mcp`);
  expect(await call("who")).toMatchObject(text("ann"));
});

test("a path without its slash is refused, since no request would match it", () => {
  expect(() => httpEndpoint({ fetch }, { path: "mcp" })).toThrow('"/mcp"');
});

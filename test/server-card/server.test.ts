import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import {
  McpServer,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { afterAll, describe, expect, it } from "vitest";
import {
  discoverServerCards,
  reconcileCard,
  resolveRemote,
} from "../../kits/server-card/client.js";
import { serverCardRoute } from "../../kits/server-card/server.js";
import { createFetchHandler } from "../../runtimes/typescript/runtime/sdk/http.js";
import { serveHttp } from "../../runtimes/typescript/runtime/sdk/node.js";

const info = {
  name: "com.example/weather",
  version: "1.2.0",
  title: "Weather",
  description: "Forecasts.",
};

function endpoint(identity = {}, options = {}) {
  const factory = () => {
    const server = new McpServer({ ...info, ...identity });
    server.registerTool("forecast", {}, () => ({
      content: [{ type: "text", text: "Rain" }],
    }));
    return server;
  };
  return createFetchHandler(factory, { plugins: [], ...options });
}

const handler = endpoint();
const { url, close } = await serveHttp(handler, {
  routes: [await serverCardRoute(handler)],
});
afterAll(close);

describe("a served card", () => {
  it("gives its extensionsInfo to a client of the same origin", async () => {
    const extensionsInfo = {
      "com.example/hooks": { ranges: ["192.0.2.0/24"] },
    };
    const route = await serverCardRoute(handler, {
      url: "https://mcp.example.com/mcp",
      extensionsInfo,
    });
    const { cards } = await discoverServerCards("mcp.example.com", {
      fetch: (address, init) => route(new Request(address, init)),
    });
    expect(await resolveRemote(cards[0])).toMatchObject({ extensionsInfo });
  });

  it("takes a client from the origin alone to a tool", async () => {
    const { cards, refused } = await discoverServerCards(url.origin);
    const remote = await resolveRemote(cards[0]);
    const client = new Client(
      { name: "test", version: "1" },
      { versionNegotiation: { mode: "auto" } },
    );
    await client.connect(new StreamableHTTPClientTransport(remote.url));

    expect(refused).toEqual([]);
    expect(cards[0].card).toMatchObject({
      ...info,
      remotes: [
        {
          url: url.href,
          supportedProtocolVersions: [
            "2026-07-28",
            ...SUPPORTED_PROTOCOL_VERSIONS,
          ],
        },
      ],
    });
    expect((await client.callTool({ name: "forecast" })).content).toEqual([
      { type: "text", text: "Rain" },
    ]);
    expect(client.getServerCapabilities().extensions ?? {}).toEqual({});
    expect(reconcileCard(cards[0].card, client)).toEqual({
      card: cards[0].card,
      differences: [],
    });

    const [live] = cards[0].card.remotes;
    const stale = {
      ...cards[0].card,
      version: "0.9.0",
      remotes: [{ ...live, supportedProtocolVersions: ["2025-06-18"] }],
    };
    expect(reconcileCard(stale, client)).toEqual({
      card: {
        ...cards[0].card,
        remotes: [
          { ...live, supportedProtocolVersions: ["2026-07-28", "2025-06-18"] },
        ],
      },
      differences: ["version", "supportedProtocolVersions"],
    });
    await client.close();

    const plain = new Client({ name: "test", version: "1" });
    await plain.connect(new StreamableHTTPClientTransport(remote.url));
    expect(reconcileCard(cards[0].card, plain).differences).toEqual([]);
    expect(reconcileCard(stale, plain).differences).toEqual([
      "version",
      "supportedProtocolVersions",
    ]);
    await plain.close();
  });

  it.each([
    [{ legacy: "reject" }, []],
    [{ legacySessions: { max: 1 } }, SUPPORTED_PROTOCOL_VERSIONS],
  ])(
    "lists the revisions that a handler with %j answers",
    async (options, earlier) => {
      const route = await serverCardRoute(endpoint({}, options));
      const response = await route(
        new Request("http://127.0.0.1/mcp/server-card"),
      );
      const { remotes } = await response.json();
      expect(remotes[0].supportedProtocolVersions).toEqual([
        "2026-07-28",
        ...earlier,
      ]);
    },
  );

  it.each([
    ["/mcp/server-card", "application/mcp-server-card+json"],
    ["/.well-known/ai-catalog.json", "application/ai-catalog+json"],
  ])("%s is public, cacheable and typed", async (path, mediaType) => {
    const ask = (init = {}, headers = {}) =>
      fetch(new URL(path, url), {
        ...init,
        headers: { origin: "https://elsewhere.example", ...headers },
      });
    const { headers } = await ask();
    expect(Object.fromEntries(headers)).toMatchObject({
      "content-type": mediaType,
      "cache-control": "public, max-age=3600",
      "access-control-allow-origin": "*",
      "access-control-expose-headers": "ETag",
    });
    expect(
      (await ask({}, { "if-none-match": `"other", W/${headers.get("etag")}` }))
        .status,
    ).toBe(304);
    expect((await ask({}, { "if-none-match": `"other"` })).status).toBe(200);
    expect(
      (await ask({ method: "OPTIONS" })).headers.get(
        "access-control-allow-headers",
      ),
    ).toBe("Content-Type, If-None-Match");
    expect((await ask({ method: "POST" })).status).toBe(405);
  });

  it("links to the public url without its credentials, whatever Host a request has", async () => {
    const route = await serverCardRoute(endpoint({}, { responseMode: "sse" }), {
      url: "https://me:hunter2@example.com/api/mcp/",
      remotes: [{ type: "streamable-http", url: "https://example.com/mcp" }],
    });
    const catalog = await route(
      new Request("http://other.example/.well-known/ai-catalog.json"),
    );
    expect((await catalog.json()).entries).toEqual([
      {
        identifier: "urn:air:example.com:mcp:weather",
        type: "application/mcp-server-card+json",
        url: "https://example.com/api/mcp/server-card",
      },
    ]);
  });

  it("is not built from a foreign Host", async () => {
    const route = await serverCardRoute(handler);
    await expect(
      route(new Request("https://other.example/mcp/server-card")),
    ).rejects.toThrow("public url");
  });
});

describe("a card is refused at the start", () => {
  const remote = (more: object) => ({
    remotes: [
      { type: "streamable-http", url: "https://example.com/mcp", ...more },
    ],
  });

  it.each([
    [{ tools: [] }, "tools must be left to the live server"],
    [{ capabilities: {} }, "capabilities must be left"],
    [
      { url: "https://me:hunter2@example.com/mcp" },
      "remotes.0.url must not hold credentials",
    ],
    [{ url: "http://example.com/mcp" }, "must be HTTPS"],
    [
      remote({ url: "https://{tenant}.example.com/mcp?api_key=hunter2" }),
      "remotes.0.url must not hold credentials",
    ],
    [
      remote({
        headers: [{ name: "X-Key", isSecret: true, value: "hunter2" }],
      }),
      "remotes.0.headers.0 is secret",
    ],
    [
      remote({ headers: [{ name: "Authorization", value: "Bearer hunter2" }] }),
      "remotes.0.headers.0 is secret",
    ],
    [
      remote({ variables: { key: { isSecret: true, default: "hunter2" } } }),
      "remotes.0.variables.key is secret",
    ],
    [
      remote({
        headers: [
          {
            name: "Authorization",
            value: "Bearer {t}",
            variables: { t: { default: "hunter2" } },
          },
        ],
      }),
      "remotes.0.headers.0 is secret",
    ],
    [
      remote({
        url: "https://example.com/mcp?token={t}",
        variables: { t: { value: "hunter2" } },
      }),
      "remotes.0.url must not hold credentials",
    ],
    [{ maxAge: 0.5 }, "maxAge must be"],
  ])("with %j", async (options, message) => {
    const error = await serverCardRoute(handler, options).catch(
      (thrown) => thrown,
    );
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("hunter2");
  });

  it.each([
    [{ name: "weather" }, "name must match"],
    [{ version: "^1.2.0" }, "not a range"],
    [{ description: undefined }, "description is required"],
  ])("for a server that is %j", async (identity, message) => {
    await expect(serverCardRoute(endpoint(identity))).rejects.toThrow(message);
  });
});

describe("a card of a server that cannot answer", () => {
  it("gives the cause of a plugin that failed to set up", async () => {
    const setup = () => Promise.reject(new Error("The database is down"));
    const plugins = [{ id: "com.example/store", settings: {}, setup }];
    await expect(
      serverCardRoute(endpoint({}, { plugins, onerror() {} })),
    ).rejects.toThrow("failed to set up: The database is down");
  });

  it.each([
    [401, "", /HTTP 401.*guard/],
    [500, "", /HTTP 500\.$/],
    [200, '{"error":{"code":-32603,"message":"Broken"}}', /-32603: Broken/],
  ])("blames a guard only if it refuses: %i", async (status, body, message) => {
    const fetch = async () => new Response(body, { status });
    await expect(serverCardRoute({ fetch })).rejects.toThrow(message);
  });
});

it("finds no difference in the order of an icon's keys", () => {
  const [src, mimeType] = ["https://example.com/a.png", "image/png"];
  const client = {
    getDiscoverResult: () => ({ supportedVersions: [] }),
    getServerVersion: () => ({ ...info, icons: [{ src, mimeType }] }),
  };
  const card = { ...info, icons: [{ mimeType, src }] };
  expect(reconcileCard(card, client).differences).toEqual([]);
});

import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, it } from "vitest";
import {
  discoverServerCards,
  resolveRemote,
} from "../../kits/server-card/client.js";

// No request leaves these tests: both `fetch` and `lookup` are injected.

const card = {
  $schema:
    "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
  name: "com.example/weather",
  version: "1.0.0",
  description: "Forecasts.",
};
const entry = (more: object) => ({
  identifier: "urn:air:example.com:mcp:weather",
  type: "application/mcp-server-card+json",
  ...more,
});
const lookup = async (hostname: string) =>
  hostname.startsWith("inside.")
    ? ["93.184.216.34", "10.0.0.5"]
    : ["93.184.216.34"];

async function discover(
  entries: object[],
  pages = {},
  { start = "example.com", ...options } = {},
) {
  const asked = [];
  const fetch = async (url: URL, init: RequestInit) => {
    if (url.pathname === "/.well-known/ai-catalog.json")
      return Response.json({ specVersion: "1.0", entries });
    asked.push(url.href);
    return pages[url.href]?.(init) ?? Response.json(card);
  };
  const { cards, refused } = await discoverServerCards(start, {
    fetch,
    lookup,
    ...options,
  });
  return { cards, asked, reasons: refused.map(({ error }) => error.message) };
}

describe("extensionsInfo", () => {
  const extensionsInfo = { "com.example/hooks": { ranges: ["192.0.2.0/24"] } };
  const withInfo = (
    url = "https://example.com/mcp",
    info = extensionsInfo,
  ) => ({
    ...card,
    remotes: [{ type: "streamable-http", url, extensionsInfo: info }],
  });
  const pages = {
    "https://example.com/card": () => Response.json(withInfo()),
    "https://example.com/moved": () =>
      Response.redirect("https://example.com/card"),
    "https://example.com/away": () =>
      Response.redirect("https://host.example/back"),
    "https://host.example/back": () =>
      Response.redirect("https://example.com/card"),
    "https://host.example/card": () => Response.json(withInfo()),
    "https://example.com:8443/card": () => Response.json(withInfo()),
    "https://example.com/followed": () =>
      Object.defineProperty(Response.json(withInfo()), "redirected", {
        value: true,
      }),
    "https://example.com/tenants": () =>
      Response.json(withInfo("https://{host}/mcp")),
    "http://127.0.0.1:1/card": () =>
      Response.json(withInfo("http://127.0.0.1:1/mcp")),
  };
  async function resolveInfo(
    link,
    { start = "example.com", variables = {} } = {},
  ) {
    const { cards } = await discover([entry(link)], pages, { start });
    return (await resolveRemote(cards[0], { lookup, variables }))
      .extensionsInfo;
  }

  it.each([
    ["the endpoint's origin", { url: "/card" }, {}],
    ["a redirect within that origin", { url: "/moved" }, {}],
    [
      "that origin, by another's catalog",
      { url: "https://example.com/card" },
      { start: "list.example" },
    ],
    [
      "the origin that the variables give",
      { url: "/tenants" },
      { variables: { host: "example.com" } },
    ],
  ])("is trusted from %s", async (_, link, options) => {
    expect(await resolveInfo(link, options)).toEqual(extensionsInfo);
  });

  it.each([
    ["inside a catalog", { data: withInfo() }, {}],
    ["another host", { url: "https://host.example/card" }, {}],
    ["another port", { url: "https://example.com:8443/card" }, {}],
    [
      "a redirect from another origin",
      { url: "https://host.example/back" },
      {},
    ],
    ["a redirect away and back", { url: "/away" }, {}],
    ["a fetch that followed redirects itself", { url: "/followed" }, {}],
    [
      "another origin than the variables give",
      { url: "/tenants" },
      { variables: { host: "acme.example.com" } },
    ],
    ["plain HTTP", { url: "/card" }, { start: "http://127.0.0.1:1" }],
  ])("is withheld if it came from %s", async (_, link, options) => {
    expect(await resolveInfo(link, options)).toBeUndefined();
  });

  it("is refused with a key that is no identifier, or with a private key", async () => {
    const key = { kty: "OKP", crv: "Ed25519", x: "public" };
    const { cards, reasons } = await discover(
      [
        { hooks: {} },
        { "com.example/hooks": { keys: [{ ...key, d: "hush" }] } },
        { "com.example/hooks": { keys: [key] } },
      ].map((info) => entry({ data: withInfo(undefined, info) })),
    );
    expect(cards).toHaveLength(1);
    expect(reasons).toEqual([
      expect.stringContaining(
        "extensionsInfo.hooks must be named by an extension's identifier",
      ),
      "Invalid Server Card: remotes.0.extensionsInfo.com.example/hooks must hold only public keys",
    ]);
  });
});

describe("discovery", () => {
  it("gives linked and embedded cards, and passes over other types of entry", async () => {
    const entries = [
      entry({ url: "https://host.example/card" }),
      { type: "text/html", url: "https://example.com/" },
      entry({ data: card }),
      entry({ url: "/card" }),
    ];
    const { cards, reasons } = await discover(entries);
    expect(cards.map(({ source }) => source.href)).toEqual([
      "https://host.example/card",
      "https://example.com/.well-known/ai-catalog.json",
      "https://example.com/card",
    ]);
    expect(reasons).toEqual([]);
  });

  it("keeps the good cards beside bad entries", async () => {
    const { cards, reasons } = await discover([
      entry({ data: { ...card, tools: [] } }),
      entry({ data: card, url: "/card" }),
      entry({ data: card }),
    ]);
    expect(cards).toHaveLength(1);
    expect(reasons).toEqual([
      expect.stringContaining("tools"),
      expect.stringContaining("catalog entry"),
    ]);
  });

  it.each([
    "http://host.example/card",
    "file:///card",
    "https://me:secret@host.example/card",
    "https://localhost/card",
    "https://app.localhost./card",
    "https://127.0.0.1/card",
    "https://0x7f.1/card",
    "https://0.0.0.0/card",
    "https://10.1.2.3/card",
    "https://169.254.1.1/card",
    "https://100.64.0.1/card",
    "https://[::1]/card",
    "https://[::ffff:192.168.0.1]/card",
    "https://[fd00::1]/card",
    "https://inside.example/card",
  ])(
    "never follows a link or a redirect from a public origin to %s",
    async (url) => {
      const redirect = () =>
        new Response(null, { status: 302, headers: { location: url } });
      const { asked, reasons } = await discover(
        [entry({ url }), entry({ url: "/moved" })],
        { "https://example.com/moved": redirect },
      );
      expect(asked).toEqual(["https://example.com/moved"]);
      expect(reasons).toHaveLength(2);
    },
  );

  it("follows a link to a private host that the caller trusts", async () => {
    const { cards } = await discover(
      [entry({ url: "https://inside.example/card" })],
      {},
      { trustedHosts: ["inside.example"] },
    );
    expect(cards).toHaveLength(1);
  });

  it("allows HTTP only while it stays on the loopback where it started", async () => {
    const back = () => Response.redirect("http://127.0.0.1:2/secret");
    const entries = [
      entry({ url: "http://localhost:2/card" }),
      entry({ url: "https://host.example/back" }),
    ];
    const { cards, asked } = await discover(
      entries,
      { "https://host.example/back": back },
      { start: "http://127.0.0.1:1" },
    );
    expect(cards).toHaveLength(1);
    expect(asked).not.toContain("http://127.0.0.1:2/secret");
    await expect(
      discover([], {}, { start: "http://example.com" }),
    ).rejects.toThrow("is not HTTPS");
  });

  it.each([
    [
      "endless",
      () =>
        new Response(
          new ReadableStream({
            pull: (stream) => stream.enqueue(new Uint8Array(65536)),
          }),
        ),
      "larger than",
    ],
    [
      "circular",
      () => Response.redirect("https://example.com/card"),
      "redirects more than 3",
    ],
    ["not JSON", () => new Response("<html>"), "is not JSON"],
    ["missing", () => new Response(null, { status: 404 }), "HTTP 404"],
  ])("gives up on a card that is %s", async (_, page, reason) => {
    const { reasons } = await discover([entry({ url: "/card" })], {
      "https://example.com/card": page,
    });
    expect(reasons).toEqual([expect.stringContaining(reason)]);
  });

  it("gives up on a name that never resolves", async () => {
    const options = {
      lookup: () => new Promise(() => undefined),
      timeout: 200,
    };
    const { reasons } = await discover(
      [entry({ url: "https://slow.example/card" })],
      {},
      options,
    );
    expect(reasons).toEqual([expect.stringContaining("timeout")]);
  });

  it("names the address that it cannot reach", async () => {
    const fetch = () => Promise.reject(new TypeError("fetch failed"));
    await expect(discoverServerCards("example.com", { fetch })).rejects.toThrow(
      "https://example.com/.well-known/ai-catalog.json cannot be reached",
    );
  });

  it("gives up on a body that never comes, also after a garbage collection", async () => {
    setFlagsFromString("--expose-gc");
    setTimeout(runInNewContext("gc"));
    const fetch = async () => new Response(new ReadableStream());
    await expect(
      discoverServerCards("example.com", { fetch, timeout: 100 }),
    ).rejects.toThrow("timeout");
  });
});

describe("a remote", () => {
  const remote = {
    type: "streamable-http",
    url: "https://{tenant}.example.com/{region}/mcp",
    variables: {
      tenant: { default: "shared" },
      region: { choices: ["eu", "us/east"] },
    },
    headers: [
      { name: "Authorization", isRequired: true, value: "Bearer {token}" },
      { name: "X-Trace", value: "{trace}" },
      { name: "X-Team" },
    ],
  };
  const resolve = (variables: object, more = {}) =>
    resolveRemote(
      {
        card: { ...card, remotes: [{ ...remote, ...more }] },
        source: new URL("https://example.com/card"),
      },
      { variables, lookup },
    );

  it("is filled in from the user's values and the card's defaults", async () => {
    const { url, headers } = await resolve({
      region: "us/east",
      token: "$&",
      "X-Team": "blue",
    });
    expect(url.href).toBe("https://shared.example.com/us%2Feast/mcp");
    expect(headers).toEqual({ Authorization: "Bearer $&", "X-Team": "blue" });
  });

  it("may start with a whole base URL", async () => {
    const { url } = await resolve(
      { base: "https://host.example:8443/a", token: "t" },
      { url: "{base}/mcp" },
    );
    expect(url.href).toBe("https://host.example:8443/a/mcp");
  });

  it.each([
    [{ token: "t" }, "needs a value for region"],
    [{ region: "eu" }, "needs a value for token"],
    [{ region: "mars", token: "t" }, "region must be one of"],
    [{ region: "eu", token: "t", tenant: "other.example/" }, "do not make"],
    [{ region: "eu", token: "t", tenant: "inside" }, "private address"],
    [{ region: "eu", token: "t\r\nX-Admin: 1" }, "a header cannot carry"],
  ])("refuses %j", async (variables, message) => {
    await expect(resolve(variables)).rejects.toThrow(message);
  });
});

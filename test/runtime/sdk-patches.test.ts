import { once } from "node:events";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import {
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import {
  createMcpHandler,
  inputRequired,
  McpServer,
  PerRequestHTTPServerTransport,
  ProtocolError,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import {
  serveStdio as serveSdkStdio,
  StdioServerTransport,
} from "@modelcontextprotocol/server/stdio";
import { INVALID_SPAN_CONTEXT, trace } from "@opentelemetry/api";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  createFetchHandler,
  serveHttp,
  serveStdio,
} from "#runtime/sdk/server.js";
import { archiveHandlers, load, QUEUED, READER } from "./samples.js";
import { ANYTHING, connect, INFO, start, text } from "./wire.js";

const { archivePlugin } = await load("archive/server");
const { archiveClient } = await load("archive/client");

// When one of these fails, the SDK has closed the gap, and the patch that it names can go.
describe("the SDK by itself", () => {
  async function bare(register = () => {}, options = {}, clientOptions = {}) {
    const { url, close } = await serveHttp(
      createMcpHandler(() => {
        const server = new McpServer(INFO, {
          capabilities: { tools: { listChanged: true }, resources: {} },
          ...options,
        });
        register(server);
        return server;
      }),
    );
    onTestFinished(close);
    return (
      await connect(new StreamableHTTPClientTransport(url), clientOptions)
    ).client;
  }

  test("gives no cure for a tool's name that is taken (server/tools.ts)", () => {
    const server = new McpServer(INFO);
    const register = () => server.registerTool("a", {}, () => text("a"));
    register();
    expect(register).toThrow(/^Tool a is already registered$/);
  });

  test("does not ask for the new revision by default (client/negotiation.ts)", async () => {
    const client = await bare(undefined, {}, { versionNegotiation: undefined });
    expect(client.getProtocolEra()).toBe("legacy");
  });

  test("sends -32602 in place of -32002 (server/error-codes.ts)", async () => {
    const client = await bare(({ server }) =>
      server.setRequestHandler("a.b/get", ANYTHING, () => {
        throw new ProtocolError(-32002, "No such group");
      }),
    );
    await expect(
      client.request({ method: "a.b/get" }, ANYTHING.params),
    ).rejects.toMatchObject({ code: -32602 });
  });
  const answering = (handler) =>
    bare(({ server }) => server.setRequestHandler("a/b", ANYTHING, handler));
  const ask = (client, options, params) =>
    client.request({ method: "a/b", params }, ANYTHING.params, options);

  test("refuses an extension's result kind (server/result-kinds.ts)", async () => {
    await expect(ask(await answering(() => QUEUED))).rejects.toMatchObject({
      code: -32603,
    });
  });

  test("lets nothing wrap `subscriptions/listen`, and drops an extension's filter (server/listen.ts)", async () => {
    const client = await bare();
    const received = vi.spyOn(client.transport, "onmessage");
    await client.listen({ noteIds: ["a"], toolsListChanged: true });
    expect(received.mock.calls[0][0].params.notifications).toEqual({
      toolsListChanged: true,
    });
    expect(() =>
      new Server(INFO).use("subscriptions/listen", () => ({})),
    ).toThrow("before middleware");
  });

  test("gives a result of middleware no cache hints (server/cache-hints.ts)", async () => {
    const client = await bare(
      ({ server }) => server.use("resources/read", () => ({ contents: [] })),
      { cacheHints: { "resources/read": { ttlMs: 500 } } },
    );
    expect((await client.readResource({ uri: "a://b" })).ttlMs).toBe(0);
  });

  test("hides a legacy connection's rounds of input from middleware (server/input-rounds.ts)", async () => {
    const seen = [];
    const register = (server) => {
      server.registerTool("a", {}, ({ mcpReq }) =>
        mcpReq.requestState()
          ? text("done")
          : inputRequired({ requestState: "s" }),
      );
      server.server.use("tools/call", async (request, ctx, next) => {
        seen.push(await next(request, ctx));
        return seen.at(-1);
      });
    };
    const client = await bare(register, {}, { versionNegotiation: undefined });
    await client.callTool({ name: "a" });
    expect(seen).toEqual([text("done")]);
  });

  test("makes a result of a tool's JSON-RPC error (server/tool-errors.ts)", async () => {
    const client = await bare((server) =>
      server.registerTool("a", {}, () => {
        throw new ProtocolError(-32602, "No");
      }),
    );
    expect(await client.callTool({ name: "a" })).toMatchObject({
      ...text("No"),
      isError: true,
    });
  });

  test("does not wait for a client to read (server/backpressure.ts)", async () => {
    const transport = new PerRequestHTTPServerTransport({
      classification: { era: "modern" },
      responseMode: "sse",
    });
    onTestFinished(() => transport.close());
    transport.onmessage = () => {};
    await transport.start();
    await transport.handleMessage({ jsonrpc: "2.0", id: 1, method: "a/b" });
    const sent = transport.send(
      { jsonrpc: "2.0", method: "a/c" },
      { relatedRequestId: 1 },
    );
    expect(await Promise.race([sent, setImmediate("waits")])).toBeUndefined();
  });

  test("never answers with a result that is not JSON (server/transport.ts)", async () => {
    const onerror = vi.fn();
    const client = await bare(({ server }) => {
      server.onerror = onerror;
      server.setRequestHandler("a/b", ANYTHING, () => ({ size: 1n }));
    });
    const stop = new AbortController();
    const answer = ask(client, { signal: stop.signal });
    await vi.waitFor(() => expect(onerror).toHaveBeenCalled(), 20_000);
    await client.listTools();
    stop.abort("unanswered");
    await expect(answer).rejects.toThrow("unanswered");
  });

  test("runs a server's own middleware before any that is added later (server/request-context.ts)", async () => {
    const order = [];
    const client = await bare(({ server }) => {
      for (const name of ["own", "later"])
        server.use(
          "tools/list",
          (request, ctx, next) => (order.push(name), next(request, ctx)),
        );
    });
    await client.listTools();
    expect(order).toEqual(["own", "later"]);
  });

  test("traces no request of a server that was made without its option (server/instrumentation.ts)", async () => {
    const startSpan = vi.fn(() => trace.wrapSpanContext(INVALID_SPAN_CONTEXT));
    trace.setGlobalTracerProvider({ getTracer: () => ({ startSpan }) });
    onTestFinished(() => trace.disable());
    await bare();
    expect(startSpan).not.toHaveBeenCalled();
    await bare(undefined, { openTelemetry: true });
    expect(startSpan).toHaveBeenCalled();
  });

  test("shows middleware another URI than the one that it serves (server/resources.ts)", async () => {
    const seen = [];
    const client = await bare((server) => {
      server.registerResource("a", "doc://files/a", {}, ({ href }) => ({
        contents: [{ uri: href, text: "" }],
      }));
      server.server.use(
        "resources/read",
        (request, ctx, next) => (
          seen.push(request.params.uri),
          next(request, ctx)
        ),
      );
    });
    const { contents } = await client.readResource({
      uri: "DOC://files/b/../a",
    });
    expect([seen, contents[0].uri]).toEqual([
      ["DOC://files/b/../a"],
      "doc://files/a",
    ]);
  });

  test("holds what a tool returns to the shape of a complete result (server/callback-results.ts)", async () => {
    const client = await bare((server) =>
      server.registerTool("a", {}, () => ({ ...QUEUED, content: "its own" })),
    );
    await expect(client.callTool({ name: "a" })).rejects.toThrow(
      "Invalid tools/call result",
    );
  });

  test("lists only the fields of a tool that it knows (server/added-fields.ts)", async () => {
    const client = await bare((server) =>
      server.registerTool("a", { added: 1 }, () => text("")),
    );
    const { tools } = await client.request(
      { method: "tools/list" },
      ANYTHING.params,
    );
    expect(Object.keys(tools[0])).toEqual(["name", "inputSchema"]);
  });

  test("does not answer for a capability that is advertised with no definition (server/empty-lists.ts)", async () => {
    const client = await bare(({ server }) =>
      server.registerCapabilities({ prompts: {} }),
    );
    await expect(client.listPrompts()).rejects.toThrow("Method not found");
  });

  test("gives status 200 to a handler's -32601 (server/http-status.ts)", async () => {
    const client = await answering(() => {
      throw new ProtocolError(-32601, "Method not found");
    });
    // Under status 404 the client would throw an SdkHttpError.
    await expect(ask(client)).rejects.toBeInstanceOf(ProtocolError);
  });

  test("keeps the stream of a cancelled request open (server/cancelled-requests.ts)", async () => {
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => "s",
    });
    const server = new McpServer(INFO);
    server.registerTool("a", {}, () => new Promise(() => {}));
    await server.connect(transport);
    onTestFinished(() => server.close());
    const headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-session-id": "s",
    };
    const post = (message) =>
      transport.handleRequest(
        new Request("http://localhost", { method: "POST", headers }),
        {
          parsedBody: { jsonrpc: "2.0", ...message },
        },
      );
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: INFO,
    };
    await post({ id: 0, method: "initialize", params });
    const response = await post({
      id: 1,
      method: "tools/call",
      params: { name: "a" },
    });
    await post({ method: "notifications/cancelled", params: { requestId: 1 } });
    await setImmediate();
    expect(await Promise.race([response.text(), setImmediate("open")])).toBe(
      "open",
    );
  });

  test("takes a notification for the start of a legacy connection, and sends nothing once its input has ended (server/stdio.ts)", async () => {
    const input = new PassThrough();
    const transport = new StdioServerTransport(input, new PassThrough());
    const factory = vi.fn(() => new McpServer(INFO));
    serveSdkStdio(factory, { transport });
    input.write('{"jsonrpc":"2.0","method":"a/b"}\n');
    await expect.poll(() => factory.mock.calls).toEqual([[{ era: "legacy" }]]);
    await once(input.end(), "end");
    await expect(
      transport.send({ jsonrpc: "2.0", method: "a/c" }),
    ).rejects.toThrow("closed");
  });

  test("refuses a new kind of input request that has a handler (client/input-requests.ts)", async () => {
    const client = await bare(({ server }) =>
      server.use("tools/call", () => ({
        resultType: "input_required",
        inputRequests: { a: { method: "a/b" } },
      })),
    );
    client.setRequestHandler("a/b", ANYTHING, () => ({}));
    await expect(client.callTool({ name: "a" })).rejects.toMatchObject({
      code: "INVALID_RESULT",
    });
  });

  test("removes a tool's unknown fields (client/listed-fields.ts)", async () => {
    const tool = { name: "a", inputSchema: { type: "object" } };
    const client = await bare(({ server }) =>
      server.use("tools/list", () => ({ tools: [{ ...tool, added: 1 }] })),
    );
    expect((await client.listTools()).tools).toEqual([tool]);
  });

  test("drops an `Mcp-Name` that is given with a request (client/name-header.ts)", async () => {
    const client = await answering((_, { http }) => ({
      name: http.req.headers.get("mcp-name"),
    }));
    const { name } = await ask(client, { headers: { "Mcp-Name": "n" } });
    expect(name).toBeNull();
  });

  test("keeps back a result of an unknown kind, and the error under a 404 (client/exchange.ts)", async () => {
    const client = await bare((server) =>
      server.registerTool("a", {}, () => ({ ...QUEUED, content: [] })),
    );
    const { data } = await client
      .callTool({ name: "a" })
      .catch((error) => error);
    expect(data).toEqual({
      resultType: QUEUED.resultType,
      method: "tools/call",
    });
    await expect(ask(client)).rejects.toBeInstanceOf(SdkHttpError);
  });
});

describe("an SDK in which a private part has moved", () => {
  function remove(owner, member) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, member);
    Reflect.deleteProperty(owner, member);
    onTestFinished(() => void Object.defineProperty(owner, member, descriptor));
  }

  test.each([
    [McpServer, "executeToolHandler"],
    [PerRequestHTTPServerTransport, "drained"],
  ])("is refused when a server starts (%#)", (owner, member) => {
    remove(owner.prototype, member);
    for (const entry of [createFetchHandler, serveStdio])
      expect(() => entry(() => new McpServer(INFO), { plugins: [] })).toThrow(
        `has no ${owner.name}.${member}. Install version 2.6`,
      );
  });

  test("is refused by a client before it sends a wrong request", async () => {
    const { client } = await start("http", {
      plugins: [archivePlugin({ handlers: archiveHandlers })],
    });
    remove(client.transport, "_fetch");
    await expect(
      archiveClient(client, READER).open({ name: "a" }),
    ).rejects.toThrow("has no StreamableHTTPClientTransport._fetch");
  });
});

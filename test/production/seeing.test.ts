import { AsyncLocalStorage } from "node:async_hooks";
import { inspect } from "node:util";
import { McpServer } from "@modelcontextprotocol/server";
import {
  context,
  metrics,
  propagation,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-node";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { notesClient } from "#generated/notes/client.js";
import {
  createFetchHandler,
  notesPlugin,
  rpcError,
} from "#generated/notes/server.js";
import { testClient } from "#runtime/sdk/testing.js";
import { withTasks } from "../../kits/tasks/client.js";
import { sqliteStore, taskTool } from "../../kits/tasks/server.js";
import {
  ask,
  connect,
  eventually,
  held,
  idempotent,
  serve,
  TASKS,
  text,
  wire,
  word,
} from "../tasks/server.js";
import { describeStores } from "../tasks/stores.js";

const NOTES = "com.example/notes";
const auth = {
  token: "s3cret",
  clientId: "app",
  scopes: ["read"],
  extra: { sub: "ann", key: "s3cret" },
};
const caller = { clientId: "app", subject: "ann", scopes: ["read"] };
const fail = () => {
  throw new Error("Broken");
};
const notes = (options = {}) =>
  notesPlugin({
    settings: { version: 1 },
    handlers: { get: () => ({ note: null }), save: fail },
    ...options,
  });
const other = (hooks) => ({ id: "com.example/other", settings: {}, ...hooks });

describe("onerror", () => {
  const save = (client) =>
    notesClient(client).save({ note: { id: "a", text: "s3cret" } });
  const list = (client) => client.listResources();
  const passOn = (params, _, next) => next(params);
  const resources = { list: () => [], read: () => undefined };

  test.each([
    ["a handler", [notes()], save, "com.example/notes.save", NOTES],
    [
      "a handler inside another's around",
      [
        other({
          requires: [NOTES],
          around: { "com.example/notes.save": passOn },
        }),
        notes(),
      ],
      save,
      "com.example/notes.save",
      NOTES,
    ],
    [
      "an around",
      [
        notes({ around: { "resources/list": passOn } }),
        other({ resources, around: { "resources/list": fail } }),
      ],
      list,
      "resources/list",
    ],
    [
      "an initEvent",
      [
        notes(),
        other({
          initEvent: ({ request }) =>
            request.headers.get("mcp-method") === "com.example/notes.save"
              ? fail()
              : {},
        }),
      ],
      save,
      "com.example/notes.save",
    ],
    [
      "a decorator",
      [other({ resources, decorate: { resources: fail } })],
      list,
      "resources/list",
    ],
    [
      "a plugin's resources",
      [other({ resources: { ...resources, list: fail } })],
      list,
      "resources/list",
    ],
  ])(
    "is told the method, the extension and the caller for a fault in %s",
    async (_, plugins, call, method, extension = "com.example/other") => {
      const onerror = vi.fn();
      const client = await testClient(plugins, { caller: auth, onerror });
      onTestFinished(() => client.close());
      await expect(call(client)).rejects.toMatchObject({ code: -32603 });
      expect(onerror.mock.calls).toEqual([
        [new Error("Broken"), { method, extension, caller }],
      ]);
    },
  );

  test("gets an empty context with the SDK's own faults", async () => {
    const onerror = vi.fn();
    const handler = createFetchHandler(
      () => new McpServer({ name: "a", version: "1" }),
      { plugins: [], onerror },
    );
    await handler.fetch(
      new Request("http://localhost/mcp", { method: "POST", body: "{" }),
    );
    expect(onerror.mock.calls).toEqual([[expect.any(Error), {}]]);
  });

  test("is told the task of a tool that fails, and of a request that the store fails", async () => {
    const store = await sqliteStore(":memory:");
    const server = await serve([taskTool("broken", {}, fail)], { store });
    const client = wire(server.url, { auth });
    const taskId = await client.start("broken");
    await client.until(taskId, { status: "failed" });
    await wire(server.url, { auth, capabilities: {} }).call("broken");
    store.get = async () => fail();
    await client.get(taskId);
    expect(server.contexts).toEqual([
      {
        method: "tools/call",
        extension: TASKS,
        caller,
        tool: "broken",
        taskId,
      },
      {
        method: "tools/call",
        extension: TASKS,
        caller,
        tool: "broken",
        taskId: expect.any(String),
      },
      { method: "tasks/get", extension: TASKS, caller, taskId },
    ]);
  });
});

test("aroundRun restores each caller's tenant, in a direct run and after a restart", async () => {
  const tenant = new AsyncLocalStorage();
  const aroundRun = (task, run) =>
    tenant.run(`${task.caller.clientId} ${task.tool}`, run);
  const whose = taskTool("whose", idempotent, async (args, task) => {
    if (task.caller.clientId !== "c") await ask.run(args, task);
    return text(tenant.getStore());
  });
  const as = ({ url }, clientId, options = {}) =>
    wire(url, { auth: { ...auth, clientId }, ...options });
  const first = await serve([whose], { aroundRun });
  expect(
    await as(first, "c", { capabilities: {} }).call("whose"),
  ).toMatchObject(text("c whose"));
  const taskIds = {
    a: await as(first, "a").start("whose"),
    b: await as(first, "b").start("whose"),
  };
  await first.close();
  const second = await serve([whose], { aroundRun, place: first.place });
  await Promise.all(
    Object.entries(taskIds).map(async ([name, taskId]) => {
      const client = as(second, name);
      await client.until(taskId, { status: "input_required" });
      await client.update(taskId, { q: word("go") });
      await client.until(taskId, { result: text(`${name} whose`) });
    }),
  );
});

/** Registers the real SDK until the test ends. */
function openTelemetry() {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({
    spanProcessors: [new SimpleSpanProcessor(exporter)],
  }).register();
  const reader = new (class extends MetricReader {
    async onForceFlush() {}
    async onShutdown() {}
  })();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() =>
    [trace, metrics, context, propagation].forEach((api) => api.disable()),
  );
  return {
    spans: (name) =>
      exporter.getFinishedSpans().filter((span) => !name || span.name === name),
    /** A metric's values, by one of its attributes. */
    async metric(name, attribute) {
      const { resourceMetrics, errors } = await reader.collect();
      expect(errors).toEqual([]);
      const found = resourceMetrics.scopeMetrics
        .flatMap(({ metrics }) => metrics)
        .find(({ descriptor }) => descriptor.name === name);
      return Object.fromEntries(
        found.dataPoints.map(({ attributes, value }) => [
          attributes[attribute],
          value.count ?? value,
        ]),
      );
    },
  };
}

const traceId = "0af7651916cd43dd8448eb211c80319c";
const _meta = { traceparent: `00-${traceId}-b7ad6b7169203331-01` };

test("an extension's request gets a span and a duration, unless its server says no", async () => {
  const { spans, metric } = openTelemetry();
  for (const options of [
    {},
    { openTelemetry: true },
    { openTelemetry: false },
  ]) {
    const client = await testClient([notes()], {
      server: () => new McpServer({ name: "a", version: "1" }, options),
    });
    await notesClient(client).get({ id: "a", _meta });
    await client.close();
  }
  const child = {
    kind: SpanKind.SERVER,
    parentSpanContext: { traceId, spanId: "b7ad6b7169203331" },
  };
  expect(spans("com.example/notes.get")).toMatchObject([child, child]);
  expect(
    await metric("mcp.server.operation.duration", "mcp.method.name"),
  ).toMatchObject({ "com.example/notes.get": 2 });
});

test("nothing records an argument, a result or a token, and a subscription has its public name", async () => {
  const { spans } = openTelemetry();
  const inputSchema = z.object({ key: z.string() });
  const tools = [
    taskTool(
      "echo",
      { inputSchema },
      async ({ key }, task) => (await ask.run({}, task), text(key)),
    ),
    taskTool("quote", { inputSchema }, ({ key }) =>
      Promise.reject(rpcError(7, key)),
    ),
  ];
  const server = await serve(tools);
  const tasks = withTasks(await connect(server.url, { auth }), {
    onInput: () => word("s3cret"),
  });
  await tasks.callTool({ name: "echo", arguments: { key: "s3cret" } });
  await expect(
    tasks.callTool({ name: "quote", arguments: { key: "s3cret" } }),
  ).rejects.toThrow("s3cret");
  await server.close();
  expect(spans("task quote")).toMatchObject([
    {
      status: { code: SpanStatusCode.ERROR },
      attributes: { "error.type": "7" },
    },
  ]);
  expect(spans().map(({ name }) => name)).toContain("subscriptions/listen");
  const recorded = spans().map(
    ({ name, attributes, events, status, links }) => ({
      name,
      attributes,
      events,
      status,
      links,
    }),
  );
  expect(
    inspect(recorded, { depth: null, maxArrayLength: null }),
  ).not.toContain("s3cret");
});

test("a task made where nothing traces still links to its client's span, unless that is malformed", async () => {
  const { tool, run } = held(idempotent);
  const first = await serve([tool]);
  for (const traceparent of [_meta.traceparent, "00-nonsense"])
    await first.call("held", {}, { _meta: { traceparent } });
  await run(1);
  await first.close();
  const { spans } = openTelemetry();
  await serve([taskTool("held", idempotent, () => text("done"))], {
    place: first.place,
  });
  await eventually(() => expect(spans("task held")).toHaveLength(2));
  expect(spans("task held").flatMap(({ links }) => links)).toMatchObject([
    { context: { traceId } },
  ]);
});

describeStores("OpenTelemetry", (kind) => {
  test("links each attempt to the request that made the task, across a restart", async () => {
    const { spans } = openTelemetry();
    const { tool, run } = held(idempotent);
    const first = await serve([tool], { kind });
    const { taskId } = await first.call("held", {}, { _meta });
    const interrupted = await run(0);
    await first.close();
    interrupted.finish("too late");
    const querying = taskTool(
      "held",
      idempotent,
      () => (trace.getTracer("app").startSpan("query").end(), text("done")),
    );
    await (
      await serve([querying], { kind, place: first.place })
    ).until(taskId, { status: "completed" });

    const request = spans("tools/call held")[0].spanContext();
    expect(request.traceId).toBe(traceId);
    const attempt = (number, outcome) => ({
      kind: SpanKind.CONSUMER,
      parentSpanContext: undefined,
      links: [{ context: { traceId, spanId: request.spanId } }],
      attributes: {
        "mcp.task.id": taskId,
        "mcp.task.attempt": number,
        "mcp.task.outcome": outcome,
      },
    });
    expect(spans("task held")).toMatchObject([
      attempt(1, "aborted"),
      attempt(2, "completed"),
    ]);
    expect(spans("query")[0].parentSpanContext.spanId).toBe(
      spans("task held")[1].spanContext().spanId,
    );
  });

  test("measures the queue and the outcomes, though it is registered after the start", async () => {
    const { tool, run } = held();
    const server = await serve([tool, ask, taskTool("broken", {}, fail)], {
      kind,
      maxRunning: 1,
    });
    const { metric } = openTelemetry();
    await server.until(await server.start("broken"), { status: "failed" });
    await server.until(await server.start("ask"), { status: "input_required" });
    const began = Date.now();
    const running = await server.start("held");
    await run(0);
    const [cancelled] = [
      await server.start("held"),
      await server.start("held"),
    ];
    expect(await metric("mcp.task.queue.depth", "mcp.task.state")).toEqual({
      queued: 2,
      running: 1,
      input_required: 1,
    });
    const ages = await metric("mcp.task.oldest.age", "mcp.task.state");
    expect(ages.input_required).toBeGreaterThan(ages.running);
    expect(ages.running).toBeGreaterThan(0);
    expect(ages.running).toBeLessThanOrEqual((Date.now() - began) / 1000);

    await server.cancel(cancelled);
    await server.cancel(cancelled);
    (await run(0)).finish("done");
    await server.until(running, { status: "completed" });
    await eventually(async () =>
      expect(await metric("mcp.task.outcomes", "mcp.task.outcome")).toEqual({
        failed: 1,
        cancelled: 1,
        completed: 1,
      }),
    );
    expect(await metric("mcp.task.run.duration", "gen_ai.tool.name")).toEqual({
      broken: 1,
      held: 1,
    });
    // A closed store must not be asked again, which would be an error of the collection.
    await server.close();
    await metric("mcp.task.outcomes");
  });
});

import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { EventsClientExtension } from "@modelcontextprotocol/client/ext/events";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { EventsExtension } from "@modelcontextprotocol/server/ext/events";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { generate, lint, probe, vectors } from "../../generator/index.js";
import { serveHttp } from "../../runtimes/typescript/runtime/sdk/server.js";
import { listPassed, listChecks } from "../probe/outcomes.js";
import { compile } from "../support/compile.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";

const INFO = { name: "test", version: "1.0.0" };
const OWN = [
  "./paywall",
  "./variants",
  "./secrets",
  "./annotations",
  "./upload",
];
const cwd = scratch();
const load = (file) => import(join(cwd, `${file}.ts`));
const text = (text) => ({ content: [{ type: "text", text }] });
let sources;

beforeAll(async () => {
  cpSync(join(repository, "examples/extensions"), cwd, {
    recursive: true,
    filter: (path) => !path.endsWith("generated"),
  });
  sources = readFiles(cwd);
  const { warnings } = await generate({ cwd, format: false, reference: true });
  expect(warnings).toEqual([]);
});

async function connect(handler, options = {}) {
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  const client = new Client(INFO, {
    versionNegotiation: { mode: "auto" },
    ...options,
  });
  await client.connect(new StreamableHTTPClientTransport(url));
  onTestFinished(() => client.close());
  return { client, url: url.href, close };
}

/** An example's server over HTTP, a connected client, and the exports of the example's client.ts. */
async function start(name, { args = [], options = {} } = {}) {
  const handler = (await load(`${name}/server`))[`${name}Server`](...args);
  return {
    ...(await connect(handler, options)),
    ...(await load(`${name}/client`)),
  };
}

/** The checks that a probe of an example passes. None may fail. */
async function probed(name, url, calls) {
  const report = await probe({
    cwd,
    inputs: [`./${name}`],
    url,
    calls,
    timeoutMs: 60_000,
  });
  expect(listChecks("failed", report)).toEqual([]);
  return listPassed(report);
}

test("the examples compile, with no cast", async () => {
  expect(await compile(cwd)).toBe("");
  const code = Object.entries(sources).filter(([path]) => path.endsWith(".ts"));
  const casts = /^(?!import|\s*(\/\/|\/?\*)).*(\bas\b|\bany\b|@ts-)/m;
  expect(code.filter(([, text]) => casts.test(text))).toEqual([]);
});

test("the demo runs them all", async () => {
  const { stdout, stderr } = await run(
    process.execPath,
    typescriptArgs("demo.ts"),
    { cwd },
  );
  expect(stdout, stderr).toMatch(
    /A cup of sencha.*\n.*"drop".*\n.*2 teapots.*\n.*empty_inbox.*\n.*3 words.*\n.*clock.tick/,
  );
});

test("annotations tell a client which tool to ask about and which text to trust, and pass a probe", async () => {
  const { client, url, listIrreversible, readTrusted } =
    await start("annotations");
  expect(await listIrreversible(client)).toEqual(["empty_inbox"]);
  expect(await readTrusted(client, "read_inbox")).toEqual(["Unread: 1"]);
  expect(String(await probed("annotations", url))).toContain("tools/list");
});

describe("paywall", () => {
  const BREW = { name: "brew", arguments: { tea: "sencha" } };
  const UNPAID = { code: 402, data: { cents: 5 } };

  test("refuses with a price a client that knows nothing of it, or will not pay that much", async () => {
    const { client, payingClient, takings } = await start("paywall");
    await expect(client.callTool(BREW)).rejects.toMatchObject(UNPAID);
    await expect(
      payingClient(client, 4).call("tools/call", BREW),
    ).rejects.toMatchObject(UNPAID);
    expect(await takings(client)).toBe(0);
  });

  test("pays and retries, and the paid call becomes a task", async () => {
    const { client, payingClient, brew, takings } = await start("paywall");
    expect(
      await payingClient(client, 5).call("tools/call", BREW),
    ).toMatchObject({ resultType: "task" });
    const teas = ["assam", "oolong", "rooibos"];
    expect(
      await Promise.all(teas.map((tea) => brew(client, tea))),
    ).toMatchObject(teas.map((tea) => text(`A cup of ${tea}`)));
    expect(await takings(client)).toBe(20);
  });

  test("takes a ticket once", async () => {
    const { client } = await start("paywall");
    const { paywallCall, paywallClient } = await load(
      "generated/paywall/client",
    );
    const { ticket } = await paywallClient(client).buy({ tool: "brew" });
    const call = () => paywallCall(client, "tools/call", { ...BREW, ticket });
    expect(await call()).toMatchObject({ resultType: "task" });
    await expect(call()).rejects.toMatchObject(UNPAID);
  });

  test("finds the task of its own method again by its key, and does not take it for a tool's", async () => {
    const { client } = await start("paywall");
    const { paywallClient } = await load("generated/paywall/client");
    const { paywallMethods } = await load("generated/paywall/methods");
    const { withTasks } = await load("generated/tasks/kit/client");
    const { taskId } = await paywallClient(client).takings();
    let left = [
      { taskId, tool: "method:com.example/paywall.takings", key: "today" },
    ];
    const saved = {
      list: async () => left,
      remove: async () => void (left = []),
    };
    const tasks = withTasks(client, { saved });
    await expect(tasks.resume(left[0])).rejects.toThrow("callMethod");
    const sendAgain = () => Promise.reject(new Error("It was sent again."));
    expect(
      await tasks.callMethod(paywallMethods.takings, sendAgain, {
        key: "today",
      }),
    ).toMatchObject({ cents: 0 });
    expect(left).toEqual([]);
  });

  /** A paywall whose method `takings` starts this work as a task. */
  async function runningTakings(work, file = ":memory:") {
    const { paywallMethods } = await load("generated/paywall/methods");
    const { createFetchHandler, paywallPlugin } = await load(
      "generated/paywall/server",
    );
    const { durableTasks, sqliteStore, taskMethod } = await load(
      "generated/tasks/kit/server",
    );
    const takings = taskMethod(
      paywallMethods.takings,
      { pollIntervalMs: 20, attempts: 5 },
      work,
    );
    const tasks = durableTasks({
      tools: [],
      methods: [takings],
      store: sqliteStore(file),
    });
    const handlers = {
      buy() {},
      takings: (params, context) => tasks.start(takings, params, context),
    };
    const logged = [];
    const handler = createFetchHandler(() => new McpServer(INFO), {
      plugins: [paywallPlugin({ handlers }), tasks],
      onerror: (error) => logged.push(error.message),
    });
    return { ...(await connect(handler)), logged };
  }

  test("fails a method's task whose result is malformed, and starts none unless Tasks is declared", async () => {
    const { client, logged } = await runningTakings(() => ({ cents: -1 }));
    const { takings } = await load("paywall/client");
    await expect(takings(client)).rejects.toMatchObject({ reason: "failed" });
    expect(logged.join()).toMatch(/invalid result: cents/);

    const _meta = {
      "io.modelcontextprotocol/clientCapabilities": {
        extensions: { "com.example/paywall": {} },
      },
    };
    await expect(
      client.request(
        { method: "com.example/paywall.takings", params: { _meta } },
        z.any(),
      ),
    ).rejects.toMatchObject({ code: -32021 });
  });

  test("runs a method's task again on the next server, if the first stops before it ends", async () => {
    const { paywallClient } = await load("generated/paywall/client");
    const { paywallMethods } = await load("generated/paywall/methods");
    const { withTasks } = await load("generated/tasks/kit/client");
    const file = join(scratch(), "tasks.db");
    let resolve;
    const running = new Promise((given) => (resolve = given));
    const first = await runningTakings(
      (_, { signal }) => (
        resolve(),
        once(signal, "abort").then(() => signal.throwIfAborted())
      ),
      file,
    );
    const handle = await paywallClient(first.client).takings();
    await running;
    await first.close();
    const { client } = await runningTakings(() => ({ cents: 7 }), file);
    expect(
      await withTasks(client).callMethod(
        paywallMethods.takings,
        async () => handle,
      ),
    ).toMatchObject({ cents: 7 });
  });

  test("passes a probe", async () => {
    const { url } = await start("paywall");
    const calls = [
      { method: "tools/call", params: BREW },
      { method: "com.example/paywall.takings" },
    ];
    expect(await probed("paywall", url, calls)).toEqual(
      expect.arrayContaining([
        "com.example/paywall requires",
        "com.example/paywall legacy",
        "tools/call bad-params",
        "com.example/paywall.takings result-shape",
      ]),
    );
  });
});

describe("variants", () => {
  const names = ({ tools }) => tools.map(({ name }) => name);

  test("lists the tools of the variant that each request chooses", async () => {
    const { client, inVariant } = await start("variants");
    const lists = await Promise.all([
      inVariant(client, "admin").call("tools/list"),
      inVariant(client, "read-only").call("tools/list"),
      client.listTools(),
    ]);
    expect(lists.map(names)).toEqual([["count", "drop"], ["count"], ["count"]]);
  });

  test("does not run a hidden tool, or any for a malformed key", async () => {
    const { client, inVariant } = await start("variants");
    const drop = { name: "drop" };
    await expect(
      inVariant(client, "read-only").call("tools/call", drop),
    ).rejects.toThrow("not found");
    await expect(client.callTool(drop)).rejects.toThrow("not found");
    await expect(
      client.callTool({ ...drop, _meta: { "com.example/variant": "root" } }),
    ).rejects.toMatchObject({
      code: -32602,
      data: { path: ["_meta", "com.example/variant"] },
    });
    expect(await client.callTool({ name: "count" })).toMatchObject(
      text("3 rows"),
    );
    await inVariant(client, "admin").call("tools/call", drop);
    expect(await client.callTool({ name: "count" })).toMatchObject(
      text("0 rows"),
    );
  });
});

describe("secret arguments", () => {
  const ORDERS = { name: "orders", arguments: { search: "tea" } };

  test("reach the tool that lists their names", async () => {
    const { client, withVault } = await start("secrets");
    const mcp = await withVault(client, { customer: "c-17" });
    expect((await mcp.call("tools/list")).tools).toMatchObject([
      { secretNames: ["customer"] },
    ]);
    expect(await mcp.call("tools/call", ORDERS)).toMatchObject(
      text("2 teapots"),
    );
    await expect(client.callTool(ORDERS)).rejects.toMatchObject({
      code: -32021,
    });
  });

  test("pass a probe", async () => {
    const { url } = await start("secrets");
    const calls = [
      {
        method: "tools/call",
        params: { ...ORDERS, secrets: { customer: "c-17" } },
      },
    ];
    expect(await probed("secrets", url, calls)).toEqual(
      expect.arrayContaining(["tools/list fields", "tools/call bad-params"]),
    );
  });
});

describe("upload", () => {
  test("answers the tool's request, which no other client gets", async () => {
    const { client, countWords } = await start("upload");
    expect(await countWords(client, "a.txt", "One two\nthree")).toMatchObject(
      text("a.txt has 3 words"),
    );
    await expect(
      client.callTool({ name: "count_words" }),
    ).rejects.toMatchObject({ code: -32021 });
  });

  test("passes a probe", async () => {
    const { url } = await start("upload");
    expect(
      await probed("upload", url, [
        { method: "tools/call", params: { name: "count_words" } },
      ]),
    ).toEqual(
      expect.arrayContaining([
        "com.example/upload.file input-request",
        "tools/call result-shape",
        "tools/call undeclared",
      ]),
    );
  });
});

describe("events", () => {
  async function firstTwo(events) {
    const numbers = [];
    for await (const { data } of events)
      if (numbers.push(data.number) === 2) break;
    return numbers;
  }

  test("our client lists, polls and streams from the SDK's extension", async () => {
    const events = new EventsExtension({ defaultNextPollMs: 20 });
    const ticks = events.registerEvent("clock.tick", {
      emitOnly: true,
      payloadSchema: z.object({ number: z.number() }),
    });
    let number = 0;
    const timer = setInterval(
      () => ticks.emit({ data: { number: ++number } }),
      20,
    );
    onTestFinished(() => clearInterval(timer));
    const { client } = await connect(
      createMcpHandler(() => new McpServer(INFO, { extensions: [events] })),
    );
    const { eventNames, polled, streamed } = await load("events/client");
    expect(await eventNames(client)).toEqual(["clock.tick"]);
    for (const subscribe of [polled, streamed]) {
      const [first, second] = await firstTwo(subscribe(client, "clock.tick"));
      expect(second).toBe(first + 1);
    }
    const { isNotFoundError } = await load("generated/events/guards");
    await expect(firstTwo(polled(client, "nothing"))).rejects.toSatisfy(
      isNotFoundError,
    );
  });

  test("the SDK's client lists, polls and streams from our plugin", async () => {
    const events = new EventsClientExtension({ pollIntervalFloorMs: 20 });
    await start("events", { args: [20], options: { extensions: [events] } });
    expect((await events.list()).events).toMatchObject([
      { name: "clock.tick" },
    ]);
    for (const delivery of ["poll", "push"]) {
      const subscription = await events.subscribe({
        name: "clock.tick",
        delivery,
        cursor: "0",
      });
      expect(await firstTwo(subscription)).toEqual([1, 2]);
      await subscription.cancel();
    }
  });
});

describe("the other commands know the keys", () => {
  test("the reference pages", () => {
    const pages = readFiles(join(cwd, "generated"));
    expect(pages["paywall/reference.md"]).toMatch(
      /builds on `io.modelcontextprotocol\/tasks`[^]*must not be offered[^]*the params `ticket`/,
    );
    expect(pages["secrets/reference.md"]).toMatch(
      /## Added fields[^]*`secretNames`/,
    );
    expect(pages["upload/reference.md"]).toMatch(
      /## Input requests[^]*maxBytes[^]*#### Answer[^]*base64/,
    );
  });

  test("lint finds nothing, and does not judge what is only required", async () => {
    expect(await lint({ cwd, inputs: OWN })).toEqual({
      findings: [],
      warnings: [],
    });
  });

  test("vectors", async () => {
    const { files } = await vectors({
      cwd,
      inputs: ["./secrets", "./upload"],
      out: "vectors",
    });
    expect(
      files
        .flatMap(({ vectors }) => vectors.suites)
        .map(({ subject, definition }) => `${subject} ${definition}`),
    ).toEqual([
      "added-params CallSecrets",
      "fields ToolSecrets",
      "params UploadParams",
      "result UploadResult",
    ]);
  });

  test("generate names what h3-mcp cannot serve", async () => {
    const { warnings } = await generate({
      cwd: scratch(),
      inputs: OWN.map((name) => join(cwd, name)),
      out: "out",
      target: "h3-mcp",
      format: false,
    });
    expect(
      warnings
        .map(({ message }) => message)
        .filter((message) => message.includes('"com.example/')),
    ).toEqual([
      'On h3-mcp, "com.example/paywall" cannot check that "io.modelcontextprotocol/tasks", which it requires, is mounted.',
      'On h3-mcp, "com.example/paywall" cannot read ticket from the params of tools/call.',
      'On h3-mcp, "com.example/paywall" cannot keep "ttlMs" in the result of com.example/paywall.takings, which is not cacheable.',
      'On h3-mcp, "com.example/secrets" cannot add "secretNames" to a tool.',
      'On h3-mcp, "com.example/secrets" cannot read secrets from the params of tools/call.',
      'On h3-mcp, "com.example/annotations" cannot add "annotations.com.example/effect" to a tool.',
      'On h3-mcp, "com.example/upload" cannot send or answer the input request com.example/upload.file.',
    ]);
  });
});

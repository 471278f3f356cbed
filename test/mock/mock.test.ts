import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { inspect, mock, probe } from "../../generator/index.js";
import { openHttp } from "../../generator/tools/probe/http.js";
import { addEnvelope, createPeer } from "../../generator/tools/probe/peer.js";
import { message, object } from "../diff/versions.js";
import { listPassed, listChecks } from "../probe/outcomes.js";
import { listCodeBlocks, readDoc } from "../support/docs.js";
import { repository, scratch, writeFiles } from "../support/folders.js";

const notes = join(repository, "schemas/notes");
const example = (name) => join(repository, "examples/extensions", name);
const contract = ["contract", "rival"].map((name) =>
  join(repository, "test/contract/extensions", name),
);
const cli = join(repository, "dist/cli/main.js");
const GET = "com.example/notes.get";
const info = { name: "test", version: "1" };
const string = { type: "string" };

/** A running mock, and a way to call it that declares these extensions. */
async function startMock(options, ...ids) {
  const server = await mock(options);
  onTestFinished(() => server.close());
  const peer = createPeer(openHttp(server.url, {}), 120_000);
  const declared = Object.fromEntries(ids.map((id) => [id, {}]));
  const call = (method, params = {}, nameHeader?) =>
    peer.call({ method, nameHeader }, params, declared);
  return { ...server, call };
}

const SHOP = "com.example/shop";
const shop = (item = { name: string }) => ({
  "extension.json": {
    id: SHOP,
    schema: "./schema.json",
    clientMustDeclare: false,
    errors: { SoldOut: { code: 410, data: "Stock" } },
  },
  "schema.json": {
    $defs: {
      Stock: object({ left: { type: "integer" } }, ["left"]),
      ListRequest: message("shop/list", object({ cursor: string })),
      ListResult: object(
        {
          items: { type: "array", items: object(item, Object.keys(item)) },
          nextCursor: string,
        },
        ["items"],
      ),
      MottoRequest: message("shop/motto"),
      MottoResult: {
        ...object({ text: string, since: string }, ["text"]),
        examples: [{ text: "Always fresh" }],
      },
    },
  },
});

describe("a probe passes the mock of", () => {
  test.each([
    "tasks",
    "skills",
    "ui",
    notes,
    "events",
    ...["annotations", "paywall", "secrets"].map(example),
  ])("%s, with every method called", async (input) => {
    const options = { inputs: [input], zod: true };
    const { model } = await inspect(options);
    const methods = model.modules
      .flatMap((module) => module.methods)
      .filter(({ from }) => from.includes("client"))
      .map(({ method }) => method);
    const onError = vi.fn();
    const { url } = await startMock({ ...options, onError });
    const calls = ["tools/call", ...methods].map((method) => ({ method }));
    const report = await probe({ ...options, url, calls, timeoutMs: 120_000 });
    expect(onError.mock.calls).toEqual([]);
    expect(listChecks("failed", report)).toEqual([]);
    const notifications = model.modules
      .flatMap((module) => module.notifications)
      .filter(({ from }) => from.includes("server"));
    expect(listPassed(report)).toEqual(
      expect.arrayContaining([
        ...calls.map(({ method }) => `${method} result-shape`),
        ...notifications.map(({ method }) => `${method} notifications`),
      ]),
    );
  });

  test.each([false, true])(
    "notes and Skills on stdio, with legacy %s",
    async (legacy) => {
      const inputs = [notes, "skills"];
      const command = [process.execPath, cli, "mock", ...inputs, "--stdio"];
      const report = await probe({
        inputs,
        command,
        legacy,
        timeoutMs: 120_000,
      });
      expect(listChecks("failed", report)).toEqual([]);
      expect(listPassed(report)).toContain(`${GET} result-shape`);
    },
  );
});

describe("a mock", () => {
  test("prefers examples, ends its pages, and repeats itself by seed", async () => {
    const cwd = scratch(shop());
    const [one, same, other] = await Promise.all(
      [1, 1, 2].map((seed) => startMock({ cwd, inputs: ["."], seed })),
    );
    const { result: motto } = await one.call("shop/motto");
    expect(motto).toMatchObject({ text: "Always fresh" });
    expect(motto).not.toHaveProperty("since");
    const { result: first } = await one.call("shop/list");
    const { result: last } = await one.call("shop/list", {
      cursor: first.nextCursor,
    });
    expect([first.nextCursor, last.nextCursor]).toEqual([
      expect.any(String),
      undefined,
    ]);
    expect((await same.call("shop/list")).result).toEqual(first);
    expect((await other.call("shop/list")).result).not.toEqual(first);
  });

  test("gives a task to a client that declares Tasks, and a poll of it ends", async () => {
    const { call } = await startMock(
      { inputs: ["tasks"] },
      "io.modelcontextprotocol/tasks",
    );
    const { result: task } = await call("tools/call", { name: "any" }, "name");
    expect(task.resultType).toBe("task");
    const { taskId } = task;
    expect(
      (await call("tasks/get", { taskId }, "taskId")).result,
    ).toMatchObject({
      taskId,
      status: "completed",
      result: { content: [{ type: "text" }] },
    });
  });

  test("follows the manual's answers and a declared error, and logs each call", async () => {
    const file = parse(listCodeBlocks(readDoc("mock.md"), "yaml")[0]);
    file.answers.push({
      method: "shop/motto",
      error: "SoldOut",
      data: { left: 0 },
    });
    const cwd = scratch({ ...shop(), "answers.json": file });
    const log = [];
    const { call } = await startMock(
      {
        cwd,
        inputs: [notes, "."],
        answers: "answers.json",
        onCall: ({ outcome }) => log.push(outcome),
      },
      "com.example/notes",
    );
    expect((await call(GET, { id: "gone" })).result.note).toBeNull();
    await call(GET, { id: "slow" });
    expect((await call(GET, { id: "other" })).result.note).toMatchObject({
      id: "other",
    });
    expect(await call(GET, {})).toMatchObject({ data: { path: ["id"] } });
    expect(await call("shop/motto")).toMatchObject({
      code: 410,
      data: { left: 0 },
    });
    expect(log).toEqual([
      "complete",
      "com.example/notes.pending",
      "complete",
      expect.stringMatching(/^error -32602 /),
      "error 410 (SoldOut)",
    ]);
  });

  test.each([
    [{ method: "shop/lost" }, 'Did you mean "shop/list"?'],
    [{ method: "shop/list", params: { cursor: 5 } }, "/cursor must be string"],
    [{ method: "shop/list", params: { curser: "a" } }, 'no field "curser"'],
    [{ method: "shop/list", kind: "later" }, "Its kinds are complete."],
    [
      { method: "shop/list", result: { items: [{}] } },
      '/items/0 must have the field "name"',
    ],
    [{ method: "shop/list", result: { item: [] } }, 'no field "item"'],
    [{ method: "shop/list", error: "Closed" }, "The errors are SoldOut,"],
    [
      { method: "shop/list", error: "SoldOut", data: {} },
      'must have the field "left"',
    ],
    [
      { method: "shop/list", error: "SoldOut", result: {} },
      'cannot be used with "error"',
    ],
  ])("refuses the answer %j at the start", async (entry, cause) => {
    const cwd = scratch({
      ...shop(),
      "answers.json": { version: 1, answers: [entry] },
    });
    const starting = mock({ cwd, inputs: ["."], answers: "answers.json" });
    await expect(starting).rejects.toThrow(/answers\.json:\d+:\d+/);
    await expect(starting).rejects.toThrow(cause);
  });

  test("serves all but what has no sample, and says what that is", async () => {
    const hard = { ...string, pattern: "^(?=a)b" };
    const files = shop({ code: hard });
    Object.assign(files["extension.json"], {
      settings: { server: "Hard" },
      meta: { tool: { [SHOP]: "Code" } },
      methods: { "shop/motto": { streams: ["shop/said"] } },
    });
    Object.assign(files["schema.json"].$defs, {
      Code: hard,
      Hard: object({ code: hard }, ["code"]),
      SaidNotification: message("shop/said", object({ code: hard }, ["code"])),
      PinRequest: message("shop/pin", object({ id: string })),
      PinResult: object({ pin: { ...string, pattern: "^(?=x{9})\\w+$" } }, [
        "pin",
      ]),
    });
    const pin = { pin: "xxxxxxxxx" };
    const answers = [{ method: "shop/pin", params: { id: "a" }, result: pin }];
    const cwd = scratch({ ...files, "answers.json": { version: 1, answers } });
    const { call, warnings } = await startMock(
      { cwd, inputs: ["."], answers: "answers.json" },
      SHOP,
    );
    expect(warnings.map(({ message }) => message.split(" for ")[1])).toEqual([
      "/pin in PinResult, so shop/pin gives that result only from a fixed answer.",
      "/code in SaidNotificationParams, so shop/said is not sent.",
      "Code, so it is left out.",
      "/code in Hard, so the advertised settings are incomplete.",
    ]);
    expect((await call("shop/motto")).result.text).toBe("Always fresh");
    expect((await call("tools/list")).result.tools).toHaveLength(1);
    expect((await call("shop/pin", { id: "a" })).result).toMatchObject(pin);
    expect(await call("shop/pin")).toMatchObject({
      code: -32603,
      message: expect.stringContaining("no valid value for PinResult"),
    });
  });

  test("repeats a param only where it has the format, and warns of a format that it cannot keep", async () => {
    const files = shop({ day: { ...string, format: "date", maxLength: 4 } });
    Object.assign(files["schema.json"].$defs, {
      FindRequest: message(
        "shop/find",
        object({
          id: string,
          row: { anyOf: [{ type: "integer" }, { type: "null" }] },
        }),
      ),
      FindResult: object({ id: { ...string, format: "uuid" } }, ["id"]),
    });
    const { call, warnings } = await startMock({
      cwd: scratch(files),
      inputs: ["."],
    });
    expect(warnings.map(({ message }) => message)).toEqual([
      "The mock's value for /items/0/day in ListResult keeps its other rules, but not the format date.",
    ]);
    const id = "11111111-1111-4111-8111-111111111111";
    expect((await call("shop/find", { id })).result.id).toBe(id);
    expect((await call("shop/find", { id: "a" })).result.id).toHaveLength(36);
    expect(await call("shop/find", { row: 2 ** 53 })).toMatchObject({
      code: -32602,
      message: expect.stringContaining("JavaScript rounds"),
    });
  });

  test("warns of a client's mistakes, and does not take them for its own", async () => {
    const [onWarning, onError, onCall] = [vi.fn(), vi.fn(), vi.fn()];
    const { url } = await startMock({
      inputs: contract,
      onWarning,
      onError,
      onCall,
    });
    const post = (message, headers) =>
      fetch(url, {
        method: "POST",
        headers: {
          "Content-Type": "application/json",
          Accept: "application/json, text/event-stream",
          "MCP-Protocol-Version": "2026-07-28",
          ...headers,
        },
        body: JSON.stringify({
          jsonrpc: "2.0",
          params: addEnvelope({}, {}),
          ...message,
        }),
      });
    expect((await post({ id: 1, method: "tools/list" })).status).toBe(400);
    const poked = "notifications/com.example/contract.poked";
    await post({ method: poked }, { "Mcp-Method": poked });
    await vi.waitUntil(() => onWarning.mock.calls.length === 2, 30_000);
    expect(onWarning.mock.calls).toEqual([
      [expect.stringContaining("Mcp-Method")],
      [expect.stringContaining(poked)],
    ]);
    expect(onCall.mock.calls[0][0].outcome).toMatch(/^error -32020/);
    expect(onError.mock.calls).toEqual([]);
  });

  test("follows a revision, and the declaration of a method that two extensions define", async () => {
    const method = "com.example/contract.identify";
    const answers = [
      { method, result: { extension: "rival", _meta: { a: 1 } } },
    ];
    const cwd = scratch({ "answers.json": { version: 1, answers } });
    const { url } = await startMock({
      cwd,
      inputs: contract,
      answers: "answers.json",
    });
    const peer = createPeer(openHttp(url, {}), 120_000);
    const identify = (declared) => peer.call({ method }, {}, declared);
    const settings = { locale: "en", revision: "2" };
    const { result } = await identify({ "com.example/contract": settings });
    expect(result.extension).toBe("contract");
    expect(await identify({ "com.example/contract-rival": {} })).toMatchObject({
      result: { extension: "rival", _meta: { a: 1 } },
    });
    expect(
      await identify({ "com.example/contract": { locale: "en" } }),
    ).toMatchObject({
      code: -32021,
      message: expect.stringContaining('revision "2"'),
    });

    const calls = [{ method: "prompts/get", params: { name: "example" } }];
    const report = await probe({
      inputs: contract,
      url,
      calls,
      timeoutMs: 120_000,
    });
    expect(listChecks("failed", report)).toEqual([]);
    expect(listPassed(report)).toEqual(
      expect.arrayContaining([
        "com.example/contract revision",
        "com.example/contract.get revision",
        "tools/list fields",
      ]),
    );
  });

  test("refuses a port that is taken", async () => {
    const { url } = await startMock({ inputs: [notes] });
    const port = Number(new URL(url).port);
    await expect(mock({ inputs: [notes], port })).rejects.toThrow(
      `Cannot listen on port ${port}`,
    );
  });

  const listItems = async (client) =>
    (
      await client.request(
        { method: "shop/list", params: {} },
        z.looseObject({}),
      )
    ).items;

  test("prints its URL first, and reloads for the official client, past a broken save", async () => {
    const cwd = scratch(shop());
    const child = spawn(process.execPath, [cli, "mock", "."], { cwd });
    onTestFinished(() => void child.kill());
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    const [url] = await once(createInterface(child.stdout), "line");
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    const client = new Client(info, { versionNegotiation: { mode: "auto" } });
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    onTestFinished(() => client.close());

    writeFiles(cwd, {
      "schema.json": readFileSync(join(cwd, "schema.json"), "utf8").slice(
        0,
        40,
      ),
    });
    await vi.waitUntil(() => /schema\.json:\d+:\d+: error/.test(log), 120_000);
    expect(await listItems(client)).toEqual([{ name: expect.any(String) }]);
    writeFiles(cwd, {
      "schema.json": shop({ price: { const: 5 } })["schema.json"],
    });
    await vi.waitUntil(() => log.includes("Reloaded."), 120_000);
    expect(await listItems(client)).toEqual([{ price: 5 }]);
    expect(log).toContain("shop/list {} -> complete\n");
  });

  test("keeps a legacy client on stdio through a reload", async () => {
    const cwd = scratch(shop());
    const args = [cli, "mock", ".", "--stdio"];
    const transport = new StdioClientTransport({
      command: process.execPath,
      args,
      cwd,
      stderr: "pipe",
    });
    let log = "";
    transport.stderr.on("data", (text) => (log += text));
    const client = new Client(info);
    await client.connect(transport);
    onTestFinished(() => client.close());
    writeFiles(cwd, {
      "schema.json": shop({ price: { const: 5 } })["schema.json"],
    });
    await vi.waitUntil(() => log.includes("Reloaded."), 120_000);
    expect(await listItems(client)).toEqual([{ price: 5 }]);
  });
});

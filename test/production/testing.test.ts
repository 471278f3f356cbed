import { Server } from "node:net";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { createFetchHandler } from "#runtime/sdk/server.js";
import { testClient, testContext } from "#runtime/sdk/testing.js";
import { generate } from "../../generator/commands/generate.js";
import { withTasks } from "../../kits/tasks/client.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import { testTask } from "../../kits/tasks/testing.js";
import { compile } from "../support/compile.js";
import { extractFiles, readDoc } from "../support/docs.js";
import { repository, scratch } from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";
import { ask, text, word } from "../tasks/server.js";

const app = `
import { z } from "zod";
import type { NotesHandlers } from "./generated/notes/server.js";
import { taskTool } from "./generated/tasks/kit/server.js";

export const handlers: NotesHandlers = { get: () => ({ note: null }), save: () => ({ created: true }) };
export const brew = taskTool("brew", { inputSchema: z.object({ seconds: z.number() }) }, async (_, task) => {
  task.status("Brewing");
  const answer = await task.elicit("milk", { message: "?", requestedSchema: z.object({ milk: z.boolean() }) });
  return { content: [{ type: "text", text: answer.content?.milk ? "White tea" : "Black tea" }] };
});`;

const types = `
import { AsyncLocalStorage } from "node:async_hooks";
import type { NotesContext, NotesHandlers } from "./generated/notes/server.js";
import { testContext } from "./generated/runtime/sdk/testing.js";
import { durableTasks, taskTool, type TaskTool } from "./generated/tasks/kit/server.js";
import { testTask } from "./generated/tasks/kit/testing.js";
import { brew, handlers } from "./app.js";

// @ts-expect-error The tool has no such argument.
brew.run({ nonsense: 1 }, testTask());
// @ts-expect-error Nor has the method.
handlers.get({ nonsense: 1 }, testContext());
// @ts-expect-error A context has no such field.
handlers.get({ id: "a" }, testContext({ nonsense: 1 }));
handlers.get({ id: "a" }, testContext());
handlers.get({ id: "a" }, testContext<NotesContext>({ negotiated: false }));

declare const stateful: NotesHandlers<{ user: string }>;
stateful.get({ id: "a" }, testContext({ state: { user: "ann" } }));
// @ts-expect-error The handler needs its state.
stateful.get({ id: "a" }, testContext());
// @ts-expect-error That is not its state.
stateful.get({ id: "a" }, testContext({ state: { user: 1 } }));

const prepared = taskTool("prepared", { prepare: () => ({ n: 1 }) }, () => ({ content: [] }));
prepared.run({}, testTask({ prepared: { n: 2 } }));
// @ts-expect-error The tool needs what it prepared.
prepared.run({}, testTask());

const tools: TaskTool[] = [brew, prepared];
const tenant = new AsyncLocalStorage<string | undefined>();
durableTasks({ tools, aroundRun: (task, run) => tenant.run(task.caller?.subject, run) });`;

test("the manual's example passes, and arguments, state and what was prepared keep their types", async () => {
  const cwd = scratch({
    ...extractFiles(readDoc("server.md", "Testing")),
    "app.ts": app,
    "types.ts": types,
  });
  await generate({
    cwd,
    inputs: [join(repository, "schemas/notes"), "tasks"],
    out: "generated",
    format: false,
  });
  expect(await compile(cwd)).toBe("");
  expect(
    await run(process.execPath, typescriptArgs("notes.test.ts"), { cwd }),
  ).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("pass 3"),
  });
});

test("testClient follows a task with no socket, and closes its plugins", async () => {
  const spies = [
    vi.spyOn(Server.prototype, "listen"),
    vi.spyOn(globalThis, "fetch"),
  ];
  onTestFinished(() => void vi.restoreAllMocks());
  const store = await sqliteStore(":memory:");
  const close = vi.spyOn(store, "close");
  const client = await testClient(
    [durableTasks({ tools: [ask], store, pollIntervalMs: 600_000 })],
    {
      client: { capabilities: { elicitation: {} } },
    },
  );
  expect(
    await withTasks(client).callTool(
      { name: "ask" },
      { onInput: () => word("hi") },
    ),
  ).toMatchObject(text("hi"));
  await client.close();
  expect([close, ...spies].map((spy) => spy.mock.calls.length)).toEqual([
    1, 0, 0,
  ]);
});

test("testClient gives one handler several callers, and leaves it open", async () => {
  const who = taskTool("who", {}, (_, { caller }) => text(caller.clientId));
  const handler = createFetchHandler(
    () => new McpServer({ name: "a", version: "1" }),
    {
      plugins: [durableTasks({ tools: [who], store: sqliteStore(":memory:") })],
    },
  );
  onTestFinished(handler.close);
  for (const clientId of ["ann", "bob"]) {
    const client = await testClient(handler, { caller: { clientId } });
    expect(await client.callTool({ name: "who" })).toMatchObject(
      text(clientId),
    );
    await client.close();
  }
});

test("testClient rejects with the reason why a plugin did not start", async () => {
  const setup = () => Promise.reject(new Error("No database"));
  await expect(
    testClient([{ id: "com.example/a", settings: {}, setup }]),
  ).rejects.toThrow("No database");
});

test("testContext negotiates as it is told", () => {
  const declared = testContext({
    clientSettings: { a: 1 },
    extensions: { "com.example/b": {} },
  });
  declared.requireExtension();
  declared.requireExtension("com.example/b");
  expect(declared.clientExtensionSettings()).toEqual({ a: 1 });
  const undeclared = testContext({
    negotiated: false,
    clientSettings: { a: 1 },
  });
  expect(() => undeclared.requireExtension()).toThrow(
    expect.objectContaining({ code: -32021 }),
  );
  expect(undeclared.clientExtensionSettings()).toBeUndefined();
});

test("testTask refuses a question that it has no fitting answer to", async () => {
  await expect(ask.run({}, testTask())).rejects.toThrow('no answer to "q"');
  await expect(
    ask.run({}, testTask({ answers: { q: word(1) } })),
  ).rejects.toThrow("does not fit its form");
});

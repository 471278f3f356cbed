import { copyFileSync, existsSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import { durableTasks, taskTool } from "../../kits/tasks/server.js";
import { held, serve, text, wire } from "./server.js";
import { describeStores, openStore, sqlite } from "./stores.js";

function setEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const saying = (words) => taskTool("job", {}, () => text(words));

describeStores("a module that a development server runs again", (kind) => {
  test("runs every later task with its new code, and lets a running one finish", async () => {
    setEnv("NODE_ENV", "development");
    const { tool, run } = held();
    const options = { kind, maxRunning: 1 };
    const before = await serve([tool, saying("old")], options);
    const running = await before.start("held");
    const queued = await before.start("job");
    const { place } = before;
    const after = await serve([tool, saying("new")], { ...options, place });

    (await run(0)).finish("kept");
    await after.until(running, { result: text("kept") });
    // Another route may still hold the earlier handler.
    for (const taskId of [
      queued,
      await after.start("job"),
      await before.start("job"),
    ])
      expect(await after.until(taskId, { status: "completed" })).toMatchObject({
        result: text("new"),
      });
    expect([...before.errors, ...after.errors]).toEqual([]);
  });

  test("goes on when the earlier copy is closed, and may reuse a store", async () => {
    setEnv("NODE_ENV", "development");
    const first = await serve([saying("first")], { kind, drainMs: 1000 });
    const store = kind.open(first.place);
    await serve([saying("second")], { kind, store });
    const third = await serve([saying("third")], { kind, store });
    await first.close();
    await third.until(await third.start("job"), { result: text("third") });
  });
});

test("in development, a copy of a file is a store of its own", async () => {
  setEnv("NODE_ENV", "development");
  const place = await sqlite.emptyPlace();
  await openStore(sqlite, place);
  await sqlite.query(place, "PRAGMA wal_checkpoint(TRUNCATE)");
  copyFileSync(place, `${place}.copy`);
  const original = await serve([saying("original")], { place });
  await serve([saying("copy")], { place: `${place}.copy` });
  const taskId = await original.start("job");
  await original.until(taskId, { result: text("original") });
});

test("during next build, a server opens no store until it gets a request", async () => {
  setEnv("NEXT_PHASE", "phase-production-build");
  const place = await sqlite.emptyPlace();
  const store = sqlite.open(place);
  const handler = createFetchHandler(
    () => new McpServer({ name: "test", version: "1" }),
    { plugins: [durableTasks({ tools: [saying("done")], store })] },
  );
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  expect(existsSync(place)).toBe(false);

  const server = wire(url);
  await server.until(await server.start("job"), { result: text("done") });
});

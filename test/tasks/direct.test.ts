import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import {
  durableTasks,
  sqliteStore,
  taskAdmin,
  taskTool,
} from "../../kits/tasks/server.js";
import { connectLegacy, serveOver } from "../legacy/peers.js";
import {
  ask,
  connect,
  eventually,
  form,
  gate,
  held,
  idempotent,
  serve,
  text,
  wire,
  word,
} from "./server.js";
import { describeStores, openStore, sqlite, update } from "./stores.js";

const plain = (url, auth?) =>
  wire(url, { capabilities: { elicitation: {} }, auth });
const reply = ({ requestState, inputRequests }, answer) => ({
  requestState,
  inputResponses: { [Object.keys(inputRequests)[0]]: word(answer) },
});

/** A tool that acts and then asks twice. */
function charging(config = {}) {
  const charges = [];
  const inputSchema = z.object({ n: z.number() });
  const tool = taskTool("pay", { inputSchema, ...config }, async (_, task) => {
    charges.push(task.taskId);
    const first = await task.elicit("q", form("First?"));
    const second = await task.elicit("q", form("Second?"));
    return text(`${first.content.word} ${second.content.word}`);
  });
  return { tool, charges };
}

async function untilEmpty(kind, place) {
  const admin = taskAdmin(await openStore(kind, place));
  await eventually(async () => expect((await admin.count()).total).toBe(0));
}

describeStores("a direct run", (kind) => {
  test("acts once for a plain SDK client, though it asks afterwards, and leaves no record", async () => {
    const { tool, charges } = charging();
    const server = await serve([tool], { kind });
    const client = await connect(server.url);
    client.setRequestHandler("elicitation/create", () => word("yes"));
    expect(
      await client.callTool({ name: "pay", arguments: { n: 1 } }),
    ).toMatchObject(text("yes yes"));
    expect(charges).toEqual([expect.stringMatching(/^[\da-f-]{36}$/)]);
    await untilEmpty(kind, server.place);
  });

  test("is resumed through any instance, and its prepare is not run again", async () => {
    const prepare = vi.fn();
    const { tool, charges } = charging({ prepare });
    const one = await serve([tool], { kind });
    const two = await serve([tool], { kind, place: one.place });
    const first = await plain(one.url).call("pay", { n: 1 });
    const second = await plain(two.url).call(
      "pay",
      { n: 1 },
      reply(first, "a"),
    );
    expect(second.inputRequests).toEqual({ "q-2": expect.anything() });
    expect(
      await plain(one.url).call("pay", { n: 1 }, reply(second, "b")),
    ).toMatchObject(text("a b"));
    expect([charges.length, prepare.mock.calls.length]).toEqual([1, 1]);
    expect([...one.errors, ...two.errors]).toEqual([]);
  });
});

test.each([
  ["fails", {}, { refused: { data: { reason: "interrupted" } } }, 1],
  ["goes on, if it may", idempotent, { inputRequests: { "q-2": {} } }, 2],
])("a direct run whose server has gone %s", async (_, config, result, runs) => {
  const { tool, charges } = charging(config);
  const one = await serve([tool]);
  const first = await plain(one.url).call("pay", { n: 1 });
  await one.close();
  const { url } = await serve([tool], { place: one.place });
  expect(
    await plain(url).call("pay", { n: 1 }, reply(first, "a")),
  ).toMatchObject(result);
  expect(charges).toHaveLength(runs);
});

test.each([
  ["a direct run", {}],
  ["prepare", { prepare: (_, call) => call.elicit("p", form("?")) }],
])(
  "a retry of %s must be the same caller's and the same call",
  async (_, config) => {
    const { url } = await serve([charging(config).tool]);
    const { call } = plain(url);
    const args = { n: 1, more: [{ a: 1, b: 2 }] };
    const retry = reply(await call("pay", args), "a");
    const changed = retry.requestState.replace(/(?<=^.{8})./, "!");
    const other = plain(url, { clientId: "other", token: "t", scopes: [] });
    for (const result of [
      await call("pay", args, { ...retry, requestState: changed }),
      await call("pay", { ...args, n: 2 }, retry),
      await other.call("pay", args, retry),
    ])
      expect(result.refused).toMatchObject({ code: -32602 });
    const reordered = { more: [{ b: 2, a: 1 }], n: 1 };
    expect((await call("pay", reordered, retry)).resultType).toBe(
      "input_required",
    );
  },
);

test("a retry that is sent twice gets the result twice, even if a third copy's server closes", async () => {
  const [shipping, shipped] = [gate(), gate()];
  const tool = taskTool("ship", {}, async (args, task) => {
    await ask.run(args, task);
    shipping.open();
    return shipped.opened;
  });
  const one = await serve([tool]);
  const [two, closing] = await Promise.all(
    [1, 2].map(() => serve([tool], { place: one.place })),
  );
  const retry = reply(await plain(one.url).call("ship"), "a");
  const send = ({ url }) => plain(url).call("ship", {}, retry);
  const dropped = send(closing).catch(() => {});
  await shipping.opened;
  await Promise.all([closing.close(), dropped]);
  const results = Promise.all([send(one), send(two)]);
  await eventually(() => expect(two.count("tools/call")).toBe(1));
  shipped.open(text("shipped"));
  expect(await results).toMatchObject([text("shipped"), text("shipped")]);
});

test("a queued direct run is started only by the instance where its client waits, even one that drains", async () => {
  const { tool, runs, run } = held();
  const full = await serve([tool], { maxRunning: 1, drainMs: 600_000 });
  await full.start("held");
  const call = plain(full.url).call("held");
  const admin = taskAdmin(await openStore(sqlite, full.place));
  await eventually(async () => expect((await admin.count()).total).toBe(2));
  const later = await full.start("held");
  await serve([tool], { place: full.place });
  expect((await run(1)).taskId).toBe(later);
  const closed = full.close();
  runs[0].finish("");
  (await run(2)).finish("direct");
  expect(await call).toMatchObject(text("direct"));
  await closed;
});

test("a direct run is stopped, and later removed, if its client goes while the store is away", async () => {
  const { tool, run } = held();
  const real = await sqlite.open(":memory:");
  let failures = 1;
  const remove = (taskId) =>
    failures-- > 0 ? Promise.reject(new Error("away")) : real.remove(taskId);
  const { url } = await serve([tool], { store: { ...real, remove } });
  const client = new AbortController();
  (await connect(url))
    .callTool({ name: "held" }, { signal: client.signal })
    .catch(() => {});
  const { signal, taskId } = await run(0);
  signal.onabort = () => (signal.failuresLeft = failures);
  client.abort();
  await eventually(async () => expect(await real.get(taskId)).toBeUndefined());
  expect(signal.failuresLeft).toBe(0);
});

test("a retry with no answer, or a wrong one, leaves the question open", async () => {
  const { call } = plain((await serve([ask])).url);
  const first = await call("ask");
  const { requestState } = first;
  expect(await call("ask", {}, { requestState })).toEqual(first);
  const inputResponses = { q: { roots: [] } };
  expect(await call("ask", {}, { requestState, inputResponses })).toMatchObject(
    { refused: { code: -32602 } },
  );
  expect(await call("ask", {}, reply(first, "a"))).toMatchObject(text("a"));
});

test("a question that the client cannot answer ends the run", async () => {
  const server = await serve([ask]);
  const { call } = wire(server.url, { capabilities: {} });
  expect((await call("ask")).refused.code).toBe(-32021);
  await untilEmpty(sqlite, server.place);
});

test("a direct run waits an hour for its retry", async () => {
  const server = await serve([ask]);
  const first = await plain(server.url).call("ask");
  const store = await openStore(sqlite, server.place);
  await update(store, first.requestState.slice("task:".length), (record) => ({
    ...record,
    lastUpdatedAt: record.lastUpdatedAt - 3_600_000,
  }));
  expect(
    (await plain(server.url).call("ask", {}, reply(first, "a"))).refused,
  ).toMatchObject({ code: -32602 });
});

test("a quiet direct run sends progress, which keeps its client from timing out", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { tool, run } = held();
  const client = await connect((await serve([tool])).url);
  const progress = [];
  const call = client.callTool(
    { name: "held" },
    { onprogress: (update) => progress.push(update) },
  );
  const running = await run(0);
  vi.advanceTimersByTime(10_000);
  running.status("Nearly");
  while (progress.length < 3) await sleep(10);
  running.finish("done");
  expect(await call).toMatchObject(text("done"));
  expect(progress).toEqual([
    { progress: 1 },
    { progress: 2 },
    { progress: 3, message: "Nearly" },
  ]);
});

test.each([
  [
    "fails to answer",
    () => {
      throw new Error("No");
    },
  ],
  ["gives a malformed answer", () => ({ word: 1 })],
  ["is asked more often than the SDK allows", () => ({ word: "again" })],
])("a legacy client that %s leaves no tool suspended", async (_, answer) => {
  let signal;
  const tool = taskTool("nag", {}, async (_, task) => {
    ({ signal } = task);
    for (;;) await task.elicit("q", form("?"));
  });
  const server = await serveOver("a session", {
    plugins: [durableTasks({ tools: [tool], store: sqliteStore(":memory:") })],
  });
  const { ask } = await connectLegacy("1.x", server, { answer });
  const { isError, error } = await ask("tools/call", { name: "nag" });
  expect(isError ?? error).toBeTruthy();
  await eventually(() => expect(signal.aborted).toBe(true));
});

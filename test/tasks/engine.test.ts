import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { tasksListen } from "#generated/tasks/client.js";
import { taskTool } from "../../kits/tasks/server.js";
import { interrupted } from "../../kits/tasks/server/record.js";
import {
  ask,
  connect,
  declaring,
  eventually,
  form,
  gate,
  held,
  serve,
  text,
  wire,
  word,
} from "./server.js";
import { describeStores, oddText } from "./stores.js";

const ack = { resultType: "complete" };
const keysOf = (task) => Object.keys(task.inputRequests);

const aborted = async ({ signal }) => (
  signal.aborted || (await once(signal, "abort")),
  signal.reason.message
);

describeStores("tasks", (kind) => {
  const start = (tools, options = {}) => serve(tools, { kind, ...options });

  /** An instance that answers requests and takes no work. */
  async function front(tools, place) {
    const store = { ...(await kind.open(place)), claim: async () => [] };
    return start(tools, { place, store });
  }

  test("report their status, and carry odd text there and back", async () => {
    const tool = taskTool(
      "odd",
      { inputSchema: z.object({ odd: z.string() }) },
      async ({ odd }, task) => {
        task.status(odd);
        return text((await task.elicit("__proto__", form(odd))).content.word);
      },
    );
    const server = await start([tool]);
    const taskId = await server.start("odd", { odd: oddText });
    const task = await server.until(taskId, {
      status: "input_required",
      statusMessage: oddText,
    });
    expect(Object.entries(task.inputRequests)).toMatchObject([
      ["__proto__", { params: { message: oddText } }],
    ]);
    await server.update(taskId, { ["__proto__"]: word(oddText) });
    expect(
      await server.until(taskId, { result: text(oddText) }),
    ).not.toHaveProperty("statusMessage");
    expect((await server.get("nul \0")).refused.code).toBe(-32602);
  });

  test("take answers in parts, and ignore keys that are not outstanding", async () => {
    const tool = taskTool("two", {}, async (_, task) => {
      const answers = await Promise.all([
        task.elicit("q", form("A?")),
        task.elicit("q", form("B?")),
      ]);
      return text(answers.map(({ content }) => content.word).join());
    });
    const server = await start([tool]);
    const taskId = await server.start("two");
    expect(
      keysOf(await server.until(taskId, { status: "input_required" })),
    ).toEqual(["q", "q-2"]);
    expect(await server.update(taskId, { "q-2": word("b"), never: 1 })).toEqual(
      ack,
    );
    expect(keysOf(await server.get(taskId))).toEqual(["q"]);
    expect(
      (await server.update(taskId, { q: { roots: [] } })).refused.code,
    ).toBe(-32602);
    await server.update(taskId, { q: word("a"), "q-2": word("late") });
    await server.until(taskId, { result: text("a,b") });
  });

  test("fail on an answer that does not fit its form", async () => {
    const server = await start([ask]);
    const taskId = await server.start("ask");
    await server.until(taskId, { status: "input_required" });
    await server.update(taskId, { q: word(1) });
    await server.until(taskId, {
      error: { code: -32602, message: expect.stringContaining("word") },
    });
  });

  test.each([
    [
      "elicitation",
      (task) => task.elicit("q", form("?")),
      { elicitation: { form: {} } },
      word("x"),
    ],
    [
      "a URL",
      (task) =>
        task.elicit("q", {
          mode: "url",
          message: "?",
          url: "https://example.com",
        }),
      { elicitation: { url: {} } },
      { action: "accept" },
    ],
    [
      "sampling",
      (task) => task.sample("q", { messages: [], maxTokens: 1 }),
      { sampling: {} },
      { role: "assistant", model: "m", content: { type: "text", text: "" } },
    ],
    ["roots", (task) => task.roots("q"), { roots: {} }, { roots: [] }],
  ])(
    "ask for %s only where the client declared it",
    async (_, asking, needed, answer) => {
      const { url } = await start([
        taskTool("job", {}, async (_, task) => ({
          structuredContent: await asking(task),
        })),
      ]);
      const { extensions } = declaring;
      const lacking = wire(url, { capabilities: { extensions } });
      await lacking.until(await lacking.start("job"), {
        error: { code: -32021, data: { requiredCapabilities: needed } },
      });
      const able = wire(url, { capabilities: { extensions, ...needed } });
      const taskId = await able.start("job");
      await able.until(taskId, { status: "input_required" });
      await able.update(taskId, { q: answer });
      await able.until(taskId, { result: { structuredContent: answer } });
    },
  );

  test("are answered, cancelled and watched through any instance", async () => {
    const { tool, run } = held();
    const worker = await start([tool, ask]);
    const other = await front([tool, ask], worker.place);
    const [asking, holding] = [
      await other.start("ask"),
      await other.start("held"),
    ];
    await other.until(asking, { status: "input_required" });
    const stream = await tasksListen(await connect(other.url), {
      taskIds: [asking],
    });
    await other.update(asking, { q: word("across") });
    for await (const { params } of stream)
      if (params.status === "completed") break;
    expect(await other.get(asking)).toMatchObject({ result: text("across") });

    const running = await run(0);
    expect(await other.cancel(holding)).toEqual(ack);
    expect(await aborted(running)).toBe("The task was cancelled.");
    running.finish("too late");
    await worker.close();
    expect(await other.get(holding)).toMatchObject({ status: "cancelled" });
    expect([...worker.errors, ...other.errors]).toEqual([]);
  });

  test("notify their owner of each state in full, from the present one on", async () => {
    const { tool, run } = held();
    const server = await start([tool]);
    const taskId = await server.start("held");
    const foreign = await wire(server.url, {
      auth: { clientId: "other" },
    }).start("held");
    const running = await run(0);
    const stream = await tasksListen(await connect(server.url), {
      taskIds: [taskId, foreign, "unknown"],
    });
    expect(stream.filter).toEqual({ taskIds: [taskId] });
    const steps = [
      () => running.status("half"),
      () => running.finish("done"),
      () => stream.close(),
    ];
    const seen = [];
    for await (const {
      params: { _meta, ...task },
    } of stream) {
      expect({ ...ack, ...task }).toEqual(await server.get(taskId));
      seen.push(task.statusMessage ?? task.status);
      await steps.shift()();
    }
    expect(seen).toEqual(["working", "half", "completed"]);
  });

  test("share one subscription by the dozen, without a warning from Node", async () => {
    const warn = vi.spyOn(process, "emitWarning");
    onTestFinished(() => warn.mockRestore());
    const server = await start([held().tool]);
    const taskIds = await Promise.all(
      Array.from({ length: 12 }, () => server.start("held")),
    );
    const unseen = new Set(taskIds);
    const stream = await tasksListen(await connect(server.url), { taskIds });
    for await (const { params } of stream)
      if (unseen.delete(params.taskId) && unseen.size === 0) break;
    expect([unseen.size, warn.mock.calls]).toEqual([0, []]);
  });

  test("run no more than the limit at once, not counting those that wait for input", async () => {
    const { tool, runs, run } = held();
    const server = await start([tool, ask], { maxRunning: 2 });
    const asking = await server.start("ask");
    await server.until(asking, { status: "input_required" });
    for (let i = 0; i < 3; i++) await server.start("held");
    await run(1);
    await server.update(asking, { q: word("x") });
    await sleep(1200);
    expect([runs.length, (await server.get(asking)).status]).toEqual([
      2,
      "working",
    ]);
    runs[0].finish("");
    await server.until(asking, { status: "completed" });
    await run(2);
  });

  test("are limited for each caller, and a cancelled one makes room", async () => {
    const server = await start([held().tool], { maxPerCaller: 1 });
    const taskId = await server.start("held");
    expect((await server.call("held")).refused).toMatchObject({
      data: { reason: "limit", limit: 1 },
    });
    expect(
      await wire(server.url, { auth: { clientId: "other" } }).start("held"),
    ).toBeDefined();
    await server.cancel(taskId);
    expect(await server.start("held")).toBeDefined();
  });

  test("expire even if the tool hangs, and give up their place", async () => {
    const { tool, run } = held({ ttlMs: 3000 });
    const server = await start([tool, ask], { maxRunning: 1, leaseMs: 500 });
    const taskId = await server.start("held");
    expect(await aborted(await run(0))).toBe("The task has expired.");
    expect((await server.get(taskId)).refused.code).toBe(-32602);
    await server.until(await server.start("ask"), { status: "input_required" });
  });

  test("move on from a worker that has gone silent, which then cannot write", async () => {
    const { tool, run } = held();
    const place = await kind.emptyPlace();
    const real = await kind.open(place);
    let claims = true;
    // It neither renews its leases nor hears that it has lost them.
    const store = {
      ...real,
      renew: async () => {},
      listen: undefined,
      revisions: async (ids) => new Map(ids.map((id) => [id, 0])),
      claim: async (...args) => (claims ? real.claim(...args) : []),
    };
    const silent = await start([tool], { place, store, leaseMs: 100 });
    const taskId = await silent.start("held");
    const first = await run(0);
    claims = false;
    const healthy = await start([tool], { place });
    const second = await run(1);
    expect([second.taskId, second.attempt]).toEqual([taskId, 2]);
    first.status("stale");
    first.finish("stale");
    await aborted(first);
    expect(await healthy.get(taskId)).not.toHaveProperty("statusMessage");
    second.finish("fresh");
    await healthy.until(taskId, { result: text("fresh") });
  });

  test("keep their lease for as long as they run, even through a stall", async () => {
    const { tool, run } = held({ attempts: 1 });
    const store = await kind.open(await kind.emptyPlace());
    const server = await start([tool], { store, leaseMs: 200 });
    const taskId = await server.start("held");
    const running = await run(0);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
    await eventually(async () => expect(await store.lapsed()).toEqual([]));
    running.finish("once");
    await server.until(taskId, { result: text("once") });
  });

  test("run again with earlier answers replayed, and ask anew what has changed", async () => {
    const tool = taskTool("replay", {}, async (_, task) => {
      const same = await task.elicit("same", form("Same?"));
      const changed = await task.elicit(
        "changed",
        form(`Attempt ${task.attempt}?`),
      );
      return text(`${same.content.word} ${changed.content.word}`);
    });
    const first = await start([tool]);
    const taskId = await first.start("replay");
    await first.until(taskId, { status: "input_required" });
    await first.update(taskId, { same: word("kept") });
    await first.until(taskId, { inputRequests: { changed: {} } });
    await first.close();

    const second = await start([tool], { place: first.place });
    expect(keysOf(await second.get(taskId))).toEqual(["changed"]);
    await second.update(taskId, { changed: word("outdated") });
    expect(
      keysOf(await second.until(taskId, { status: "input_required" })),
    ).toEqual(["changed-2"]);
    await second.update(taskId, { "changed-2": word("new") });
    await second.until(taskId, { result: text("kept new") });
  });

  test("fail when crashes have used up their attempts, and not for a server that closes", async () => {
    const { tool, runs, run } = held({ attempts: 2 });
    let server = await start([tool]);
    const { place } = server;
    const taskId = await server.start("held");
    for (let deploy = 0; deploy < 3; deploy++) {
      const running = await run(deploy);
      await server.close();
      expect(await aborted(running)).toBe("The server is closing.");
      if (deploy < 2) server = await start([tool], { place });
    }
    const crashing = await kind.open(place);
    for (let crash = 0; crash < 2; crash++) {
      expect(await crashing.claim(1, 1)).toHaveLength(1);
      await crashing.update(taskId, interrupted);
    }
    server = await start([tool], { store: crashing });
    expect((await server.get(taskId)).error).toEqual({
      code: -32603,
      message: "The task was interrupted in each of its 2 attempts.",
      data: { reason: "interrupted", attempts: 2 },
    });
    expect(runs).toHaveLength(3);
  });

  test("fail when their server closes on a tool that must not run twice", async () => {
    const { tool, runs, run } = held({ attempts: 1 });
    const first = await start([tool]);
    const taskId = await first.start("held");
    await run(0);
    await first.close();
    const second = await start([tool], { place: first.place });
    expect((await second.get(taskId)).error.message).toBe(
      "The task was interrupted, and its tool must not run twice.",
    );
    expect(runs).toHaveLength(1);
  });

  test("are not started by a server that claims them as it closes", async () => {
    const { tool, runs, run } = held({ attempts: 1 });
    const place = await kind.emptyPlace();
    const real = await kind.open(place);
    const closing = gate();
    const claim = (...args) => closing.opened.then(() => real.claim(...args));
    const first = await start([tool], { store: { ...real, claim } });
    const taskId = await first.start("held");
    await Promise.all([first.close(), sleep(500).then(closing.open)]);
    expect(runs).toEqual([]);
    const second = await start([tool], { place });
    (await run(0)).finish("once");
    await second.until(taskId, { result: text("once") });
  });

  test("lose no attempt to an instance that lacks their tool", async () => {
    const { tool, run } = held({ attempts: 1 });
    const server = await front([tool], await kind.emptyPlace());
    const { place } = server;
    const taskId = await server.start("held");
    const store = await kind.open(place);
    await start([], { store, leaseMs: 1000 });
    await eventually(async () =>
      expect((await store.get(taskId)).attempt).toBeGreaterThan(1),
    );
    await start([tool], { place, leaseMs: 1000 });
    (await run(0)).finish("found");
    await server.until(taskId, { result: text("found") });
  });

  test("fail when no instance has their tool", async () => {
    const before = await front([ask], await kind.emptyPlace());
    const taskId = await before.start("ask");
    await before.close();
    const store = await kind.open(before.place);
    await store.update(taskId, (record) => ({
      ...record,
      attempt: 58,
      excused: 58,
    }));
    const after = await start([], { store, leaseMs: 500 });
    await after.until(taskId, {
      error: { message: "The server no longer has the tool ask." },
    });
  });

  test("keep a result through a fault of the store, without running again", async () => {
    const { tool, runs, run } = held();
    const real = await kind.open(await kind.emptyPlace());
    let faults = 2;
    const update = (...args) =>
      faults-- > 0 ? Promise.reject(new Error("disk")) : real.update(...args);
    const server = await start([tool], { store: { ...real, update } });
    const taskId = await server.start("held");
    (await run(0)).finish("kept");
    await server.until(taskId, { result: text("kept") });
    expect([runs.length, server.errors.length]).toEqual([1, 2]);
  });

  test("are not taken from their worker just because the store was away", async () => {
    const { tool, run } = held({ attempts: 1 });
    const worker = await start([tool]);
    const taskId = await worker.start("held");
    const running = await run(0);
    let sweeps = 0;
    const lapsed = async () => {
      if (++sweeps === 1) throw new Error("away");
      return [{ taskId, attempt: 1 }];
    };
    const store = { ...(await kind.open(worker.place)), lapsed };
    await start([tool], { store, leaseMs: 600_000 });
    await eventually(() => expect(sweeps).toBeGreaterThan(2));
    running.finish("kept");
    await worker.until(taskId, { result: text("kept") });
  });

  test("get no handle when they cannot be stored", async () => {
    const real = await kind.open(await kind.emptyPlace());
    const server = await start([ask], {
      store: { ...real, insert: () => Promise.reject(new Error("disk")) },
    });
    expect(await server.call("ask")).toEqual({
      refused: { code: -32603, message: "Internal error" },
    });
  });
});

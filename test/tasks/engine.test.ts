import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { tasksListen } from "#generated/tasks/client.js";
import { taskTool } from "../../kits/tasks/server.js";
import { claim, recover } from "../../kits/tasks/server/engine/record.js";
import {
  ask,
  connect,
  declaring,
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
import {
  describeStores,
  insert,
  oddText,
  openStore,
  task,
  update,
} from "./stores.js";

const ack = { resultType: "complete" };
const listKeys = (task) => Object.keys(task.inputRequests);

const aborted = async ({ signal }) => (
  signal.aborted || (await once(signal, "abort")),
  signal.reason.message
);

describeStores("tasks", (kind) => {
  const start = (tools, options = {}) => serve(tools, { kind, ...options });

  /** An instance that answers requests and takes no queued work. */
  async function front(tools, place) {
    const store = { ...(await kind.open(place)), listQueued: async () => [] };
    return start(tools, { place, store });
  }

  /** Stores a task as if a busy instance had queued it. */
  async function queue(tool, fields = {}) {
    const place = await kind.emptyPlace();
    const call = { tool, arguments: {}, capabilities: {} };
    const record = task({ owner: "", call, maxAttempts: 1, ...fields });
    await insert(await openStore(kind, place), record);
    return { place, taskId: record.taskId };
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
      listKeys(await server.until(taskId, { status: "input_required" })),
    ).toEqual(["q", "q-2"]);
    expect(await server.update(taskId, { "q-2": word("b"), never: 1 })).toEqual(
      ack,
    );
    expect(listKeys(await server.get(taskId))).toEqual(["q"]);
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
      await worker.start("ask"),
      await worker.start("held"),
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
    const { tool, run } = held(idempotent);
    const place = await kind.emptyPlace();
    const real = await kind.open(place);
    // It neither renews its leases nor hears that it has lost them.
    const store = {
      ...real,
      renew: async () => {},
      listen: undefined,
      readRevisions: async (ids) => ids.map((id) => ({ id, revision: 0 })),
      listQueued: async () => [],
    };
    const silent = await start([tool], { place, store, leaseMs: 100 });
    const taskId = await silent.start("held");
    const first = await run(0);
    const healthy = await start([tool], { place, leaseMs: 1000 });
    const second = await run(1);
    expect([second.taskId, second.attempt]).toEqual([taskId, 2]);
    first.status("stale");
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
    await eventually(async () => expect(await store.listLapsed()).toEqual([]));
    running.finish("once");
    await server.until(taskId, { result: text("once") });
  });

  test("run again with earlier answers replayed, and ask anew what has changed", async () => {
    const tool = taskTool("replay", idempotent, async (_, task) => {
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
    expect(listKeys(await second.get(taskId))).toEqual(["changed"]);
    await second.update(taskId, { changed: word("outdated") });
    expect(
      listKeys(await second.until(taskId, { status: "input_required" })),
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
      await update(crashing, taskId, (r) => recover(claim(r, "other", 2), 0));
    }
    server = await start([tool], { store: crashing });
    expect((await server.get(taskId)).error).toEqual({
      code: -32603,
      message:
        "The task was interrupted in each of its 2 attempts, and its outcome is unknown.",
      data: { reason: "interrupted", attempts: 2 },
    });
    expect(runs).toHaveLength(3);
  });

  test("fail with an unknown outcome when their server closes on a default tool", async () => {
    const { tool, runs, run } = held();
    const first = await start([tool]);
    const taskId = await first.start("held");
    await run(0);
    await first.close();
    const second = await start([tool], { place: first.place });
    expect((await second.get(taskId)).error).toMatchObject({
      message: expect.stringContaining("its outcome is unknown"),
      data: { reason: "interrupted" },
    });
    expect(runs).toHaveLength(1);
  });

  test("do not run again once their tool no longer allows it", async () => {
    const { tool, runs } = held();
    const { place, taskId } = await queue("held", {
      attempt: 1,
      maxAttempts: 5,
    });
    const server = await start([tool], { place });
    await server.until(taskId, { error: { data: { reason: "interrupted" } } });
    expect(runs).toEqual([]);
  });

  test("are not started by a server that claims them as it closes", async () => {
    const { tool, runs, run } = held();
    const { place, taskId } = await queue("held");
    const real = await kind.open(place);
    const [claiming, closing] = [gate(), gate()];
    const replace = async (...args) => {
      claiming.open();
      await closing.opened;
      return real.replace(...args);
    };
    const first = await start([tool], { store: { ...real, replace } });
    await claiming.opened;
    await Promise.all([first.close(), sleep(300).then(closing.open)]);
    expect(runs).toEqual([]);
    const second = await start([tool], { place });
    (await run(0)).finish("once");
    await second.until(taskId, { result: text("once") });
  });

  test("start once though the answer to their claim is lost", async () => {
    const { tool, runs, run } = held();
    const { place, taskId } = await queue("held");
    const real = await kind.open(place);
    let writes = 0;
    const replace = async (...args) => {
      const written = await real.replace(...args);
      if (++writes === 1) throw new Error("The connection broke.");
      return written;
    };
    const store = { ...real, replace };
    const server = await start([tool], { store, leaseMs: 1500 });
    (await run(0)).finish("once");
    await server.until(taskId, { result: text("once") });
    expect(runs).toMatchObject([{ attempt: 1 }]);
  });

  test("are left alone by an instance that lacks their tool", async () => {
    const { tool, run } = held();
    const { place, taskId } = await queue("held");
    const lacking = await start([ask], { place });
    await lacking.until(await lacking.start("ask"), {
      status: "input_required",
    });
    await start([tool], { place });
    const running = await run(0);
    running.finish("found");
    await lacking.until(taskId, { result: text("found") });
    expect(running.attempt).toBe(1);
  });

  test("fail when no instance has had their tool for long", async () => {
    const lastUpdatedAt = Date.now() - 600_000;
    const { place, taskId } = await queue("ask", { lastUpdatedAt });
    const server = await start([], { place });
    await server.until(taskId, {
      error: { message: "The server no longer has the tool ask." },
    });
  });

  test("keep a result through an outage of many leases, without running again", async () => {
    const { tool, runs, run } = held();
    const real = await kind.open(await kind.emptyPlace());
    let failures = 70;
    const replace = (...args) =>
      failures-- > 0
        ? Promise.reject(new Error("away"))
        : real.replace(...args);
    const store = { ...real, replace };
    const server = await start([tool], { store, leaseMs: 100 });
    const taskId = await server.start("held");
    (await run(0)).finish("kept");
    await server.until(taskId, { result: text("kept") });
    expect([runs.length, server.errors.length]).toEqual([1, 1]);
  });

  test("take the result of a worker that lost its lease, if no other has come", async () => {
    const { tool, run } = held(idempotent);
    const real = await kind.open(await kind.emptyPlace());
    const store = {
      ...real,
      listQueued: async () => [],
      readRevisions: async (ids) => ids.map((id) => ({ id, revision: 0 })),
    };
    const server = await start([tool], { store });
    const taskId = await server.start("held");
    const running = await run(0);
    await update(real, taskId, (record) => recover(record, 0));
    running.finish("late");
    await server.until(taskId, { result: text("late") });
  });

  test("can be cancelled from elsewhere while their tool reports without a pause", async () => {
    const chatty = taskTool("chatty", {}, async (_, { status, signal }) => {
      for (let n = 0; ; n++) {
        status(`${n}`);
        await sleep(1, undefined, { signal });
      }
    });
    const server = await start([chatty]);
    const other = await front([chatty], server.place);
    const taskId = await server.start("chatty");
    await other.until(taskId, { statusMessage: expect.any(String) });
    expect(await other.cancel(taskId)).toEqual(ack);
  });

  test("get no handle when they cannot be stored", async () => {
    const real = await kind.open(await kind.emptyPlace());
    const server = await start([ask], {
      store: { ...real, insert: () => Promise.reject(new Error("disk")) },
    });
    expect(await server.call("ask")).toEqual({
      refused: {
        code: -32603,
        message: expect.stringContaining("tasks is unavailable"),
        data: { reason: "unavailable" },
      },
    });
    expect(server.errors).toMatchObject([
      { message: `The task store failed: disk (${real.place})` },
    ]);
  });
});

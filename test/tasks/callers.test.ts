import { AsyncLocalStorage } from "node:async_hooks";
import { randomBytes } from "node:crypto";
import { requireScopes } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { tasksListen } from "#generated/tasks/client.js";
import { taskAdmin, taskTool } from "../../kits/tasks/server.js";
import {
  ask,
  connect,
  eventually,
  form,
  held,
  serve,
  text,
  wire,
  word,
} from "./server.js";
import { describeStores, sqlite } from "./stores.js";

const auth = (clientId, scopes = []) => ({ token: "t", clientId, scopes });
const as = (url, clientId) => wire(url, { auth: auth(clientId) });
const directly = (url, clientId) =>
  wire(url, { auth: auth(clientId), capabilities: {} });
const sized = taskTool(
  "sized",
  { inputSchema: z.object({ bytes: z.number(), pad: z.string().optional() }) },
  ({ bytes }) => text("x".repeat(bytes)),
);

describeStores("one caller among others", (kind) => {
  const start = (tools, options = {}) => serve(tools, { kind, ...options });

  test("leaves its async context to no task or timer", async () => {
    const tenant = new AsyncLocalStorage();
    const seen = new Set();
    const note = (where) => seen.add(`${where} ${tenant.getStore()}`);
    const tool = taskTool("job", {}, async (_, task) => {
      note("start");
      task.signal.addEventListener("abort", () => note("abort"));
      await task.elicit("q", form("?"));
      note("answer");
      // What one task enters must not reach the next.
      tenant.enterWith("a task");
      return text("");
    });
    const real = await kind.open(await kind.emptyPlace());
    const store = {
      ...real,
      listQueued: (query) => (note("claim"), real.listQueued(query)),
      renew: (...args) => (note("timer"), real.renew(...args)),
    };
    // A serverless host makes its handler within the first request.
    const { url } = await tenant.run("first", () =>
      start([tool], {
        store,
        around: (caller, serve) => tenant.run(caller?.clientId, serve),
      }),
    );
    for (const name of ["ann", "bob", "cy"]) {
      const client = as(url, name);
      const taskId = await client.start("job");
      await client.until(taskId, { status: "input_required" });
      if (name === "cy") await client.cancel(taskId);
      else await client.update(taskId, { q: word("x") });
      await client.until(taskId, {
        status: name === "cy" ? "cancelled" : "completed",
      });
    }
    expect([...seen].sort()).toEqual(
      ["abort", "answer", "claim", "start", "timer"].map(
        (where) => `${where} undefined`,
      ),
    );
  });

  test("takes turns with them, however long its backlog", async () => {
    const { tool, runs, run } = held();
    const { url } = await start([tool], { maxRunning: 1 });
    const started = [];
    for (const name of [...Array(8).fill("ann"), "bob", "bob", "cy"])
      started.push(await as(url, name).start("held"));
    for (const index of started.keys()) (await run(index)).finish("");
    const order = runs.map(({ caller }) => caller.clientId);
    expect(order.slice(-4)).toEqual(Array(4).fill("ann"));
    const anns = runs.filter(({ caller }) => caller.clientId === "ann");
    expect(anns.map(({ taskId }) => taskId)).toEqual(started.slice(0, 8));
  });

  test("leaves room for another's task, however many long ones it has", async () => {
    const { tool, runs, run } = held();
    const { url } = await start([tool]);
    const ann = as(url, "ann");
    await Promise.all(Array.from({ length: 110 }, () => ann.start("held")));
    await run(74);
    const taskId = await as(url, "bob").start("held");
    expect((await run(75)).taskId).toBe(taskId);
    expect(runs).toHaveLength(76);
  });

  test("leaves memory for another's task, and its own large ones wait", async () => {
    const { tool, runs, run } = held({ inputSchema: z.looseObject({}) });
    const { url } = await start([tool], { maxRunningBytes: 1_000_000 });
    const large = { pad: Array(3000).fill({}) };
    for (let n = 0; n < 10; n++) await as(url, "ann").start("held", large);
    const taskId = await as(url, "bob").start("held");
    await eventually(() => expect(runs.at(-1).taskId).toBe(taskId));
    expect(runs.length).toBeLessThan(8);
    for (let n = 0; n < 11; n++) (await run(n)).finish("");
  });

  test("cannot take all the memory with a few tasks of chosen sizes", async () => {
    const { tool, runs } = held({ inputSchema: z.looseObject({}) });
    const { url } = await start([tool], { maxRunningBytes: 1_000_000 });
    for (const length of [150_000, 150_000, 190_000, 400_000, 1000])
      await as(url, "ann").start("held", { pad: "x".repeat(length) });
    const taskId = await as(url, "bob").start("held", {
      pad: "x".repeat(75_000),
    });
    await eventually(() =>
      expect(runs.map((run) => run.taskId)).toContain(taskId),
    );
  });

  test("is refused the answers that would pass its share of memory", async () => {
    const twice = taskTool("twice", {}, async (...args) => {
      await ask.run(...args);
      return ask.run(...args);
    });
    const { url } = await start([twice], { maxRunningBytes: 1_000_000 });
    const answer = async (name, length) => {
      const client = as(url, name);
      const taskId = await client.start("twice");
      await client.until(taskId, { status: "input_required" });
      const { refused } = await client.update(taskId, {
        q: word("x".repeat(length)),
      });
      return refused?.data.reason ?? "taken";
    };
    const answers = [];
    for (const length of [150_000, 150_000, 150_000, 10])
      answers.push(await answer("ann", length));
    expect(answers).toEqual(["taken", "taken", "limit", "taken"]);
    expect(await answer("bob", 75_000)).toBe("taken");
  });

  test("is not blocked by unanswered questions where there is no guard", async () => {
    const server = await start([ask], { maxPerCaller: 2 });
    const asking = async (client) => {
      const taskId = await client.start("ask");
      await client.until(taskId, { status: "input_required" });
      return taskId;
    };
    const [oldest, newer] = [await asking(server), await asking(server)];
    await asking(server);
    expect(await server.get(oldest)).toMatchObject({
      error: { data: { reason: "abandoned" } },
    });
    expect((await server.get(newer)).status).toBe("input_required");
    // A verified caller blocks only itself, so none of its tasks is given up.
    const ann = as(server.url, "ann");
    await asking(ann);
    await asking(ann);
    expect((await ann.call("ask")).refused.data.reason).toBe("limit");
  });

  test("may have a name of many kilobytes", async () => {
    const long = randomBytes(8000).toString("hex");
    const { url } = await start([held().tool], {
      ownerOf: ({ caller }) => long + caller.clientId,
      maxPerCaller: 1,
    });
    const [ann, bob] = [as(url, "ann"), as(url, "bob")];
    const [taskId] = await Promise.all([ann.start("held"), bob.start("held")]);
    expect(await ann.get(taskId)).toMatchObject({ status: "working" });
    expect((await bob.get(taskId)).refused.code).toBe(-32602);
    expect((await bob.call("held")).refused.data.reason).toBe("limit");
  });

  test("fails alone, and once, when the database refuses its result", async () => {
    const { tool, runs, run } = held();
    const server = await start([tool], { leaseMs: 1000 });
    await kind.refuseLargeRecords(server.place);
    for (let n = 0; n < 6; n++) await server.start("held");
    await run(5);
    const [large, ...small] = runs;
    large.finish("x".repeat(100_000));
    for (const { finish } of small) finish("small");
    await server.until(large.taskId, {
      error: { code: -32603, data: { reason: "unstorable" } },
    });
    for (const { taskId } of small)
      await server.until(taskId, { result: text("small") });
    expect(runs).toHaveLength(6);
    expect(server.errors.map(({ message }) => message)).toEqual([
      expect.stringContaining("no_room"),
    ]);
  });

  test("is refused alone when the database refuses its arguments", async () => {
    const server = await start([sized]);
    await kind.refuseLargeRecords(server.place);
    const answers = await Promise.all(
      [0, 0, 0, 100_000, 0, 0].map((length) =>
        server.call("sized", { bytes: 1, pad: "x".repeat(length) }),
      ),
    );
    expect(answers.map(({ refused }) => refused?.code ?? "task")).toEqual([
      ...["task", "task", "task", -32603, "task", "task"],
    ]);
  });

  test("keeps its task when a new instance finds the lease not yet renewed", async () => {
    const { tool, run } = held({ attempts: 1 });
    const worker = await start([tool]);
    const taskId = await worker.start("held");
    const running = await run(0);
    let sweeps = 0;
    const listLapsed = async () => [{ taskId, attempt: 1 }];
    const real = await kind.open(worker.place);
    const renew = (...args) => (sweeps++, real.renew(...args));
    const store = { ...real, listLapsed, renew };
    await start([tool], { store, leaseMs: 600_000 });
    await eventually(() => expect(sweeps).toBeGreaterThan(1));
    running.finish("kept");
    await eventually(async () =>
      expect((await worker.get(taskId)).status).not.toBe("working"),
    );
    expect(await worker.get(taskId)).toMatchObject({ result: text("kept") });
  });
});

test("arguments and results over maxBytes are refused by name", async () => {
  const server = await serve([sized], { maxBytes: 1000 });
  const data = { reason: "too_large", limit: 1000 };
  expect(
    await server.call("sized", { bytes: 1, pad: "é".repeat(500) }),
  ).toMatchObject({ refused: { code: -32602, data } });
  await server.until(await server.start("sized", { bytes: 1000 }), {
    error: { code: -32603, message: expect.stringContaining("result"), data },
  });
  await server.until(await server.start("sized", { bytes: 900 }), {
    status: "completed",
  });
});

describe("direct runs", () => {
  test("keep to maxRunning and maxPerCaller", async () => {
    const { tool, runs, run } = held();
    const { url } = await serve([tool], { maxRunning: 2, maxPerCaller: 3 });
    const answers = [];
    const calls = Array.from({ length: 20 }, async () =>
      answers.push(await directly(url, "ann").call("held")),
    );
    await eventually(() => expect(answers.length + runs.length).toBe(19));
    expect(runs).toHaveLength(2);
    expect(answers.map(({ refused }) => refused.data)).toEqual(
      Array(17).fill({ reason: "limit", limit: 3 }),
    );
    for (const index of [0, 1, 2]) (await run(index)).finish("done");
    await Promise.all(calls);
    expect(answers.slice(17)).toMatchObject(Array(3).fill(text("done")));
  });

  test("take turns with other callers' direct runs and with tasks", async () => {
    const { tool, runs, run } = held();
    const store = await sqlite.open(":memory:");
    const { url } = await serve([tool], { store, maxRunning: 1 });
    const calls = [];
    for (const name of [...Array(8).fill("ann"), "bob"]) {
      calls.push(directly(url, name).call("held"));
      await eventually(async () =>
        expect((await taskAdmin(store).count()).total).toBe(calls.length),
      );
    }
    await as(url, "cy").start("held");
    for (let index = 0; index < 10; index++) {
      const { finish } = await run(index);
      expect(runs).toHaveLength(index + 1);
      finish("");
    }
    await Promise.all(calls);
    const order = runs.map(({ caller }) => caller.clientId);
    expect(order.slice(-5)).toEqual(Array(5).fill("ann"));
  });

  test("give up their place when the client goes, running or waiting", async () => {
    const signals = [];
    const { tool, runs, run } = held({
      prepare: (_, { signal }) => void signals.push(signal),
    });
    const server = await serve([tool], { maxRunning: 1, leaseMs: 100 });
    const client = await connect(server.url);
    const clients = [new AbortController(), new AbortController()];
    for (const [index, { signal }] of clients.entries()) {
      client.callTool({ name: "held" }, { signal }).catch(() => {});
      await eventually(() => expect(signals).toHaveLength(index + 1));
    }
    clients[1].abort();
    await eventually(() => expect(signals[1].aborted).toBe(true));
    clients[0].abort();
    const taskId = await server.start("held");
    expect((await run(1)).taskId).toBe(taskId);
    expect([runs.length, server.errors]).toEqual([2, []]);
  });
});

describe("a token without the scope of a task's tool", () => {
  const guarded = (scopeChallenge) => ({ ...ask, config: { scopeChallenge } });
  const [strong, weak] = [auth("app", ["pay"]), auth("app", ["read"])];
  const lacking = {
    status: 403,
    challenge: expect.stringMatching(/"insufficient_scope".*scope="pay"/),
  };

  test("cannot read, answer, cancel or follow the task", async () => {
    const { url } = await serve([guarded(requireScopes("pay"))]);
    const owner = wire(url, { auth: strong });
    const taskId = await owner.start("ask");
    const waiting = await owner.until(taskId, { status: "input_required" });
    const { get, update, cancel } = wire(url, { auth: weak });
    for (const answer of [
      await get(taskId),
      await update(taskId, { q: word("x") }),
      await cancel(taskId),
    ])
      expect(answer).toMatchObject({ refused: lacking });
    const follow = async (auth) =>
      (await tasksListen(await connect(url, { auth }), { taskIds: [taskId] }))
        .filter?.taskIds;
    expect(await follow(strong)).toEqual([taskId]);
    expect(await follow(weak).catch(() => undefined)).toBeUndefined();
    expect(await owner.get(taskId)).toEqual(waiting);
    expect((await as(url, "other").get(taskId)).refused.code).toBe(-32602);
  });

  test("gets the same challenge as for the call", async () => {
    const { url } = await serve([guarded(requireScopes("pay"))]);
    const taskId = await wire(url, { auth: strong }).start("ask");
    const challenges = async (fields) => {
      const { call, get } = wire(url, { auth: { ...weak, ...fields } });
      return [await call("ask"), await get(taskId)];
    };
    for (const fields of [
      {},
      { resourceMetadataUrl: "https://example.com/metadata" },
      { resource: "https://example.com/mcp" },
    ]) {
      const [ofCall, ofGet] = await challenges(fields);
      expect(ofGet).toEqual(ofCall);
    }
  });

  test("is judged by the arguments of the call that made the task", async () => {
    const tool = {
      ...sized,
      config: {
        ...sized.config,
        scopeChallenge: (context) =>
          context.request.params.arguments.bytes > 1
            ? requireScopes("pay")(context)
            : undefined,
      },
    };
    const { url } = await serve([tool]);
    const read = async (bytes) =>
      wire(url, { auth: weak }).get(
        await wire(url, { auth: strong }).start("sized", { bytes }),
      );
    expect(await read(1)).toHaveProperty("taskId");
    expect(await read(2)).toMatchObject({ refused: lacking });
  });

  test("needs the scopes of the first token where the server lacks the tool", async () => {
    const before = await serve([guarded(requireScopes("pay"))]);
    const taskId = await wire(before.url, { auth: strong }).start("ask");
    await before.close();
    const { url } = await serve([], { place: before.place });
    expect(await wire(url, { auth: weak }).get(taskId)).toMatchObject({
      refused: lacking,
    });
    expect(await wire(url, { auth: strong }).get(taskId)).toMatchObject({
      taskId,
    });
  });
});

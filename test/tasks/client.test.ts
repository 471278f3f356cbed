import {
  InsufficientScopeError,
  OAuthError,
} from "@modelcontextprotocol/client";
import { AsyncLocalStorage } from "node:async_hooks";
import { readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { rpcError } from "#generated/tasks/server.js";
import { isTaskError, withTasks } from "../../kits/tasks/client.js";
import { createRetry } from "../../kits/tasks/client/retry.js";
import { savedTaskFiles } from "../../kits/tasks/saved-files.js";
import { taskTool } from "../../kits/tasks/server.js";
import { scratch } from "../support/folders.js";
import {
  connect,
  eventually,
  form,
  gate,
  held,
  serve,
  text,
  word,
} from "./server.js";
import { oddText } from "./stores.js";

const job = { name: "job" };
const hanging = (config = {}) =>
  taskTool("job", config, () => new Promise(() => {}));
const failure = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

/** Starts a call, and waits until it has a task. */
async function begin(tasks, options = {}) {
  const { open, opened } = gate();
  const call = tasks.callTool(job, { ...options, onStatus: open });
  call.catch(() => {});
  return { call, taskId: (await opened).taskId };
}

describe("one call", () => {
  const greeting = (config) =>
    taskTool(
      "job",
      {
        ...config,
        prepare: async (_, call) =>
          (await call.elicit("q", form("before"))).content.word,
      },
      async (_, task) => {
        const answers = await Promise.all([
          task.elicit("a", form("during")),
          task.elicit("b", form("too")),
        ]);
        return text(
          [task.prepared, ...answers.map(({ content }) => content.word)].join(),
        );
      },
    );

  test.each([
    ["a task", true, 2],
    ["a direct run", false, 0],
  ])(
    "answers each question of %s once, with one callback",
    async (_, asTask, updates) => {
      const server = await serve([greeting({ asTask: () => asTask })]);
      const onInput = vi.fn(
        async ({ params }) => (await sleep(50), word(params.message)),
      );
      const result = await withTasks(await connect(server.url), {
        onInput,
      }).callTool(job);
      expect(result).toMatchObject({
        resultType: "complete",
        ...text("before,during,too"),
      });
      expect([onInput.mock.calls.length, server.count("tasks/update")]).toEqual(
        [3, updates],
      );
    },
  );

  test("prefers notifications to polls, and reports each status", async () => {
    const [polled, reported] = [gate(), gate()];
    const tool = taskTool("job", {}, async (_, task) => {
      await polled.opened;
      task.status("half");
      await reported.opened;
      return text("done");
    });
    const server = await serve([tool]);
    const seen = [];
    const onStatus = (task) => seen.push(task.statusMessage ?? task.status);
    const call = withTasks(await connect(server.url)).callTool(job, {
      onStatus,
    });
    await eventually(() => expect(server.count("tasks/get")).toBe(1));
    polled.open();
    await eventually(() => expect(seen).toContain("half"));
    await sleep(200);
    reported.open();
    await call;
    expect([seen, server.count("tasks/get")]).toEqual([
      ["working", "half", "completed"],
      1,
    ]);
  });

  test("sends Mcp-Name with the task's id, and Mcp-Param with marked arguments", async () => {
    const inputSchema = z.object({
      region: z.string().meta({ "x-mcp-header": "Region" }),
    });
    const server = await serve([
      taskTool("job", { inputSchema }, () => text("")),
    ]);
    const client = await connect(server.url);
    await client.listTools();
    let taskId;
    await withTasks(client).callTool(
      { ...job, arguments: { region: "eu" } },
      { onStatus: (task) => ({ taskId } = task) },
    );
    const header = (method, name) =>
      server.requests.find((h) => h.get("mcp-method") === method).get(name);
    expect([
      header("tools/call", "mcp-param-region"),
      header("tasks/get", "mcp-name"),
    ]).toEqual(["eu", taskId]);
  });

  test("rides out a restart of the server", async () => {
    const tool = taskTool("job", { attempts: 2 }, (_, { attempt }) =>
      attempt > 1 ? text("again") : new Promise(() => {}),
    );
    const first = await serve([tool]);
    const { call } = await begin(withTasks(await connect(first.url)));
    await eventually(() => expect(first.count("tasks/get")).toBe(1));
    await first.close();
    await sleep(300);
    await serve([tool], { place: first.place, port: Number(first.url.port) });
    expect(await call).toMatchObject(text("again"));
  });
});

describe("a call without a result", () => {
  async function setUp(tool, options = {}) {
    const server = await serve([tool]);
    const saved = savedTaskFiles(scratch());
    const client = await connect(server.url);
    return {
      server,
      saved,
      client,
      tasks: withTasks(client, { saved, ...options }),
    };
  }

  test("says that the task failed, with its error", async () => {
    const { tasks, saved } = await setUp(
      taskTool("job", {}, () => Promise.reject(rpcError(7, "No.", { a: 1 }))),
    );
    const error = await failure(tasks.callTool(job));
    expect(error).toMatchObject({
      message: "No.",
      code: 7,
      data: { a: 1 },
      taskId: expect.any(String),
    });
    expect([
      isTaskError(error, "failed"),
      isTaskError(error, "expired"),
      await saved.list(),
    ]).toEqual([true, false, []]);
  });

  test("says that the task expired", async () => {
    const { tasks, saved } = await setUp(hanging({ ttlMs: 500 }));
    expect(await failure(tasks.callTool(job))).toMatchObject({
      reason: "expired",
    });
    expect(await saved.list()).toEqual([]);
  });

  test("cancels the task on abort", async () => {
    const { tasks, saved, server } = await setUp(hanging());
    const controller = new AbortController();
    const { call, taskId } = await begin(tasks, { signal: controller.signal });
    controller.abort("enough");
    expect(await failure(call)).toMatchObject({
      reason: "cancelled",
      cause: "enough",
      taskId,
    });
    expect([(await server.get(taskId)).status, await saved.list()]).toEqual([
      "cancelled",
      [],
    ]);
  });

  test("withdraws its question when someone else cancels the task", async () => {
    const asked = gate();
    const onInput = (_, about) => (asked.open(about), new Promise(() => {}));
    const { tasks, server } = await setUp(
      taskTool("job", {}, (_, task) => task.elicit("q", form("?"))),
      { onInput },
    );
    const { call } = await begin(tasks);
    const { taskId, signal } = await asked.opened;
    await server.cancel(taskId);
    expect([(await failure(call)).reason, signal.aborted]).toEqual([
      "cancelled",
      true,
    ]);
  });

  test("leaves a task that it cannot answer to be resumed", async () => {
    const tool = taskTool("job", {}, async (_, task) =>
      text((await task.elicit("q", form("?"))).content.word),
    );
    const { tasks, saved } = await setUp(tool);
    expect(await failure(tasks.callTool(job))).toMatchObject({
      reason: "unanswered",
      message: expect.stringContaining("Pass onInput"),
    });
    const [task] = await saved.list();
    expect(
      await tasks.resume(task, { onInput: () => word("later") }),
    ).toMatchObject(text("later"));
    expect(await saved.list()).toEqual([]);
  });

  test.each([
    [
      "the server stays away",
      { retryForMs: 200 },
      ({ server }) => server.close(),
    ],
    ["the client is closed", {}, ({ client }) => client.close()],
  ])("gives up when %s, and keeps the id", async (_, options, leave) => {
    const parts = await setUp(hanging(), options);
    const { call, taskId } = await begin(parts.tasks, { key: "nightly" });
    await leave(parts);
    expect(await failure(call)).toMatchObject({ reason: "unreachable" });
    expect(await parts.saved.list()).toEqual([
      { taskId, tool: "job", key: "nightly" },
    ]);
  });

  test("cancels a task whose id it cannot save", async () => {
    const saved = { save: () => Promise.reject(new Error("disk full")) };
    const { tasks, server } = await setUp(hanging(), { saved });
    await expect(tasks.callTool(job)).rejects.toThrow("disk full");
    expect(server.count("tasks/cancel")).toBe(1);
  });
});

describe("a retry", () => {
  const { signal } = new AbortController();
  const denials = [
    new OAuthError("invalid_client", "No such client"),
    new OAuthError("invalid_grant", "The ID token has expired"),
    new OAuthError("invalid_scope", "No such scope"),
    new InsufficientScopeError({ requiredScope: "admin" }),
  ];

  test.each(denials)(
    "does not follow %s, from a request or from reconnecting",
    async (denial) => {
      const refuse = vi.fn(() => Promise.reject(denial));
      const options = { retryForMs: 200, reconnect: refuse };
      for (const client of [{ transport: {} }, {}])
        expect(
          await failure(createRetry(client, options)("id", signal, refuse)),
        ).toBe(denial);
      expect(refuse).toHaveBeenCalledTimes(2);
    },
  );

  test.each(["server_error", "temporarily_unavailable"])(
    "follows the issuer's %s",
    async (code) => {
      const send = vi
        .fn()
        .mockRejectedValueOnce(new OAuthError(code, "Later"))
        .mockResolvedValue("answer");
      expect(await createRetry({ transport: {} }, {})("id", signal, send)).toBe(
        "answer",
      );
    },
  );

  test("reconnects outside its caller's async context, and can be aborted meanwhile", async () => {
    const [tenant, seen] = [new AsyncLocalStorage(), gate()];
    const reconnect = () => (
      seen.open(tenant.getStore()),
      new Promise(() => {})
    );
    const retry = createRetry({}, { reconnect });
    const controller = new AbortController();
    const call = tenant.run("acme", () =>
      retry("id", controller.signal, vi.fn()),
    );
    expect(await seen.opened).toBeUndefined();
    controller.abort("enough");
    expect(await failure(call)).toBe("enough");
  });
});

describe("calls at once with one key", () => {
  async function setUp() {
    const { tool, run } = held();
    const server = await serve([{ ...tool, name: "job" }]);
    const [client, folder] = [await connect(server.url), scratch()];
    const open = (saved = savedTaskFiles(folder)) =>
      withTasks(client, { saved });
    return { server, run, open, folder };
  }
  const key = "nightly";

  test("share a task, in a store that has no lock", async () => {
    const { server, run, open, folder } = await setUp();
    const { save, remove, list } = savedTaskFiles(folder);
    const tasks = open({ save, remove, list });
    const calls = await Promise.all([1, 2, 3].map(() => begin(tasks, { key })));
    expect(server.count("tools/call")).toBe(1);
    (await run(0)).finish("once");
    for (const { call } of calls)
      expect(await call).toMatchObject(text("once"));
  });

  test("share a task, from clients that have only a folder in common", async () => {
    const { server, run, open, folder } = await setUp();
    const calls = await Promise.all(
      [1, 2, 3].map(() => begin(open(), { key })),
    );
    expect(server.count("tools/call")).toBe(1);
    (await run(0)).finish("once");
    await Promise.all(calls.map(({ call }) => call));
    expect(readdirSync(folder)).toEqual([]);
  });

  test("cancel their task only when the last one aborts", async () => {
    const { server, open, folder } = await setUp();
    const tasks = open();
    const controllers = [new AbortController(), new AbortController()];
    const calls = await Promise.all(
      controllers.map(({ signal }) => begin(tasks, { key, signal })),
    );
    const after = [];
    for (const [index, { call, taskId }] of calls.entries()) {
      controllers[index].abort();
      const { reason } = await failure(call);
      after.push([
        reason,
        (await server.get(taskId)).status,
        readdirSync(folder).length,
      ]);
    }
    expect(after).toEqual([
      ["cancelled", "working", 1],
      ["cancelled", "cancelled", 0],
    ]);
  });

  test("go on when the one that came first fails to start", async () => {
    const { run, open } = await setUp();
    const tasks = open();
    const first = failure(
      tasks.callTool(job, { key, signal: AbortSignal.abort() }),
    );
    const second = tasks.callTool(job, { key });
    (await run(0)).finish("second");
    expect([await first, await second]).toMatchObject([
      { reason: "cancelled" },
      text("second"),
    ]);
  });
});

describe("saved task files", () => {
  test("take over the lock of a process that died", async () => {
    const folder = scratch();
    const { signal } = new AbortController();
    const release = await savedTaskFiles(folder).lockKey("job", signal);
    const [lock] = readdirSync(folder);
    await release();
    writeFileSync(join(folder, lock), "");
    utimesSync(join(folder, lock), 0, 0);
    await (
      await savedTaskFiles(folder).lockKey("job", signal)
    )();
    expect(readdirSync(folder)).toEqual([]);
  });

  test("keep any id inside their folder, private, and from many writers at once", async () => {
    const parent = scratch();
    const folder = join(parent, "ids");
    expect(await savedTaskFiles(folder).list()).toEqual([]);
    const tasks = ["../up", oddText, "x".repeat(5000)].map((taskId) => ({
      taskId,
      tool: "job",
    }));
    await Promise.all(tasks.map((task) => savedTaskFiles(folder).save(task)));
    writeFileSync(join(folder, "notes.json"), "not ours");
    await savedTaskFiles(folder).remove("../up");
    expect(new Set(await savedTaskFiles(folder).list())).toEqual(
      new Set(tasks.slice(1)),
    );
    expect(readdirSync(parent)).toEqual(["ids"]);
    expect(
      statSync(join(folder, readdirSync(folder).sort().at(-1))).mode & 0o777,
    ).toBe(0o600);
  });

  test.each([
    ['{ "version": 2 }', "has format version 2, and this code reads version 1"],
    ['{ "version": 1 }', "is not a saved task"],
    ["{", "is not a saved task"],
  ])("refuse %s by name", async (content, message) => {
    const name = `task-${"0".repeat(32)}.json`;
    await expect(
      savedTaskFiles(scratch({ [name]: content })).list(),
    ).rejects.toThrow(`${name} ${message}`);
  });
});

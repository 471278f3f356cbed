import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test, vi } from "vitest";
import { taskAdmin, tasksCommand } from "../../kits/tasks/server.js";
import { createQueries } from "../../kits/tasks/server/store/queries.js";
import { eventually, held, serve, text, wire } from "./server.js";
import {
  describeStores,
  insert,
  oddText,
  openStore,
  postgres,
  sqlite,
  task,
} from "./stores.js";

const minute = 60_000;
const states = {
  working: {},
  input_required: {
    questions: [{ key: "q", request: { method: "roots/list" } }],
  },
  completed: { outcome: { status: "completed", result: text("secret") } },
  failed: { outcome: { status: "failed", error: { code: 7, message: "No" } } },
  cancelled: { outcome: { status: "cancelled" } },
};
const statuses = Object.keys(states);
const call = (tool) => ({ tool, arguments: { n: 1 }, capabilities: {} });

/** Tasks of every status, tool and owner, of which four at a time share a creation time. */
async function mixed(store) {
  const now = Date.now();
  const records = Array.from({ length: 90 }, (_, n) => ({
    status: statuses[n % 5],
    record: task({
      ...states[statuses[n % 5]],
      owner: ["ann", "", oddText][n % 3],
      call: call(["job", oddText][n % 2]),
      createdAt: now - (Math.floor(n / 4) + 0.5) * minute,
    }),
  }));
  await Promise.all(records.map(({ record }) => insert(store, record, 1000)));
  return records
    .map(({ status, record }) => ({
      ...record,
      status,
      age: now - record.createdAt,
    }))
    .sort((a, b) => a.age - b.age || (a.taskId < b.taskId ? 1 : -1));
}

describeStores("taskAdmin", (kind) => {
  test("pages through and counts just the tasks that match, newest first", async () => {
    const store = await openStore(kind);
    const all = await mixed(store);
    await insert(store, task({ createdAt: 1, ttlMs: 1 }), 1000);
    const admin = taskAdmin(store);
    const filters = [
      [{}, () => true],
      [{ status: "input_required" }, (t) => t.status === "input_required"],
      [
        { status: ["failed", "working", "failed"] },
        (t) => /failed|working/.test(t.status),
      ],
      [{ owner: "" }, (t) => t.owner === ""],
      [
        { owner: oddText, tool: oddText },
        (t) => t.owner === oddText && t.call.tool === oddText,
      ],
      [
        { tool: "job", olderThanMs: 5 * minute },
        (t) => t.call.tool === "job" && t.age > 5 * minute,
      ],
      [
        { olderThanMs: minute, newerThanMs: 9 * minute },
        (t) => t.age > minute && t.age < 9 * minute,
      ],
      [{ tool: "' OR ''='" }, () => false],
    ];
    for (const [filter, matches] of filters) {
      const expected = all.filter(matches);
      const listed = [];
      let cursor;
      do {
        const page = await admin.list({ ...filter, limit: 6, cursor });
        expect(page.tasks).toHaveLength(
          Math.min(6, expected.length - listed.length),
        );
        listed.push(...page.tasks);
        cursor = page.nextCursor;
      } while (cursor);
      expect(listed).toMatchObject(
        expected.map(({ taskId, status, owner, call }) => ({
          taskId,
          status,
          owner,
          tool: call.tool,
        })),
      );
      expect(await admin.count(filter)).toMatchObject({
        total: expected.length,
        failed: expected.filter(({ status }) => status === "failed").length,
      });
    }
  });

  test("lists an owner and a tool whose names are too long for an index", async () => {
    const store = await openStore(kind);
    const name = Array.from({ length: 200 }, () => randomUUID()).join();
    await insert(store, task({ owner: name, call: call(name) }), 1);
    const { tasks } = await taskAdmin(store).list({ owner: name, tool: name });
    expect(tasks).toMatchObject([{ owner: name, tool: name }]);
  });

  test("shows and cancels a task that a server is running", async () => {
    const { tool, run } = held();
    const server = await serve([tool], { kind });
    const auth = { token: "t0ken", clientId: "app", scopes: [] };
    const client = wire(server.url, { auth });
    const taskId = await client.start("held");
    const { signal } = await run(0);
    const admin = taskAdmin(await openStore(kind, server.place));
    const [listed] = (await admin.list()).tasks;
    expect(listed).toMatchObject({
      taskId,
      status: "working",
      phase: "leased",
      attempt: 1,
    });
    expect(await admin.show(taskId)).toEqual({
      ...listed,
      caller: { clientId: "app", scopes: [] },
      arguments: {},
      ttlMs: 86_400_000,
      pollIntervalMs: 20,
    });
    expect(await admin.cancel(taskId)).toMatchObject({ status: "cancelled" });
    await eventually(() => expect(signal.aborted).toBe(true));
    expect(await client.get(taskId)).toMatchObject({ status: "cancelled" });
    for (const unknown of [randomUUID(), "no id"]) {
      expect(await admin.show(unknown)).toBeUndefined();
      expect(await admin.cancel(unknown)).toBeUndefined();
    }
  });
});

const selections = [
  {},
  { tool: "b" },
  { owner: "b" },
  { owner: "b", tool: "b" },
].map((filter) => ({
  ...filter,
  statuses,
  before: { created: 500, id: randomUUID() },
}));

test("SQLite starts each page at its place in an index that has every filter", async () => {
  const place = await sqlite.emptyPlace();
  await openStore(sqlite, place);
  const { list } = createQueries(sqlite.table, (query, values) =>
    sqlite.query(place, `EXPLAIN QUERY PLAN ${query}`, values),
  );
  for (const selection of selections) {
    const steps = (await list(selection, 50)).map(({ detail }) => detail);
    const filters = ["owner", "tool"].filter((key) => key in selection);
    const keys = ["status", ...filters].map((key) => `${key}=? AND `).join("");
    expect(steps.filter((step) => step.includes(" mcp_tasks "))).toEqual(
      statuses.map(() =>
        expect.stringContaining(`(${keys}(created,id)<(?,?))`),
      ),
    );
  }
});

postgres.describe("taskAdmin on PostgreSQL alone", () => {
  test("reads no more rows for a page than it could show, however many there are", async () => {
    const place = await postgres.emptyPlace();
    await openStore(postgres, place);
    // The owner b and the tool b are both common, and never meet.
    await postgres.query(
      place,
      `INSERT INTO mcp_tasks.tasks SELECT gen_random_uuid(), (ARRAY['"a"', '"b"'])[n % 2 + 1], 'ended', 1, 1, 9e12, NULL, '',
         'completed', (ARRAY['"b"', '"a"'])[n % 2 + 1], n / 30, n, 1 FROM generate_series(1, 30000) n;
       ANALYZE`,
    );
    const rowsRead = (plan) =>
      (plan["Relation Name"]
        ? plan["Actual Rows"] + (plan["Rows Removed by Filter"] ?? 0)
        : 0) +
      (plan.Plans ?? []).reduce((sum, inner) => sum + rowsRead(inner), 0);
    const { list } = createQueries(postgres.table, (query, values) =>
      postgres.query(place, `EXPLAIN (ANALYZE, FORMAT JSON) ${query}`, values),
    );
    const read = [];
    for (const selection of selections)
      read.push(rowsRead((await list(selection, 50))[0]["QUERY PLAN"][0].Plan));
    expect(read).toEqual([50, 50, 50, 0]);
  });
});

describeStores("the command, at a place with no store,", (kind) => {
  test("makes none unless it is told to", async () => {
    const place = await kind.emptyPlace();
    const command = (...args) => runCommand(args, async () => kind.open(place));
    for (const name of ["list", "migrate", "count"])
      expect(await command(name)).toMatchObject({
        status: 1,
        error: expect.stringMatching(/task store .*: it does not exist/),
      });
    expect(existsSync(dirname(place))).toBe(false);
    expect((await command("migrate", "--create")).status).toBe(0);
    expect(await command("list")).toMatchObject({ out: "No tasks." });
  });
});

async function runCommand(args, open) {
  const spies = ["log", "error"].map((name) =>
    vi.spyOn(console, name).mockImplementation(() => {}),
  );
  const status = await tasksCommand(args, open);
  const [out, error] = spies.map((spy) => spy.mock.calls.join("\n"));
  vi.restoreAllMocks();
  return { status, out, error };
}

async function prepareCommand(records) {
  const place = await sqlite.emptyPlace();
  const store = await openStore(sqlite, place);
  for (const record of records) await insert(store, record, 1000);
  return (...args) => runCommand(args, () => sqlite.open(place));
}

test("the command lists, counts, shows and cancels, as text and as JSON", async () => {
  const old = task({
    createdAt: Date.now() - 30 * minute,
    statusMessage: "\u001b[2J\n\u009b\u202e",
  });
  const done = task(states.completed);
  const command = await prepareCommand([old, done]);
  const json = async (...args) =>
    JSON.parse((await command(...args, "--json")).out);

  const first = await json("list", "--limit", "1");
  expect(first).toMatchObject({ version: 1, tasks: [{ taskId: done.taskId }] });
  expect(JSON.stringify(first)).not.toContain("secret");
  expect((await command("list", "--cursor", first.nextCursor)).out).toMatch(
    new RegExp(`^ID +STATUS .*\n${old.taskId}  working  queued .* job +ann$`),
  );
  expect(
    await json("count", "--older-than", "10m", "--status", "working,completed"),
  ).toMatchObject({
    counts: { working: 1, total: 1 },
  });
  expect((await command("list", "--owner", "bob")).out).toBe("No tasks.");
  expect((await command("show", old.taskId)).out).toMatch(
    /^statusMessage +\\u001b\[2J\\u000a\\u009b\\u202e$/m,
  );
  expect((await json("cancel", old.taskId)).task.status).toBe("cancelled");
  expect(await command("cancel", done.taskId)).toMatchObject({
    status: 1,
    error: `The task ${done.taskId} had already completed.`,
  });
});

test.each([
  [[], "Name a command."],
  [["constructor"], 'There is no command "constructor".'],
  [["show"], "show takes one task id."],
  [["show", "x"], "There is no task x."],
  [["cancel", "x", "--tool", "job"], "cancel does not take --tool."],
  [["list", "--older-than", "10"], '"10" is not an age'],
  [["list", "--status", "done"], "A status must be one of working,"],
  [["list", "--limit", "0"], "from 1 to 1000"],
  [["list", "--cursor", "1_x"], "is not the cursor"],
])("the command refuses %j", async (args, message) => {
  const { status, out, error } = await (await prepareCommand([]))(...args);
  expect(error).toContain(message);
  expect([status > 0, out]).toEqual([true, ""]);
});

import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { withTasks } from "../../kits/tasks/client.js";
import { savedTaskFiles } from "../../kits/tasks/saved-files.js";
import { taskAdmin, tasksCommand, taskTool } from "../../kits/tasks/server.js";
import { scratch } from "../support/folders.js";
import {
  connect,
  eventually,
  idempotent,
  serve,
  text,
  wire,
  word,
} from "./server.js";
import {
  describeStores,
  insert,
  openStore,
  postgres,
  sqlite,
  task,
} from "./stores.js";

// With fixtures/record.ts, commit 2c73027 wrote format 1, 107e9db format 2, and release 0.3.0 format 3.
// Users hold data like this, so these files never change. A new format gets a folder of its own.
const fixtures = join(import.meta.dirname, "fixtures");
const auth = {
  clientId: "app",
  scopes: [],
  extra: { sub: "ann", iss: "https://auth.example.com" },
};
const owner = '["app","ann","https://auth.example.com"]';
const question = {
  message: "Word?",
  requestedSchema: { type: "object", properties: { word: { type: "string" } } },
};

const recite = (config) =>
  taskTool(
    "recite",
    { inputSchema: z.object({ state: z.string() }), ...config },
    async ({ state }, { elicit, prepared, caller }) => {
      const first = await elicit("first", question);
      const second = await elicit("second", question);
      return text(
        `${state} ${prepared} ${caller.subject} ${first.content.word} ${second.content.word}`,
      );
    },
  );

async function restore(kind, version) {
  const folder = join(fixtures, `format-${version}`);
  const place = await kind.emptyPlace();
  await kind.restore(place, folder);
  const seen = readFileSync(join(folder, `${kind.name}.json`), "utf8");
  return { place, seen: JSON.parse(seen) };
}

const readVersion = async (kind, place) =>
  (await kind.query(place, `SELECT version FROM ${kind.formatTable}`))[0]
    .version;

function formatTests(kind, version) {
  /** Takes every unfinished task to its end, and gives its text or the reason for its failure. */
  async function finishAll(tool) {
    const { place, seen } = await restore(kind, version);
    const { url, errors } = await serve([tool], { kind, place, leaseMs: 1000 });
    const { resume } = withTasks(await connect(url, { auth }), {
      onInput: () => word("new"),
    });
    const { completed, failed, cancelled, ...unfinished } = seen;
    const endings = Object.entries(unfinished).map(async ([state, task]) => [
      state,
      await resume({ taskId: task.taskId, tool: "recite" }).then(
        ({ content }) => content[0].text,
        async () =>
          (await wire(url, { auth }).get(task.taskId)).error.data.reason,
      ),
    ]);
    const ended = Object.fromEntries(await Promise.all(endings));
    expect(errors).toEqual([]);
    return ended;
  }

  test("shows its tasks as their client last saw them, to their owner alone", async () => {
    const { place, seen } = await restore(kind, version);
    const store = { ...(await kind.open(place)), listQueued: async () => [] };
    const server = await serve([], { store });
    for (const task of Object.values(seen))
      expect(await wire(server.url, { auth }).get(task.taskId)).toEqual(task);
    expect((await server.get(seen.asking.taskId)).refused.code).toBe(-32602);
  });

  test("takes every task of a tool that may run again to its end", async () => {
    expect(await finishAll(recite(idempotent))).toEqual({
      queued: "queued prepared ann new new",
      running: "running prepared ann stored new",
      asking: "asking prepared ann stored new",
      parked: "parked prepared ann stored new",
      handedOver: "handedOver prepared ann stored new",
      runningOnce: "interrupted",
    });
  });

  test("runs a default tool only for the task that had not started", async () => {
    const { queued, ...started } = await finishAll(recite({}));
    expect(queued).toBe("queued prepared ann new new");
    expect(Object.values(started)).toEqual(Array(5).fill("interrupted"));
  });

  if (version === 3) return;

  test("is upgraded by migrate alone, with its records and its secret unchanged", async () => {
    const { place } = await restore(kind, version);
    const readAll = () =>
      kind.query(
        place,
        `SELECT record, secret FROM ${kind.table}, ${kind.formatTable} ORDER BY id`,
      );
    const before = await readAll();
    const admin = taskAdmin(await openStore(kind, place));
    await expect(admin.count()).rejects.toThrow(
      `at version ${version}, and this code reads version 3. Nothing was changed.`,
    );
    expect(await readVersion(kind, place)).toBe(version);

    const other = taskAdmin(await openStore(kind, place));
    expect(
      await Promise.all([admin.migrate(), other.migrate()]),
    ).toContainEqual({ from: version, to: 3 });
    expect(await readAll()).toEqual(before);
    expect(await admin.count({ tool: "recite", owner })).toEqual({
      working: 3,
      input_required: 2,
      completed: 1,
      failed: 1,
      cancelled: 1,
      total: 8,
    });
  });

  test("lists the tasks that version 1 wrote last, however many", async () => {
    const { place } = await restore(kind, version);
    const rows = Array.from({ length: 450 }, () => {
      const record = task({ outcome: { status: "cancelled" } });
      return `('${record.taskId}', '"ann"', 'ended', 0, 0, 9000000000000, '${JSON.stringify(record)}')`;
    });
    await kind.query(
      place,
      `INSERT INTO ${kind.table} (id, owner, phase, attempt, revision, expires, record) VALUES ${rows.join()}`,
    );
    const admin = taskAdmin(await openStore(kind, place));
    await admin.migrate();
    expect(await admin.count()).toMatchObject({ cancelled: 451, total: 459 });
  });
}

for (const version of [1, 2, 3])
  describeStores(`format ${version}`, (kind) => formatTests(kind, version));

test("the command migrate says what it did", async () => {
  const { place } = await restore(sqlite, 1);
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  for (let n = 0; n < 2; n++)
    expect(await tasksCommand(["migrate"], () => sqlite.open(place))).toBe(0);
  expect(log.mock.calls.flat()).toEqual([
    "Upgraded the database from version 1 to 3.",
    "The database is already at version 3.",
  ]);
});

postgres.describe("an upgrade beside a backup", () => {
  test("lets other queries through while it waits, and goes on afterwards", async () => {
    const { place } = await restore(postgres, 2);
    const backup = new pg.Client(place);
    await backup.connect();
    onTestFinished(() => backup.end());
    await backup.query("BEGIN; LOCK mcp_tasks.tasks IN ACCESS SHARE MODE");
    const upgraded = taskAdmin(await openStore(postgres, place)).migrate();
    await eventually(async () =>
      expect(
        await postgres.query(place, "SELECT FROM pg_locks WHERE NOT granted"),
      ).not.toEqual([]),
    );
    // Without a lock timeout, this would wait behind ALTER TABLE until the backup ends.
    await postgres.query(place, "UPDATE mcp_tasks.tasks SET attempt = attempt");
    await sleep(300);
    expect(await readVersion(postgres, place)).toBe(2);
    await backup.query("COMMIT");
    expect(await upgraded).toEqual({ from: 2, to: 3 });
  });
});

test("a saved id of version 1 is resumed by its key, and its file is then removed", async () => {
  const files = scratch();
  cpSync(join(fixtures, "format-1/saved"), files, { recursive: true });
  const store = await sqlite.open(":memory:");
  const outcome = { status: "completed", result: text("kept") };
  const taskId = "00000000-0000-4000-8000-000000000002";
  await insert(store, task({ taskId, owner, outcome }));
  const { url } = await serve([], { store });
  const tasks = withTasks(await connect(url, { auth }), {
    saved: savedTaskFiles(files),
  });
  expect(
    await tasks.callTool({ name: "recite" }, { key: "nightly" }),
  ).toMatchObject(text("kept"));
  expect(readdirSync(files)).toEqual([]);
});

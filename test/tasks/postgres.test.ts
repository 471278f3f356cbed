import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { taskAdmin } from "../../kits/tasks/server.js";
import { cancel, setStatus } from "../../kits/tasks/server/engine/record.js";
import { describeWith } from "../support/availability.js";
import { listCodeBlocks, readDoc } from "../support/docs.js";
import { scratch } from "../support/folders.js";
import { findFreePort, hasPostgres, query } from "../support/postgres.js";
import { ask, eventually, serve, text, wire, word } from "./server.js";
import { insert, openStore, postgres, task, update } from "./stores.js";

/** Takes a task from its start to its result, with its answer given to the second server. */
async function expectToServe(server, other = server) {
  const taskId = await server.start("ask");
  await other.until(taskId, { status: "input_required" });
  await other.update(taskId, { q: word("served") });
  await other.until(taskId, { result: text("served") });
  expect([...server.errors, ...other.errors]).toEqual([]);
}

/** Makes a role until the test ends, and returns the URL with which it connects. */
async function createRole(place, writeGrants) {
  const role = `role_${randomUUID().replaceAll("-", "")}`;
  await query(
    place,
    `CREATE ROLE ${role} LOGIN PASSWORD 'test'; ${writeGrants(role)}`,
  );
  onTestFinished(() =>
    query(place, `DROP OWNED BY ${role} CASCADE; DROP ROLE ${role}`),
  );
  return Object.assign(new URL(place), { username: role, password: "test" })
    .href;
}

async function connectTo(place) {
  const sql = new pg.Client(place);
  await sql.connect();
  onTestFinished(() => sql.end());
  return sql;
}

const alterDatabase = (place, setting) =>
  query(place, `ALTER DATABASE ${new URL(place).pathname.slice(1)} ${setting}`);

postgres.describe("a server on PostgreSQL", () => {
  test("starts for a role that owns its schema, and may create no other", async () => {
    const place = await createRole(
      await postgres.emptyPlace(),
      (role) => `CREATE SCHEMA mcp_tasks AUTHORIZATION ${role}`,
    );
    await expectToServe(await serve([ask], { kind: postgres, place }));
    await expect(
      postgres.open({ connectionString: place, schema: "other" }),
    ).rejects.toThrow("permission denied for database");
  });

  test("needs only the manual's grants to serve, list and cancel", async () => {
    const asOwner = await postgres.emptyPlace();
    await openStore(postgres, asOwner);
    const [grants] = listCodeBlocks(
      readDoc("tasks.md", "Several instances"),
      "sql",
    );
    const place = await createRole(asOwner, (role) =>
      grants.replaceAll("TO app", `TO ${role}`),
    );
    const server = await serve([ask], { kind: postgres, place });
    await expectToServe(server);
    const taskId = await server.start("ask");
    const admin = taskAdmin(await openStore(postgres, place));
    expect((await admin.list()).tasks).toMatchObject([{ taskId }, {}]);
    await admin.cancel(taskId);
    await server.until(taskId, { status: "cancelled" });
  });

  test("takes no harm from any NOTIFY, and shows no task's id to a listener", async () => {
    const connectionString = await postgres.emptyPlace();
    const place = { connectionString, schema: "app" };
    const server = await serve([ask], { kind: postgres, place });
    const sql = await connectTo(connectionString);
    await eventually(async () => {
      const listeners = await query(
        connectionString,
        "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'",
      );
      expect(listeners).toHaveLength(1);
    });
    for (const channel of ["app", "mcp_tasks_app"])
      for (const payload of ["text", "", "null", "queued queued", "{"])
        await sql.query("SELECT pg_notify($1, $2)", [channel, payload]);
    await expectToServe(server);

    const heard = [];
    sql.on("notification", ({ payload }) => heard.push(payload));
    await sql.query("LISTEN mcp_tasks_app");
    const taskId = await server.start("ask");
    await eventually(() => expect(heard.join()).toContain(taskId.slice(0, 8)));
    expect(heard.join()).not.toContain(taskId);
  });

  test("is not ready while its database is read-only", async () => {
    const place = await postgres.emptyPlace();
    await (await postgres.open(place)).close();
    await alterDatabase(place, "SET default_transaction_read_only = on");
    const { url } = await serve([ask], { kind: postgres, place });
    const readiness = async () => (await fetch(new URL("/readyz", url))).status;
    expect(await readiness()).toBe(503);
    const options = "?options=-cdefault_transaction_read_only%3Doff";
    await alterDatabase(place + options, "RESET ALL");
    await eventually(async () => expect(await readiness()).toBe(200));
  });

  test("works where transactions are serializable by default", async () => {
    const place = await postgres.emptyPlace();
    await alterDatabase(
      place,
      "SET default_transaction_isolation = serializable",
    );
    const [one, two] = await Promise.all(
      [1, 2].map(() => serve([ask], { kind: postgres, place })),
    );
    await Promise.all(
      Array.from({ length: 20 }, () => expectToServe(one, two)),
    );
  });

  test("is not held up by a row that someone else has locked", async () => {
    const place = await postgres.emptyPlace();
    const store = await openStore(postgres, place);
    const [locked, free] = [task(), task()];
    for (const record of [locked, free]) await insert(store, record);
    const sql = await connectTo(place);
    await sql.query("BEGIN");
    await sql.query("SELECT FROM mcp_tasks.tasks WHERE id = $1 FOR UPDATE", [
      locked.taskId,
    ]);
    const cancelled = update(store, locked.taskId, cancel, { known: locked });
    await update(store, free.taskId, (record) => setStatus(record, "Free"), {
      known: free,
    });
    await sql.query("COMMIT");
    expect((await cancelled).outcome).toEqual({ status: "cancelled" });
  });
});

const pgbouncer = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find(existsSync);

describeWith(
  "PgBouncer and PostgreSQL",
  Boolean(pgbouncer) && hasPostgres,
  "two servers behind PgBouncer in transaction mode",
  () => {
    test("make their tables and share tasks without LISTEN", async () => {
      const direct = new URL(await postgres.emptyPlace());
      const port = await findFreePort();
      const folder = scratch({
        "pgbouncer.ini": `[databases]
tasks = host=${direct.hostname} port=${direct.port || 5432} dbname=${direct.pathname.slice(1)} user=${direct.username} ${direct.password && `password=${direct.password}`}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
`,
      });
      chmodSync(folder, 0o755);
      // PgBouncer refuses to run as root.
      const user = process.getuid?.() === 0 ? ["-u", "postgres"] : [];
      const pooler = spawn(pgbouncer, [...user, "-q", "pgbouncer.ini"], {
        cwd: folder,
      });
      onTestFinished(() => void pooler.kill("SIGKILL"));
      const connectionString = `postgres://any@127.0.0.1:${port}/tasks`;
      await eventually(() => query(connectionString, "SELECT"));

      const place = { connectionString, listen: false };
      const [one, two] = await Promise.all(
        [1, 2].map(() => serve([ask], { kind: postgres, place })),
      );
      await expectToServe(one, two);
      const plain = { capabilities: { elicitation: {} } };
      const { requestState } = await wire(one.url, plain).call("ask");
      const retry = { requestState, inputResponses: { q: word("polled") } };
      expect(await wire(two.url, plain).call("ask", {}, retry)).toMatchObject(
        text("polled"),
      );
      expect(
        await query(
          direct.href,
          "SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'",
        ),
      ).toEqual([]);
    });
  },
);

import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { withTasks } from "../../kits/tasks/client.js";
import { describeWith } from "../support/availability.js";
import {
  openBreakableLink,
  canStartCluster,
  query,
  startCluster,
} from "../support/postgres.js";
import { ask, connect, eventually, held, serve, text, word } from "./server.js";
import { postgres } from "./stores.js";

test("while a SQLite file is locked, polls are answered, writes wait, and no task changes hands", async () => {
  const { tool, run } = held();
  const worker = await serve([tool, ask], { leaseMs: 2000 });
  const taskId = await worker.start("held");
  const running = await run(0);
  const other = await serve([tool, ask], {
    place: worker.place,
    leaseMs: 2000,
  });

  const db = new Database(worker.place);
  db.exec("BEGIN IMMEDIATE");
  const waiting = other.start("ask");
  await sleep(2500);
  expect(await other.get(taskId)).toMatchObject({ status: "working" });
  db.exec("COMMIT");
  db.close();

  await other.until(await waiting, { status: "input_required" });
  running.finish("kept");
  await other.until(taskId, { result: text("kept") });
  expect([...worker.errors, ...other.errors]).toEqual([]);
});

describeWith("PostgreSQL", canStartCluster, "a PostgreSQL that crashes", () => {
  test("costs its running servers no task, no attempt and no client", async () => {
    const cluster = await startCluster();
    onTestFinished(cluster.stop);
    const { tool, runs, run } = held();
    const options = { kind: postgres, place: cluster.url, leaseMs: 3000 };
    const one = await serve([tool, ask], options);
    const two = await serve([tool, ask], options);
    const call = withTasks(await connect(two.url)).callTool({ name: "held" });
    const during = await run(0);
    const outlasting = await one.start("held");
    const after = await run(1);
    const asking = await one.start("ask");
    await one.until(asking, { status: "input_required" });

    const readiness = async () =>
      (await fetch(new URL("/readyz", one.url))).status;
    await cluster.crash();
    expect(await readiness()).toBe(503);
    during.finish("during");
    const refused = { code: -32603, data: { reason: "unavailable" } };
    expect(await one.call("held")).toMatchObject({ refused });
    expect(await one.get(asking)).toMatchObject({ refused });
    const read = one.contexts.findIndex(({ method }) => method === "tasks/get");
    expect(one.errors[read].message).toMatch(
      /^The task store failed: \w.* \(in the PostgreSQL schema mcp_tasks\)$/,
    );
    await sleep(options.leaseMs);
    await cluster.start();
    // An instance that never saw the outage finds every lease lapsed.
    await serve([tool, ask], options);

    expect(await call).toMatchObject(text("during"));
    await eventually(async () => expect(await readiness()).toBe(200));
    await two.update(asking, { q: word("answered") });
    await two.until(asking, { result: text("answered") });
    await sleep(options.leaseMs);
    after.finish("after");
    await two.until(outlasting, { result: text("after") });
    expect(runs).toHaveLength(2);
    const listeners = "SELECT FROM pg_stat_activity WHERE query LIKE 'LISTEN%'";
    await eventually(async () =>
      expect(await query(cluster.url, listeners)).toHaveLength(3),
    );
  });
});

postgres.describe("a PostgreSQL that goes silent", () => {
  test("does not hold up a server that closes", async () => {
    const link = await openBreakableLink(await postgres.emptyPlace());
    onTestFinished(link.close);
    const { tool, run } = held();
    // Without a deadline of its own, closing would wait for these timeouts.
    const place = { connectionString: link.url, query_timeout: 600_000 };
    const server = await serve([tool], { kind: postgres, place });
    await server.start("held");
    const running = await run(0);
    link.silence();
    await server.close();
    expect(running.signal.aborted).toBe(true);
  });
});

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { taskAdmin } from "../../kits/tasks/server.js";
import { bundleServer, createLog, launch, readRuns } from "../tasks/launch.js";
import { wire } from "../tasks/server.js";
import {
  describeStores,
  insert,
  openStore,
  sqlite,
  task,
} from "../tasks/stores.js";

const server = bundleServer();

describeStores("in a heap of 256 MB, 70 queued tasks of 2.5 MB", (kind) => {
  async function serveLargeTasks(ms) {
    const [place, log] = [await kind.emptyPlace(), createLog()];
    const store = await openStore(kind, place);
    const args = { n: 1, ms, ending: "", pad: "x".repeat(2_500_000) };
    const call = { tool: "once", arguments: args, capabilities: {} };
    const records = Array.from({ length: 70 }, () =>
      task({ owner: "", call, maxAttempts: 1 }),
    );
    for (const record of records) await insert(store, record);
    const heap = "--max-old-space-size=256";
    const { line, isAlive } = await launch([heap, ...server, place, log, "0"]);
    const count = () => taskAdmin(store).count();
    return { ...wire(line), records, log, isAlive, count };
  }

  test("all run once", async () => {
    const { log, isAlive, count } = await serveLargeTasks(50);
    while (isAlive() && (await count()).completed < 70) await sleep(200);
    expect([isAlive(), readRuns(log).length]).toEqual([true, 70]);
  });

  // The limit that this needs is the same for both stores.
  if (kind === sqlite)
    test("can all be polled and cancelled at once", async () => {
      const { records, get, cancel, count } = await serveLargeTasks(600_000);
      // The polls leave their connections open, so the cancellations arrive together.
      await Promise.all(records.map(({ taskId }) => get(taskId)));
      await Promise.all(records.map(({ taskId }) => cancel(taskId)));
      expect((await count()).cancelled).toBe(70);
    });
});

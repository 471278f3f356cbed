// The server or the client of one workload. For each number that its parent
// sends, it makes that many calls and answers with the size of its heap.
import { setTimeout as sleep } from "node:timers/promises";
import { WORKLOADS, type Setting } from "./kits.js";

const AT_ONCE = 16;
const [name, side, json = ""] = process.argv.slice(2);
const workload = WORKLOADS[name as keyof typeof WORKLOADS];
const setting = JSON.parse(json) as Setting;

if (side === "server") await workload.serve(setting);
const call = side === "client" ? await workload.connect(setting) : undefined;

async function measureHeap(calls: number): Promise<number> {
  const caller = async () => {
    while (calls-- > 0) await call?.(calls);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, caller));
  // Finalizers run between collections, and free more.
  for (let round = 0; round < 4; round++) {
    await sleep(300);
    globalThis.gc?.();
  }
  return process.memoryUsage().heapUsed;
}

process.on("disconnect", () => process.exit());
process.on("message", (calls: number) => {
  void measureHeap(calls).then((bytes) => process.send?.(bytes));
});
process.send?.("ready");

import { fork } from "node:child_process";
import {
  listening,
  startAuthorizationServer,
} from "../test/authorization/authorization-server.js";
import { runInScratch } from "./processes.js";
import { compareFigures, type Row } from "./row.js";
import { WORKLOADS, type Setting } from "./soak/kits.js";

const CALLS = Number(process.env["SOAK_CALLS"] ?? 50_000);
const CHOSEN = process.env["SOAK_KITS"]?.split(",");
const WARM_UP = CALLS / 10;
const MOST_GROWTH = 1.1;

/** The heap of each kit's server and client after many calls, against before them. */
export async function benchSoak(): Promise<Row[]> {
  const { issuer, close } = await startAuthorizationServer();
  try {
    const rows: Row[] = [];
    for (const name of Object.keys(WORKLOADS)) {
      if (CHOSEN && !CHOSEN.includes(name)) continue;
      // A token's audience has the port in it, so that is chosen before the server starts.
      const { origin, close: freePort } = await listening();
      await freePort();
      const url = `${origin}/mcp`;
      rows.push(
        ...(await runInScratch((folder) =>
          soak(name, { url, issuer, folder }),
        )),
      );
    }
    return rows;
  } finally {
    await close();
  }
}

async function soak(name: string, setting: Setting): Promise<Row[]> {
  const running: { stop(): void }[] = [];
  async function startSide(side: string) {
    const child = start(name, side, setting);
    running.push(child);
    await child.ready;
    return child;
  }
  try {
    const server = await startSide("server");
    const client = await startSide("client");
    const measureHeaps = async (calls: number) => ({
      client: await client.heapAfter(calls),
      server: await server.heapAfter(0),
    });
    const before = await measureHeaps(WARM_UP);
    const after = await measureHeaps(CALLS);
    return (["server", "client"] as const).map((side) =>
      compareFigures(
        `${name}: the ${side}'s heap after ${CALLS.toLocaleString("en")} calls, against before`,
        {
          ours: after[side] / 2 ** 20,
          peer: before[side] / 2 ** 20,
          unit: " MiB",
        },
        { most: MOST_GROWTH },
      ),
    );
  } finally {
    for (const child of running) child.stop();
  }
}

function start(name: string, side: string, setting: Setting) {
  const child = fork(
    new URL("soak/process.ts", import.meta.url),
    [name, side, JSON.stringify(setting)],
    { execArgv: [...process.execArgv, "--expose-gc"] },
  );
  const readAnswer = () =>
    new Promise<number>((resolve, reject) => {
      child.once("message", resolve);
      child.once("exit", () => reject(new Error(`${name}: the ${side} died.`)));
    });
  return {
    ready: readAnswer(),
    heapAfter: (calls: number) => (child.send(calls), readAnswer()),
    stop: () => child.kill(),
  };
}

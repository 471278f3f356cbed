import { fork } from "node:child_process";
import { once } from "node:events";
import type { Kind } from "./http-server.js";
import { compileScript } from "./processes.js";
import { compareRates, GET_NOTE, createLoad, type Call } from "./notes-load.js";
import { compareFigures, type Row } from "./row.js";

const [WARM_UP, ROUND, ROUNDS] = [5000, 500, 31];

const CALL_TOOL: Call = {
  method: "tools/call",
  params: { name: "ping" },
  answer: '"text":"pong"',
};

/** A generated plugin beside the same by hand, each in a process of its own on 127.0.0.1. */
export async function benchHttp(): Promise<Row[]> {
  return [
    ...(await race("Requests to a plugin's method", GET_NOTE)),
    ...(await race("Calls of a tool through an around", CALL_TOOL)),
  ];
}

async function race(work: string, call: Call): Promise<Row[]> {
  const servers = await Promise.all([
    start("generated", call),
    start("by-hand", call),
    start("sdk-alone", call),
  ]);
  const [ours, byHand, sdkAlone] = servers;
  try {
    for (const { load } of servers) await load(WARM_UP);
    const before = await ours.heap();
    const compare = (peer: typeof ours, where: string) =>
      compareRates(
        `${work}, against the same by hand behind ${where}`,
        { ours: ours.load, peer: peer.load },
        { rounds: ROUNDS, requests: ROUND, least: 0.95 },
      );
    const rates = [
      await compare(byHand, "our serveHttp"),
      await compare(sdkAlone, "the SDK's adapter"),
    ];
    const after = await ours.heap();
    return [
      ...rates,
      compareFigures(
        `Its heap after ${(ROUND * ROUNDS * rates.length).toLocaleString("en")} requests, against before`,
        { ours: after, peer: before, unit: " MiB" },
        { most: 1.1 },
      ),
    ];
  } finally {
    for (const { stop } of servers) stop();
  }
}

async function start(kind: Kind, call: Call) {
  const child = fork(
    new URL(await compileScript("http-server")),
    [kind, call.method],
    {
      execArgv: ["--expose-gc"],
    },
  );
  const [url] = (await once(child, "message")) as [string];
  return {
    load: createLoad(url, call),
    async heap(): Promise<number> {
      child.send("heap");
      const [bytes] = (await once(child, "message")) as [number];
      return bytes / 2 ** 20;
    },
    stop: () => child.kill(),
  };
}

import { fork } from "node:child_process";
import { once } from "node:events";
import { compileScript } from "./processes.js";
import { compareRates, GET_NOTE, createLoad, type Call } from "./notes-load.js";
import type { Row } from "./row.js";

const [WARM_UP, ROUND, ROUNDS] = [5000, 1000, 31];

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
  const [ours, peer] = await Promise.all([
    start("generated", call),
    start("by-hand", call),
  ]);
  try {
    await peer.load(WARM_UP);
    await ours.load(WARM_UP);
    const before = await ours.heap();
    const rates = await compareRates(
      `${work}, against the same by hand`,
      { ours: ours.load, peer: peer.load },
      { rounds: ROUNDS, requests: ROUND, least: 0.95 },
    );
    const after = await ours.heap();
    return [
      rates,
      {
        work: `Its heap after ${(ROUND * ROUNDS).toLocaleString("en")} requests, against before`,
        ours: `${after.toFixed(1)} MiB`,
        peer: `${before.toFixed(1)} MiB`,
        ratio: after / before,
        target: "at most 1.1 times",
        met: after / before <= 1.1,
      },
    ];
  } finally {
    ours.stop();
    peer.stop();
  }
}

async function start(kind: "generated" | "by-hand", call: Call) {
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

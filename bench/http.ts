import { fork } from "node:child_process";
import { once } from "node:events";
import { Agent, request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { NOTES_ID } from "#generated/notes/methods.js";
import { median } from "./processes.js";
import type { Row } from "./row.js";

const CLIENTS = 16;
const [WARM_UP, ROUND, ROUNDS, TOTAL] = [5000, 1000, 21, 100_000];
const METHOD = `${NOTES_ID}.get`;
const VERSION = "2026-07-28";
const HEADERS = {
  accept: "application/json, text/event-stream",
  "content-type": "application/json",
  "mcp-protocol-version": VERSION,
  "mcp-method": METHOD,
};
const BODY = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: METHOD,
  params: {
    id: "groceries",
    _meta: {
      "io.modelcontextprotocol/protocolVersion": VERSION,
      "io.modelcontextprotocol/clientCapabilities": {
        extensions: { [NOTES_ID]: {} },
      },
    },
  },
});

/** A generated plugin beside the same method by hand, each in a process of its own on 127.0.0.1. */
export async function benchHttp(): Promise<Row[]> {
  const [ours, peer] = await Promise.all([
    start("generated"),
    start("by-hand"),
  ]);
  try {
    await peer.load(WARM_UP);
    await ours.load(WARM_UP);
    const before = await ours.heap();
    const rounds = [];
    while (rounds.length < ROUNDS) {
      rounds.push({
        peer: await peer.load(ROUND),
        ours: await ours.load(ROUND),
      });
    }
    await ours.load(TOTAL - ROUND * ROUNDS);
    const after = await ours.heap();
    const ratio = median(rounds.map((round) => round.peer / round.ours));
    return [
      {
        work: "Requests through a plugin, against the method by hand",
        ours: `${median(rounds.map((round) => round.ours)).toFixed(0)}/s`,
        peer: `${median(rounds.map((round) => round.peer)).toFixed(0)}/s`,
        ratio,
        target: "at least 0.95 of the rate",
        met: ratio <= 1 / 0.95,
      },
      {
        work: `Its heap after ${TOTAL.toLocaleString("en")} requests, against before`,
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

async function start(kind: "generated" | "by-hand") {
  const child = fork(new URL("http-server.ts", import.meta.url), [kind], {
    execArgv: [...process.execArgv, "--expose-gc"],
  });
  const [url] = (await once(child, "message")) as [string];
  const agent = new Agent({ keepAlive: true });
  const send = async () => {
    const signal = AbortSignal.timeout(10_000);
    const sent = request(url, {
      method: "POST",
      headers: HEADERS,
      agent,
      signal,
    }).end(BODY);
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const reply = await text(response);
    if (!reply.includes('"note":null'))
      throw new Error(`The ${kind} server answered ${reply}`);
  };
  return {
    /** Gives the requests a second. */
    async load(count: number): Promise<number> {
      let left = count;
      const client = async () => {
        while (left-- > 0) await send();
      };
      const start = performance.now();
      await Promise.all(Array.from({ length: CLIENTS }, client));
      return (count * 1000) / (performance.now() - start);
    },
    async heap(): Promise<number> {
      child.send("heap");
      const [bytes] = (await once(child, "message")) as [number];
      return bytes / 2 ** 20;
    },
    stop: () => child.kill(),
  };
}

import { once } from "node:events";
import { Agent, request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { NOTES_ID } from "#generated/notes/methods.js";
import { startServerProcess } from "../test/support/servers.js";
import { findMedian } from "./processes.js";
import { compareFigures, type Row } from "./row.js";

const CLIENTS = 16;
const VERSION = "2026-07-28";
const _meta = {
  "io.modelcontextprotocol/protocolVersion": VERSION,
  "io.modelcontextprotocol/clientCapabilities": {
    extensions: { [NOTES_ID]: {} },
  },
};

/** A request, and a part of its right answer. */
export type Call = {
  method: string;
  params: Record<string, string>;
  answer: string;
};

export const GET_NOTE: Call = {
  method: `${NOTES_ID}.get`,
  params: { id: "groceries" },
  answer: '"note":null',
};

/** Sends a number of requests, and gives the requests a second. */
type Load = (count: number) => Promise<number>;

/** Makes a call to a server, on several connections at once. */
export function createLoad(
  url: string,
  { method, params, answer } = GET_NOTE,
): Load {
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    "mcp-protocol-version": VERSION,
    "mcp-method": method,
    ...(params["name"] && { "mcp-name": params["name"] }),
  };
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method,
    params: { ...params, _meta },
  });
  const agent = new Agent({ keepAlive: true });
  const send = async () => {
    const signal = AbortSignal.timeout(10_000);
    const sent = request(url, {
      method: "POST",
      headers,
      agent,
      signal,
    }).end(body);
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const reply = await text(response);
    if (!reply.includes(answer)) throw new Error(`${url} answered ${reply}`);
  };
  return async (count) => {
    let left = count;
    const client = async () => {
      while (left-- > 0) await send();
    };
    const start = performance.now();
    await Promise.all(Array.from({ length: CLIENTS }, client));
    return (count * 1000) / (performance.now() - start);
  };
}

/** Loads two servers in turn. Ours must reach `least` of the peer's rate. */
export async function compareRates(
  work: string,
  { ours, peer }: { ours: Load; peer: Load },
  {
    rounds,
    requests,
    least,
  }: { rounds: number; requests: number; least: number },
): Promise<Row> {
  const rates = [];
  while (rates.length < rounds) {
    rates.push({ peer: await peer(requests), ours: await ours(requests) });
  }
  const ratio = findMedian(rates.map((rate) => rate.ours / rate.peer));
  const figures = {
    ours: findMedian(rates.map((rate) => rate.ours)),
    peer: findMedian(rates.map((rate) => rate.peer)),
    unit: "/s",
  };
  // A ratio within one round is steadier than that of the two medians.
  return {
    ...compareFigures(work, figures, { least }),
    ratio,
    met: ratio >= least,
  };
}

/** Starts a language's notes server and the same method by hand, warms both up and compares their rates. */
export async function compareServers(
  language: string,
  commands: { ours: string[]; peer: string[] },
  { cwd, requests }: { cwd: string; requests: number },
): Promise<Row> {
  const ours = await startServerProcess([...commands.ours, "0"], { cwd });
  try {
    const peer = await startServerProcess([...commands.peer, "0"], { cwd });
    try {
      const loads = { ours: createLoad(ours.url), peer: createLoad(peer.url) };
      await loads.ours(requests);
      await loads.peer(requests);
      return await compareRates(
        `Requests to the ${language} notes server, against the method by hand`,
        loads,
        { rounds: 21, requests, least: 0.9 },
      );
    } finally {
      await peer.stop();
    }
  } finally {
    await ours.stop();
  }
}

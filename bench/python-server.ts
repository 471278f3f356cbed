import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { startServerProcess } from "../test/support/servers.js";
import { compareRates, createLoad } from "./notes-load.js";
import {
  compareCosts,
  GENERATE,
  resolveInRepository,
  runInScratch,
  runInterleaved,
  findPythonTool,
  runNode,
  type Cost,
} from "./processes.js";
import type { Row } from "./row.js";

const PYTHON = findPythonTool("python");

/** The Python notes server beside the SDK alone. */
export function benchPythonServer(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    const flags = ["--language", "python", "--out", "bindings"];
    runNode(cwd, [...GENERATE, resolveInRepository("schemas/notes"), ...flags]);
    copyFileSync(
      resolveInRepository("examples/notes/server.py"),
      join(cwd, "server.py"),
    );
    return [await timeImport(cwd), await timeRequests(cwd)];
  });
}

async function timeImport(cwd: string): Promise<Row> {
  const time = (module: string): Cost => {
    const start = performance.now();
    // An installed package has its bytecode, so the bindings may write theirs.
    const env = { ...process.env, PYTHONDONTWRITEBYTECODE: "" };
    execFileSync(PYTHON, ["-c", `import ${module}`], { cwd, env });
    const seconds = (performance.now() - start) / 1000;
    return { seconds, cpuSeconds: 0, mebibytes: 0 };
  };
  time("server");
  const { ours, peer } = await runInterleaved(5, {
    ours: () => time("server"),
    peer: () => time("mcp"),
  });
  return compareCosts(
    "Importing the Python notes server, against mcp alone",
    ours,
    peer,
    1.25,
  );
}

async function timeRequests(cwd: string): Promise<Row> {
  const start = (file: string) =>
    startServerProcess([PYTHON, file, "0"], { cwd });
  const ours = await start("server.py");
  const peer = await start(resolveInRepository("bench/python/by_hand.py"));
  try {
    const loads = { ours: createLoad(ours.url), peer: createLoad(peer.url) };
    await loads.ours(200);
    await loads.peer(200);
    return await compareRates(
      "Requests to it, against the method by hand",
      loads,
      { rounds: 11, requests: 200, least: 0.9 },
    );
  } finally {
    await Promise.all([ours.stop(), peer.stop()]);
  }
}

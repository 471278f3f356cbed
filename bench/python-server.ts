import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { compareServers } from "./notes-load.js";
import {
  compareCosts,
  GENERATE,
  resolveInRepository,
  runInScratch,
  runInterleaved,
  findPythonTool,
  runNode,
  runProgram,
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
    const ours = [PYTHON, "server.py"];
    const peer = [PYTHON, resolveInRepository("bench/python/by_hand.py")];
    return [
      await timeImport(cwd),
      await compareServers("Python", { ours, peer }, { cwd, requests: 200 }),
    ];
  });
}

async function timeImport(cwd: string): Promise<Row> {
  // An installed package has its bytecode, so the bindings may write theirs.
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: "" };
  const time = (module: string) =>
    runProgram(cwd, PYTHON, ["-c", `import ${module}`], env);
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

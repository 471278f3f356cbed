import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { compareFigures, type Row } from "./row.js";

export const resolveInRepository = (path: string) =>
  fileURLToPath(new URL(`../${path}`, import.meta.url));

/** The published core's folder, which is read in place. */
export const PUBLISHED = resolveInRepository(
  "../shared/published/core/2026-07-28",
);
export const PUBLISHED_SCHEMA = join(PUBLISHED, "schema.json");

export const COMMAND = resolveInRepository("dist/cli/main.js");

export const GENERATE = [COMMAND, "generate"];

/** A program in the environment that has runtimes/python/requirements.txt installed. */
export const findPythonTool = (name: string) =>
  join(
    process.env["MCP_EXTGEN_PYTHON_ENV"] ??
      resolveInRepository("runtimes/python/.venv"),
    "bin",
    name,
  );

export const CARGO_TARGET_DIR =
  process.env["CARGO_TARGET_DIR"] ?? resolveInRepository(".scratch/cargo");

/** Without its last flag, json2ts writes nothing for a schema that is only definitions. */
export function runJson2ts(cwd: string, schema = PUBLISHED_SCHEMA): Cost {
  return runNode(cwd, [
    resolveInRepository(
      "node_modules/json-schema-to-typescript/dist/src/cli.js",
    ),
    ...["-i", schema, "-o", "json2ts.ts", "--unreachableDefinitions"],
  ]);
}

/** Seconds on the clock, seconds of user and system CPU time, and the peak of resident memory. */
export type Cost = { seconds: number; cpuSeconds: number; mebibytes: number };

/** It is CommonJS, since an `--import` would start the loader of ES modules in a process that does not need it. */
const REPORT_USAGE = resolveInRepository(".scratch/bench-usage.cjs");
mkdirSync(dirname(REPORT_USAGE), { recursive: true });
writeFileSync(
  REPORT_USAGE,
  'process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));',
);

/** Gives `work` an empty folder outside the repository. */
export async function runInScratch<T>(
  work: (cwd: string) => T | Promise<T>,
): Promise<T> {
  const cwd = mkdtempSync(join(tmpdir(), "mcp-extgen-bench-"));
  try {
    return await work(cwd);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** An environment in which the user's own cache is neither read nor filled. */
export function makeEnvironment(cwd: string): NodeJS.ProcessEnv {
  return { ...process.env, MCP_EXTGEN_CACHE: join(cwd, "cache") };
}

export function runNode(cwd: string, args: string[], exitCode = 0): Cost {
  const start = performance.now();
  const { status, output } = spawnSync(
    process.execPath,
    ["--require", REPORT_USAGE, ...args],
    {
      cwd,
      env: makeEnvironment(cwd),
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      encoding: "utf8",
      maxBuffer: Infinity,
    },
  );
  const seconds = (performance.now() - start) / 1000;
  if (status !== exitCode)
    throw new Error(`${args.join(" ")} failed:\n${output.join("")}`);
  const usage = JSON.parse(String(output[3])) as NodeJS.ResourceUsage;
  const cpuSeconds = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
  return { seconds, cpuSeconds, mebibytes: usage.maxRSS / 1024 };
}

/** Runs a program other than Node, of which only the time on the clock is known. */
export function runProgram(
  cwd: string,
  program: string,
  args: string[],
  env = process.env,
): Cost {
  const start = performance.now();
  execFileSync(program, args, { cwd, env, stdio: "pipe" });
  const seconds = (performance.now() - start) / 1000;
  return { seconds, cpuSeconds: 0, mebibytes: 0 };
}

/**
 * Runs the contenders in turn for several rounds, so that load on the machine
 * affects them alike. Returns each one's median times and highest memory.
 */
export async function runInterleaved<Name extends string>(
  rounds: number,
  contenders: Record<Name, () => Cost | Promise<Cost>>,
): Promise<Record<Name, Cost>> {
  const runs = (Object.keys(contenders) as Name[]).map((name) => ({
    name,
    costs: [] as Cost[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { name, costs } of runs) costs.push(await contenders[name]());
  }
  const summaries = runs.map(({ name, costs }) => [
    name,
    {
      seconds: findMedian(costs.map(({ seconds }) => seconds)),
      cpuSeconds: findMedian(costs.map(({ cpuSeconds }) => cpuSeconds)),
      mebibytes: Math.max(...costs.map(({ mebibytes }) => mebibytes)),
    },
  ]);
  return Object.fromEntries(summaries) as Record<Name, Cost>;
}

export function findMedian(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

export function compareCosts(
  work: string,
  ours: Cost,
  peer: Cost,
  most?: number,
): Row {
  const formatCost = ({ seconds, cpuSeconds, mebibytes }: Cost) =>
    `${seconds.toFixed(2)} s${mebibytes ? `, ${cpuSeconds.toFixed(2)} s of CPU, ${mebibytes.toFixed(0)} MiB` : ""}`;
  const times = { ours: ours.seconds, peer: peer.seconds, unit: " s" };
  return {
    ...compareFigures(work, times, { most }),
    ours: formatCost(ours),
    peer: formatCost(peer),
  };
}

/**
 * Compiles a script of this folder with the project's code that it imports, and
 * returns its URL. Users run compiled code, as the peers do, and tsx would slow
 * it down by adding a call to every closure.
 */
export async function compileScript(name: string): Promise<string> {
  // The folder is as deep as this one, so that paths from `import.meta.url` still hold.
  const outfile = resolveInRepository(`.scratch/bench-${name}.mjs`);
  await build({
    entryPoints: [resolveInRepository(`bench/${name}.ts`)],
    outfile,
    bundle: true,
    packages: "external",
    external: [resolveInRepository("test/*")],
    platform: "node",
    format: "esm",
  });
  return pathToFileURL(outfile).href;
}

import { execFileSync } from "node:child_process";
import { compareOnCore } from "./languages.js";
import {
  findPythonTool,
  PUBLISHED,
  resolveInRepository,
  runInScratch,
} from "./processes.js";
import { compareFigures, type Row } from "./row.js";

/** Generating Python for the published core, and validating and encoding with it. */
export function benchPython(): Promise<Row[]> {
  return runInScratch(async (cwd) => [
    await compareOnCore(cwd, "Python"),
    ...timeValidation(cwd),
    timeEncoding(cwd),
  ]);
}

/** Runs a script of `bench/python`, which imports the bindings in `cwd` and prints its figures as JSON. */
function readFigures(cwd: string, script: string, ...args: string[]): unknown {
  const output = execFileSync(
    findPythonTool("python"),
    [resolveInRepository(`bench/python/${script}`), ...args],
    { env: { ...process.env, PYTHONPATH: cwd }, encoding: "utf8" },
  );
  return JSON.parse(output);
}

function timeValidation(cwd: string): Row[] {
  const times = readFigures(cwd, "validate.py", PUBLISHED) as Record<
    "examples" | "ours" | "jsonschema-rs" | "fastjsonschema" | "jsonschema",
    number
  >;
  const targets = [
    ["jsonschema-rs", 2],
    ["fastjsonschema", 1],
    ["jsonschema", 0.05],
  ] as const;
  return targets.map(([peer, most]) =>
    compareFigures(
      `Validating ${times.examples} official examples in Python, against ${peer}`,
      { ours: times.ours, peer: times[peer], unit: " µs" },
      { most },
    ),
  );
}

function timeEncoding(cwd: string): Row {
  const { ours, sdk } = readFigures(cwd, "encode.py") as Record<
    "ours" | "sdk",
    number
  >;
  return compareFigures(
    "Encoding a list of 100 tools in Python, against the SDK's models",
    { ours, peer: sdk, unit: " µs" },
    { most: 1.2 },
  );
}

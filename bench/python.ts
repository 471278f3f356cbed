import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  compareCosts,
  findPythonTool,
  GENERATE,
  PUBLISHED,
  PUBLISHED_SCHEMA,
  resolveInRepository,
  runInScratch,
  runInterleaved,
  runNode,
  type Cost,
} from "./processes.js";
import type { Row } from "./row.js";

const ROUNDS = 3;

/** Generating Python for the published core, and validating the official examples with it. */
export function benchPython(): Promise<Row[]> {
  return runInScratch(async (cwd) => {
    const { ours, peer } = await runInterleaved(ROUNDS, {
      ours() {
        rmSync(join(cwd, "out"), { recursive: true, force: true });
        const flags = ["--language", "python", "--out", "out", "--no-cache"];
        return runNode(cwd, [
          ...GENERATE,
          "--core",
          PUBLISHED_SCHEMA,
          ...flags,
        ]);
      },
      peer: () => generateModels(cwd),
    });
    return [
      compareCosts(
        "Python for the published core, against datamodel-code-generator",
        ours,
        peer,
        1,
      ),
      ...timeValidation(cwd),
      timeEncoding(cwd),
    ];
  });
}

function generateModels(cwd: string): Cost {
  const start = performance.now();
  const input = [
    "--input",
    PUBLISHED_SCHEMA,
    "--input-file-type",
    "jsonschema",
  ];
  const output = [
    "--output",
    "models.py",
    "--output-model-type",
    "pydantic_v2.BaseModel",
  ];
  execFileSync(findPythonTool("datamodel-codegen"), [...input, ...output], {
    cwd,
    stdio: "pipe",
  });
  return {
    seconds: (performance.now() - start) / 1000,
    cpuSeconds: 0,
    mebibytes: 0,
  };
}

function timeValidation(cwd: string): Row[] {
  const output = execFileSync(
    findPythonTool("python"),
    [resolveInRepository("bench/python/validate.py"), PUBLISHED],
    {
      env: { ...process.env, PYTHONPATH: cwd },
      encoding: "utf8",
    },
  );
  const times = JSON.parse(output) as Record<
    "examples" | "ours" | "jsonschema-rs" | "fastjsonschema" | "jsonschema",
    number
  >;
  const targets = [
    ["jsonschema-rs", 2],
    ["fastjsonschema", 1],
    ["jsonschema", 0.05],
  ] as const;
  return targets.map(([peer, most]) => ({
    work: `Validating ${times.examples} official examples in Python, against ${peer}`,
    ours: `${times.ours.toFixed(1)} µs`,
    peer: `${times[peer].toFixed(1)} µs`,
    ratio: times.ours / times[peer],
    target: `at most ${most} times`,
    met: times.ours / times[peer] <= most,
  }));
}

function timeEncoding(cwd: string): Row {
  const output = execFileSync(
    findPythonTool("python"),
    [resolveInRepository("bench/python/encode.py")],
    { env: { ...process.env, PYTHONPATH: cwd }, encoding: "utf8" },
  );
  const { ours, sdk } = JSON.parse(output) as Record<"ours" | "sdk", number>;
  return {
    work: "Encoding a list of 100 tools in Python, against the SDK's models",
    ours: `${ours.toFixed(0)} µs`,
    peer: `${sdk.toFixed(0)} µs`,
    ratio: ours / sdk,
    target: "at most 1.2 times",
    met: ours / sdk <= 1.2,
  };
}

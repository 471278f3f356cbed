// Runs every file in suites/, or those whose names start with an argument, against the official conformance suite.
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Suite } from "./suite.js";

type Check = { id: string; status: string; errorMessage?: string };

const program = createRequire(import.meta.url).resolve(
  "@modelcontextprotocol/conformance/dist/index.js",
);
const preload = new URL("preload.js", import.meta.url).href;

async function checksOf(scenario: string, args: string[]): Promise<Check[]> {
  const folder = mkdtempSync(join(tmpdir(), "conformance-"));
  const options = [
    "--scenario",
    scenario,
    "--output-dir",
    folder,
    "--timeout",
    "120000",
  ];
  const output = await new Promise<string>((resolve) =>
    execFile(
      process.execPath,
      ["--import", preload, program, ...args, ...options],
      (_, stdout, stderr) => resolve(stdout + stderr),
    ),
  );
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const file = files.find((path) => basename(path) === "checks.json");
  const checks = file
    ? JSON.parse(readFileSync(join(folder, file), "utf8"))
    : [{ id: "no results", status: "FAILURE", errorMessage: output }];
  rmSync(folder, { recursive: true });
  return checks;
}

async function runScenario(
  { scenarios, setupChecks = 0 }: Suite,
  scenario: string,
  args: string[],
) {
  const expected = scenarios[scenario];
  const checks = await checksOf(scenario, args);
  const successes = checks.filter(({ status }) => status === "SUCCESS");
  const passed = successes.slice(setupChecks).length;
  const failures = checks.filter(({ status }) =>
    ["FAILURE", "WARNING"].includes(status),
  );
  console.log(`${scenario}: ${passed} of ${expected}`);
  for (const { id, errorMessage } of failures)
    console.log(`  ${id}: ${errorMessage}`);
  return {
    passed,
    failed: Math.max(failures.length, Math.abs(expected - passed)),
  };
}

const named = process.argv.slice(2);
const all = readdirSync(new URL("suites", import.meta.url))
  .map((file) => basename(file, ".ts"))
  .sort();

function findSuites(start: string) {
  const found = all.filter((name) => name.startsWith(start));
  if (found.length > 0) return found;
  throw new Error(
    `No suite starts with "${start}". There are ${all.join(", ")}.`,
  );
}

const total = { passed: 0, failed: 0 };
for (const name of named.length > 0 ? named.flatMap(findSuites) : all) {
  const suite: Suite = (await import(`./suites/${name}.js`)).default;
  if (suite.lacks && !process.env.CI) {
    console.warn(`Skipped ${name}: it needs ${suite.lacks}.`);
    continue;
  }
  console.log(`# ${name}`);
  const { args, stop } = await suite.start();
  try {
    for (const scenario of Object.keys(suite.scenarios)) {
      const { passed, failed } = await runScenario(suite, scenario, args);
      total.passed += passed;
      total.failed += failed;
    }
  } finally {
    await stop?.();
  }
}
console.log(`${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;

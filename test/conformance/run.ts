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

/** Starts the suite's program once. Returns the checks of each scenario that it ran, and what it printed. */
async function runProgram(args: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "conformance-"));
  const options = ["--output-dir", folder, "--timeout", "120000"];
  const output = await new Promise<string>((resolve) =>
    execFile(
      process.execPath,
      ["--import", preload, program, ...args, ...options],
      (_, stdout, stderr) => resolve(stdout + stderr),
    ),
  );
  const results = new Map<string, Check[]>();
  for (const path of readdirSync(folder, {
    recursive: true,
    encoding: "utf8",
  })) {
    // A scenario's folder is named after its side, if that is the server's, its name and the time.
    const [, scenario] =
      /^(?:server-)?(.+)-\d{4}-\d\d-\d\dT.*\/checks\.json$/.exec(path) ?? [];
    if (scenario)
      results.set(
        scenario,
        JSON.parse(readFileSync(join(folder, path), "utf8")),
      );
  }
  rmSync(folder, { recursive: true });
  return { results, output };
}

const total = { passed: 0, failed: 0 };

/** Runs scenarios, and counts their checks. One that ran and was not expected, or the other way round, fails. */
async function runScenarios(
  args: string[],
  expected: Suite["scenarios"],
  { setupChecks = 0, acceptedWarnings = [] }: Suite,
) {
  const { results, output } = await runProgram(args);
  if (results.size === 0) console.log(output);
  for (const scenario of new Set([
    ...Object.keys(expected),
    ...results.keys(),
  ])) {
    const checks = results.get(scenario) ?? [
      { id: "no results", status: "FAILURE" },
    ];
    const successes = checks.filter(({ status }) => status === "SUCCESS");
    const passed = successes.slice(setupChecks).length;
    const failures = checks.filter(
      ({ id, status }) =>
        status === "FAILURE" ||
        (status === "WARNING" && !acceptedWarnings.includes(id)),
    );
    const count = expected[scenario] ?? 0;
    console.log(`${scenario}: ${passed} of ${count}`);
    for (const { id, errorMessage = "" } of failures)
      console.log(`  ${id}: ${errorMessage}`);
    total.passed += passed;
    total.failed += Math.max(failures.length, Math.abs(count - passed));
  }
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

for (const name of named.length > 0 ? named.flatMap(findSuites) : all) {
  const suite: Suite = (await import(`./suites/${name}.js`)).default;
  if (suite.lacks && !process.env.CI) {
    console.warn(`Skipped ${name}: it needs ${suite.lacks}.`);
    continue;
  }
  console.log(`# ${name}`);
  const { args, stop } = await suite.start();
  try {
    for (const [scenario, count] of Object.entries(suite.scenarios)) {
      const chosen = [...args, "--scenario", scenario];
      await runScenarios(chosen, { [scenario]: count }, suite);
    }
    for (const [revision, counts] of Object.entries(suite.requirements ?? {})) {
      console.log(`## ${revision}`);
      await runScenarios([...args, "--requirements", revision], counts, suite);
    }
  } finally {
    await stop?.();
  }
}
console.log(`${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;

import { spawn } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";
import { typescriptArgs } from "../support/processes.js";

// For a long run: MUTATIONS=10000 npx vitest run test/mutation
const COUNT = Number(process.env.MUTATIONS ?? 60);
const FIRST = Number(process.env.FIRST_MUTATION ?? 0);
const BATCH = 250;
const HANG_MS = 60_000;

/** How each case ended: "output", "diagnostic", or what went wrong. */
async function runCases(folder, first, last) {
  const script = typescriptArgs(join(import.meta.dirname, "run-cases.ts"));
  const child = spawn(process.execPath, [...script, folder, first, last], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const watchdog = setTimeout(() => child.kill("SIGKILL"), HANG_MS);
  const endings = [];
  for await (const line of createInterface(child.stdout)) {
    watchdog.refresh();
    endings.push(JSON.parse(line));
  }
  clearTimeout(watchdog);
  if (first + endings.length > last) return endings;
  endings.push(child.killed ? "It hung." : "The process died.");
  const next = first + endings.length;
  return next > last
    ? endings
    : [...endings, ...(await runCases(folder, next, last))];
}

test(
  "a mutated schema or manifest gives output that compiles, or a diagnostic with a position",
  { timeout: 0 },
  async () => {
    const totals = { output: 0, diagnostic: 0 };
    const faults = [];
    let kept;
    for (let first = FIRST; first < FIRST + COUNT; first += BATCH) {
      const folder = scratch();
      const last = Math.min(first + BATCH, FIRST + COUNT) - 1;
      const endings = await runCases(folder, first, last);
      for (const complaint of (await compile(folder))
        .split(/\n(?=\S)/)
        .filter(Boolean)) {
        const index = parseInt(complaint) - first;
        if (Number.isNaN(index)) faults.push(complaint);
        else if (endings[index] === "output") endings[index] = complaint;
      }
      for (const [index, ending] of endings.entries()) {
        if (ending in totals) {
          totals[ending]++;
          continue;
        }
        const name = String(first + index);
        kept ??= mkdtempSync(join(tmpdir(), "mutations-"));
        cpSync(join(folder, name), join(kept, name), { recursive: true });
        faults.push(`${join(kept, name)}: ${ending}`);
      }
      rmSync(folder, { recursive: true });
    }
    console.log(
      `${COUNT} mutations: ${totals.output} compiled, ${totals.diagnostic} refused, ${faults.length} faults.`,
    );
    expect(faults).toEqual([]);
    expect(Math.min(totals.output, totals.diagnostic)).toBeGreaterThanOrEqual(
      Math.floor(COUNT / 10),
    );
  },
);

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratch } from "./folders.js";
import { run } from "./processes.js";

// The shell starts a second one, and each writes its id before it waits.
const HANG = `echo $$ >> ids; sh -c 'echo $$ >> ids; exec sleep 600' & wait`;
const cwd = scratch();
const file = join(cwd, "ids");
const readIds = () => readFileSync(file, "utf8").trim().split("\n");

/** A process that has ended stays listed, in the state Z, until someone waits for it. */
function listLiving(ids: string[]) {
  return execFileSync("ps", ["-A", "-o", "pid=", "-o", "stat="])
    .toString()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid, state]) => ids.includes(pid) && !state.startsWith("Z"));
}

let living;
let outcome;

test.fails("a program hangs until its test times out", { timeout: 50 }, () => {
  const running = run("sh", ["-c", HANG], { cwd });
  outcome = running.catch((error) => error.message);
  // Waiting without yielding keeps the timeout from firing before both have started.
  while (!existsSync(file) || readIds().length < 2);
  living = listLiving(readIds());
  return running;
});

test("that program is killed, with the one that it started", async () => {
  expect(living).toHaveLength(2);
  expect(await outcome).toBe("sh did not end in time");
  await vi.waitFor(() => expect(listLiving(readIds())).toEqual([]), 60_000);
});

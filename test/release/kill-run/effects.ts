import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "./job.js";

export type Effect = { id: string; step: number; pid: number };

/** One step. Its effect is a line in a file that every process shares. */
export async function act({ id, stepMs }: Job, step: number) {
  const effect: Effect = { id, step, pid: process.pid };
  appendFileSync(process.env.EFFECTS, `${JSON.stringify(effect)}\n`);
  await sleep(stepMs);
}

export function readEffects(file: string): Effect[] {
  const lines = readFileSync(file, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

/** How many effects happened again, and how many of those belong to a step that had finished, since a later one had begun. */
export function countRepeats(effects: Effect[]) {
  const furthest = new Map<string, number>();
  const counts = { effects: 0, finishedSteps: 0 };
  for (const { id, step } of effects) {
    const reached = furthest.get(id) ?? 0;
    if (step <= reached) counts.effects++;
    if (step < reached) counts.finishedSteps++;
    furthest.set(id, Math.max(step, reached));
  }
  return counts;
}

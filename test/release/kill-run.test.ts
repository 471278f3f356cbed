// For a long run: KILLS=60 CLIENTS=50 KILL_HOME=1 SEED=2 npx vitest run test/release/kill-run
import { describe, expect, test } from "vitest";
import { describeWith } from "../support/availability.js";
import { canStartCluster } from "../support/postgres.js";
import { hasTemporal, temporalNeed } from "../support/temporal.js";
import { countRepeats } from "./kill-run/effects.js";
import { killRun } from "./kill-run/run.js";

const { KILLS, CLIENTS, SEED, KILL_HOME } = process.env;
const size = {
  kills: Number(KILLS ?? 2),
  clients: Number(CLIENTS ?? 20),
  seed: Number(SEED ?? 1),
  killHome: Boolean(KILL_HOME),
  leaseMs: KILLS ? undefined : 3000,
};

function survives(home) {
  const timeout = 300_000 + size.kills * 120_000;
  test(
    "loses no task, and repeats no effect of a default tool",
    { timeout },
    async () => {
      const figures = await killRun({ home, ...size });
      if (KILLS) console.log(home, JSON.stringify(figures));
      const { lost, repeated, completed, interrupted } = figures;
      expect(lost).toEqual([]);
      expect(repeated.once.effects).toBe(0);
      if (home === "temporal") expect(repeated.again.finishedSteps).toBe(0);
      expect(completed).toBeGreaterThan(0);
      expect(
        interrupted + repeated.again.effects,
        "a kill hit some work",
      ).toBeGreaterThan(0);
    },
  );
}

describe("killing servers on SQLite", () => survives("sqlite"));
describeWith(
  "PostgreSQL's initdb",
  canStartCluster,
  "killing servers on PostgreSQL",
  () => survives("postgres"),
);
describeWith(
  temporalNeed,
  hasTemporal,
  "killing servers and workers on Temporal",
  () => survives("temporal"),
);

test("the count tells a step that was cut short from one that had finished", () => {
  const count = (...steps) =>
    countRepeats(steps.map((step) => ({ id: "a", step, pid: 1 })));
  expect(count(1, 2, 3)).toEqual({ effects: 0, finishedSteps: 0 });
  expect(count(1, 2, 2, 3)).toEqual({ effects: 1, finishedSteps: 0 });
  expect(count(1, 2, 1, 2, 3)).toEqual({ effects: 2, finishedSteps: 1 });
});

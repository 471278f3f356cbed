import { expect, test } from "vitest";
import { createRandom, createRandomCases } from "../support/random-schemas.js";
import { respell } from "./edits.js";
import { checkRandomEdits, diffEdits } from "./random-edits.js";

/** `DIFF_SEEDS=200` makes a long run. */
const SEEDS = Array.from(
  { length: Number(process.env.DIFF_SEEDS ?? 1) },
  (_, index) => 9 + index,
);

test.each(SEEDS)(
  "respelling a schema is no change, with seed %i",
  async (seed) => {
    const random = createRandom(seed);
    const edits = createRandomCases({ seed, schemas: 40, values: 0 }).map(
      ({ schema }) => ({
        before: schema.$defs,
        after: respell(schema.$defs, random),
      }),
    );
    const { changes } = await diffEdits(edits, "params");
    for (const [index, edit] of edits.entries())
      expect(changes[index], JSON.stringify(edit)).toEqual([]);
  },
);

test.each(SEEDS)(
  "a random edit that harms a peer is breaking, and each witness is one, with seed %i",
  async (seed) => {
    const { failures, seen } = await checkRandomEdits(seed, 50);
    expect(failures).toEqual([]);
    // Each search can succeed, and not every edit is called breaking.
    for (const count of Object.values(seen)) expect(count).toBeGreaterThan(0);
  },
);

import { expect, test } from "vitest";
import { weighJson } from "#runtime/server/budget.js";

test.each([
  ['"{[,:"', 6],
  ['"a\\"{"', 6],
  ['"\\\\"{', 5 + 64],
  ['[{},{"a":1}]', 12 + 3 * 64 + 12 + 32],
  ['["unfinished', 12 + 64],
])(
  "the weight of %s counts its structure, and not that inside a string",
  (json, weight) => {
    expect(weighJson(json)).toBe(weight);
  },
);

import { expect, test } from "vitest";
import { lint } from "../../generator/commands/lint.js";
import { createSampler } from "../../generator/values/sampler.js";
import { scratch } from "../support/folders.js";
import { buildModel } from "../support/model.js";
import { buildRoots, complaints, ref } from "./build.js";

// Without the behaviour, each of these tests would run for years.

const pattern = "^([a-z]+ ?)+$";
const LONG = `${"a".repeat(80)}!`;

test("a text that is too long never reaches a pattern", async () => {
  const $defs = { Words: { pattern }, Short: { maxLength: 20 } };
  const { validators } = await buildRoots([
    { type: "string", maxLength: 20, pattern },
    { $defs, maxLength: 20, ...ref("Words") },
    { $defs, pattern, ...ref("Short") },
    { $defs, allOf: [ref("Words"), ref("Short")] },
    { $defs, maxLength: 20, anyOf: [ref("Words"), { type: "null" }] },
  ]);
  for (const validator of validators) {
    expect(complaints(validator, LONG)).toEqual([
      ": must have at most 20 characters",
    ]);
    expect(complaints(validator, "a!")).toHaveLength(1);
    expect(complaints(validator, "a b")).toEqual([]);
  }
});

test("lint warns of the pattern, and judges only the examples that it can", async () => {
  const $defs = {
    Short: { maxLength: 20, pattern, examples: [LONG] },
    Any: { pattern, examples: [LONG] },
    Fine: { pattern: "^[a-z]+( [a-z]+)*$" },
  };
  const cwd = scratch({ "a.json": { $defs } });
  const { findings } = await lint({ cwd, inputs: ["a.json"] });
  expect(findings.map(({ rule }) => rule)).toEqual([
    "slow-pattern",
    "invalid-example",
    "slow-pattern",
  ]);
});

test("sampling ends, with cases of both kinds", async () => {
  const model = await buildModel({
    type: "string",
    minLength: 60,
    pattern: "^(\\d+,?)+$",
  });
  const { cases } = createSampler(model).cases("sample#Root");
  expect(new Set(cases.map(({ valid }) => valid)).size).toBe(2);
});

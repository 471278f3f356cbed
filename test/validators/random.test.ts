import { registerSchema, validate } from "@hyperjump/json-schema/draft-2020-12";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { randomCases } from "../support/random-schemas.js";
import { accepts, buildRoots } from "./build.js";

const ajv = new Ajv2020({
  strict: false,
  ownProperties: true,
  validateSchema: false,
  code: { optimize: false },
});

const ORACLES = [
  {
    name: "Ajv",
    seed: 1,
    // Ajv loses track of evaluated members in nested branches, and skips `contains` after an empty tuple.
    without: ["unevaluatedItems", "unevaluatedProperties", "contains"],
    oracleFor: async (schema) => ajv.compile(schema),
  },
  {
    name: "Hyperjump",
    seed: 2,
    without: [],
    async oracleFor(schema, index) {
      registerSchema(schema, `urn:case:${index}`);
      const judge = await validate(`urn:case:${index}`);
      return (value) => judge(value).valid;
    },
  },
];

const samples = ORACLES.map(({ seed, without }) =>
  randomCases({ seed, schemas: 120, values: 40, without }),
);
const { folder, validators } = await buildRoots(
  samples.flat().map(({ schema }) => schema),
);

test("validators for random schemas compile", async () => {
  expect(await compile(folder, { types: [] })).toBe("");
});

test.each(ORACLES.map((oracle, at) => ({ ...oracle, cases: samples[at] })))(
  "validators for random schemas agree with $name",
  async ({ cases, oracleFor }) => {
    const verdicts = { true: 0, false: 0 };
    for (const sample of cases) {
      const { schema, values } = sample;
      const index = samples.flat().indexOf(sample);
      const oracle = await oracleFor(
        { ...schema, $ref: "#/$defs/Root" },
        index,
      );
      const ours = values.map((value) => accepts(validators[index], value));
      const disputed = values.filter((value, at) => oracle(value) !== ours[at]);
      expect(disputed, JSON.stringify(schema)).toEqual([]);
      for (const verdict of ours) verdicts[verdict]++;
    }
    expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(1000);
  },
);

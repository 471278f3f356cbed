import { registerSchema, validate } from "@hyperjump/json-schema/draft-2020-12";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { createSampler } from "../../generator/values/sampler.js";
import { compile } from "../support/compile.js";
import { createEvaluator, buildModel } from "../support/model.js";
import { createRandomCases } from "../support/random-schemas.js";
import { accepts, build } from "./build.js";

const ROOT = "sample#Root";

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
    // Ajv loses track of evaluated members in nested branches, skips `contains` after an
    // empty tuple, and lets `uniqueItems` pass over a tuple item that `items` would not allow.
    without: [
      "unevaluatedItems",
      "unevaluatedProperties",
      "contains",
      "uniqueItems",
    ],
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
  createRandomCases({ seed, schemas: 120, values: 40, without }),
);
const models = await Promise.all(
  samples.flat().map(({ schema }) => buildModel(schema)),
);
const { folder, outputs } = await build(models);

test("validators for random schemas compile", async () => {
  expect(await compile(folder, { types: [] })).toBe("");
});

test.each(ORACLES.map((oracle, at) => ({ ...oracle, cases: samples[at] })))(
  "the validators, the evaluator and the sampler agree with $name on random schemas",
  async ({ cases, oracleFor }) => {
    const verdicts = { true: 0, false: 0 };
    for (const sample of cases) {
      const { schema, values } = sample;
      const index = samples.flat().indexOf(sample);
      const oracle = await oracleFor(
        { ...schema, $ref: "#/$defs/Root" },
        index,
      );
      const evaluator = createEvaluator(models[index], ROOT);
      const sampled = createSampler(models[index]).cases(ROOT).cases;
      const disputed = [
        ...values.map((value) => ({ value, valid: oracle(value) })),
        ...sampled,
      ].filter(({ value, valid }) => {
        verdicts[valid]++;
        const generated = accepts(outputs[index].RootSchema, value);
        return [oracle(value), evaluator(value), generated].includes(!valid);
      });
      expect(disputed, JSON.stringify(schema)).toEqual([]);
    }
    expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(1000);
  },
);

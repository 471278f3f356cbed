import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { createSampler } from "../../generator/values/sampler.js";
import { buildModel } from "../support/model.js";
import { createRandomCases } from "../support/random-schemas.js";
import { accepts, build } from "../validators/build.js";
import { checkClaims } from "./claims.js";
import { createStripper } from "./declared.js";

const size = { seed: 1, schemas: 150, values: 20 };

async function prepare(cases) {
  const models = await Promise.all(
    cases.map(({ schema }) => buildModel(schema)),
  );
  return { models, ...(await build(models)) };
}

test("a type accepts every valid value, random or sampled, that uses only declared fields", async () => {
  const cases = createRandomCases(size);
  const { models, folder, outputs } = await prepare(cases);
  const valid = cases.map(({ values }, index) => {
    const strip = createStripper(models[index]);
    const declared = (value) => strip([{ $ref: "sample#Root" }], value);
    const isValid = (value) => accepts(outputs[index].RootSchema, value);
    // Stripping can make a value invalid, or move it to a branch that declares less.
    const sampled = createSampler(models[index]).cases("sample#Root").cases;
    return [...values, ...sampled.map(({ value }) => value)]
      .filter(isValid)
      .map(declared)
      .filter(isValid)
      .filter((value) => isDeepStrictEqual(declared(value), value));
  });

  const claims = valid.map((values) => [{ type: "Root", accepts: values }]);
  expect((await checkClaims(folder, claims)).flat()).toEqual([]);
  expect(valid.flat().length).toBeGreaterThan(800);
});

/** The keywords that types follow only in part, or not at all. */
const INEXACT = `minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  minLength maxLength pattern minItems maxItems uniqueItems contains minContains
  maxContains unevaluatedItems additionalProperties patternProperties propertyNames
  unevaluatedProperties minProperties maxProperties not if`.split(/\s+/);

/** Replaces the rest of what they miss: exclusive unions, integers, inherited names and constants with members. */
function expressible(cases) {
  const text = JSON.stringify(cases)
    .replaceAll('"oneOf"', '"anyOf"')
    .replaceAll('"integer"', '"number"')
    .replaceAll('"constructor"', '"d"');
  const scalar = (value) => (typeof value === "object" ? null : value);
  return JSON.parse(text, (key, value) => {
    if (key === "enum") return value.map(scalar);
    return key === "const" ? scalar(value) : value;
  });
}

test("a type rejects every invalid value, where TypeScript can say what the schema says", async () => {
  const cases = expressible(createRandomCases({ ...size, without: INEXACT }));
  const { folder, outputs } = await prepare(cases);
  const invalid = cases.map(({ values }, index) =>
    values.filter((value) => !accepts(outputs[index].RootSchema, value)),
  );

  const claims = invalid.map((values) => [{ type: "Root", rejects: values }]);
  expect((await checkClaims(folder, claims)).flat()).toEqual([]);
  expect(invalid.flat().length).toBeGreaterThan(800);
});

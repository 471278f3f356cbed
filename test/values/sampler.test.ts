import {
  registerSchema,
  validate as validateWith,
} from "@hyperjump/json-schema/draft-2020-12";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { createSampler } from "../../generator/values/sampler.js";
import { buildModel } from "../support/model.js";
import { createRandomCases } from "../support/random-schemas.js";

const ROOT = "sample#Root";

async function buildSampler(Root, others = {}, seed = 0) {
  return createSampler(await buildModel({ $defs: { Root, ...others } }), seed);
}

function oracle(document) {
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    validateFormats: false,
    ownProperties: true,
    meta: false,
    validateSchema: false,
  });
  return ajv.addSchema(document, "document").getSchema("document#/$defs/Root");
}

const string = { type: "string" };
const integer = { type: "integer" };
const self = { $ref: "#/$defs/Root" };
const object = (properties, more = {}) => ({
  type: "object",
  properties,
  ...more,
});

describe("a minimal value", () => {
  test.each([
    [
      "has only the required properties",
      object({ a: string, b: string }, { required: ["b"] }),
      { b: "example" },
    ],
    [
      "is the first valid example",
      { ...string, minLength: 3, examples: ["a", "abc"] },
      "abc",
    ],
    ["is the example of a schema that allows anything", { examples: [7] }, 7],
    ["is the default", { ...integer, default: 30 }, 30],
    ["passes over an invalid default", { ...integer, default: "30" }, 1],
    ["respects a format", { ...string, format: "date" }, "2026-07-28"],
    ["is cut to its greatest length", { ...string, maxLength: 4 }, "exam"],
    [
      "lies inside narrow bounds",
      { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 0.0001 },
      0.00005,
    ],
    [
      "is a multiple of every step",
      {
        ...integer,
        minimum: 1,
        allOf: [{ multipleOf: 7 }, { multipleOf: 11 }],
      },
      77,
    ],
    [
      "ends a recursion",
      {
        anyOf: [
          object({ left: self }, { required: ["left"] }),
          { type: "null" },
        ],
      },
      { left: null },
    ],
    [
      "brings what a property depends on",
      object(
        { a: string, b: integer },
        { required: ["a"], dependentRequired: { a: ["b"] } },
      ),
      { a: "example", b: 1 },
    ],
    [
      "may have __proto__ as its own key",
      JSON.parse('{"type":"object","required":["__proto__"]}'),
      JSON.parse('{"__proto__":"example"}'),
    ],
    [
      "is absent where a value would never end",
      object({ next: self }, { required: ["next"] }),
      undefined,
    ],
  ])("%s", async (_, schema, expected) => {
    expect(JSON.stringify((await buildSampler(schema)).minimal(ROOT))).toBe(
      JSON.stringify(expected),
    );
  });

  test.each([
    ["^[A-Z]{3}-\\d{4}$", {}],
    ["^sha256:[0-9a-f]{64}$", {}],
    ["^[a-z0-9]+(-[a-z0-9]+)*$", { minLength: 40, maxLength: 41 }],
    ["^(?!\\.)(?!.*\\.\\.)[\\w.]+@([a-z]+\\.)+[a-z]{2,}$", {}],
    ["^(?<year>\\d{4})/\\d\\d$", {}],
    ["^\\p{L}+$", {}],
  ])("matches the pattern %s", async (pattern, bounds) => {
    const sampler = await buildSampler({ ...string, pattern, ...bounds });
    expect(sampler.minimal(ROOT)).toMatch(new RegExp(pattern, "u"));
  });
});

describe("a full value", () => {
  test("has every optional property, and an entry in each array and map", async () => {
    const sampler = await buildSampler(
      object({
        list: { type: "array", items: integer },
        map: { type: "object", additionalProperties: integer },
      }),
    );
    expect(sampler.full(ROOT)).toEqual({
      list: [expect.any(Number)],
      map: { example: expect.any(Number) },
    });
  });

  test("stays small where every definition refers to every other", async () => {
    const names = ["Root", ..."ABCDEFGHIJK"];
    const node = object(
      Object.fromEntries(
        names.map((name) => [name, { $ref: `#/$defs/${name}` }]),
      ),
    );
    const sampler = await buildSampler(
      node,
      Object.fromEntries(names.map((name) => [name, node])),
    );
    expect(JSON.stringify(sampler.full(ROOT)).length).toBeLessThan(2000);
  });

  test("changes with the seed, as a minimal one does not", async () => {
    const schema = object(
      { a: { ...string, pattern: "^\\d{9}$" } },
      { required: ["a"] },
    );
    const [one, again, two] = await Promise.all(
      [1, 1, 2].map((seed) => buildSampler(schema, {}, seed)),
    );
    expect(again.cases(ROOT)).toEqual(one.cases(ROOT));
    expect(two.full(ROOT)).not.toEqual(one.full(ROOT));
    expect(two.minimal(ROOT)).toEqual(one.minimal(ROOT));
  });
});

describe("cases", () => {
  test.each([
    [{ ...integer, minimum: 3, exclusiveMaximum: 9 }, [3, 8]],
    [{ type: "number", exclusiveMinimum: 0, maximum: 1 }, [0.001, 1]],
    [{ ...integer, minimum: 1, maximum: 99, multipleOf: 10 }, [10, 90]],
    [{ ...string, minLength: 1, maxLength: 2 }, ["e", "ex", "𝄞𝄞"]],
    [
      { type: "array", items: { const: 0 }, minItems: 1, maxItems: 3 },
      [[0], [0, 0, 0]],
    ],
  ])("sit on the bounds of %j", async (schema, expected) => {
    const { cases } = (await buildSampler(schema)).cases(ROOT);
    const edges = cases.filter(({ category }) => category === "boundary");
    // A bound that the minimal or the full value sits on gets no second case.
    const plain = cases.slice(0, 2).map(({ value }) => JSON.stringify(value));
    const isNew = (value) => !plain.includes(JSON.stringify(value));
    expect(edges.map(({ value }) => value).filter(isNew)).toEqual(
      expected.filter(isNew),
    );
  });

  test.each([
    ["enum", { enum: ["a", "b"] }],
    [
      "type minimum exclusiveMaximum multipleOf",
      { type: "number", minimum: 2, exclusiveMaximum: 10, multipleOf: 2 },
    ],
    [
      "type exclusiveMinimum maximum",
      { ...integer, exclusiveMinimum: -5, maximum: -2 },
    ],
    [
      "type minLength maxLength pattern",
      { ...string, minLength: 2, maxLength: 9, pattern: "^[a-z]+$" },
    ],
    [
      "type minItems maxItems uniqueItems",
      { type: "array", minItems: 2, maxItems: 300, uniqueItems: true },
    ],
    ["type items", { type: "array", prefixItems: [true], items: false }],
    [
      "type unevaluatedItems",
      { type: "array", prefixItems: [true], unevaluatedItems: false },
    ],
    ["type contains", { type: "array", contains: { const: 1 } }],
    [
      "type minContains maxContains",
      { type: "array", contains: { const: 1 }, minContains: 2, maxContains: 3 },
    ],
    [
      "type minProperties maxProperties",
      { type: "object", minProperties: 1, maxProperties: 2 },
    ],
    [
      "type required additionalProperties",
      object({ a: true }, { required: ["a"], additionalProperties: false }),
    ],
    [
      "type unevaluatedProperties",
      { allOf: [object({ a: true })], unevaluatedProperties: false },
    ],
    [
      "type dependentRequired",
      object({ a: true, b: true }, { dependentRequired: { a: ["b"] } }),
    ],
    [
      "type propertyNames",
      { type: "object", propertyNames: { pattern: "^[a-z]+$" } },
    ],
    ["type false", object({ a: false })],
    ["type not", { ...string, not: { const: "root" } }],
  ])("break %s, each alone", async (rules, schema) => {
    const { cases, gaps } = (await buildSampler(schema)).cases(ROOT);
    const validate = oracle({ $defs: { Root: schema } });
    const invalid = cases.filter(({ valid }) => !valid);
    expect(invalid.map(({ rule }) => rule)).toEqual(rules.split(" "));
    expect(gaps).toEqual([]);
    for (const { rule, value } of invalid) {
      validate(value);
      const outermost = validate.errors.filter(
        ({ schemaPath }) => !/(contains|propertyNames)\//.test(schemaPath),
      );
      expect(outermost.map(({ keyword }) => keyword)).toEqual([ajvName(rule)]);
    }
  });

  test.each([
    [integer, 5_000_000_000],
    [{ ...integer, maximum: 0 }, -5_000_000_000],
    [{ type: "number" }, 0.123456789],
    [{ type: "number", minimum: 2, maximum: 9 }, 2.123456789],
    [{ type: "number", exclusiveMaximum: 0 }, -0.123456789],
  ])("of %j have %d, which no type of 32 bits holds", async (schema, value) => {
    const { cases } = (await buildSampler(schema)).cases(ROOT);
    expect(cases).toContainEqual(
      expect.objectContaining({ valid: true, value }),
    );
  });

  test("enter each member of a union and each outcome of a condition", async () => {
    const tagged = (kind, more) =>
      object({ kind: { const: kind } }, { required: ["kind"], ...more });
    const sampler = await buildSampler({
      oneOf: [
        tagged("plain"),
        tagged("paid", {
          properties: {
            kind: { const: "paid" },
            by: { enum: ["cash", "card"] },
          },
          if: { properties: { by: { const: "card" } }, required: ["by"] },
          then: { required: ["number"] },
        }),
      ],
    });
    const { cases } = sampler.cases(ROOT);
    const valid = cases
      .filter((entry) => entry.valid)
      .map(({ value }) => value);
    expect(valid).toContainEqual({ kind: "plain" });
    expect(valid).toContainEqual({
      kind: "paid",
      by: "card",
      number: "example",
    });
    expect(cases).toContainEqual({
      valid: false,
      category: "invalid",
      pointer: "/number",
      rule: "required",
      value: { kind: "paid", by: "card" },
    });
  });

  test("break a oneOf with a value that two members accept", async () => {
    const sampler = await buildSampler({
      type: "object",
      oneOf: [{ required: ["a"] }, { required: ["b"] }],
    });
    const broken = sampler
      .cases(ROOT)
      .cases.filter(({ rule }) => rule === "oneOf");
    expect(broken.map(({ value }) => Object.keys(value).sort())).toContainEqual(
      ["a", "b"],
    );
  });

  test.each([
    [
      "a bound too large to write out",
      { ...string, maxLength: 1e9 },
      {
        category: "invalid",
        pointer: "",
        rule: "maxLength",
        reason: "not-found",
      },
    ],
    [
      "a property that nothing satisfies",
      object({ a: { ...integer, minimum: 2, maximum: 1 } }),
      { category: "member", pointer: "/a", reason: "not-found" },
    ],
    [
      "a rule that another member waives",
      { anyOf: [object({}, { required: ["a"] }), object({})] },
      {
        category: "invalid",
        pointer: "/a",
        rule: "required",
        reason: "allowed",
      },
    ],
  ])("report %s as a gap", async (_, schema, gap) => {
    expect((await buildSampler(schema)).cases(ROOT).gaps).toContainEqual(gap);
  });

  test("of random schemas have the label that Hyperjump gives on the original", async () => {
    let judged = 0;
    let unsolved = 0;
    const samples = createRandomCases({ seed: 9, schemas: 40, values: 20 });
    for (const [index, { schema, values }] of samples.entries()) {
      const accepts = await hyperjump(schema, index);
      const sampler = createSampler(await buildModel(schema));
      if (sampler.minimal(ROOT) === undefined && values.some(accepts))
        unsolved++;
      const { cases } = sampler.cases(ROOT);
      const wrong = cases.filter(
        ({ valid, value }) => accepts(value) !== valid,
      );
      expect(wrong, JSON.stringify(schema)).toEqual([]);
      judged += cases.length;
    }
    expect(judged).toBeGreaterThan(samples.length * 4);
    expect(unsolved).toBeLessThan(samples.length / 10);
  });
});

describe("no case's label depends on rounding", () => {
  const sampleNumbers = async (schema) =>
    (await buildSampler(schema))
      .cases(ROOT)
      .cases.filter(({ value }) => typeof value === "number");

  test("beside the bounds of an int64, which a double cannot hold", async () => {
    const [least, most] = [-(2n ** 63n), 2n ** 63n - 1n];
    const cases = await sampleNumbers({
      ...integer,
      minimum: Number(least),
      maximum: Number(most),
    });
    for (const { value, valid } of cases.filter(({ value }) =>
      Number.isInteger(value),
    )) {
      const written = BigInt(JSON.stringify(value));
      expect(valid, String(value)).toBe(written >= least && written <= most);
    }
    expect(cases.map(({ rule }) => rule)).toEqual(
      expect.arrayContaining(["minimum", "maximum"]),
    );
    expect(cases.filter(({ category }) => category === "boundary")).toEqual([]);
  });

  test("among decimal steps, which binary division misjudges", async () => {
    const schema = {
      type: "number",
      multipleOf: 0.01,
      minimum: 1.1,
      maximum: 1.2,
    };
    const cases = await sampleNumbers(schema);
    const inBinary = oracle({ $defs: { Root: schema } });
    const inDecimal = (value) => /^1\.(1\d?|2)$/.test(String(value));
    for (const { value, valid } of cases) {
      expect([inBinary(value), inDecimal(value)], String(value)).toEqual([
        valid,
        valid,
      ]);
    }
    expect(cases.map(({ rule }) => rule)).toContain("multipleOf");
  });
});

async function hyperjump(schema, index) {
  const uri = `urn:case:${index}`;
  registerSchema({ ...schema, $ref: "#/$defs/Root" }, uri);
  const judge = await validateWith(uri);
  return (value) => judge(value).valid;
}

function ajvName(rule) {
  return rule
    .replace(/m..Contains/, "contains")
    .replace("false", "false schema");
}

test("objects that nothing satisfies, nested in each other, are given up in time", async () => {
  const nest = (depth) =>
    object(depth > 0 ? { inner: nest(depth - 1) } : {}, {
      not: { type: "object", minProperties: 0 },
    });
  const sampler = await buildSampler(object({ inner: nest(10) }));
  expect(sampler.full(ROOT)).toEqual({});
});

import { expect, test } from "vitest";
import { createLookup } from "../../generator/model/lookup.js";
import { evaluate } from "../../generator/values/evaluate.js";
import { describeIssues } from "../../generator/values/issues.js";
import { createEvaluator, buildModel } from "../support/model.js";

const ROOT = "sample#Root";
const string = { type: "string" };
const integer = { type: "integer" };
const object = (properties) => ({ type: "object", properties });

test.each([
  [{ not: { prefixItems: [string], contains: string } }, [], true],
  [object({ ["__proto__"]: string }), { ["__proto__"]: 1 }, false],
  [{ items: { contains: string } }, [["a"], []], false],
  [{ contains: string, unevaluatedItems: false }, ["a", 1], false],
  [{ contains: string, unevaluatedItems: integer }, ["a", 1], true],
  [{ if: object({ a: true }), unevaluatedProperties: false }, { a: 1 }, true],
  [
    {
      anyOf: [object({ a: string }), object({ b: true })],
      unevaluatedProperties: false,
    },
    { a: 1, b: 1 },
    false,
  ],
  [
    { anyOf: [object({ a: true })], unevaluatedProperties: false },
    { constructor: 1 },
    false,
  ],

  [{ multipleOf: 0.01 }, 1.11, true],
  [{ multipleOf: 0.01 }, 19.995, false],
])(
  "the evaluator follows the specification on %j with %j",
  async (Root, value, valid) => {
    expect(
      createEvaluator(await buildModel({ $defs: { Root } }), ROOT)(value),
    ).toBe(valid);
  },
);

test("definitions that reach each other by two routes are judged once", async () => {
  const $defs = { D60: string };
  for (let level = 0; level < 60; level++) {
    const next = { $ref: `#/$defs/D${level + 1}` };
    $defs[`D${level}`] = { allOf: [next, { ...next, minLength: 1 }] };
  }
  const accepts = createEvaluator(await buildModel({ $defs }), "sample#D0");
  expect(["a", "", 1].map(accepts)).toEqual([true, false, false]);
});

const tagged = (kind, size) => ({
  ...object({ kind: { const: kind }, size }),
  required: ["kind"],
});

test.each([
  [{ kind: "a", size: 1 }, "/size must be string"],
  [{ kind: "c" }, "it must match a member of the union"],
])(
  "the fault in %j is put down to the member that its tag names",
  async (value, clause) => {
    const Root = { oneOf: [tagged("a", string), tagged("b", integer)] };
    const lookup = createLookup(await buildModel({ $defs: { Root } }));
    const { issues } = evaluate([lookup(ROOT).schema], value, lookup);
    expect(describeIssues(issues)).toBe(clause);
  },
);

import { beforeAll, describe, expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { buildRoots, complaints, object, ref } from "./build.js";

const string = { type: "string" };
const number = { type: "number" };
const circle = object({ kind: { const: "circle" }, radius: number });
const square = object({ kind: { const: "square" }, side: number });
const label = object({ kind: { enum: ["label", "title"] }, text: string });

/** A behaviour, a schema, and values beside the issues that each one gives. */
const CASES: [string, object, ...[unknown, ...string[]][]][] = [
  [
    "a wrong type names the right ones",
    { type: ["string", "integer", "null"] },
    [1.5, ": must be a string, an integer or null"],
    [null],
  ],
  [
    "each mistake in an object has its own path",
    object(
      { id: string, size: number },
      { tags: { type: "array", items: string } },
    ),
    [
      { size: "1", tags: ["a", 2] },
      "id: is required",
      "size: must be a number",
      "tags.1: must be a string",
    ],
    [{ id: "a", size: 1, unknown: true }],
  ],
  [
    "constants are listed",
    object(
      {},
      { a: { const: "x" }, b: { enum: [1, null] }, c: { const: { d: [1] } } },
    ),
    [
      { a: "y", b: 2, c: { d: [] } },
      'a: must be "x"',
      "b: must be one of 1, null",
      'c: must be {"d":[1]}',
    ],
  ],
  [
    "a number's bounds are stated",
    { minimum: 1, exclusiveMaximum: 20, multipleOf: 0.01 },
    [0, ": must be at least 1"],
    [20, ": must be less than 20"],
    [1.005, ": must be a multiple of 0.01"],
    [19.99],
  ],
  [
    "a string's length is in code points",
    { minLength: 2, maxLength: 3, pattern: "^\\P{N}*$" },
    ["😀", ": must have at least 2 characters"],
    ["abcd", ": must have at most 3 characters"],
    ["a1", ": must match the pattern ^\\P{N}*$"],
    ["😀😀😀"],
  ],
  [
    "a tuple's items have their indexes",
    { prefixItems: [string, number], items: false, minItems: 1 },
    [[], ": must have at least 1 item"],
    [["a", "b", "c"], "1: must be a number", "2: is not allowed"],
  ],
  [
    "equal items are pointed out, whatever the order of their keys",
    { uniqueItems: true },
    [
      [0, { a: 1, b: 2 }, { b: 2, a: 1 }],
      ": must have unique items, but 1 and 2 are equal",
    ],
    [[1, "1", [1], [[1]], {}, [], { 0: 1 }]],
  ],
  [
    "contains says how many it wants",
    { contains: string, maxContains: 1 },
    [[1], ': must have at least 1 of the items that "contains" describes'],
    [
      ["a", "b"],
      ': must have at most 1 of the items that "contains" describes',
    ],
  ],
  [
    "a key that is not allowed is in the path",
    {
      properties: { a: true },
      patternProperties: { "^x-": string },
      additionalProperties: false,
    },
    [{ a: 1, "x-y": 1, b: 1 }, "x-y: must be a string", "b: is not allowed"],
  ],
  [
    "rules about keys name the key",
    { propertyNames: { maxLength: 2 }, dependentRequired: { a: ["b"] } },
    [
      { abc: 1, a: 1 },
      "abc: has a name that must have at most 2 characters",
      'b: is required beside "a"',
    ],
  ],
  [
    "a definition and its base report a mistake once, in the more exact words",
    {
      ...circle,
      allOf: [ref("Base")],
      $defs: { Base: object({ kind: string }) },
    },
    [{ kind: 1, radius: 1 }, 'kind: must be "circle"'],
    [{ radius: 1 }, "kind: is required"],
  ],
  [
    "a tagged union blames only the tagged branch, or the tag",
    { oneOf: [circle, square, label] },
    [{ kind: "square", radius: 1 }, "side: is required"],
    [{ kind: "title", text: 1 }, "text: must be a string"],
    [
      { kind: "oval" },
      'kind: must be one of "circle", "square", "label", "title"',
    ],
    [{}, "kind: is required"],
    ["circle", ": must be an object"],
  ],
  [
    "a tag is found through references, allOf and nested unions",
    {
      anyOf: [ref("Shape"), { allOf: [ref("Label"), object({ id: string })] }],
      $defs: {
        Shape: { anyOf: [circle, square, { type: "null" }] },
        Label: label,
      },
    },
    [{ kind: "square", radius: 1, text: "", id: "" }, "side: is required"],
    [{ kind: "label", text: "", radius: 1 }, "id: is required"],
    [{ kind: 1 }, 'kind: must be one of "circle", "square", "label", "title"'],
    [null],
  ],
  [
    "the schema around a union may be the one that requires the tag",
    {
      ...object({ ok: true }),
      oneOf: [
        { properties: { ok: { const: true } }, required: ["value"] },
        { properties: { ok: { const: false } }, required: ["error"] },
      ],
    },
    [{ ok: false, value: 1 }, "error: is required"],
    [{ value: 1, error: 1 }, "ok: is required"],
  ],
  [
    "an absent tag leads to the branch that does not need it",
    {
      anyOf: [
        square,
        object({ radius: number }, { kind: { const: "circle" } }),
      ],
    },
    [{ side: 1 }, "radius: is required"],
  ],
  [
    "a second tag splits the branches that share the first",
    {
      anyOf: [
        object({
          kind: { const: "task" },
          status: { const: "done" },
          result: string,
        }),
        object({
          kind: { const: "task" },
          status: { const: "failed" },
          error: string,
        }),
        circle,
      ],
    },
    [{ kind: "task", status: "failed", result: "" }, "error: is required"],
    [
      { kind: "task", status: "lost" },
      'status: must be one of "done", "failed"',
    ],
  ],
  [
    "branches of different types are told apart by type",
    { anyOf: [circle, { type: "array", items: circle }, { type: "null" }] },
    [[{ kind: "circle" }], "0.radius: is required"],
    [1, ": must be an object, an array or null"],
  ],
  [
    "an untagged union blames the closest branch, or else lists them",
    {
      anyOf: [
        object({ uri: string, text: string }),
        object({ uri: string, blob: string }),
      ],
    },
    [{ uri: "a", blob: 1 }, "blob: must be a string"],
    [{ blob: "" }, "uri: is required"],
    [{ uri: 1, blob: "" }, "uri: must be a string"],
    [
      { uri: "a" },
      ": must match an alternative: text is required, or blob is required",
    ],
  ],
  [
    "oneOf refuses a value that fits twice",
    { oneOf: [number, { minimum: 0 }] },
    [1, ": must match one alternative, not 2"],
  ],
  [
    "a condition reports the branch that it chose",
    {
      if: { required: ["a"] },
      then: { required: ["b"] },
      else: { not: { required: ["b"] } },
    },
    [{ a: 1 }, "b: is required"],
    [{ b: 1 }, ': must not match what "not" describes'],
  ],
  [
    "a mistake in a branch does not make its properties unevaluated",
    { oneOf: [circle, square], unevaluatedProperties: false },
    [{ kind: "circle", radius: "1" }, "radius: must be a number"],
    [{ kind: "circle", radius: 1, side: 1 }, "side: is not allowed"],
  ],
  [
    "an undefined property is absent",
    {
      ...object({ a: true }, { b: string }),
      additionalProperties: false,
      maxProperties: 1,
    },
    [{ a: 1, b: undefined, c: undefined }],
    [{ a: undefined }, "a: is required"],
  ],
  [
    "NaN, Infinity and BigInt are not numbers",
    { type: "array", items: number },
    [
      [NaN, -Infinity, 1n, -0],
      "0: must be a number",
      "1: must be a number",
      "2: must be a number",
    ],
  ],
  [
    "names from Object.prototype count only as own properties",
    object(
      { ["__proto__"]: string, constructor: string },
      { toString: string },
    ),
    [{}, "__proto__: is required", "constructor: is required"],
    [{ ["__proto__"]: "", constructor: "" }],
    [
      { ["__proto__"]: "", constructor: "", toString: 1 },
      "toString: must be a string",
    ],
  ],
];

describe("issues", () => {
  let built;
  beforeAll(async () => {
    built = await buildRoots(CASES.map(([, schema]) => schema));
  });

  for (const [index, [behaviour, , ...rows]] of CASES.entries()) {
    test(behaviour, () => {
      for (const [value, ...issues] of rows) {
        expect(complaints(built.validators[index], value)).toEqual(issues);
      }
    });
  }

  test("the code for every case compiles", async () => {
    expect(await compile(built.folder)).toBe("");
  });
});

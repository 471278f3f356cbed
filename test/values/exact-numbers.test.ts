import fc from "fast-check";
import { expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import {
  parseExactJson,
  readNumber,
  settleNumbers,
} from "../../generator/load/exact-numbers.js";
import { parseNumber } from "../../generator/load/number-literals.js";
import { isSameSchema, toSpellingKey } from "../../generator/model/equality.js";
import { compareNumbers } from "../../generator/model/exact-numbers.js";
import { createLookup } from "../../generator/model/lookup.js";
import { listDescendants } from "../../generator/model/schema.js";
import { evaluate, evaluateStandard } from "../../generator/values/evaluate.js";
import { createSampler } from "../../generator/values/sampler.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";
import { accepts, build, complaints } from "../validators/build.js";

const SAFE = Number.MAX_SAFE_INTEGER;
const ODD = "9007199254740993";
const NEXT_ODD = "9007199254740995";
const INT64 = "9223372036854775807";

/** The schemas are text, since this file's own numbers would be rounded. */
async function read(files: Record<string, string>) {
  const inputs = Object.keys(files).slice(0, 1);
  const { model, warnings } = await readModel({ cwd: scratch(files), inputs });
  const { definitions } = model.modules[0];
  const texts = definitions
    .flatMap(({ schema }) => listDescendants(schema))
    .flatMap(({ exact }) => exact ?? []);
  return { model, warnings, definitions, texts, lookup: createLookup(model) };
}

const readSchemas = (...schemas: string[]) =>
  read({
    "sample.json": `{"$defs": {${schemas.map((text, at) => `"T${at}": ${text}`).join()}}}`,
  });

test.each([
  ["1.0", undefined],
  ["0.1", undefined],
  ["-0", undefined],
  ["1e23", undefined],
  ["9007199254740992", undefined],
  ["1.7976931348623157E308", undefined],
  [ODD, ODD],
  ["9.007199254740993e15", ODD],
  ["+9007199254740993.00", ODD],
  ["-9_007_199_254_740_993", `-${ODD}`],
  ["0x7FFFFFFFFFFFFFFF", INT64],
  ["9223372036854775808", "9223372036854775808"],
  ["100000000000000000000000", "100000000000000000000000"],
  [".10000000000000000001", "0.10000000000000000001"],
  ["1e-999999999", "1e-999999999"],
])("the literal %s has the exact text %s", (literal, exact) => {
  expect(parseNumber(literal).exact).toBe(exact);
});

test("any decimal keeps its value, and compares as integers do", () => {
  const digits = fc.bigInt({ min: -(10n ** 24n), max: 10n ** 24n });
  const exponent = fc.integer({ min: -40, max: 40 });
  const step = fc.constantFrom(-1, 0, 1);
  fc.assert(
    fc.property(digits, exponent, step, (whole, power, by) => {
      const literal = `${whole}e${power}`;
      const { value, exact = String(value) } = parseNumber(literal);
      expect(JSON.parse(exact)).toBe(Number(literal));
      const other = `${whole - BigInt(by)}.0e${power}`;
      expect(Math.sign(compareNumbers(exact, other)) + 0).toBe(by);
    }),
    { seed: 1, numRuns: 500 },
  );
});

// prettier-ignore
test.each([
  [`{"minimum": -${ODD}, "maxLength": ${INT64}, "maximum": 5}`, [{ minimum: `-${ODD}`, maxLength: INT64 }]],
  [`{"maximum": ${ODD}, "exclusiveMaximum": true}`, [{ exclusiveMaximum: ODD }]],
  [`{"enum": [9007199254740992, ${ODD}, ${ODD}.0]}`, [{ enum: ["9007199254740992", ODD] }]],
  [`{"oneOf": [{"const": 9007199254740992}, {"const": ${ODD}}]}`, [{ enum: ["9007199254740992", ODD] }]],
  [`{"const": {"b": [${ODD}], "a": 1}}`, [{ enum: [`{"a":1,"b":[${ODD}]}`] }]],
  [`{"const": ${ODD}, "nullable": true}`, [{ enum: [ODD, "null"] }]],
  [`{"default": ${ODD}, "examples": [1], "example": ${INT64}}`, [{ default: ODD, examples: ["1", INT64] }]],
  [`{"not": {"const": 1}, "maximum": ${INT64}, "default": ${ODD}, "nullable": true}`, [{ default: ODD }, { maximum: INT64 }]],
  [`{"type": "string", "enum": ["a", ${ODD}]}`, []],
  [`{"const": ${ODD}, "enum": [9007199254740992]}`, []],
])("the model of %s has what was written", async (schema, expected) => {
  expect((await readSchemas(schema)).texts).toEqual(expected);
});

test("YAML's numbers are exact too, also behind an alias", async () => {
  const { texts } = await read({
    "sample.yaml": `$defs:\n  A: { maximum: &most 0x7FFFFFFFFFFFFFFF }\n  B: { const: *most }\n`,
  });
  expect(texts).toEqual([{ maximum: INT64 }, { enum: [INT64] }]);
});

test("a patch moves, tests and writes exact numbers", async () => {
  const patched = (patches: string) =>
    read({
      "extension.json": `{"name": "s", "schema": "s.json", "patches": [${patches}]}`,
      "s.json": `{"$defs": {"A": {"enum": [1, ${ODD}], "default": ${ODD}}}}`,
    });
  const { texts, warnings } = await patched(`
    {"op": "remove", "path": "/$defs/A/enum/0"},
    {"op": "add", "path": "/$defs/A/enum/-", "value": ${NEXT_ODD}},
    {"op": "replace", "path": "/$defs/A/default", "value": 9007199254740992}`);
  expect(warnings).toEqual([]);
  expect(texts).toEqual([{ enum: [ODD, NEXT_ODD] }]);
  await expect(
    patched(
      `{"op": "test", "path": "/$defs/A/default", "value": 9007199254740992}`,
    ),
  ).rejects.toThrow(`is ${ODD}, not 9007199254740992`);
});

test("a reader of code hands over a number wherever it ends up", () => {
  const shared = { const: readNumber(ODD) };
  const { value, numberText } = settleNumbers({
    uri: "",
    value: { a: shared, b: shared, c: parseExactJson(`[2, ${INT64}]`) },
    locate: () => ({ file: "", line: 1, column: 1 }),
  });
  const rounded = { const: 2 ** 53 };
  expect(value).toEqual({ a: rounded, b: rounded, c: [2, 2 ** 63] });
  expect(
    ["/a/const", "/b/const", "/c/0", "/c/1"].map((at) => numberText(at)),
  ).toEqual([ODD, ODD, undefined, INT64]);
});

test("schemas that differ only past 2^53 are not the same", async () => {
  const { definitions, lookup } = await readSchemas(
    `{"maximum": ${ODD}}`,
    `{"maximum": ${ODD}.0, "default": ${INT64}}`,
    `{"maximum": 9007199254740992}`,
  );
  const [first, ...others] = definitions.map(({ schema }) => schema);
  expect(others.map((other) => isSameSchema(first, other, lookup))).toEqual([
    true,
    false,
  ]);
  expect(
    others.map((other) => toSpellingKey(first) === toSpellingKey(other)),
  ).toEqual([true, false]);
});

const INTEGER = `{"type": "integer"}`;

/** A schema, values that TypeScript accepts, values that only other languages accept, and values that none does. */
// prettier-ignore
const VERDICTS: [string, unknown[], unknown[], unknown[]][] = [
  [INTEGER, [SAFE, -SAFE], [SAFE + 1, -SAFE - 1, 1e300], [0.5]],
  [`{"type": "integer", "minimum": -9223372036854775808, "maximum": ${INT64}}`, [SAFE], [2 ** 60], [1e30]],
  [`{"type": ["integer", "array"]}`, [[1e30]], [1e30], []],
  [`{"type": "array", "items": ${INTEGER}}`, [[1]], [[1, 2 ** 60]], []],
  [`{"type": "number"}`, [1e30], [], []],
  [`{"anyOf": [${INTEGER}, {"type": "number"}]}`, [1e30], [], []],
  [`{"anyOf": [${INTEGER}, {"type": "null"}]}`, [null], [1e30], []],
  [`{"not": ${INTEGER}}`, [0.5], [], [1, 1e30]],
  [`{"not": {"type": "number", "not": ${INTEGER}}}`, [1], [1e30], [0.5]],
  [`{"oneOf": [${INTEGER}, {"minimum": 2}]}`, [1], [-1e30], [1e30]],
  [`{"if": ${INTEGER}, "then": {"maximum": 5}}`, [6.5], [], [1e30]],
  [`{"const": 9007199254740992}`, [2 ** 53], [], [SAFE]],
  [`{"const": 9007199254740992, "type": "integer"}`, [], [2 ** 53], [SAFE]],
  [`{"enum": [1, ${ODD}]}`, [1], [2 ** 53], [2]],
  [`{"required": ["a"], "properties": {"a": {"const": ${ODD}}}}`, [], [{ a: 2 ** 53 }], [{}]],
  [`{"const": {"id": ${ODD}}}`, [], [{ id: 2 ** 53 }], [{}]],
  [`{"const": 3.14159265358979323846}`, [Math.PI], [], [3]],
];

test("the validators, the evaluator and the sampler refuse an integer that may be rounded", async () => {
  const { model, definitions, lookup } = await readSchemas(
    ...VERDICTS.map(([schema]) => schema),
  );
  const { folder, files, outputs } = await build([model]);
  const sampler = createSampler(model);
  for (const [at, [text, valid, unsafe, invalid]] of VERDICTS.entries()) {
    const { id, schema } = definitions[at];
    const validator = outputs[0][`T${at}Schema`];
    const judge = (value) => [
      accepts(validator, value),
      evaluate([schema], value, lookup).valid,
      evaluateStandard([schema], value, lookup).valid,
    ];
    expect(
      [valid, unsafe, invalid].map((values) => values.map(judge)),
      text,
    ).toEqual([
      valid.map(() => [true, true, true]),
      unsafe.map(() => [false, false, true]),
      invalid.map(() => [false, false, false]),
    ]);
    // A vector must hold in every language.
    for (const sample of sampler.cases(id).cases)
      expect(judge(sample.value), text).not.toContain(!sample.valid);
  }
  expect(complaints(outputs[0].T3Schema, [1, 2 ** 60])).toEqual([
    "1: must be within ±9007199254740991, since JavaScript rounds larger integers",
  ]);
  expect(files["0/sample/types.ts"]).toContain(`@maximum ${INT64}`);
  expect(files["0/sample/types.ts"]).toContain(`1 | ${ODD}`);
  expect(await compile(folder, { types: [] })).toBe("");
});

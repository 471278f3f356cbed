import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  isAssertion,
  KEYWORDS,
  PASSED_OVER,
  UNSUPPORTED,
} from "../../generator/analyse/schema/keywords.js";
import { readModel } from "../../generator/commands/read-model.js";
import {
  createReport,
  InputError,
} from "../../generator/diagnostics/report.js";
import { repository, scratch } from "../support/folders.js";
import { createEvaluator, buildModel } from "../support/model.js";
import { object, ref } from "../validators/build.js";

// The guarantee that no keyword is ignored silently: wherever one stands, it
// changes what is valid, or reaches the model, or a message names it.

const string = { type: "string" };

/** For each keyword: its value, a value whose verdict it changes, and the keywords that it needs beside it. */
// prettier-ignore
const ASSERTIONS: Record<string, [unknown, unknown, object?]> = {
  $ref: ["#/$defs/Text", 1], type: ["string", 1], const: [1, 2], enum: [[1], 2],
  allOf: [[string], 1], anyOf: [[string], 1], oneOf: [[string], 1], not: [string, "a"],
  if: [string, "a", { then: false }], then: [false, "a", { if: string }], else: [false, 1, { if: string }],
  minimum: [1, 0], maximum: [0, 1], exclusiveMinimum: [0, 0], exclusiveMaximum: [0, 0], multipleOf: [2, 1],
  minLength: [2, "a"], maxLength: [0, "a"], pattern: ["b", "a"],
  prefixItems: [[string], [1]], items: [string, [1]], additionalItems: [false, [1, 1], { items: [{}] }],
  unevaluatedItems: [false, [1]], contains: [string, [1]],
  minContains: [2, ["a"], { contains: string }], maxContains: [1, ["a", "a"], { contains: string }],
  minItems: [1, []], maxItems: [0, [1]], uniqueItems: [true, [1, 1]],
  properties: [{ a: string }, { a: 1 }], patternProperties: [{ a: string }, { a: 1 }],
  additionalProperties: [false, { a: 1 }], unevaluatedProperties: [false, { a: 1 }], propertyNames: [false, { a: 1 }],
  required: [["a"], {}], dependentRequired: [{ a: ["b"] }, { a: 1 }], dependentSchemas: [{ a: false }, { a: 1 }],
  dependencies: [{ a: ["b"] }, { a: 1 }], minProperties: [1, {}], maxProperties: [0, { a: 1 }],
  nullable: [true, null, { allOf: [string] }],
  discriminator: [{ propertyName: "a" }, { a: "b" }, { anyOf: [ref("Thing")] }],
  $dynamicRef: ["#a", 1], $recursiveRef: ["#", 1], $vocabulary: [{}, 1],
};

// prettier-ignore
const ANNOTATIONS = { title: "?!", description: "?!", default: "?!", examples: ["?!"], example: "?!", format: "?!", deprecated: true };

/** A reference that needs one of these fails without it. */
// prettier-ignore
const IDENTIFIERS = ["$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions"];

const same = (value) => value;
const inList = (value) => [value];
const inField = (value) => ({ a: value });

/** How to put a schema into `T`, and a value where that schema applies to it. */
// prettier-ignore
const POSITIONS: Record<string, [(schema) => object, (value) => unknown]> = {
  "a definition": [same, same],
  "beside $ref": [(s) => ({ ...ref("Any"), ...s }), same],
  "a nested definition": [(s) => ({ ...ref("T/$defs/A"), $defs: { A: s } }), same],
  properties: [(s) => ({ properties: { a: s } }), inField],
  patternProperties: [(s) => ({ patternProperties: { a: s } }), inField],
  additionalProperties: [(s) => ({ additionalProperties: s }), inField],
  unevaluatedProperties: [(s) => ({ unevaluatedProperties: s }), inField],
  dependentSchemas: [(s) => ({ dependentSchemas: { a: { properties: { a: s } } } }), inField],
  dependencies: [(s) => ({ dependencies: { a: { properties: { a: s } } } }), inField],
  items: [(s) => ({ items: s }), inList],
  "an array of items": [(s) => ({ items: [s] }), inList],
  prefixItems: [(s) => ({ prefixItems: [s] }), inList],
  additionalItems: [(s) => ({ items: [], additionalItems: s }), inList],
  unevaluatedItems: [(s) => ({ unevaluatedItems: s }), inList],
  contains: [(s) => ({ contains: s }), inList],
  allOf: [(s) => ({ allOf: [s] }), same],
  anyOf: [(s) => ({ anyOf: [s, { const: "other" }] }), same],
  oneOf: [(s) => ({ oneOf: [s, { const: "other" }] }), same],
  not: [(s) => ({ not: s }), same],
  if: [(s) => ({ if: s, else: false }), same],
  then: [(s) => ({ if: true, then: s }), same],
  else: [(s) => ({ if: false, else: s }), same],
};

const DRAFTS = [
  "draft-04",
  "draft-06",
  "draft-07",
  "draft/2019-09",
  "draft/2020-12",
].map((path) => `https://json-schema.org/${path}/schema`);
const $defs = { Any: {}, Text: string, Thing: object({ a: string }) };

async function attempt(file) {
  const report = createReport();
  const model = await buildModel(file, {}, report).catch((error) => {
    if (!(error instanceof InputError)) throw error;
  });
  return {
    model,
    said: report.diagnostics.map(({ message }) => message).join(),
  };
}

/** The keywords that neither change a verdict nor are named in a message. */
async function findIgnored(
  fileWith,
  wrap = same,
  id = "sample#T",
  alone = false,
) {
  const ignored = [];
  for (const [keyword, [value, witness, needed]] of Object.entries(
    ASSERTIONS,
  )) {
    if (alone && (!needed || keyword === "nullable")) continue;
    const beside = alone ? {} : needed;
    const one = await attempt(fileWith({ ...beside, [keyword]: value }));
    if (one.said.includes(`"${keyword}"`)) continue;
    const other = await attempt(fileWith({ ...beside }));
    // The message is then about the keyword that holds this one, or that it needs.
    if (other.said && one.said === other.said) continue;
    const [first, second] = [one, other].map(({ model }) =>
      // A root that says nothing is no definition.
      model.modules[0].definitions.some((entry) => entry.id === id)
        ? createEvaluator(model, id)(wrap(witness))
        : true,
    );
    if (first === second) ignored.push(keyword);
  }
  return ignored;
}

test("every known keyword is tried here, or is listed in the manual as passed over", () => {
  const tried = [
    ...Object.keys({ ...ASSERTIONS, ...ANNOTATIONS }),
    ...IDENTIFIERS,
    ...PASSED_OVER,
  ];
  const known = [...KEYWORDS.keys(), ...UNSUPPORTED];
  expect(tried.sort()).toEqual(known.toSorted());
  expect(known.filter(isAssertion).sort()).toEqual(
    Object.keys(ASSERTIONS).sort(),
  );
  const page = readFileSync(join(repository, "docs/schemas.md"), "utf8");
  expect(PASSED_OVER.filter((name) => !page.includes(`\`${name}\``))).toEqual(
    [],
  );
});

test.each([undefined, ...DRAFTS])(
  "no keyword is ignored silently, in any position, under %s",
  async ($schema) => {
    for (const [position, [place, wrap]] of Object.entries(POSITIONS)) {
      const fileWith = (schema) => ({
        $schema,
        $defs: { ...$defs, T: place(schema) },
      });
      expect.soft(await findIgnored(fileWith, wrap), position).toEqual([]);
      expect
        .soft(
          await findIgnored(fileWith, wrap, "sample#T", true),
          `${position}, alone`,
        )
        .toEqual([]);
    }
    const atRoot = (schema) => ({ $schema, $defs, ...schema });
    expect(await findIgnored(atRoot, same, "sample#Root")).toEqual([]);
  },
);

test("a keyword for a type that its schema rules out gets a warning", async () => {
  const general =
    /^(\$.*|type|const|enum|...Of|not|if|then|else|nullable|discriminator|m..Contains)$/;
  for (const [keyword, [value, , needed]] of Object.entries(ASSERTIONS)) {
    if (general.test(keyword)) continue;
    const { said } = await attempt({
      type: "null",
      ...needed,
      [keyword]: value,
    });
    expect
      .soft(said)
      .toContain(`"${keyword}" has no effect beside this "type"`);
  }
});

test("every annotation reaches the model or gets a warning, and an unknown keyword gets one", async () => {
  const files = [
    ...Object.values(POSITIONS).map(([place]) => (schema) => ({
      $defs: { ...$defs, T: place({ minLength: 1, ...schema }) },
    })),
    (schema) => ({ $defs, ...schema }),
  ];
  for (const fileWith of files) {
    for (const [keyword, value] of Object.entries({
      ...ANNOTATIONS,
      colour: 1,
    })) {
      const file = fileWith({ [keyword]: value });
      const { model, said } = await attempt(file);
      expect
        .soft(JSON.stringify(model.modules) + said, JSON.stringify(file))
        .toMatch(new RegExp(`\\?!|"${keyword}"`));
    }
  }
});

test("what stands beside a reference to another file, or around its target, is read too", async () => {
  const cwd = scratch({
    "a.json": {
      $defs: { Note: { $ref: "note.json", description: "Mine", colour: 1 } },
    },
    "note.json": string,
    "b.json": { $defs: { B: { $ref: "old.json#/definitions/A" } } },
    "old.json": {
      $schema: "http://json-schema.org/draft-03/schema#",
      definitions: { A: string },
    },
  });
  const { model, warnings } = await readModel({ cwd, inputs: ["a.json"] });
  expect(model.modules[0].definitions).toMatchObject([
    { schema: { description: "Mine", type: ["string"] } },
  ]);
  expect(warnings).toMatchObject([
    { message: expect.stringMatching("colour") },
  ]);
  await expect(readModel({ cwd, inputs: ["b.json"] })).rejects.toThrow(
    /old.json:2:3: .*draft-03/,
  );
});

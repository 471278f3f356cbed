import { describe, expect, test } from "vitest";
import { createReport } from "../../generator/diagnostics/report.js";
import { readModel } from "../../generator/commands/read-model.js";
import { scratch } from "../support/folders.js";
import { createEvaluator, buildModel } from "../support/model.js";
import { compile } from "../support/compile.js";
import { accepts, build, object, ref } from "../validators/build.js";

const string = { type: "string" };
const number = { type: "number" };
const DRAFT_04 = "http://json-schema.org/draft-04/schema#";
const DRAFT_07 = "http://json-schema.org/draft-07/schema#";

const jobs = (discriminator, via: object = string) => ({
  T: { oneOf: [ref("Mail"), ref("Sms")], discriminator },
  Mail: object({ via }, { subject: string }),
  Sms: object({ via }, { flash: { type: "boolean" } }),
});
const child = (parent, fields) => ({ allOf: [ref(parent), object(fields)] });
const shapes = (disc = {}, box = {}) => ({
  T: {
    ...object({ kind: string }),
    discriminator: { propertyName: "kind" },
    oneOf: [ref("Disc"), ref("Box")],
  },
  Disc: child("T", { ...disc, r: number }),
  Box: child("T", { ...box, w: number }),
});

async function read(schema) {
  const report = createReport();
  const model = await buildModel(schema, {}, report);
  const names = model.modules[0].definitions.map(({ name }) => name);
  const warnings = report.diagnostics.map(({ message }) => message);
  return { model, names, warnings };
}

/** The definitions, and the values that `T` must accept and reject. */
// prettier-ignore
const READINGS: [string, object, unknown[], unknown[]][] = [
  ["a discriminator's mapping tags a union", jobs({ propertyName: "via", mapping: { mail: "#/$defs/Mail", post: "Mail", sms: "#/$defs/Sms" } }), [{ via: "mail", subject: "a" }, { via: "post" }, { via: "sms" }], [{ via: "fax", flash: 1 }, { via: "Mail" }, { via: "sms", flash: 1 }]],
  ["a member that no mapping names is tagged by its name", jobs({ propertyName: "via", mapping: { mail: "#/$defs/Mail" } }), [{ via: "mail" }, { via: "Sms" }], [{ via: "sms" }]],
  ["Swagger's discriminator is a name", jobs("via"), [{ via: "Mail" }], [{ via: "mail" }, {}]],
  ["a discriminator splits an enum that the members share", jobs({ propertyName: "via" }, { enum: ["Mail", "Sms"] }), [{ via: "Sms" }], [{ via: "Sms", flash: 1 }]],
  ["a discriminated union may be nullable", { ...jobs("via"), T: { ...jobs("via").T, nullable: true } }, [null, { via: "Sms" }], [{ via: "fax" }]],
  ["a discriminator requires a tag that its members leave optional", { T: { oneOf: [ref("A"), ref("B")], discriminator: "via" }, A: object({ a: number }, { via: { const: "a" } }), B: object({ b: number }, { via: { const: "b" } }) }, [{ via: "a", a: 1 }], [{ a: 1 }, { via: "b", a: 1 }]],
  ["such a member needs no tag where it stands alone", { U: { anyOf: [ref("T"), ref("B")], discriminator: "via" }, T: object({}, { via: { const: "a" } }), B: object({}, { via: { const: "b" } }) }, [{}], [{ via: "b" }]],
  ["a parent is one of its children", shapes({ kind: { const: "disc" } }, { kind: { const: "box" } }), [{ kind: "disc", r: 1 }], [{ kind: "disc", w: 1 }, { r: 1 }]],
  ["children with no constant are tagged by name", shapes(), [{ kind: "Box", w: 1, r: 1 }], [{ kind: "Disc", w: 1 }]],
  ["a grandchild has the fields of both", { A: { ...object({ a: number }), anyOf: [ref("B")] }, B: { ...child("A", { b: number }), anyOf: [ref("T")] }, T: child("B", { c: number }) }, [{ a: 1, b: 1, c: 1 }], [{ b: 1, c: 1 }, { a: 1, c: 1 }]],
  ["nullable beside $ref", { T: { ...ref("S"), nullable: true }, S: string }, [null, "a"], [1]],
  ["nullable beside $ref in draft-07", { T: { $schema: DRAFT_07, ...ref("S"), nullable: true }, S: string }, [null, "a"], [1]],
  ["nullable beside allOf and a type", { T: { ...string, allOf: [ref("S")], nullable: true }, S: string }, [null, "a"], [1]],
  ["nullable beside a oneOf that null matches twice", { T: { oneOf: [{ minimum: 1 }, { maximum: 0 }], nullable: true } }, [null, 1], ["a"]],
  ["nullable beside enum", { T: { ...string, enum: ["a"], nullable: true } }, [null, "a"], ["b"]],
  ["nullable beside an enum that lists null", { T: { ...string, enum: ["a", null], nullable: true } }, [null, "a"], ["b"]],
  ["nullable: false adds nothing", { T: { ...ref("S"), nullable: false }, S: string }, ["a"], [null]],
  ["an exclusive bound may be true or false", { T: { minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: false } }, [0.5, 1], [0, 2]],
  ["draft-04 names a schema by id", { T: { $ref: "#s" }, S: { $schema: DRAFT_04, id: "#s", ...string } }, ["a"], [1]],
  ["a slash in a name may be written as %2F", { T: ref("Box%3C%22a%2Fb%22%3E"), 'Box<"a/b">': string }, ["a"], [1]],
  ["a slash in a name may be left as it is", { T: ref("a/b/properties/c"), a: {}, "a/b": object({ c: string }) }, ["a"], [1]],
  ["a needless escape reads", { T: { pattern: String.raw`^[\w\-\_]\-\:]$` } }, ["_-:]"], ["_"]],
  ["a needless escape leaves a Unicode class its meaning", { T: { pattern: String.raw`^[\p{L}\-\_]\-$` } }, ["é-", "--", "_-"], ["{-"]],
  ["brackets and ampersands are plain where they can only be", { T: { pattern: String.raw`^\[[^[]*]&&[&[]$` } }, ["[a]&&["], ["[a]"]],
  ["old and new dependencies of one property both hold", { T: { dependencies: { a: ["b"], x: { required: ["y"] } }, dependentRequired: { a: ["c"] }, dependentSchemas: { x: { required: ["z"] } } } }, [{ a: 1, b: 1, c: 1 }], [{ a: 1, b: 1 }, { a: 1, c: 1 }, { x: 1, y: 1 }, { x: 1, z: 1 }]],
  ["in 2019-09, contains evaluates no item", { T: { $schema: "https://json-schema.org/draft/2019-09/schema", contains: string, unevaluatedItems: { const: "a" } } }, [["a"]], [["b"], []]],
];

test("each dialect is read as its authors mean it, with no warning", async () => {
  const all = await Promise.all(READINGS.map(([, $defs]) => read({ $defs })));
  const { folder, outputs } = await build(all.map(({ model }) => model));
  for (const [index, [name, , good, bad]] of READINGS.entries()) {
    const { model, warnings } = all[index];
    const judges = [
      createEvaluator(model, "sample#T"),
      (value) => accepts(outputs[index].TSchema, value),
    ];
    for (const judge of judges)
      expect.soft([...good, ...bad].filter(judge), name).toEqual(good);
    expect.soft(warnings, name).toEqual([]);
  }
  expect(await compile(folder)).toBe("");
});

test("a discriminator that repeats required tags changes nothing", async () => {
  const tagged = (value) => object({ via: { const: value } });
  const $defs = {
    T: { oneOf: [ref("A"), ref("B")] },
    A: tagged("a"),
    B: tagged("b"),
  };
  const discriminator = { propertyName: "via", mapping: { a: "#/$defs/A" } };
  expect(
    await read({ $defs: { ...$defs, T: { ...$defs.T, discriminator } } }),
  ).toEqual(await read({ $defs }));
});

test("a discriminated union has a tag in its shape", async () => {
  const { model, names } = await read({ $defs: shapes() });
  expect(names).toEqual(["T", "Disc", "Box", "TBase"]);
  expect(model.modules[0].definitions[0].shape).toMatchObject({
    tag: { field: "kind", values: [["Disc"], ["Box"]] },
  });
});

test("a mapping that cannot hold gets a warning", async () => {
  const $defs = jobs({
    propertyName: "via",
    mapping: { fax: "Fax", sms: "Sms" },
  });
  $defs.Sms = object({ via: { const: "text" } });
  expect((await read({ $defs })).warnings).toEqual([
    expect.stringContaining('"Fax" is not a member'),
    expect.stringContaining('"Sms" has another constant'),
  ]);
});

test.each([
  [{ A: { anyOf: [ref("B")] }, B: ref("A") }],
  [{ A: { ...object({ a: string }), anyOf: [ref("A")] } }],
])("a loop that is no hierarchy is still refused: %j", async ($defs) => {
  await expect(read({ $defs })).rejects.toThrow("form a loop");
});

describe("a group of definitions", () => {
  test("gives its members their own names", async () => {
    const { names, warnings } = await read({
      title: "Feed",
      ...object({ f: { $ref: "#/definitions/Kinds/film" } }),
      definitions: {
        Kinds: { description: "All", film: string, Show: string },
        old: { Show: number, Note: number },
        Note: string,
      },
    });
    expect(names).toEqual([
      "Note",
      "film",
      "Show",
      "OldShow",
      "OldNote",
      "Feed",
    ]);
    expect(warnings).toEqual([]);
  });

  test("is not taken for an object that lacks its properties", async () => {
    const { names, warnings } = await read({
      $defs: { Note: { text: string } },
    });
    expect(names).toEqual(["Note"]);
    expect(warnings).toEqual([expect.stringContaining('"text" is not a')]);
  });
});

describe("an API description", () => {
  const schemas = {
    Pet: object({ tag: { $ref: "#/components/schemas/Tag" } }),
    Tag: { ...string, example: "a", xml: {} },
  };
  test.each([
    [
      { openapi: "3.0.3", paths: {}, components: { schemas, responses: {} } },
      ["Pet", "Tag"],
      'Of this OpenAPI document only "components.schemas" is read, and not "paths", "components.responses".',
    ],
    [
      { openrpc: "1.2.6", methods: [], components: { schemas } },
      ["Pet", "Tag"],
      'Of this OpenRPC document only "components.schemas" is read, and not "methods".',
    ],
    [
      { openrpc: "1.2.6", methods: [] },
      [],
      'Of this OpenRPC document only "components.schemas", which it lacks, is read, and not "methods".',
    ],
    [
      { swagger: "2.0", paths: {}, definitions: { Pet: string } },
      ["Pet"],
      'Of this Swagger document only "definitions" is read, and not "paths".',
    ],
  ])(
    "gives its schemas, and a warning of the rest: %#",
    async (file, names, message) => {
      const cwd = scratch({ "api.json": file });
      const { model, warnings } = await readModel({
        cwd,
        inputs: ["api.json"],
      });
      expect(model.modules[0].definitions.map(({ name }) => name)).toEqual(
        names,
      );
      expect(warnings).toMatchObject([{ message }]);
    },
  );
});

// prettier-ignore
test.each([
  ["^[[:alpha:]]+$", "Write A-Za-z in place of [:alpha:]."],
  ["[^a[:digit:]_]", "Write 0-9 in place of [:digit:]."],
  [String.raw`\x{e9}`, String.raw`Write \u{e9}.`],
  ["a{,3}", "Write {0,3}."],
  [String.raw`[\a]`, String.raw`Write \x07.`],
  [String.raw`\pL`, String.raw`Write \p{L}.`],
  [String.raw`\p{Greek}`, String.raw`Write \p{Script=Greek}.`],
  [String.raw`a\z`, "Write $."],
  [String.raw`\Qa\E`, String.raw`uses \Q`],
  ["[a-z&&b-c]", "uses &&"],
  ["[a-z-[aeiou]]", "a class inside a class"],
  ["[]a]", String.raw`Write \].`],
  ["(?P<a>b)", "(?<name>"],
  ["(?i)a", "takes no flags"],
  ["a++", "possessive"],
])("the foreign pattern %s is refused with JavaScript's spelling", async (pattern, advice) => {
  await expect(read({ pattern })).rejects.toThrow(advice);
  await expect(read({ patternProperties: { [pattern]: true } })).rejects.toThrow(advice);
});

describe("a schema that no value fits", () => {
  // prettier-ignore
  test.each([
    [{ ...string, enum: ["a", false] }, "The listed value false can never be valid"],
    [{ ...string, const: 1 }, "The listed value 1 can never"],
    [{ ...string, oneOf: [{ const: "a" }, { const: 1 }] }, "The listed value 1 can never"],
    [{ enum: ["a", "bb"], maxLength: 1 }, 'The listed value "bb" can never'],
    [{ enum: ["a"], const: "b" }, 'lacks its "const"'],
    [{ enum: [] }, "is empty"],
    [{ ...ref("S"), ...number }, "exclude each other"],
    [{ allOf: [{ const: 1 }, { const: 2 }] }, "exclude each other"],
    [object({}, { a: { minimum: 2, maximum: 1 } }), 'a schema in "T": no number lies between'],
    [{ type: "integer", exclusiveMinimum: 1, exclusiveMaximum: 2 }, "no integer lies"],
    [{ minimum: 1, maximum: 4, multipleOf: 5 }, "no multiple of 5 lies"],
    [{ allOf: [{ minLength: 2, maxLength: 1 }], ...string }, '"minLength" is above'],
    [{ prefixItems: [true], items: false, minItems: 2 }, "an item that it forbids"],
    [{ contains: true, minContains: 2, maxItems: 1 }, "more items than it allows"],
    [{ required: ["a", "b"], maxProperties: 1 }, "more properties"],
    [{ required: ["a"], additionalProperties: false }, 'it requires "a"'],
    [{ allOf: [object({ a: string }), object({ a: number })] }, 'the property "a" of "T"'],
    [{ allOf: [object({ a: string }), { additionalProperties: number }] }, 'the property "a" of "T"'],
    [{ ...object({ a: { const: 1 } }), anyOf: [object({ a: { const: 2 } })] }, "each of its alternatives"],
    [object({ next: ref("T") }), "another of itself"],
  ])("gets one warning: %j", async (T, expected) => {
    const $defs = { T, S: string, User: object({ t: ref("T") }), Alias: ref("T") };
    expect((await read({ $defs })).warnings).toEqual([expect.stringContaining(expected)]);
  });

  // prettier-ignore
  test.each([
    [false], [{ not: {} }], [object({ a: false })], [object({}, { next: ref("T") })],
    [{ ...object({ next: ref("T") }), nullable: true }],
    [{ minimum: 1, maximum: 1 }], [{ exclusiveMinimum: 1, exclusiveMaximum: 2 }],
    [{ allOf: [{ enum: [1, 2] }, { const: 1 }] }],
    [{ allOf: [object({}, { a: string }), object({}, { a: false })] }],
  ])("is not seen in %j", async (T) => {
    expect((await read({ $defs: { T } })).warnings).toEqual([]);
  });
});

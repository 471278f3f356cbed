import { expect, test } from "vitest";
import { inspect } from "../../generator/commands/inspect.js";
import { scratch } from "../support/folders.js";
import { buildModel } from "../support/model.js";

const string = { type: "string" };
const ref = (name) => ({ $ref: `#/$defs/${name}` });
const record = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});
const STRING = { kind: "scalar", type: "string" };
const field = (name, shape, required = true) => ({ name, required, shape });
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const others = {
  Base: record({ id: string }),
  Cat: record({ kind: { const: "cat" } }),
  Dog: record({ kind: { enum: ["dog", "pup"] } }),
};

test.each([
  ["true is any value", true, { kind: "any" }],
  [
    "types that differ leave none",
    { allOf: [string, { type: "null" }] },
    { kind: "none" },
  ],
  [
    "a number that must be an integer is one",
    { type: "number", allOf: [{ type: "integer" }] },
    { kind: "scalar", type: "integer" },
  ],
  [
    "an enum loses the values that its limits reject",
    { enum: ["a", "bb"], minLength: 2 },
    { kind: "enum", values: ["bb"] },
  ],
  [
    "a reference keeps what is written beside it",
    { ...ref("Base"), description: "Mine.", maxProperties: 2 },
    {
      kind: "reference",
      id: "sample#Base",
      description: "Mine.",
      limits: [{ keyword: "maxProperties", value: 2 }],
    },
  ],
  [
    "items make an array",
    { type: "array", items: string },
    { kind: "array", items: STRING },
  ],
  [
    "prefixItems make a tuple",
    { type: "array", prefixItems: [string, string], minItems: 1, items: false },
    {
      kind: "tuple",
      items: [STRING, STRING],
      required: 1,
      rest: { kind: "none" },
    },
  ],
  [
    "an object with no named keys is a map",
    { type: "object", additionalProperties: string },
    { kind: "map", values: STRING },
  ],
  [
    "allOf is merged, and its base is noted",
    { allOf: [ref("Base"), { properties: { note: string } }] },
    {
      kind: "object",
      bases: ["sample#Base"],
      fields: [field("id", STRING), field("note", STRING, false)],
    },
  ],
  [
    "a union's tag is found through references",
    { oneOf: [ref("Cat"), ref("Dog"), { type: "null" }] },
    {
      kind: "union",
      merged: false,
      tag: { field: "kind", values: [["cat"], ["dog", "pup"], []] },
    },
  ],
  [
    "fields beside a union are in each member",
    { ...ref("Base"), anyOf: [ref("Cat"), ref("Dog")] },
    {
      merged: true,
      tag: { field: "kind" },
      members: ["Cat", "Dog"].map((name) => ({
        bases: [`sample#${name}`],
        fields: [{ name: "id" }, { name: "kind" }],
      })),
    },
  ],
  [
    "a condition stays one, with its outcomes beside it",
    {
      type: "object",
      properties: { a: string, b: string },
      dependentRequired: { a: ["b"] },
    },
    {
      kind: "object",
      conditions: [{ dependentRequired: { a: ["b"] } }],
      byCondition: {
        members: [
          {
            fields: [
              field("a", { kind: "none" }, false),
              field("b", STRING, false),
            ],
          },
          { fields: [field("a", STRING), field("b", STRING)] },
        ],
      },
    },
  ],
])("%s", async (_, Subject, shape) => {
  const { modules } = await buildModel({ $defs: { Subject, ...others } });
  expect(modules[0].definitions[0].shape).toMatchObject(shape);
});

test("members that share a tag's value have no tag", async () => {
  const Subject = { anyOf: [ref("Dog"), record({ kind: { const: "pup" } })] };
  const { modules } = await buildModel({ $defs: { Subject, ...others } });
  expect(modules[0].definitions[0].shape).not.toHaveProperty("tag");
});

const either = (name) => ({
  anyOf: [{ required: [`a${name}`] }, { required: [`b${name}`] }],
});

test.each([
  ["unions that combine in too many ways", { allOf: times(13, either) }],
  [
    "a shape that JSON would repeat without end",
    times(40, either).reduce(
      (inner, union) => ({ ...record({ inner }), ...union }),
      string,
    ),
  ],
])("inspect marks %s, and does not fail", async (_, Subject) => {
  const cwd = scratch({ "s.json": JSON.stringify({ $defs: { Subject } }) });
  const { model } = await inspect({ cwd, inputs: ["s.json"] });
  expect(model.modules[0].definitions[0].shape).toMatchObject({
    kind: "any",
    tooComplex: { file: "s.json" },
  });
});

import { describe, expect, test } from "vitest";
import { createLookup } from "../../generator/model/lookup.js";
import { planDeclarations } from "../../generator/plan/declarations/plan.js";
import { buildModel } from "../support/model.js";
import { object, ref } from "../validators/build.js";

const string = { type: "string" };
const integer = { type: "integer" };

/** The declarations of some definitions, by the words of their names. */
async function plan($defs) {
  const model = await buildModel({ $defs });
  const { all, memberSchemas } = planDeclarations(model, createLookup(model));
  const own = [...all.values()].filter(({ module }) => module === "sample");
  const named = own.map((each) => [
    [each.definition.split("#")[1], ...each.path].join("."),
    each,
  ]);
  return { ...Object.fromEntries(named), schemas: memberSchemas.get("sample") };
}

describe("a field", () => {
  test.each([
    [string, { required: false, nullable: false, type: { kind: "string" } }],
    [
      { type: ["string", "null"], maxLength: 3, minimum: 1 },
      {
        nullable: true,
        type: {
          kind: "nullable",
          type: { limits: [{ keyword: "maxLength", value: "3" }] },
        },
      },
    ],
    [true, { nullable: true, type: { kind: "any" } }],
    [ref("Maybe"), { nullable: true, default: "7" }],
    [
      { const: "a", default: "a" },
      { constant: '"a"', initial: '"a"' },
    ],
    [
      { type: "string", pattern: "^\\d$", default: "1" },
      {
        default: '"1"',
        type: { limits: [{ keyword: "pattern", value: '"^\\\\d$"' }] },
      },
    ],
  ])("%j is %j", async (schema, expected) => {
    const { A } = await plan({
      A: object({}, { x: schema }),
      Maybe: { type: ["integer", "null"], default: 7 },
    });
    expect(A.fields).toMatchObject([{ key: "x", ...expected }]);
  });

  test("has no default that is invalid or contains itself", async () => {
    const { A } = await plan({
      A: object(
        {},
        {
          wrong: { ...integer, default: "1" },
          endless: { ...ref("A"), default: {} },
          ending: { type: "array", items: ref("A"), default: [] },
          other: {
            anyOf: [ref("A"), object({ kind: { const: "b" } })],
            default: { kind: "b" },
          },
          kind: { const: "a" },
        },
      ),
    });
    expect(A.fields.map((field) => field.default)).toEqual([
      undefined,
      undefined,
      "[]",
      '{"kind":"b"}',
      undefined,
    ]);
  });

  test("is sent by default if it is a required constant or tells members apart", async () => {
    const { A } = await plan({
      A: object(
        { v: { const: 2 } },
        { by: { const: "a" }, on: { const: true } },
      ),
      B: object({}, { by: { const: "b" } }),
      Either: { anyOf: [ref("A"), ref("B")] },
    });
    expect(A.fields.map(({ initial }) => initial)).toEqual([
      "2",
      '"a"',
      undefined,
    ]);
  });
});

test("each struct, enum and union that is written in place is declared once", async () => {
  const declared = await plan({
    A: object({
      level: { enum: ["low", "high", null] },
      items: { type: "array", items: object({ id: string }) },
      either: { anyOf: [string, object({ id: string })] },
    }),
    B: { ...ref("A"), properties: { more: string } },
    Level: { enum: ["low", "high"] },
    Counts: { ...object({ total: integer }), additionalProperties: integer },
  });
  const { schemas: _, ...types } = declared;
  expect(
    Object.entries(types)
      .map(([name, { kind }]) => `${kind} ${name}`)
      .sort(),
  ).toEqual([
    "enum A.level",
    "enum Level",
    "struct A",
    "struct A.either",
    "struct A.items.Item",
    "struct B",
    "struct Counts",
    "union A.either.Union",
  ]);
  expect(types.B.bases).toEqual(["sample#A"]);
  expect(types.B.fields.slice(0, 3)).toEqual(types.A.fields);
  expect(types.Counts.others).toEqual({ kind: "integer" });
});

describe("a union", () => {
  const tagged = (kind) => object({ kind: { const: kind } });

  test("is chosen by type and tag where those suffice", async () => {
    const { U, schemas } = await plan({
      U: { oneOf: [ref("A"), tagged("b"), string, { type: "null" }] },
      A: tagged("a"),
    });
    expect(U).toMatchObject({
      tag: "kind",
      members: [
        { name: "A", jsonTypes: ["object"], tagValues: ['"a"'] },
        { jsonTypes: ["object"], tagValues: ['"b"'] },
        { name: "string", jsonTypes: ["string"] },
        { name: "null", jsonTypes: ["null"] },
      ],
    });
    expect(U.members.filter(({ check }) => check)).toEqual([]);
    expect(schemas.size).toBe(0);
  });

  test("otherwise names a schema for each rival member", async () => {
    const { U, schemas } = await plan({
      U: { anyOf: [ref("A"), object({ b: string }), integer] },
      A: object({ a: string }),
    });
    expect(U.tag).toBeUndefined();
    expect(U.members.map(({ check }) => check)).toEqual([
      "A",
      "U.object",
      undefined,
    ]);
    expect(schemas.get("U.object")).toMatchObject({
      type: ["object"],
      allOf: [{ required: ["b"] }],
    });
  });

  test("that requires its members' tags still has their own structs", async () => {
    const optional = (kind) => object({}, { kind: { const: kind } });
    const { U } = await plan({
      U: {
        oneOf: [ref("A"), ref("B")],
        discriminator: { propertyName: "kind" },
      },
      A: optional("a"),
      B: optional("b"),
    });
    expect(U.members.map(({ type }) => type.id)).toEqual([
      "sample#A",
      "sample#B",
    ]);
  });

  test("of constants has a member for each type", async () => {
    const { U } = await plan({ U: { enum: ["a", 1, "b", [0]] } });
    expect(U.members.map(({ type }) => type.kind)).toEqual([
      "reference",
      "constant",
      "list",
    ]);
  });
});

test("one reference closes each cycle that no collection breaks", async () => {
  const { A, B, Json, Name } = await plan({
    A: object({}, { b: ref("B"), all: { type: "array", items: ref("A") } }),
    B: object({}, { a: ref("A") }),
    Json: { type: "array", items: ref("Json") },
    Name: string,
  });
  expect(A.fields[0].type.closesCycle).toBeUndefined();
  expect(A.fields[1].type.items.closesCycle).toBeUndefined();
  expect(B.fields[0].type.closesCycle).toBe(true);
  expect([Json.recursive, Name.recursive]).toEqual([true, undefined]);
});

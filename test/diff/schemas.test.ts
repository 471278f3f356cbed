import { describe, expect, test } from "vitest";
import { diffModules } from "../../generator/tools/diff/diff.js";
import {
  buildVersion,
  ID,
  listChanges,
  message,
  object,
  ref,
  sample,
} from "./versions.js";

const string = { type: "string" };
const text = (maxLength: number) => ({ ...string, maxLength });
const tagged = (kind: string, fields = {}) =>
  object({ kind: { const: kind }, ...fields }, ["kind"]);
const inParams = (value, others = {}) =>
  sample(object({ value }), object({}), others);

async function summary(before: object, after: object) {
  const changes = await listChanges(before, after);
  return changes.map(
    ({ level, rule, definition, pointer }) =>
      `${level} ${rule} ${definition}${pointer}`,
  );
}

const buried = (leaf, depth = 15) =>
  depth === 0 ? leaf : object({ inner: buried(leaf, depth - 1) }, ["inner"]);
const DEEP = [buried(string), buried({ type: "number" })];

describe("spelling is no change", () => {
  const many = (order) => ({
    allOf: order([..."abcdefghi"]).map((name) => ({
      anyOf: [{ required: [name] }, { required: [`${name}2`] }],
    })),
  });
  test.each([
    [
      "the order of members that differ deep down",
      inParams({ anyOf: DEEP }),
      inParams({ anyOf: DEEP.toReversed() }),
    ],
    [
      "the core's Result as a base",
      sample(object({}), { $ref: "mcp:core#/$defs/Result", ...object({}) }),
      sample(object({})),
    ],
    [
      "items that nothing satisfies",
      inParams({ type: "array", items: false }),
      inParams(
        { type: "array", items: { allOf: [string, ref("Nil")] } },
        { Nil: { type: "null" } },
      ),
    ],
    [
      "an inlined reference",
      inParams(ref("Id"), { Id: text(3) }),
      inParams(text(3)),
    ],
    [
      "an extracted base",
      inParams(object({ a: string, b: string })),
      inParams(
        { allOf: [ref("Base"), object({ b: string })] },
        { Base: object({ a: string }) },
      ),
    ],
    [
      "a list of types",
      inParams({ type: ["string", "null"] }),
      inParams({ anyOf: [{ type: "null" }, string] }),
    ],
    [
      "a boolean's values",
      inParams({ type: "boolean" }),
      inParams({ enum: [false, true] }),
    ],
    [
      "an integer's bound",
      inParams({ type: "integer", exclusiveMinimum: 0 }),
      inParams({ type: "integer", minimum: 1 }),
    ],
    [
      "oneOf for a tagged anyOf",
      inParams({ anyOf: [tagged("a"), tagged("b")] }),
      inParams({ oneOf: [tagged("b"), tagged("a")] }),
    ],
    [
      "a union for a tag with two values",
      inParams(object({ kind: { enum: ["a", "b"] } }, ["kind"])),
      inParams({ anyOf: [tagged("a"), tagged("b")] }),
    ],
    [
      "a constant beside its open type",
      inParams(string),
      inParams({ anyOf: [{ const: "a" }, string] }),
    ],
    [
      "the order of very many unions",
      inParams(many((names) => names)),
      inParams(many((names) => names.reverse())),
    ],
    [
      "the envelope",
      sample(object({})),
      {
        ...sample(object({})),
        GetRequest: {
          allOf: [
            { $ref: "mcp:core#/$defs/JSONRPCRequest" },
            message("sample/get"),
          ],
        },
      },
    ],
  ])("%s", async (_, before, after) => {
    expect(await summary(before, after)).toEqual([]);
    expect(await summary(after, before)).toEqual([]);
  });
});

describe("a change is reported once, where it was made", () => {
  const tree = (size: number) => ({
    Tree: object({
      name: text(size),
      children: { type: "array", items: ref("Tree") },
    }),
  });
  const both = { Short: text(3), Long: text(9) };
  const members = (size: number) => [
    object({ a: string, b: text(size) }),
    object({ c: string, d: string }),
  ];
  test.each([
    [
      "through recursion",
      inParams(ref("Tree"), tree(9)),
      inParams(ref("Tree"), tree(5)),
      ["breaking constraint-tightened Tree/name"],
    ],
    [
      "in a member matched by its tag",
      inParams({
        anyOf: [tagged("a", { x: text(9) }), tagged("b", { x: text(5) })],
      }),
      inParams({
        anyOf: [tagged("b", { x: text(9) }), tagged("a", { x: text(9) })],
      }),
      ["safe constraint-loosened GetParams/value/x"],
    ],
    [
      "in a member matched by its shape",
      inParams({ anyOf: members(9) }),
      inParams({ anyOf: members(5).reverse() }),
      ["breaking constraint-tightened GetParams/value/b"],
    ],
    [
      "in a member matched by its name",
      inParams(
        { anyOf: [ref("A"), ref("B")] },
        { A: object({ a: string }), B: object({ b: string }) },
      ),
      inParams(
        { anyOf: [ref("B"), ref("A")] },
        { A: object({ z: string }), B: object({ b: string }) },
      ),
      ["breaking field-removed A/a", "safe field-added A/z"],
    ],
    [
      "at a reference that now leads elsewhere",
      inParams(ref("Long"), both),
      inParams(ref("Short"), both),
      ["breaking constraint-tightened GetParams/value"],
    ],
    [
      "at each of two fields that changed alike",
      sample(object({ a: true, b: true })),
      sample(object({ a: false, b: false })),
      [
        "breaking constraint-tightened GetParams/a",
        "breaking constraint-tightened GetParams/b",
      ],
    ],
    [
      "in a field named like a member of Object",
      inParams(object({})),
      inParams(object({ ["__proto__"]: string }, ["__proto__"])),
      ["breaking required-field-added GetParams/value/__proto__"],
    ],
    [
      "as a new name",
      inParams(ref("Id"), { Id: text(3) }),
      inParams(ref("Key"), { Key: text(3) }),
      ["caution definition-renamed Key"],
    ],
    [
      "with the worse verdict if no method uses it",
      inParams(string, { Spare: text(3) }),
      inParams(string, { Spare: text(9) }),
      ["caution constraint-loosened Spare"],
    ],
    [
      "with its own verdict if an unused definition holds it too",
      inParams(ref("Id"), { Id: text(3), Spare: object({ id: ref("Id") }) }),
      inParams(ref("Id"), { Id: text(9), Spare: object({ id: ref("Id") }) }),
      ["safe constraint-loosened Id"],
    ],
  ])("%s", async (_, before, after, expected) => {
    expect(await summary(before, after)).toEqual(expected);
  });

  test("in a long cycle of unions with no tags", async () => {
    const version = (size: number) => {
      const link = (index: number) => ref(`Node${index % 200}`);
      const nodes = Array.from({ length: 200 }, (_, index) => [
        `Node${index}`,
        object({
          name: text(index === 150 ? size : 9),
          next: { anyOf: [link(index + 1), link(index + 7)] },
        }),
      ]);
      return sample(ref("Node0"), object({}), Object.fromEntries(nodes));
    };
    expect(await summary(version(9), version(5))).toEqual([
      "breaking constraint-tightened Node150/name",
    ]);
  });

  test("with every method that shares the definition, and the worse verdict", async () => {
    const version = (size: number) => ({
      ...sample(object({}), object({ id: ref("Id") })),
      PutRequest: message("sample/put", object({ id: ref("Id") })),
      PutResult: object({}),
      Id: text(size),
    });
    expect(await listChanges(version(9), version(5))).toMatchObject([
      {
        level: "breaking",
        definition: "Id",
        message: "Accepts fewer values: maxLength 5 (was maxLength 9).",
        methods: ["sample/get", "sample/put"],
        breaks: ["client", "server"],
      },
    ]);
  });
});

test("the loss of a member is seen, however deep down it differs from the others", async () => {
  expect(
    await summary(inParams({ anyOf: DEEP }), inParams({ anyOf: [DEEP[0]] })),
  ).toEqual(["breaking union-member-removed GetParams/value"]);
});

test("an object that becomes a union is matched with the member that it still fits", async () => {
  const form = (more) => object({ text: string, ...more }, ["text"]);
  const link = object({ text: string, url: string }, ["text", "url"]);
  expect(
    await summary(
      inParams(form({})),
      inParams({ anyOf: [link, form({ a: string, b: string })] }),
    ),
  ).toEqual([
    "safe field-added GetParams/value/a",
    "safe field-added GetParams/value/b",
    "safe union-member-added GetParams/value",
  ]);
});

test("a finer decimal step only accepts more", async () => {
  const step = (multipleOf) => inParams({ type: "number", multipleOf });
  expect(await summary(step(0.07), step(0.01))).toEqual([
    "safe constraint-loosened GetParams/value",
  ]);
});

test("a definition that is only repeated inline is judged where it is repeated", async () => {
  const exported = (Item) =>
    sample(object({}), object({ item: Item }), { Item });
  expect(
    await summary(
      exported(object({ id: text(9) })),
      exported(object({ id: text(5) })),
    ),
  ).toEqual(["caution constraint-tightened GetResult/item/id"]);
});

test("a renamed result kind is one removal and one addition, and its other changes are found", async () => {
  const withKind = (kind, id) =>
    buildVersion(
      sample(object({}), object({}), {
        Later: object({ resultType: { const: kind }, id }, ["resultType"]),
      }),
      { methods: { "sample/get": { results: ["GetResult", "Later"] } } },
    );
  const { changes } = diffModules(
    await withKind("a", text(9)),
    await withKind("b", text(5)),
  );
  expect(changes.map(({ level, rule }) => `${level} ${rule}`)).toEqual([
    "breaking result-kind-added",
    "breaking result-kind-removed",
    "caution constraint-tightened",
  ]);
});

test("a field that becomes optional is placed in the new version", async () => {
  const after = await buildVersion(sample(object({ a: string })));
  const { changes } = diffModules(
    await buildVersion(sample(object({ a: string }, ["a"]))),
    after,
  );
  const params = after.module.definitions.find(
    ({ name }) => name === "GetParams",
  );
  expect(changes.map(({ at, oldAt }) => [at, oldAt])).toEqual([
    [params.schema.properties.a.at, undefined],
  ]);
});

test("a required field in a closed object breaks both ends", async () => {
  const closed = (fields) =>
    sample(
      object(fields, Object.keys(fields), { additionalProperties: false }),
    );
  expect(await listChanges(closed({}), closed({ a: string }))).toMatchObject([
    { breaks: ["client", "server"] },
  ]);
});

describe("whom a new required field breaks follows the way it travels", () => {
  const roles = {
    methods: { "sample/get": { from: ["view"] } },
    notifications: { "notifications/sample/done": { from: ["host"] } },
  };
  test.each([
    ["Params", {}, ["client"]],
    ["Answer", {}, ["server"]],
    ["News", {}, ["server"]],
    ["Params", roles, ["view"]],
    ["Answer", roles, ["host"]],
    ["Spare", { settings: { client: "Spare" } }, ["client"]],
    ["Spare", { errors: { Full: { code: 1, data: "Spare" } } }, ["server"]],
    ["Spare", { meta: { request: { [ID]: "Spare" } } }, ["client"]],
    ["Spare", {}, ["sender"]],
  ])("%s under %j", async (name, manifest, breaks) => {
    const $defs = {
      ...sample(ref("Params"), ref("Answer")),
      DoneNotification: message("notifications/sample/done", ref("News")),
      ...Object.fromEntries(
        ["Params", "Answer", "News", "Spare"].map((key) => [key, object({})]),
      ),
    };
    const { changes } = diffModules(
      await buildVersion($defs, manifest),
      await buildVersion(
        { ...$defs, [name]: object({ a: string }, ["a"]) },
        manifest,
      ),
    );
    expect(changes).toMatchObject([{ definition: name, breaks }]);
  });
});

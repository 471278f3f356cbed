import { beforeAll, expect, test } from "vitest";
import { buildModel } from "../support/model.js";
import { accepts, build, complaints, object, ref } from "./build.js";

const next = (name: string, more: object = {}) =>
  object(more, { next: ref(name) });

const diamonds = Array.from({ length: 60 }, (_, level) => [
  `Level${level}`,
  { allOf: [ref(`Level${level + 1}`), ref(`Level${level + 1}`)] },
]);

const $defs = {
  ...Object.fromEntries(diamonds),
  Level60: object({ a: { type: "string" } }),
  List: { type: "array", items: ref("List") },
  NotList: { not: ref("List") },
  Json: {
    anyOf: [
      { type: ["null", "boolean", "number", "string"] },
      { type: "array", items: ref("Json") },
      { type: "object", additionalProperties: ref("Json") },
    ],
  },
  Contains: { contains: ref("Contains") },
  Unique: { uniqueItems: true },
  UniqueTree: { uniqueItems: true, items: ref("UniqueTree") },
  Constant: { const: [[1]] },
  Strings: { type: "array", items: { type: "string" } },
  Closed: { additionalProperties: false },
  AnyOf: {
    anyOf: ["a", "b", "c"].map((key) => next("AnyOf", { [key]: true })),
  },
  OneOf: {
    oneOf: ["a", "b", "c"].map((key) => next("OneOf", { [key]: true })),
  },
  AllOf: { allOf: [next("AllOf", { c: true }), next("AllOf")] },
  Unevaluated: {
    anyOf: [next("Unevaluated", { c: true }), next("Unevaluated", { b: true })],
    unevaluatedProperties: false,
  },
};

let schemas;
beforeAll(async () => {
  [schemas] = (await build([await buildModel({ $defs })])).outputs;
});

function nested(
  depth: number,
  wrap: (inner) => unknown = (inner) => [inner],
  core: unknown = [],
) {
  let value = core;
  for (let level = 0; level < depth; level++) value = wrap(value);
  return value;
}

const TOO_DEEP = [": must not be nested more than 512 levels deep"];

test.each(["List", "NotList", "Json", "Contains", "Unique", "Constant"])(
  "%s gives one issue for a value that is 100,000 deep or cyclic",
  (name) => {
    const cyclic: unknown[] = [];
    cyclic.push(cyclic, [cyclic]);
    for (const value of [[nested(100_000), []], cyclic]) {
      expect(complaints(schemas[`${name}Schema`], value)).toEqual(TOO_DEEP);
    }
  },
);

test("the depth limit is exact, and leaves no trace on the next call", () => {
  expect(complaints(schemas.JsonSchema, nested(513))).toEqual(TOO_DEEP);
  expect(complaints(schemas.JsonSchema, nested(512))).toEqual([]);
});

test("a value that throws when read gives an issue", () => {
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const getter = {
    get a() {
      throw new Error("no");
    },
  };
  for (const value of [getter, revoked.proxy]) {
    expect(complaints(schemas.JsonSchema, [value])).toEqual([
      ": could not be read",
    ]);
    expect(complaints(schemas.UniqueSchema, [value, 1])).toEqual([
      ": could not be read",
    ]);
  }
});

test.each([[1n], [Symbol("a")], [() => 1], [undefined], [NaN]])(
  "%s is no JSON value, and is only ever equal to itself",
  (value) => {
    expect(accepts(schemas.JsonSchema, [value])).toBe(false);
    expect(accepts(schemas.ConstantSchema, [[value]])).toBe(false);
    expect(accepts(schemas.UniqueSchema, [[value], [1], [null]])).toBe(true);
  },
);

test("an object without a prototype is an object", () => {
  const value = Object.assign(Object.create(null), { c: 1 });
  expect(accepts(schemas.UnevaluatedSchema, value)).toBe(true);
});

test("there are at most 100 issues", () => {
  const many = Array.from({ length: 100_000 }, (_, index) => index);
  expect(complaints(schemas.StringsSchema, many)).toHaveLength(100);
  expect(complaints(schemas.ClosedSchema, { ...many })).toHaveLength(100);
});

/** Work is counted in reads of a getter, which throws once there are too many. */
function readBudget(reads: number) {
  return (value: object, key: string, member: unknown) =>
    Object.defineProperty(value, key, {
      enumerable: true,
      get() {
        if (--reads < 0) throw new Error("Too many reads");
        return member;
      },
    });
}

test("uniqueItems reads each item once", () => {
  const count = 50_000;
  const withCounted = readBudget(count + 1);
  const items = Array.from({ length: count + 1 }, (_, index) =>
    withCounted({}, "id", index % count),
  );
  expect(complaints(schemas.UniqueSchema, items)).toEqual([
    `: must have unique items, but 0 and ${count} are equal`,
  ]);
});

test("uniqueItems at every level of a tree reads a leaf once", () => {
  const leaf = readBudget(1)({}, "id", 1);
  const tree = nested(200, (inner) => [inner, 1], leaf);
  expect(complaints(schemas.UniqueTreeSchema, tree)).toEqual([]);
});

test.each(["AnyOf", "OneOf", "AllOf", "Unevaluated"])(
  "a recursive %s takes linear work, and still finds a mistake at the bottom",
  (name) => {
    const depth = 200;
    const chain = (last) => {
      const withCounted = readBudget(50 * depth);
      return nested(
        depth,
        (inner) => withCounted({ c: 1 }, "next", inner),
        last,
      );
    };
    const schema = schemas[`${name}Schema`];
    expect(complaints(schema, chain({ c: 1 }))).toEqual([]);
    expect(complaints(schema, chain(1))).toEqual([
      `${Array(depth).fill("next").join(".")}: must be an object`,
    ]);
  },
);

test("a base is not checked once for each route to it", () => {
  const holding = (a) => readBudget(5000)({}, "a", a);
  expect(complaints(schemas.Level0Schema, holding("a"))).toEqual([]);
  expect(complaints(schemas.Level0Schema, holding(1))).toEqual([
    "a: must be a string",
  ]);
});

test("a value that shares its parts is not walked once for each way to them", () => {
  const shared = nested(200, (inner) => [inner, inner]);
  expect(accepts(schemas.ListSchema, shared)).toBe(true);
  expect(accepts(schemas.UniqueSchema, [shared, []])).toBe(true);
});

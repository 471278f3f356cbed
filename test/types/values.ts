import { number, object, ref, string, type Construct } from "./constructs.js";

export const scalars: Construct[] = [
  { name: "true is unknown", schema: true, type: "unknown", accepts: [null] },
  { name: "false is never", schema: false, type: "never", rejects: [null] },
  { name: "an empty not is never", schema: { not: {} }, type: "never" },
  {
    name: "a bound alone allows any type",
    schema: { minimum: 1 },
    type: "unknown",
  },
  {
    name: "an integer is a number",
    schema: { type: "integer" },
    type: "number",
  },
  {
    name: "a list of types is a union",
    schema: { type: ["string", "null"] },
    type: "(string | null)",
    accepts: ["", null],
    rejects: [1],
  },
  {
    name: "OpenAPI's nullable adds null",
    schema: { ...string, nullable: true },
    type: "(string | null)",
  },
  {
    name: "a nullable reference keeps its name",
    schema: { anyOf: [ref("Id"), { type: "null" }] },
    $defs: { Id: string },
    type: "(Id | null)",
  },
  {
    name: "a reference with a bound beside it keeps its name",
    schema: { ...ref("Id"), type: "string", maxLength: 3 },
    $defs: { Id: string },
    type: "Id",
  },
  {
    name: "an enum is a union of literals",
    schema: { enum: ["a", -1.5, true, null] },
    type: '("a" | -1.5 | true | null)',
    accepts: ["a", -1.5],
    rejects: ["b", false],
  },
  {
    name: "an enum may list objects and arrays",
    schema: { enum: [{ a: [1, "b"] }, {}, []] },
    type: '({ a: [1, "b"] } | { [key: string]: never } | [])',
    accepts: [{ a: [1, "b"] }, {}, []],
    rejects: [{ a: [1] }, { b: 1 }, [1], "a"],
  },
  {
    name: "a listed object goes if it lacks a required field or differs in a constant",
    schema: {
      enum: [{}, { kind: "a" }, { kind: "b" }],
      properties: { kind: { const: "a" } },
      required: ["kind"],
    },
    type: '{ kind: "a" }',
  },
  {
    name: "two enums leave what they share",
    schema: { ...ref("Level"), enum: ["b", "c", "d"] },
    $defs: { Level: { enum: ["a", "b", "c"] } },
    type: '("b" | "c")',
  },
  {
    name: "not takes values from an enum",
    schema: { ...ref("Level"), not: { const: "a" } },
    $defs: { Level: { enum: ["a", "b"] } },
    type: '"b"',
  },
  {
    name: "not takes a type from a union",
    schema: { type: ["string", "null"], not: { type: "null" } },
    type: "string",
  },
  {
    name: "not integer leaves the other numbers",
    schema: { ...number, not: { type: "integer" } },
    type: "number",
    accepts: [1.5],
  },
  {
    name: "two types that differ are never",
    schema: { allOf: [string, number] },
    type: "never",
  },
];

const array = (more: object) => ({ type: "array", ...more });

export const arrays: Construct[] = [
  { name: "a bare array holds anything", schema: array({}), type: "unknown[]" },
  {
    name: "items that are a union are bracketed",
    schema: array({ items: { enum: [1, 2] } }),
    type: "(1 | 2)[]",
    accepts: [[1, 2, 1]],
  },
  {
    name: "minItems leaves an array plain",
    schema: array({ items: string, minItems: 1 }),
    type: "string[]",
  },
  {
    name: "a short fixed length is a tuple",
    schema: array({ items: number, minItems: 2, maxItems: 2 }),
    type: "[number, number]",
    rejects: [[1]],
  },
  {
    name: "a long fixed length stays an array",
    schema: array({ items: number, minItems: 1e9, maxItems: 1e9 }),
    type: "number[]",
  },
  {
    name: "prefixItems are optional and open by default",
    schema: array({ prefixItems: [string, number] }),
    type: "[string?, number?, ...(unknown)[]]",
    accepts: [[], ["a"], ["a", 1, null]],
    rejects: [[1]],
  },
  {
    name: "items false closes a tuple",
    schema: array({ prefixItems: [string, number], items: false, minItems: 1 }),
    type: "[string, number?]",
    accepts: [["a"], ["a", 1]],
    rejects: [[], ["a", 1, 1]],
  },
  {
    name: "a draft-07 tuple has a typed rest",
    schema: array({ items: [string], additionalItems: number, minItems: 2 }),
    type: "[string, ...(number)[]]",
    accepts: [["a", 1, 2]],
  },
  {
    name: "maxItems cuts a tuple short",
    schema: array({ prefixItems: [string, number], maxItems: 1 }),
    type: "[string?]",
  },
  {
    name: "items false alone is the empty tuple",
    schema: array({ items: false }),
    type: "[]",
  },
  {
    name: "an array of tuples nests",
    schema: array({ items: array({ prefixItems: [string], items: false }) }),
    type: "[string?][]",
    accepts: [[[], ["a"]]],
  },
  {
    name: "unevaluatedItems follows the prefix of a base",
    schema: { ...ref("Pair"), unevaluatedItems: false },
    $defs: { Pair: array({ prefixItems: [string, number] }) },
    type: "[string?, number?]",
  },
  {
    name: "unevaluatedItems yields to contains",
    schema: array({ contains: string, unevaluatedItems: number }),
    type: "unknown[]",
    accepts: [["a", 1]],
  },
  {
    name: "the items of allOf merge",
    schema: {
      allOf: [
        array({ items: object({ a: string }) }),
        { items: object({ b: number }) },
      ],
    },
    type: "{ a?: string; b?: number }[]",
    accepts: [[{ a: "", b: 1 }]],
  },
];

const self = ref("Subject");

export const recursion: Construct[] = [
  {
    name: "a JSON value refers to itself",
    schema: {
      anyOf: [
        string,
        array({ items: self }),
        { type: "object", additionalProperties: self },
      ],
    },
    type: "(string | Subject[] | { [key: string]: Subject })",
    accepts: [{ a: [["b"]] }],
    rejects: [{ a: [[1]] }],
  },
  {
    name: "a tuple's rest may be the tuple",
    schema: array({ prefixItems: [string], items: self, minItems: 1 }),
    type: "[string, ...(Subject)[]]",
    accepts: [["a", ["b"]]],
  },
  {
    name: "an array of itself in a tuple's tail is no circular alias",
    schema: {
      anyOf: [
        string,
        array({
          prefixItems: [array({ items: self })],
          items: array({ items: self }),
        }),
      ],
    },
    type: "(string | [unknown[]?, ...(unknown[])[]])",
    accepts: [[["a"], ["b"]]],
  },
  {
    name: "a field may extend its own definition",
    schema: object({
      id: string,
      child: { allOf: [self, object({ depth: number })], required: ["id"] },
    }),
    type: "{ id?: string; child?: (Subject & { depth?: number; id: unknown }) }",
    accepts: [{ child: { id: "a", depth: 1, child: { id: "b" } } }],
    rejects: [
      { child: {} },
      { child: { id: 1 } },
      { child: { id: "a", dept: 1 } },
    ],
  },
  {
    name: "a definition may narrow the recursive field of its base",
    schema: { ...ref("Node"), ...object({ next: self, label: string }) },
    $defs: { Node: object({ next: ref("Node") }) },
    type: "{ next?: Subject; label?: string }",
    accepts: [{ next: { label: "a" } }],
  },
];

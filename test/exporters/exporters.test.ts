import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Type } from "@sinclair/typebox";
import { generateSchema, getProgramFromFiles } from "typescript-json-schema";
import { beforeAll, expect, test } from "vitest";
import { z } from "zod";
import { trySamples } from "./output.js";

// Each exporter describes the same order, and adds what is particular to it.

const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const json = (name) => JSON.parse(readFileSync(fixture(name), "utf8"));

function fromZod(options) {
  const Status = z.enum(["open", "paid"]).meta({ id: "Status" });
  const Category = z.object({
    name: z.string(),
    get children() {
      return z.array(Category);
    },
  });
  const Order = z.object({
    id: z.string().min(1),
    status: Status.describe("Where the order stands."),
    note: z.string().nullable(),
    position: z.tuple([z.number(), z.number()]),
    payment: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("card"), last4: z.string() }),
      z.object({ kind: z.literal("cash") }),
    ]),
    totals: z.record(z.string(), z.number()),
    categories: z.object({ items: z.array(Category) }).optional(),
    counts: z.partialRecord(Status, z.int()).optional(),
    contact: z.union([z.email(), z.uuid(), z.iso.datetime()]).optional(),
    extra: z.json().optional(),
    audit: z
      .intersection(
        z.looseObject({ id: z.string() }),
        z.looseObject({ by: z.string() }),
      )
      .optional(),
  });
  return z.toJSONSchema(Order.meta({ title: "Order" }), options);
}

function fromTypeBox() {
  const Category = Type.Recursive(
    (Self) => Type.Object({ name: Type.String(), children: Type.Array(Self) }),
    { $id: "Category" },
  );
  const order = {
    id: Type.String({ minLength: 1 }),
    status: Type.Union([Type.Literal("open"), Type.Literal("paid")]),
    note: Type.Union([Type.String(), Type.Null()]),
    position: Type.Tuple([Type.Number(), Type.Number()]),
    payment: Type.Union([
      Type.Object({ kind: Type.Literal("card"), last4: Type.String() }),
      Type.Object({ kind: Type.Literal("cash") }),
    ]),
    totals: Type.Record(Type.String(), Type.Number()),
    categories: Type.Optional(Type.Object({ items: Type.Array(Category) })),
    // TypeBox repeats a schema, and its `$id`, wherever it is used.
    main: Type.Optional(Category),
    audit: Type.Optional(
      Type.Intersect(
        [
          Type.Object({ id: Type.String() }),
          Type.Object({ by: Type.String() }),
        ],
        { unevaluatedProperties: false },
      ),
    ),
    retired: Type.Optional(Type.Never()),
  };
  return Type.Object(order, { title: "Order" });
}

function fromTypeScript() {
  const program = getProgramFromFiles([fixture("order.ts")], {
    strictNullChecks: true,
    skipLibCheck: true,
    lib: ["es5"],
    types: [],
  });
  const schema = generateSchema(program, "Order", { required: true });
  return { ...schema, title: "Order" };
}

const order = {
  id: "a",
  status: "open",
  note: null,
  position: [1, 2],
  payment: { kind: "card", last4: "1234" },
  totals: { net: 1.5 },
};
const leaf = { name: "tea", children: [] };
const categories = (category) => ({
  categories: { items: [{ name: "drinks", children: [category] }] },
});
const audit = {
  accepts: [{ audit: { id: "a", by: "b" } }],
  rejects: [{ audit: { id: "a" } }],
};
const counts = {
  accepts: [{ counts: { open: 1 } }],
  rejects: [{ counts: { lost: 1 } }],
};
const zod = [
  audit,
  counts,
  {
    accepts: [{ extra: { a: [1, null] }, contact: "a@example.com" }],
    rejects: [{ contact: 1 }],
  },
];

const exporters = [
  ["Zod", () => fromZod({}), zod],
  ["Zod for draft-07", () => fromZod({ target: "draft-7" }), zod],
  [
    "Zod with shared schemas as references",
    () => fromZod({ reused: "ref", io: "input" }),
    zod,
  ],
  [
    "TypeBox",
    fromTypeBox,
    [audit, { accepts: [{ main: leaf }], rejects: [{ retired: 1 }] }],
  ],
  ["typescript-json-schema", fromTypeScript, [audit]],
  [
    "Pydantic",
    () => json("pydantic.json"),
    [
      counts,
      { accepts: [{ categories: null, extra: { a: 1 }, anything: [] }] },
    ],
  ],
  [
    "schemars",
    () => json("schemars.json"),
    [
      {
        accepts: [
          { delivery: "Pickup", shop: "a" },
          { delivery: { Locker: 1 }, byFloor: { 1: 2 } },
        ],
        rejects: [{ delivery: "Locker" }, { byFloor: { 1: "a" } }],
      },
    ],
  ],
];

const common = {
  accepts: [{}, { note: "a", payment: { kind: "cash" } }, categories(leaf)],
  rejects: [
    { status: "lost" },
    { note: 1 },
    { position: [1] },
    { position: [1, 2, 3] },
    { payment: { kind: "card" } },
    { totals: { net: "a" } },
    categories({ name: "tea" }),
  ],
};

let outcomes;
beforeAll(async () => {
  const withOrder = (changes = []) =>
    changes.map((one) => ({ ...order, ...one }));
  outcomes = await trySamples(
    exporters.map(([, make, own]) => ({
      schema: make(),
      claims: [common, ...own].map(({ accepts, rejects }) => ({
        type: "Order",
        accepts: withOrder(accepts),
        rejects: withOrder(rejects),
      })),
    })),
  );
});

test.each(exporters.map(([name], index) => [name, index]))(
  "a schema from %s gives types and validators that agree with it, and no warning",
  (_, index) => {
    expect(outcomes[index]).toEqual({
      warnings: [],
      misjudged: [],
      complaints: [],
    });
  },
);

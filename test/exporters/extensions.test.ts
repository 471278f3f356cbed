import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { generate } from "../../generator/commands/generate.js";
import { STAMP, start } from "../runtime/wire.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";
import { object } from "../validators/build.js";

// Whole extensions as their authors write them, from the schema to a served call.

const id = z.string();
const Folder = z.object({
  get folders() {
    return z.array(Folder);
  },
});
const Item = z.object({ id });
const members = {
  Item,
  IdParams: z.object({ id }),
  GetResult: z.object({ item: Item, folder: Folder.optional() }),
  DeleteResult: z.object({}),
  PayParams: z.discriminatedUnion("by", [
    z.object({
      by: z.literal("card"),
      number: z.string(),
      _meta: z.object({}).optional(),
    }),
    z.object({ by: z.literal("cash") }),
  ]),
  PayResult: z.discriminatedUnion("resultType", [
    z.object({ resultType: z.literal("complete"), receipt: z.string() }),
    z.object({ resultType: z.literal("shop/later") }),
  ]),
  CountResult: z.record(z.string(), z.number()),
  TraceParams: z.object({ _meta: z.object({ span: id }).optional() }),
  TraceResult: z.object({ _meta: z.object({ span: id }) }),
};
const registry = z.registry<{ id: string }>();
for (const [id, schema] of Object.entries(members))
  registry.add(schema, { id });

const closedOver = (base, properties) => ({
  allOf: [{ $ref: `mcp:core#/$defs/${base}` }],
  ...object(properties),
  additionalProperties: false,
});

const cwd = scratch({
  "shop/schema.json": z.toJSONSchema(registry),
  "shop/extension.json": {
    id: "com.example/shop",
    schema: "./schema.json",
    methods: {
      "shop/get": { params: "IdParams", cacheable: true },
      "shop/delete": { params: "IdParams" },
      "shop/pay": {},
      "shop/count": {},
      "shop/trace": {},
    },
    errors: { Declared: { code: 1, data: "Item" } },
  },
  "echo/schema.json": {
    $defs: {
      SayParams: closedOver("RequestParams", { word: { type: "string" } }),
      SayResult: closedOver("CacheableResult", { word: { type: "string" } }),
    },
  },
  "echo/extension.json": {
    id: "com.example/echo",
    schema: "./schema.json",
    methods: { "echo/say": {} },
  },
  "plugins.ts": `
    import { echoPlugin } from "./out/echo/server.js";
    import { shopPlugin } from "./out/shop/server.js";
    export const plugins = () => [
      echoPlugin({ handlers: { say: ({ word }) => ({ word }) } }),
      shopPlugin({
        handlers: {
          get: ({ id }) => ({ item: { id } }),
          delete() {},
          pay: (params) =>
            params.by === "card" ? { receipt: params.number } : { resultType: "shop/later" },
          count: () => ({ pens: 2 }),
          trace: ({ _meta }) => ({ _meta: { span: _meta?.span ?? "none" } }),
        },
      }),
    ];`,
});
const inputs = ["shop", "echo"];
const { warnings } = await generate({ cwd, inputs, out: "out", format: false });
const load = (path) => import(join(cwd, `${path}.ts`));

test("they give no warning, and compile with their handlers", async () => {
  expect(warnings).toEqual([]);
  expect(await compile(cwd)).toBe("");
});

const NOT_CACHED = { ttlMs: 0, cacheScope: "private" };
const traced = (span) => ({ _meta: { ...STAMP._meta, span } });

test.each([
  ["shop", "get", { id: "a" }, { item: { id: "a" }, ...NOT_CACHED }],
  ["shop", "delete", { id: "a" }, {}],
  ["shop", "pay", { by: "card", number: "1" }, { receipt: "1" }],
  ["shop", "pay", { by: "cash" }, { resultType: "shop/later" }],
  ["shop", "count", undefined, { pens: 2 }],
  ["shop", "trace", { _meta: { span: "a" } }, traced("a")],
  ["shop", "trace", {}, traced("none")],
  ["echo", "say", { word: "a" }, { word: "a", ...NOT_CACHED }],
])("%s answers %s with the params %j", async (name, member, params, result) => {
  const { plugins } = await load("plugins");
  const { client } = await start("stdio", { plugins: plugins() });
  const calls = (await load(`out/${name}/client`))[`${name}Client`](client);
  expect(await calls[member](params)).toEqual({
    resultType: "complete",
    ...STAMP,
    ...result,
  });
});

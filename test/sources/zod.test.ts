import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import { loadFiles, loadManifest } from "../load/loading.js";
import { scratch } from "../support/folders.js";
import { accepted, core, readSource, ref } from "./reading.js";

const IMPORT = 'import { z } from "zod";\n';
const readZod = (text, files = {}) =>
  readSource(IMPORT + text, files, { zod: true });

test("each exported schema is a definition, without its suffix", async () => {
  const { defs, document, said, files, cwd } = await readZod(
    `import { ToolSchema } from "@modelcontextprotocol/core";
     import { Word } from "./parts/word.js";
     export { ToolSchema, Word, Word as SameSchema };
     enum Kind { A = "a" } declare const BUILD = 1;
     console.log("Whatever it prints or starts is harmless.");
     setInterval(() => {}, 1000);
     export const LIMIT: number = 2;
     export const TreeSchema = z.object({
       kind: z.enum(Kind).describe("What it is."),
       words: z.record(z.string(), Word).optional(),
       size: z.int().max(LIMIT).default(1),
       get children() { return z.array(TreeSchema).optional(); },
     });
     export const Listed = z.object({ tool: ToolSchema.optional() });
     export const ListedSchema = z.strictObject({});`,
    {
      "package.json": {},
      "parts/word.ts": `import * as z from "zod/mini";
        export const Word = z.string().check(z.minLength(2));`,
    },
  );
  expect(said).toEqual([]);
  expect(Object.keys(defs).sort()).toEqual([
    "Listed",
    "ListedSchema",
    "Same",
    "Tree",
    "Word",
  ]);
  expect(defs.Listed.properties.tool).toEqual(core("Tool"));
  expect(defs.Word).toEqual(ref("Same"));
  expect(defs.Tree.properties.kind.description).toBe("What it is.");
  const good = [
    { kind: "a", more: 1, children: [{ kind: "a", words: { a: "bc" } }] },
  ];
  const bad = [
    { kind: "a", size: 3 },
    { kind: "a", children: [{ kind: "a", words: { a: "b" } }] },
  ];
  expect(accepted(document, "Tree", [...good, ...bad])).toEqual(good);
  expect(document.locate("/$defs/Tree/properties/size/maximum")).toEqual({
    file: "schema.ts",
    line: 12,
    column: 14,
  });
  expect(files).toContain(join(cwd, "parts/word.ts"));
});

test("methods are found by the names without the suffix", async () => {
  const cwd = scratch({
    "schema.mjs": `${IMPORT}
      export const PingRequestSchema = z.object({ method: z.literal("com.example/z.ping") });
      export const PingResultSchema = z.object({ ok: z.boolean() });`,
  });
  const inputs = [{ input: "schema.mjs", id: "com.example/z" }];
  const { model, warnings } = await readModel({ cwd, inputs, zod: true });
  expect(warnings).toEqual([]);
  expect(model.modules[0].methods).toHaveLength(1);
  expect(JSON.stringify(model.modules[0].methods)).toContain("z#PingResult");
});

test("all that JSON Schema cannot say gets a message at its place", async () => {
  const cases = [
    [
      "z.string().refine(Boolean).min(1)",
      "refine",
      "warning: This refinement is not run",
    ],
    [
      "z.object({}).superRefine(() => {})",
      "superRefine",
      "warning: This refinement is not run",
    ],
    [
      "z.string().transform(Number).optional()",
      "transform",
      "warning: This transform or pipe is not run",
    ],
    [
      "z.preprocess(String, z.string())",
      "preprocess",
      "warning: This transform or pipe is not run",
    ],
    ["z.custom(() => true)", "custom", "warning: This custom check is not run"],
    [
      "z.string().trim()",
      "trim",
      "warning: This change to the value is not made",
    ],
    ["z.coerce.number()", "number", "warning: Nothing is coerced"],
    ["z.number().catch(1)", "catch", "warning: This catch is not applied"],
    [
      "z.string().regex(/(a)\\1/i)",
      "regex",
      "warning: A pattern in JSON Schema has no flags",
    ],
    ["z.url()", "url", 'warning: The format "url" has no pattern'],
    [
      "z.array(z.date())",
      "date",
      'error: JSON cannot carry Zod\'s type "date"',
    ],
    [
      "z.literal(1n)",
      "literal",
      'error: JSON cannot carry Zod\'s type "bigint"',
    ],
    [
      "z.map(z.string(), z.string())",
      "map",
      'error: JSON cannot carry Zod\'s type "map"',
    ],
  ];
  const { said, document } = await readZod(
    `export const All = z.tuple([\n${cases.map(([code]) => code).join(",\n")}])`,
  );
  expect(said).toEqual(
    cases.map(([code, word, message], index) =>
      expect.stringContaining(
        `schema.ts:${index + 3}:${code.indexOf(word) + 1}: ${message}`,
      ),
    ),
  );
  expect(document).toBeUndefined();
});

test.each([
  [
    "throws",
    "type A = 1;\nz.nothing();",
    /^schema.ts:3:\d+: error: Running schema.ts failed: .*nothing is not a function/,
  ],
  ["exits", "process.exit(3)", /^schema.ts:1:1: error: .* ended with status 3/],
  ["has a syntax error", "const = 1", /^schema.ts:2:7: error: TypeScript says/],
  [
    "lacks a package",
    'import "not-installed"',
    /error: .*Cannot find package 'not-installed'/,
  ],
  [
    "exports no schema",
    "export type T = 1",
    /error: The module exports no Zod schema/,
  ],
  [
    "makes another schema at each level of a recursion",
    "const nest = (n) => z.lazy(() => z.array(nest(n + 1)));\nexport const A = nest(0)",
    /^schema.ts:2:\d+: error: .* a new schema at each level. Keep the schema in a constant/,
  ],
  [
    "uses Zod 3",
    'import * as old from "zod/v3"; export const A = old.string()',
    /error: A is a schema of Zod 3.* Use Zod 4.5/,
  ],
])("a module that %s is refused", async (_name, text, message) => {
  expect((await readZod(text)).said).toEqual([expect.stringMatching(message)]);
});

test("a schema that is not exported is a definition if it is used twice", async () => {
  const cwd = scratch({
    "extension.json": {
      name: "places",
      schema: [{ zod: "./a.ts" }, { zod: "./b.ts" }],
    },
    "a.ts": `${IMPORT}
      const AddressSchema = z.object({ street: z.string() });
      const once = z.object({ floor: z.int() });
      const tag = z.string().min(1);
      const base = z.object({ tag: tag.optional() });
      let doubled = z.object({});
      for (let i = 0; i < 40; i++) doubled = z.object({ a: doubled, b: doubled });
      export const Home = base.extend({ at: AddressSchema.describe("Where."), once });
      export const Work = base.extend({ at: AddressSchema, doubled });`,
    "b.ts": `${IMPORT} export const Tag = z.int();`,
  });
  const { model, warnings } = await readModel({
    cwd,
    inputs: ["."],
    zod: true,
  });
  expect(warnings).toEqual([]);
  const { definitions } = model.modules[0];
  const find = (name) => definitions.find((one) => one.name === name);
  expect(find("Home").schema.properties).toMatchObject({
    at: { $ref: "places#Address", description: "Where." },
    tag: { $ref: "places#HomeTag" },
    once: { type: ["object"] },
  });
  expect(find("Work").schema.properties.at.$ref).toBe("places#Address");
  expect(find("Address").at).toMatchObject({ file: "a.ts", line: 3 });
  expect(definitions.length).toBeLessThan(45);
});

test("a default is kept only if it is a constant that could be sent", async () => {
  const { defs } = await readZod(
    `const today = () => new Date().toDateString();
     export const Size = z.int().default(3);
     export const A = z.object({
       value: z.int().default(1),
       named: Size.describe("Shared."),
       literal: z.array(z.int()).default(() => [-1]),
       before: z.string().transform(Number).prefault("1"),
       caught: z.int().catch(2),
       after: z.string().transform(Number).default(1),
       day: z.string().default(today).describe("The same all day."),
       time: z.number().prefault(Date.now),
       user: z.string().catch(() => process.platform),
       waits: z.string().optional().refine(async (text) => text.length > 0),
     });`,
  );
  const defaults = Object.entries(defs.A.properties)
    .filter(([, field]) => "default" in field)
    .map(([key, field]) => [key, field.default]);
  expect(Object.fromEntries(defaults)).toEqual({
    value: 1,
    named: 3,
    literal: [-1],
    before: "1",
    caught: 2,
  });
  expect(defs.A.required).toBeUndefined();
});

test("a recursion that stops is read to its end, and long base64 is checked", async () => {
  const { document, said } = await readZod(
    `const nest = (n) => z.lazy(() => (n > 0 ? z.array(nest(n - 1)) : z.base64()));
     export const A = nest(2);`,
  );
  expect(said).toEqual([]);
  const long = [["YWJj".repeat(5_000_000)]];
  expect(accepted(document, "A", [long, ["YQ=="], [[[]]]]).length).toBe(1);
  expect(accepted(document, "A", [[["YQ=="]]]).length).toBe(1);
});

describe("every export is a definition, is named in a warning, or is no schema", () => {
  /** Each export's name, its code, and what must become of it. */
  const EXPORTS = [
    ["Word", "export const Word = z.string()", "defined"],
    ["Alias", "export { Word as Alias }", "defined"],
    ["default", "export default z.int()", "defined"],
    ["Far", 'export * from "./far.js"', "defined"],
    ["Taken", "export const { Taken } = { Taken: z.null() }", "defined"],
    [
      "Tree",
      "export interface Tree {}; export const TreeSchema = z.any()",
      "defined",
    ],
    ["shape", "export const shape = { a: z.string() }", "warned"],
    ["list", "export const list = [{ schema: z.string() }]", "warned"],
    ["table", "export const table = new Map([[1, z.string()]])", "warned"],
    ["Space", "export namespace Space { export const A = z.any() }", "warned"],
    ["other", 'export * as other from "./other.js"', "warned"],
    ["Box", "export const Box = Type.String()", "warned"],
    ["Std", 'export const Std = { "~standard": { vendor: "a" } }', "warned"],
    ["Plain", "export interface Plain { a: string }", "warned"],
    ["Either", "export type Either = 1 | 2", "warned"],
    ["FarType", "", "warned"],
    ["Foreign", 'export type { Options as Foreign } from "prettier"', "warned"],
    ["Unused", "export enum Unused { A }", "warned"],
    ["Used", "export enum Used { A }; export const E = z.enum(Used)", "silent"],
    ["Inferred", "export type Inferred = z.infer<typeof Word>", "silent"],
    ["Page", "export type Page<T> = T[]", "silent"],
    ["index", "export const index = { Word, LIMIT: 1 }", "silent"],
    ["LIMIT", "export const LIMIT = 1", "silent"],
    ["parse", "export const parse = (text) => Word.parse(text)", "silent"],
  ];

  test("in a Zod module", async () => {
    const { defs, said } = await readZod(
      `import { Type } from "@sinclair/typebox";
       ${EXPORTS.map(([, code]) => code).join("\n")}`,
      {
        "far.ts": `${IMPORT} export const Far = z.any(); export type FarType = 1`,
        "other.ts": `${IMPORT} export const Hidden = z.any()`,
      },
    );
    const findOutcome = (name) => {
      const isNamed = said.some((line) => line.includes(` ${name} `));
      return isNamed ? "warned" : name in defs ? "defined" : "silent";
    };
    expect(EXPORTS.map(([name]) => [name, findOutcome(name)])).toEqual(
      EXPORTS.map(([name, , outcome]) => [name, outcome]),
    );
  });

  const MIXED = `${IMPORT}export const WordSchema = z.string().min(1);
    export interface Said { word: z.infer<typeof WordSchema> }`;
  const AS_TYPES = [
    "schema.ts:2:14: warning: WordSchema is a Zod schema, and is left out",
    "schema.ts:3:35: warning: z.infer<typeof WordSchema> has only the type",
  ];
  const AS_ZOD = ["schema.ts:3:22: warning: The type Said is left out"];

  test.each([
    ["./schema.ts", true, "Said", AS_TYPES],
    ["./schema.ts", false, "Said", AS_TYPES],
    [{ zod: "./schema.ts" }, true, "Word", AS_ZOD],
  ])(
    "in a file of types and schemas that the manifest names as %j, with zod %s",
    async (schema, zod, name, warnings) => {
      const { document, said } = await loadFiles(
        { "extension.json": { name: "a", schema }, "schema.ts": MIXED },
        ["."],
        { zod },
      );
      expect(Object.keys(document.value.$defs)).toEqual([name]);
      expect(said).toEqual(warnings.map((one) => expect.stringContaining(one)));
    },
  );
});

describe("nothing is run", () => {
  const MODULE = `${IMPORT}import { writeFileSync } from "node:fs";
    writeFileSync(new URL("ran", import.meta.url), "");
    export const A = z.string();`;
  const ran = ({ cwd }) => existsSync(join(cwd, "ran"));
  const manifest = (schema) => JSON.stringify({ name: "a", schema });

  test.each([
    ["a bare file", { "a.ts": MODULE }],
    ["a bare JavaScript file", { "a.mjs": MODULE }],
    [
      "a file that gathers others",
      { "all.ts": 'export * from "./a.js"', "a.ts": MODULE },
    ],
    [
      "types inferred from Zod",
      {
        "all.ts": 'export type { B } from "./a.js"',
        "a.ts": `${MODULE} export type B = z.infer<typeof A>`,
      },
    ],
    [
      "a manifest",
      { "extension.json": manifest({ zod: "a.ts" }), "a.ts": MODULE },
    ],
  ])(
    "for %s without the flag, which the message names",
    async (_name, files) => {
      const loaded = await loadFiles(files);
      expect(loaded.said).toEqual([
        expect.stringMatching(/^\S+:\d+:\d+: error: .* --zod/),
      ]);
      expect(ran(loaded)).toBe(false);
    },
  );

  test.each([
    [{ zod: "http://127.0.0.1:1/a.ts" }, "A downloaded file is never run"],
    [{ zod: "./pinned-0123456789ab.ts" }, "A downloaded file is never run"],
    [{ zod: "./imports-it.ts" }, "a downloaded file is never run"],
    [{ zod: "data:text/javascript,export{}" }, "Cannot read"],
    ["./pinned-0123456789ab.ts", "running it. Name it in the manifest"],
  ])("for %j, even with the flag", async (schema, message) => {
    const files = {
      "extension.json": manifest(schema),
      "pinned-0123456789ab.ts": MODULE,
      "imports-it.ts": 'export * from "./pinned-0123456789ab.js"',
    };
    const loaded = await loadFiles(files, ["."], { zod: true });
    expect(loaded.said).toEqual([expect.stringContaining(message)]);
    expect(ran(loaded)).toBe(false);
  });

  test("by a key of the manifest", async () => {
    const loaded = await loadManifest(
      { schema: { zod: "a.ts" }, zod: true },
      { "a.ts": MODULE },
    );
    expect(loaded.said).toEqual([
      expect.stringContaining('unknown key, "zod"'),
    ]);
    expect(ran(loaded)).toBe(false);
  });

  test("until the user allows it", async () => {
    expect(
      ran(await loadFiles({ "a.ts": MODULE }, ["a.ts"], { zod: true })),
    ).toBe(true);
  });
});

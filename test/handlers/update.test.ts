import { join } from "node:path";
import { expect, test } from "vitest";
import { createReport } from "../../generator/diagnostics/report.js";
import { addStubs } from "../../generator/targets/typescript/handlers/update.js";
import { shop } from "../generate/sample.js";
import { scratch } from "../support/folders.js";
import { buildModel } from "../support/model.js";

const model = await buildModel(shop(["buy", "sell"])["shop/schema.json"], {
  id: "com.example/shop",
  name: "shop",
});
const [module] = model.modules;
const folder = scratch({
  "more.ts":
    "export const selling = { sell() {} }; export const buying = { buy() {} };",
});

async function update(text) {
  const report = createReport();
  const file = {
    service: { name: module.name, calls: module.methods },
    file: join(folder, "shop.ts"),
    server: "./server.js",
  };
  const present = {
    text,
    label: "shop.ts",
    format: async (_file, code) => code,
  };
  const result = await addStubs(file, present, report);
  const notes = report.diagnostics.map(
    ({ severity, at, message }) =>
      `${at.line}:${at.column} ${severity} ${message}`,
  );
  return { text: result?.text, notes };
}

const IMPORT = 'import { notImplemented } from "./server.js";';
const stub = (outer, unit, name = "notImplemented") =>
  [
    "/** Does sell. */",
    "sell() {",
    `${unit}throw ${name}("com.example/shop.sell");`,
    "}",
  ]
    .map((line) => `\n${outer}${unit}${line}`)
    .join("");
const STUB = stub("", "  ");

// What stands between « and » is what the update adds.
test.each([
  [
    "a trailing comma",
    `${IMPORT}\nconst shopHandlers = {\n  buy() {},«${STUB},»\n};`,
  ],
  [
    "a comment in place of the comma",
    `${IMPORT}\nconst shopHandlers = {\n  buy() {}«,» // a, b }«${STUB}»\n};`,
  ],
  [
    "shorthand on one line",
    `${IMPORT}\nconst shopHandlers = { buy«,${STUB}\n» };`,
  ],
  [
    "tabs",
    `${IMPORT}\nconst shopHandlers = {\n\t"buy": async () => 1,«${stub("", "\t")},»\n};`,
  ],
  [
    "blank lines",
    `${IMPORT}\nconst shopHandlers = {\n\n  ["buy"]() {},«\n${STUB},»\n\n};`,
  ],
  [
    "CRLF and a byte-order mark",
    `\uFEFF«${IMPORT}\n»// é😀\nconst shopHandlers = {\n  buy,«${STUB},»\n};\n`.replaceAll(
      "\n",
      "\r\n",
    ),
  ],
  [
    "its import removed",
    `import a from "a"; // why«\n${IMPORT}»\n\nconst shopHandlers = {\n  buy,«${STUB},»\n};`,
  ],
  [
    "its import renamed",
    `import { notImplemented as todo } from "a";\nconst shopHandlers = {\n  buy,«${stub("", "  ", "todo")},»\n};`,
  ],
  [
    "a notImplemented of its own",
    `«import { notImplemented as notImplemented_ } from "./server.js";\n»const notImplemented = 1;\nconst shopHandlers = {\n  buy,«${stub("", "  ", "notImplemented_")},»\n};`,
  ],
  [
    "satisfies",
    `${IMPORT}\nconst other = { sell };\nexport default {\n  buy,«${STUB},»\n} satisfies server.ShopHandlers<State>;`,
  ],
  [
    "a factory",
    `${IMPORT}\nfunction make(): ShopHandlers {\n    return {\n        buy() { return { a: 1 }; },«${stub("    ", "    ")},»\n    };\n}`,
  ],
  [
    "an arrow factory",
    `${IMPORT}\nconst make = (db): ShopHandlers => ({\n  buy,«${STUB},»\n});`,
  ],
  [
    "a spread",
    `import { buying } from "./more.js";«\n${IMPORT}»\nconst shopHandlers = {\n  ...buying,«${STUB},»\n};`,
  ],
])("a file with %s gains the stub and nothing else", async (_, marked) => {
  const after = marked.replace(/[«»]/g, "");
  expect(await update(marked.replace(/«[^»]*»/g, ""))).toEqual({
    text: after,
    notes: [],
  });
  expect(await update(after)).toEqual({ text: undefined, notes: [] });
});

test("an emptied object gains every stub", async () => {
  const { text } = await update(`${IMPORT}\nconst shopHandlers = {};`);
  expect(text).toContain(`= {\n  /** Does buy. */`);
  expect(text).toContain(`},\n${STUB},\n};`);
});

test.each([
  [
    "a spread from another file has the handler",
    'import { selling } from "./more.js";\nconst shopHandlers = { buy, ...selling };',
    [],
  ],
  [
    "a computed key has it",
    'const key = "sell";\nconst shopHandlers = { buy, [key]() {} };',
    [],
  ],
  [
    "a handler is an orphan",
    "const shopHandlers = {\n  buy, sell,\n  rent() {} };",
    [/^3:3 warning .*"rent" is an orphan/],
  ],
  [
    "a spread has no known type",
    "const shopHandlers = { buy, ...unknown };",
    [/^1:22 warning The types do not say/],
  ],
  [
    "the handlers are a class",
    "class Shop implements ShopHandlers {}",
    [/^1:1 warning No object here/],
  ],
  [
    "it does not parse",
    "const shopHandlers = {\n  buy() {",
    [/^2:10 error .*does not parse/],
  ],
])("a file is left alone when %s", async (_, text, notes) => {
  expect(await update(text)).toEqual({
    text: undefined,
    notes: notes.map((note) => expect.stringMatching(note)),
  });
});

import { join } from "node:path";
import fc from "fast-check";
import { parsers } from "prettier/plugins/markdown";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import {
  printProse,
  printProseLine,
  escapeCell,
} from "../../generator/targets/markdown/prose.js";
import { readFiles, repository, scratch } from "../support/folders.js";

/** Every node of a page's syntax tree. */
async function listNodes(markdown) {
  const nodes = [await parsers.markdown.parse(markdown, {})];
  for (const node of nodes) nodes.push(...(node.children ?? []));
  return nodes;
}

async function pageWith(text, format) {
  const params = {
    type: "object",
    properties: { [text]: { enum: [text] } },
    required: [text],
  };
  const cwd = scratch({
    "shop.json": {
      title: text,
      $defs: {
        BuyRequest: {
          properties: { method: { const: "com.example/shop.buy" }, params },
        },
        BuyResult: { type: "object" },
      },
    },
  });
  const inputs = [{ input: "shop.json", id: "com.example/shop" }];
  await generate({
    cwd,
    inputs,
    out: "out",
    reference: true,
    format,
    runtimeImport: "#runtime",
  });
  return listNodes(readFiles(cwd)["out/shop/reference.md"]);
}

const structure = (nodes) =>
  nodes
    .map(({ type }) => type)
    .filter((type) => !["text", "inlineCode"].includes(type))
    .sort();

test.each([
  [
    "# a | b\n```\n<script>c</script> [d](e) ![f](g) **h** _i_ `<j>` &amp; \\| $k$ ~~l~~",
    true,
  ],
  ["1. a\n- b\n> c\n===\n<!-- d", false],
  ["--- a\\", true],
])("the title, key or constant %j stays text", async (text, format) => {
  const nodes = await pageWith(text, format);
  expect(structure(nodes)).toEqual(structure(await pageWith("word", false)));
  const title = nodes.find(({ type }) => type === "heading");
  expect(
    title.children
      .map(({ value }) => value)
      .join("")
      .replaceAll("&lt;", "<"),
  ).toBe(text.replaceAll("\n", " "));
});

test("the sample exchange is valid on the wire, and every link has its heading", async () => {
  const cwd = scratch();
  await generate({
    cwd,
    inputs: [join(repository, "schemas/notes")],
    out: "out",
    reference: true,
    format: false,
  });
  const page = readFiles(cwd)["out/notes/reference.md"];
  const nodes = await listNodes(page);
  const [request, response] = nodes
    .filter(({ type }) => type === "code")
    .map(({ value }) => JSON.parse(value));
  const core = await import(join(cwd, "out/core/validators.ts"));
  const notes = await import(join(cwd, "out/notes/validators.ts"));
  const issues = (schema, value) => schema["~standard"].validate(value).issues;

  expect(request.params.id).toBe("groceries");
  expect(issues(notes.GetNoteRequestSchema, request)).toBeUndefined();
  expect(issues(core.RequestParamsSchema, request.params)).toBeUndefined();
  expect(issues(notes.GetNoteResultSchema, response.result)).toBeUndefined();

  const anchors = [...page.matchAll(/^### `(\w+)`/gm)].map(
    ([, name]) => `#${name.toLowerCase()}`,
  );
  const links = nodes
    .filter(({ type }) => type === "link")
    .map(({ url }) => url);
  expect(links).toContain("#note");
  expect(new Set(links)).toEqual(new Set(anchors));
});

async function renderPage(files) {
  const cwd = scratch(files);
  await generate({
    cwd,
    inputs: ["."],
    out: "out",
    reference: true,
    format: false,
    runtimeImport: "#runtime",
  });
  return readFiles(join(cwd, "out"))["wave/reference.md"];
}

test("a page can be the specification", async () => {
  const page = await renderPage({
    "extension.json": {
      id: "com.example/wave",
      schema: "./schema.ts",
      revision: "2",
      settings: { server: "WaveSettings" },
      scenarios: "./scenarios.yaml",
    },
    "scenarios.yaml": `version: 1
scenarios:
  - name: A wave is returned
    steps:
      - method: com.example/wave.now
        params: { speed: fast }
        result: { waved: true }
      - method: com.example/wave.now
        declare: false
        error: -32021
`,
    "schema.ts": `/**
 * A server **MUST** answer at once. See {@link WaveResult}, <b>not</b> {@link Nothing}.
 *
 * - one rule
 * - another
 */
export interface WaveRequest {
  method: "com.example/wave.now";
  params: { speed: /** At \`a | b\` knots. */ "fast" | /** Gently. */ "slow"; hand?: Hand; level?: Level };
}
export interface WaveResult { waved: boolean }
export interface WaveSettings { /** How many waves there **may** be. */ most?: number }
export enum Level { /** At the hip. */ Low = "low", High = "high" }
export type Hand =
  /** The usual one. */
  | { side: "right" }
  /** The other one. */
  | { side: "left"; gloved: boolean };
`,
  });
  for (const expected of [
    "A server **MUST** answer at once. See [`WaveResult`](#waveresult), &lt;b\\>not&lt;/b\\> `Nothing`.\n\n- one rule\n- another\n",
    "### `WaveResult`",
    "This is revision `2`.",
    '"revision": "2"',
    "| `most` | number | no | How many waves there **may** be. |",
    '| • `"fast"`: At `a \\| b` knots.<br>• `"slow"`: Gently. |',
    '- `side: "right"`: The usual one.\n- `side: "left"`: The other one.',
    '- `"low"`: At the hip.',
    '### A wave is returned\n\n1. The client sends `com.example/wave.now`.\n\n   ```json\n   {\n     "speed": "fast"',
    "and declares no extension.\n\n   The answer is the error `-32021`.",
  ])
    expect(page).toContain(expected);
});

test("the members of a JSON Schema's union keep their comments", async () => {
  const anyOf = [
    { type: "string", description: "A *name*." },
    { type: "integer", description: "An index." },
  ];
  const page = await renderPage({
    "extension.json": {
      id: "com.example/wave",
      schema: "./schema.json",
      settings: { server: "Settings" },
    },
    "schema.json": {
      $defs: { Settings: { type: "object", properties: { hand: { anyOf } } } },
    },
  });
  expect(page).toContain("| • string: A *name*.<br>• integer: An index. |");
});

const PIECES = [
  ..."\n \n\n `|\\*_!<>#-[]()a&~",
  ...[
    "```",
    "\n```",
    "\n~~~",
    "\n    ",
    "\n> ",
    "\n- ",
    "\n1. ",
    "\n# ",
    "\n---",
    "<script>",
    "<!--",
    "</td>",
  ],
  ...[
    "![a](http://example.com/a.png)",
    "[a](javascript:b)",
    "[a](javascript&#58;b)",
    "<javascript:a>",
    "[a]",
    "\n[a]: javascript:b\n",
  ],
  ...[
    "{@link Note}",
    "{@link https://example.com/a|b}",
    "{@link ",
    "}",
    "\n| a | b |\n| - | - |\n| c | d |",
    "\u202e",
  ],
];

test("no description gives HTML, an image or a script, or changes the page around it", async () => {
  const resolveLink = (name) => (name === "Note" ? "[Note](#note)" : undefined);
  const texts = fc
    .array(fc.constantFrom(...PIECES), { maxLength: 12 })
    .map((each) => each.join(""));
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      const prose = printProse(text, { resolveLink, level: 2 });
      const cell = escapeCell(printProseLine(text, resolveLink));
      const nodes = await listNodes(
        `## a\n\n${prose}\n\n## b\n\n| c | d |\n| - | - |\n| ${cell} | e |\n`,
      );
      const find = (type) => nodes.filter((node) => node.type === type);
      expect(find("html").filter(({ value }) => value !== "<br>")).toEqual([]);
      expect([...find("image"), ...find("definition")]).toEqual([]);
      expect(find("link").filter(({ url }) => /^javascript/.test(url))).toEqual(
        [],
      );
      expect(find("heading").filter(({ depth }) => depth <= 2)).toHaveLength(2);
      const { children: cells } = nodes[0].children.at(-1).children.at(-1);
      expect(cells.map(({ children }) => children[0]?.value).slice(1)).toEqual([
        "e",
      ]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ["unmatched marks", "*a ".repeat(100_000)],
  ["nested quotes", ">".repeat(100_000)],
])("a description of %s stays plain text", (_, text) => {
  const prose = printProse(text, { resolveLink: () => undefined, level: 1 });
  expect(prose.replaceAll("\\", "")).toBe(text.trim());
});

test("says what an object allows under keys that it does not name", async () => {
  const labels = {
    type: "object",
    patternProperties: { "^x-": { type: "string" } },
  };
  const Lock = {
    type: "object",
    properties: { labels },
    additionalProperties: false,
  };
  const method = { const: "com.example/locks.take" };
  const $defs = {
    TakeRequest: { properties: { method, params: Lock } },
    TakeResult: { type: "object" },
  };
  const cwd = scratch({ "locks.json": { $defs } });
  const inputs = [{ input: "locks.json", id: "com.example/locks" }];
  await generate({ cwd, inputs, out: "out", reference: true, format: false });
  const page = readFiles(cwd)["out/locks/reference.md"];
  expect(page).toContain("object with (keys that match `^x-`: string)");
  expect(page).toContain("Other keys: not allowed.");
});

import { join } from "node:path";
import { parsers } from "prettier/plugins/markdown";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readFiles, repository, scratch } from "../support/folders.js";

/** Every node of a page's syntax tree. */
async function nodesOf(markdown) {
  const nodes = [await parsers.markdown.parse(markdown, {})];
  for (const node of nodes) nodes.push(...(node.children ?? []));
  return nodes;
}

async function pageWith(text, format) {
  const params = {
    type: "object",
    description: text,
    properties: { [text]: { description: text, enum: [text] } },
    required: [text],
  };
  const cwd = scratch({
    "shop.json": {
      title: text,
      description: text,
      $defs: {
        BuyRequest: {
          description: text,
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
  return nodesOf(readFiles(cwd)["out/shop/reference.md"]);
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
])("the text %j stays text", async (text, format) => {
  const nodes = await pageWith(text, format);
  expect(structure(nodes)).toEqual(structure(await pageWith("word", false)));
  const title = nodes.find(({ type }) => type === "heading");
  expect(title.children.map(({ value }) => value).join("")).toBe(
    text.replaceAll("\n", " "),
  );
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
  const nodes = await nodesOf(page);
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

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/folders.js";
import { ID, loadFiles, loadFrom, loadManifest } from "./loading.js";

const SAMPLE = {
  "ext/extension.json": { id: ID, schema: "./s.json" },
  "ext/s.json": { title: "S" },
};

test.each([
  ["ext", { id: ID, name: "sample" }],
  ["./ext/", { id: ID, name: "sample" }],
  ["ext\\extension.json", { id: ID, name: "sample" }],
  [
    { input: "ext", name: "other" },
    { id: ID, name: "other" },
  ],
  ["ext/s.json", { name: "s" }],
  [
    { input: "ext/s.json", id: "a.b/c.d" },
    { id: "a.b/c.d", name: "c.d" },
  ],
])("the input %j is %j", async (input, identity) => {
  const { source, document, said } = await loadFiles(SAMPLE, [input]);
  expect(said).toEqual([]);
  expect({ id: source.manifest.id, name: source.manifest.name }).toEqual(
    identity,
  );
  expect(document.value).toEqual({ title: "S" });
});

test.each([
  ["card.schema.json", "card"],
  ["My Schéma (2).yaml", "My-Schéma-2"],
  ["$$$.json", "schema"],
])("the document %s is named %s", async (file, name) => {
  expect((await loadFiles({ [file]: "{}" })).source.manifest.name).toBe(name);
});

test.each([
  ["m.yaml", `id: ${ID}\nschema: s.json`, "a manifest"],
  ["m.json", { name: "sample", schema: "s.json" }, "a manifest"],
  ["extension.json", { $defs: {} }, "a schema"],
  ["old.json", { id: "https://example.com/s", type: "object" }, "a schema"],
  [
    "bare.json",
    { $schema: "http://json-schema.org/schema#", id: "s" },
    "a schema",
  ],
  ["named.json", { name: "x", properties: { schema: {} } }, "a schema"],
])("%s holding %j is %s", async (file, content, kind) => {
  const { document, said } = await loadFiles({ [file]: content, "s.json": {} });
  expect(said).toEqual([]);
  expect(document.locate("").file).toBe(kind === "a schema" ? file : "s.json");
});

test.each([
  [["taks"], 'named "taks". Did you mean "tasks"?'],
  [["tasks "], 'Did you mean "tasks"?'],
  [["nothing"], "The built-ins are"],
  [["tasks:x"], 'tasks has no extra named "x".'],
  [["ext:x"], 'sample has no extra named "x". It has none.'],
  [
    ["ext/z.json"],
    'ext/z.json:1:1: error: Cannot read ext/z.json: no such file or directory. Did you mean "s.json"?',
  ],
  [["."], "The folder . holds no extension.json."],
  [["https://example.com/s.json"], "needs a pin"],
  [[{ input: "ext", id: "a/b" }], "--id is for a bare schema"],
  [
    [{ input: "ext/s.json", id: "notes" }],
    'ext/s.json:1:1: error: "notes" is not an extension identifier',
  ],
  [
    [{ input: "ext/s.json", name: "../up" }],
    '"../up" cannot name an output folder',
  ],
  [
    ["ext", { input: "ext/s.json", id: ID, name: "x" }],
    "is also that of ext/extension.json:2:3",
  ],
  [
    ["ext", { input: "ext/s.json", name: "Sample" }],
    '"Sample" clashes with "sample"',
  ],
  [
    [
      { input: "ext", name: "a-b" },
      { input: "ext/s.json", name: "a_b" },
    ],
    '"a_b" clashes with "a-b"',
  ],
])("the inputs %j are refused", async (inputs, cause) => {
  expect((await loadFiles(SAMPLE, inputs)).said).toEqual([
    expect.stringContaining(cause),
  ]);
});

test("a folder with two manifests is ambiguous", async () => {
  const { said } = await loadManifest({}, { "extension.yaml": "a: 1" });
  expect(said).toEqual([
    expect.stringContaining("holds extension.json and extension.yaml"),
  ]);
});

test("every input's errors are reported in one run", async () => {
  const { said } = await loadFiles(
    { "a.json": "{", "b.json": "[" },
    ["a.json", "b.json"],
    { core: "c.json" },
  );
  expect(said.map((line) => line.slice(0, 6))).toEqual([
    "c.json",
    "a.json",
    "b.json",
  ]);
});

test("a built-in's name wins over a folder, and a warning says so", async () => {
  const cwd = scratch({
    "tasks/extension.json": { id: ID, schema: "s.json" },
    "tasks/s.json": {},
  });
  const builtIn = await loadFrom(cwd, ["tasks"]);
  expect(builtIn.source.manifest.id).toBe("io.modelcontextprotocol/tasks");
  expect(builtIn.said).toEqual([
    expect.stringMatching(/^warning: .* write \.\/tasks\.$/),
  ]);
  expect((await loadFrom(cwd, ["./tasks"])).source.manifest.id).toBe(ID);
});

describe("the core", () => {
  const files = {
    ...SAMPLE,
    "base/extension.json": { schema: "../ext/s.json" },
  };

  test.each(["ext/s.json", "base", "base/extension.json"])(
    "can be %s",
    async (given) => {
      const { core, said } = await loadFiles(files, [], { core: given });
      expect(said).toEqual([]);
      expect(core).toMatchObject({
        manifest: { name: "core" },
        documents: [{ value: { title: "S" } }],
      });
    },
  );

  test("cannot be an extension", async () => {
    const { said } = await loadFiles(files, [], { core: "ext" });
    expect(said).toEqual([
      expect.stringContaining("describes an extension, not a core"),
    ]);
  });
});

describe("a manifest's schema", () => {
  test("may list files, which keep their order", async () => {
    const { source } = await loadManifest(
      { schema: ["b.yaml", ".\\sub\\a.json"] },
      { "sub/a.json": { title: "A" }, "b.yaml": "title: B" },
    );
    expect(source.documents.map(({ value }) => value.title)).toEqual([
      "B",
      "A",
    ]);
  });

  test.each(["@acme/spec/schema.json", "@acme/spec/dist/s.json"])(
    "may be %s, in an installed package",
    async (schema) => {
      const { document } = await loadManifest(
        { schema },
        {
          "node_modules/@acme/spec/package.json": {
            exports: { "./schema.json": "./dist/s.json" },
          },
          "node_modules/@acme/spec/dist/s.json": { title: "Packaged" },
        },
      );
      expect(document.value).toEqual({ title: "Packaged" });
    },
  );

  test.each([
    [
      "gone.json",
      "extension.json:1:28: error: Cannot read gone.json: no such file or directory.",
    ],
    [".", "it is a folder"],
    ["extension.json", "is a manifest, not a schema"],
    [["schema.json", "./schema.json"], "lists schema.json twice"],
  ])("cannot be %j", async (schema, cause) => {
    expect((await loadManifest({ schema })).said).toEqual([
      expect.stringContaining(cause),
    ]);
  });
});

describe("references", () => {
  const files = {
    "other.yaml": "title: Other",
    "broken.json": "{",
    "notes.txt": "{}",
  };

  test("open a file once, and every file looked for is recorded", async () => {
    const {
      source,
      document,
      cwd,
      files: seen,
    } = await loadManifest({}, files);
    const open = (name) => source.open(pathToFileURL(join(cwd, name)).href);
    expect(open("schema.json")).toBe(document);
    expect(open("other.yaml").value).toEqual({ title: "Other" });
    expect(open("other.yaml")).toBe(open("other.yaml"));
    expect(open("broken.json")).toBe("broken");
    expect(open("gone.json")).toBeUndefined();
    expect(seen).toContain(join(cwd, "gone.json"));
  });

  test("by $id see the sound schemas beside the first", async () => {
    const { source } = await loadManifest({}, files);
    expect(source.neighbours().map(({ value }) => value)).toEqual([
      { title: "Other" },
    ]);
  });
});

describe("a kit", () => {
  const kit = {
    files: ["code/main"],
    dependencies: { a: "^1" },
    extras: { db: { files: ["code/db.ts"], dependencies: { pg: "^8" } } },
  };
  const files = {
    "code/main/one.ts": "\uFEFFone\r\n",
    "code/main/deep/two.ts": "two",
    "code/main/.DS_Store": new Uint8Array([0xff]),
    "code/db.ts": "db",
  };
  const main = [
    { path: "main/deep/two.ts", text: "two" },
    { path: "main/one.ts", text: "one\n" },
  ];

  test("has the same paths whichever extras are chosen", async () => {
    expect((await loadManifest({ kit }, files)).source.kit).toEqual({
      files: main,
      languages: expect.objectContaining({ python: [] }),
      extras: [],
      suppliesHandlers: false,
      dependencies: { a: "^1" },
    });
    expect((await loadManifest({ kit }, files, ".:db")).source.kit).toEqual({
      files: [...main, { path: "db.ts", text: "db" }],
      languages: expect.objectContaining({ python: [] }),
      extras: ["db"],
      suppliesHandlers: false,
      dependencies: { a: "^1", pg: "^8" },
    });
  });

  test("given twice is one input, with the extras of both", async () => {
    const { cwd, source } = await loadManifest({ kit }, files, ".:db");
    const twice = await loadFrom(cwd, [".", "extension.json:db"]);
    expect(twice.said).toEqual([]);
    expect(twice.inputs.map(({ kit }) => kit)).toEqual([source.kit]);
  });

  test("suggests an extra for a mistyped one", async () => {
    const { said } = await loadManifest({ kit }, files, ".:bd");
    expect(said).toEqual([expect.stringMatching(/no extra named "bd"\. .*db/)]);
  });

  test("names a missing file at its entry", async () => {
    const { said } = await loadManifest({ kit: { files: ["gone.ts"] } });
    expect(said).toEqual([
      "extension.json:1:67: error: Cannot read gone.ts: no such file or directory.",
    ]);
  });
});

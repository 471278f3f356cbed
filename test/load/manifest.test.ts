import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { createReport } from "../../generator/diagnostics/report.js";
import { checkFormat } from "../../generator/load/conform.js";
import { createReader, readDocument } from "../../generator/load/reader.js";
import config from "../../schemas/config.schema.json" with { type: "json" };
import extension from "../../schemas/extension.schema.json" with { type: "json" };
import { repository } from "../support/folders.js";
import { lines, loadFiles, loadManifest } from "./loading.js";

const builtIns = readdirSync(join(repository, "schemas")).filter(
  (name) => !name.endsWith(".json"),
);

test.each(builtIns)(
  "the manifest of %s conforms, since no run checks it",
  async (name) => {
    const report = createReport();
    const document = readDocument(
      createReader(repository, report),
      join(repository, "schemas", name, "extension.json"),
    );
    await checkFormat(document, "extension", report);
    expect(lines(report.diagnostics)).toEqual([]);
  },
);

test.each([extension, config])(
  "the schema of the $title is valid, with no unknown keyword",
  (schema) => {
    const ajv = new Ajv({
      strictTypes: false,
      keywords: ["patternErrorMessage"],
    });
    expect(() => ajv.compile(schema)).not.toThrow();
  },
);

test.each([
  [
    { setings: {} },
    '1:51: error: The manifest has an unknown key, "setings". Did you mean "settings"?',
  ],
  [
    { settings: { both: "S" } },
    '1:63: error: "settings" has an unknown key, "both". The keys are server, client.',
  ],
  [
    { schema: undefined, shema: "s" },
    '1:28: error: The manifest has an unknown key, "shema". Did you mean "schema"?',
  ],
  [{ schema: undefined }, '1:1: error: The manifest needs the key "schema".'],
  [
    { schema: 3 },
    '1:28: error: "schema" must be a string or an object, not 3.',
  ],
  [{ schema: [] }, '1:28: error: "schema" must not be empty.'],
  [
    { schema: [{ sha256: "" }] },
    '1:38: error: Entry 1 of "schema" needs the key "source".',
  ],
  [
    { schema: { source: "s", sha256: "abc" } },
    '1:51: error: "sha256" cannot be "abc". A SHA-256 is 64 hexadecimal digits.',
  ],
  [
    { methods: { a: { results: "R" } } },
    '1:67: error: "results" must be a list, not "R". Write ["R"].',
  ],
  [
    { methods: { a: { results: ["R", "R"] } } },
    '1:82: error: "results" lists "R" twice.',
  ],
  [{ methods: { "": {} } }, '1:62: error: "methods" has an empty key.'],
  [
    { errors: { Locked: { code: "1" } } },
    '1:71: error: "code" must be a whole number, not "1".',
  ],
  [
    { clientMustDeclare: "no" },
    '1:51: error: "clientMustDeclare" must be true or false, not "no".',
  ],
  [
    { patches: [{ op: "ad", path: "" }] },
    '1:63: error: "op" must be one of add, remove, replace, move, copy, test, not "ad". Did you mean "add"?',
  ],
  [
    { patches: [{ op: "add", path: "" }] },
    '1:62: error: Entry 1 of "patches" needs the key "value".',
  ],
  [
    { patches: [{ op: "add", path: "", valu: 1 }] },
    '1:84: error: Entry 1 of "patches" has an unknown key, "valu". Did you mean "value"?',
  ],
])("a manifest with %j gets one message", async (keys, message) => {
  expect((await loadManifest(keys)).said).toEqual([
    `extension.json:${message}`,
  ]);
});

test("every error in a manifest is reported, in the file's order", async () => {
  const { said } = await loadManifest({
    id: 1,
    capabilities: {},
    bogus: 1,
    "x-team": 1,
  });
  expect(said).toEqual(
    ['"id"', '"capabilities"', '"bogus"'].map((key) =>
      expect.stringContaining(key),
    ),
  );
});

test("a manifest under another name is still taken for one when its schema key is misspelt", async () => {
  const { said } = await loadFiles({
    "m.json": { id: "a/b", shema: "s.json" },
  });
  expect(said).toEqual([expect.stringContaining('Did you mean "schema"?')]);
});

test.each(["a/b", "com.example/notes-v2", "io.x-1.Y/0_a.b", "dev.mcp/x"])(
  "%s is an identifier",
  async (id) => {
    expect((await loadManifest({ id })).said).toEqual([]);
  },
);

test.each([
  ["notes", "it has no prefix"],
  ["", "it has no prefix"],
  ["com.example/", "it has no name"],
  ["/notes", 'the label ""'],
  ["com..example/notes", 'the label ""'],
  ["1com.example/notes", 'the label "1com"'],
  ["com.example-/notes", 'the label "example-"'],
  ["com.ex_ample/notes", 'the label "ex_ample"'],
  ["com.example/a/b", "it has more than one slash"],
  ["com.example/notes.", 'its name "notes."'],
  ["com.example/notés", 'its name "notés"'],
])("%j is not an identifier", async (id, cause) => {
  expect((await loadManifest({ id })).said).toEqual([
    expect.stringContaining(
      `extension.json:1:2: error: "${id}" is not an extension identifier: ${cause}`,
    ),
  ]);
});

test.each([
  "",
  "..",
  "../x",
  "/x",
  "a\\b",
  "a b",
  "x.",
  "core",
  "Runtime",
  "co-re",
  "protocol.ts",
  "NUL",
  "x".repeat(101),
])("%j cannot be a name", async (name) => {
  expect((await loadManifest({ name })).said).toEqual([
    expect.stringMatching(
      /^extension.json:1:51: error: .* cannot name an output folder/,
    ),
  ]);
});

test.each([
  [{ id: undefined }, 'needs the key "id".'],
  [
    { id: undefined, name: "card", methods: {} },
    'needs the key "id", since it has "methods".',
  ],
  [{ id: "com.example/core" }, '"core" cannot name an output folder'],
])("a manifest with %j is refused", async (keys, cause) => {
  expect((await loadManifest(keys)).said).toEqual([
    expect.stringContaining(cause),
  ]);
});

test.each([
  ["manifest", extension.properties],
  ["manifest", extension.properties.methods.additionalProperties.properties],
  ["output", config.properties],
])("docs/%s.md has a row for every key", (page, properties) => {
  const text = readFileSync(join(repository, "docs", `${page}.md`), "utf8");
  const missing = Object.keys(properties).filter(
    (key) => !text.includes(`\n| \`${key}\``),
  );
  expect(missing.filter((key) => key !== "$schema")).toEqual([]);
});

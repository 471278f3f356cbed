import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { createReport } from "../../generator/diagnostics/report.js";
import { parseDocument } from "../../generator/load/document.js";
import { repository } from "../support/folders.js";
import { lines, loadFiles } from "./loading.js";

function parse(file, content) {
  const report = createReport();
  const document = parseDocument(
    { path: join(repository, file), file, bytes: Buffer.from(content) },
    report,
  );
  return { document, said: lines(report.diagnostics) };
}

describe("a file as people save it", () => {
  const clean = readFileSync(
    join(repository, "schemas/notes/schema.json"),
    "utf8",
  );
  const value = JSON.parse(clean);
  const yaml = stringify(value, { blockQuote: "literal" });

  test.each([
    ["with a byte-order mark", "s.json", `\uFEFF${clean}`],
    ["with CRLF", "s.json", clean.replaceAll("\n", "\r\n")],
    [
      "with comments",
      "s.jsonc",
      `// Notes\n${clean.replace("{", "{ /* all */")}`,
    ],
    ["with trailing commas", "s.json", clean.replace(/"(\n\s*[}\]])/g, '",$1')],
    ["as YAML", "s.yaml", yaml],
    [
      "as YAML from Windows",
      "S.YML",
      `\uFEFF---\n${yaml}`.replaceAll("\n", "\r\n"),
    ],
    ["as YAML with lone CRs", "s.yaml", yaml.replaceAll("\n", "\r")],
    ["under an awkward path", "my schémas #1/100% ü?.json", clean],
  ])("%s has the clean file's value", async (_, name, text) => {
    const { document, said } = await loadFiles({ [name]: text });
    expect(said).toEqual([]);
    expect(document.value).toStrictEqual(value);
  });
});

test("any JSON value reads as JSON.parse reads it, in both formats", () => {
  const agrees = fc.property(
    fc.jsonValue({ stringUnit: "binary" }),
    (sample) => {
      const text = JSON.stringify(sample);
      for (const file of ["s.json", "s.yaml"]) {
        expect(JSON.stringify(parse(file, text).document.value)).toBe(text);
      }
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test.each([
  ["s.json", '{"__proto__": {"a": 1}, "constructor": 2}'],
  ["s.yaml", "__proto__: {a: 1}\nconstructor: 2"],
])("%s keeps __proto__ as a key", (file, text) => {
  const { value } = parse(file, text).document;
  expect(Object.keys(value)).toEqual(["__proto__", "constructor"]);
  expect(value.a).toBeUndefined();
});

test.each([
  ["a: &x {b: 1}\nc: *x", { a: { b: 1 }, c: { b: 1 } }],
  [
    "a: &x {b: 1, c: 1}\nd: {c: 2, <<: *x}",
    { a: { b: 1, c: 1 }, d: { b: 1, c: 2 } },
  ],
  ["<<: [{a: 1}, {a: 2, b: 2}]\n'<<': 3", { a: 1, b: 2, "<<": 3 }],
  [
    "a: [no, on, 2026-07-28, ~, 0x10]",
    { a: ["no", "on", "2026-07-28", null, 16] },
  ],
  ["1.0: a\nnull: b\ntrue:", { "1.0": "a", null: "b", true: null }],
  ["a: |\r\n  one\r\n  two\r\n", { a: "one\ntwo\n" }],
])("the YAML %j is read as JSON", (text, value) => {
  expect(parse("s.yaml", text).document.value).toStrictEqual(value);
});

test.each([
  ["s.json", "", "1:1: error: The file is empty"],
  ["models.py", "import pydantic", "1:1: error: A Python file cannot be read"],
  [
    "s.json",
    '{\n  "a": 1\n  "b": 2\n}',
    '3:3: error: Invalid JSON: expected a comma, but found "b"',
  ],
  [
    "s.json",
    '{\r\n  "a": [1',
    '2:10: error: Invalid JSON: expected a closing "]", but the file ends',
  ],
  ["s.json", "{'a': 1}", "1:2: error: Invalid JSON: unexpected 'a'"],
  ["s.json", '{"a":\u00A01}', "1:6: error: Invalid JSON: unexpected <U+00A0>1"],
  [
    "s.json",
    '{"pattern": "\\d"}',
    "1:13: error: Invalid JSON: this string has an unknown escape",
  ],
  ["s.json", "{} {}", "1:4: error: Invalid JSON: expected the end of the file"],
  ["s.json", '{"a": NaN}', "1:7: error: Invalid JSON: unexpected NaN"],
  ["s.json", '{"a": 1e999}', "1:7: error: This number reads as Infinity"],
  ["s.json", '{"a": 1,\r"a": 2}', '2:1: error: The key "a" appears twice'],
  [
    "s.json",
    Buffer.from('{\n"a": "é"}', "latin1"),
    "2:7: error: The file is not UTF-8",
  ],
  [
    "s.json",
    Buffer.from("\uFEFF{}", "utf16le"),
    "1:1: error: The file is not UTF-8",
  ],
  ["s.json", Buffer.from("{}", "utf16le"), "1:2: error: The file is not UTF-8"],
  ["s.yaml", "a: 1\nb: 2\na: 3", '3:1: error: The key "a" appears twice'],
  ["s.yaml", "a: .nan", "1:4: error: This number reads as NaN"],
  ["s.yaml", "a:\n\tb: 1", "2:1: error: Invalid YAML: Tabs are not allowed"],
  ["s.yaml", "a: !!binary aGk=", "1:4: error: Invalid YAML: Unresolved tag"],
  ["s.yaml", "a: !!js/function f", "1:4: error: Invalid YAML: Unresolved tag"],
  ["s.yaml", "%YAML 1.1\n---\na: yes", "1:1: error: The file is YAML 1.1"],
  ["s.yaml", "[a]: 1", "1:1: error: Invalid YAML: A key must be text"],
  [
    "s.yaml",
    "a: 1\n---\nb: 2",
    "2:1: error: The file holds a second YAML document",
  ],
  ["s.yaml", "a: *x", "1:4: error: The alias *x has no anchor"],
  ["s.yaml", "a: &x [*x]", "1:8: error: The alias *x is inside its own anchor"],
  ["s.yaml", "<<: 1", "1:5: error: Only a mapping can be merged"],
])("%s holding %j is refused at the place", (file, content, start) => {
  const { document, said } = parse(file, content);
  expect(document).toBeUndefined();
  expect(said).toEqual([expect.stringContaining(`${file}:${start}`)]);
});

test.each([
  [
    "s.json",
    '\uFEFF{\r\n  "a/b": [\r\n    1,\r\n    { "c": 2 }]}',
    [2, 3],
    [4, 5],
    [4, 7],
  ],
  [
    "s.yaml",
    `# ${"long ".repeat(40)}\na/b:\n  - 1\n  - c: 2`,
    [2, 1],
    [4, 5],
    [4, 5],
  ],
])(
  "a member of %s stands at its key, and a missing one at its parent",
  (file, text, list, item, key) => {
    const { locate } = parse(file, text).document;
    const places = ["/a~1b", "/a~1b/1", "/a~1b/1/c", "/a~1b/7/c"].map(locate);
    expect(places.map(({ line, column }) => [line, column])).toEqual([
      list,
      item,
      key,
      list,
    ]);
  },
);

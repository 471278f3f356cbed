import { expect, test } from "vitest";
import { createReport } from "../../generator/diagnostics/report.js";
import { parseDocument } from "../../generator/load/document.js";

/** Parses a text in which `_` stands for a no-break space. */
function parse(file: string, text: string) {
  const report = createReport();
  const bytes = Buffer.from(text.replaceAll("_", "\u00a0"));
  const value = parseDocument({ path: `/${file}`, file, bytes }, report)?.value;
  const diagnostics = report.diagnostics.map(
    ({ at, message }) => `${at.line}:${at.column} ${message}`,
  );
  return { value, diagnostics };
}

test.each([
  ["a.json", "```json\n{}\n```\n", 1],
  ["a.json", "Here it is:\n\n```\n{}\n```", 3],
  ["a.json", "{}\n```", 2],
  ["a.yaml", "```yaml\ntype: string\n```\n", 1],
  ["a.yaml", "~~~yaml\ntype: string\n~~~\n", 1],
])("a Markdown fence is named in %s: %j", (file, text, line) => {
  expect(parse(file, text).diagnostics).toEqual([
    `${line}:1 This line is a Markdown code fence.`,
  ]);
});

test.each([
  ["a:\n__b: 1", "2:1"],
  ["a:\n  b: 1\n _c: 1", "3:2"],
  ["a:\n  type:_string", "2:8"],
  ["a: 1\nb:_2\nc: 3", "2:3"],
  ["a: _b", "1:4"],
  ["a: b_", "1:5"],
  ["a: b_# note", "1:5"],
  ["a:\n  -_b", "2:4"],
  ["a: [b,_c]", "1:7"],
  ['a: "b"_', "1:7"],
])("a no-break space that YAML would misread is named: %j", (text, place) => {
  expect(parse("a.yaml", text).diagnostics).toEqual([
    expect.stringMatching(`^${place} .*no-break.*U\\+00A0`),
  ]);
});

test("a no-break space or a fence in text is kept", () => {
  const text = 'a: 10_km away_\nb: "_"\nc: |\n  _x\n  ```\n# _';
  expect(parse("a.yaml", text).value).toEqual({
    a: "10\u00a0km away\u00a0",
    b: "\u00a0",
    c: "\u00a0x\n```\n",
  });
});

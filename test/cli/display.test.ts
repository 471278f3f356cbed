import { expect, test } from "vitest";
import { excerpt, preview, truncate } from "../../generator/text/display.js";

test.each([
  ["abc", 3, "abc"],
  ["abcd", 3, "abc…"],
  ["a😀b", 3, "a😀…"],
  ["ab😀", 3, "ab…"],
])("%s cut to %i is %s", (text, length, cut) => {
  expect(truncate(text, length)).toBe(cut);
});

test("an excerpt is one line, and a preview keeps a value's spaces", () => {
  expect(excerpt(" a\n  b ")).toBe("a b");
  expect(preview("a  b")).toBe('"a  b"');
});

import { expect, test } from "vitest";
import { findText } from "../../generator/tools/diff/compare/patterns.js";
import { createRandom } from "../support/random-schemas.js";

const LETTERS = ["a", "b", "-", "\n"];

/** Every text of up to four of those letters. */
const TEXTS = [0, 1, 2, 3].reduce(
  (texts) => [
    "",
    ...texts.flatMap((text) => LETTERS.map((letter) => letter + text)),
  ],
  [""],
);

function makePattern(random, depth = 2) {
  const { pick, times, oneIn } = random;
  const group = () =>
    `(?:${times(1, 2, () => makePattern(random, depth - 1)).join("|")})`;
  const atom = () =>
    (depth > 0 && oneIn(4)
      ? group()
      : pick(["a", "b", "[ab]", "[^a]", ".", "\\w", "-"])) +
    pick(["", "", "*", "+", "?", "{1,2}"]);
  const lookahead =
    depth === 2 && oneIn(3)
      ? `(?${pick(["!", "="])}${makePattern(random, 0)})`
      : "";
  return (
    (oneIn(2) ? `^${lookahead}` : "") +
    times(0, 2, atom).join("") +
    pick(["", "$"])
  );
}

test("a text that tells two random patterns apart is found wherever RegExp knows one", () => {
  const random = createRandom(4);
  const seen = { none: 0, found: 0 };
  for (
    let round = 0;
    round < Number(process.env.DIFF_SEEDS ?? 1) * 150;
    round++
  ) {
    const [one, other] = [makePattern(random), makePattern(random)];
    const differs = (text) =>
      new RegExp(one, "u").test(text) && !new RegExp(other, "u").test(text);
    const answer = findText({ all: [one], notAll: [other] });
    seen[answer === "none" ? "none" : "found"]++;
    if (answer === "none")
      expect(TEXTS.filter(differs), `${one} ${other}`).toEqual([]);
    else
      expect(
        differs(answer.text),
        `${one} ${other} ${JSON.stringify(answer)}`,
      ).toBe(true);
  }
  expect(Math.min(seen.none, seen.found)).toBeGreaterThan(20);
});

test.each([
  ["a backreference", "^(a+)\\1$"],
  ["a word boundary", "\\ba"],
  ["a lookbehind", "(?<=a)b"],
  ["exponentially many states", "^[ab]*a[ab]{30}$"],
])("a pattern with %s is not decided", (_, pattern) => {
  expect(findText({ all: [pattern], notAll: ["^c"] })).toBe("unknown");
});

import { RegExpParser, type AST } from "@eslint-community/regexpp";
import type { Report } from "../../../diagnostics/report.js";
import { cached } from "../../../model/cached.js";
import { listModules } from "../../../model/lookup.js";
import type { Model } from "../../../model/model.js";
import { choosePatternFlags } from "../../../model/patterns.js";
import { listDescendants } from "../../../model/schema.js";

/** A JavaScript pattern for Python's `re`, under its flag `ASCII`. */
type Translation = {
  python: string;
  /** Whether it matches UTF-16 units, as a pattern without the flag `u` does. */
  units: boolean;
};

/** Its message names what Python's `re` cannot do as JavaScript does. */
class Untranslatable extends Error {}

/** The largest count that Python takes. No text is that long. */
const MOST_REPEATS = 2 ** 32 - 2;

export function reportUntranslatable(model: Model, report: Report): void {
  const definitions = listModules(model).flatMap((each) => each.definitions);
  for (const part of definitions.flatMap(({ schema }) =>
    listDescendants(schema),
  )) {
    const { at, pattern = [], patternProperties = {} } = part;
    for (const source of Object.keys(patternProperties).concat(pattern)) {
      try {
        translatePattern(source);
      } catch (error) {
        if (!(error instanceof Untranslatable)) throw error;
        report.error(
          at,
          `The pattern ${JSON.stringify(source)} has ${error.message}, which Python cannot match as JavaScript does.`,
          "Write the pattern without it.",
        );
      }
    }
  }
}

export function translatePattern(source: string): Translation {
  const unicode = choosePatternFlags(source) === "u";
  const pattern = new RegExpParser().parsePattern(source, 0, source.length, {
    unicode,
  });
  const groups: AST.CapturingGroup[] = [];
  const either = ({ alternatives }: { alternatives: AST.Alternative[] }) =>
    alternatives.map(({ elements }) => elements.map(write).join("")).join("|");

  function write(node: AST.Element): string {
    switch (node.type) {
      case "Character":
        return character(node.value, /[\\^$.*+?()[\]{}|]/);
      case "CharacterSet":
      case "CharacterClass":
      case "ExpressionCharacterClass":
        return characterSet(node.raw, unicode);
      case "Group":
        if (node.modifiers) throw new Untranslatable("a group with flags");
        return `(?:${either(node)})`;
      case "CapturingGroup":
        groups.push(node);
        return `(${either(node)})`;
      case "Quantifier": {
        if (node.min > MOST_REPEATS)
          throw new Untranslatable("too large a count");
        const element = write(node.element);
        const marks = node.raw.slice(node.element.raw.length);
        return (
          (node.element.type === "Assertion" ? `(?:${element})` : element) +
          (node.max > MOST_REPEATS ? marks.replace(/,\d+/, ",") : marks)
        );
      }
      case "Backreference": {
        const group = [node.resolved]
          .flat()
          .find((each) => each.end <= node.start);
        if (!group || node.ambiguous)
          throw new Untranslatable(
            "a backreference to a group that is not before it",
          );
        if (!keepsCapture(group) || isInside(node, "lookbehind"))
          throw new Untranslatable(
            "a backreference with a repeated group or a lookaround",
          );
        // A group that took no part matches the empty text in JavaScript, and fails in Python.
        const number = groups.indexOf(group) + 1;
        if (number > 99)
          throw new Untranslatable("a backreference past the 99th group");
        return `(?(${number})\\${number})`;
      }
      case "Assertion":
        switch (node.kind) {
          case "start":
            return "^";
          case "end":
            return "\\Z";
          case "word":
            // Python's \B does not match the empty text.
            return node.negate ? "(?!\\b)" : "\\b";
          case "lookahead":
            return `(?${node.negate ? "!" : "="}${either(node)})`;
          case "lookbehind":
            if (widthOf(node) === undefined)
              throw new Untranslatable("a lookbehind of varying length");
            return `(?<${node.negate ? "!" : "="}${either(node)})`;
        }
    }
  }
  return { python: either(pattern), units: !unicode };
}

function isInside({ parent }: AST.Node, kind: string): boolean {
  return (
    !!parent &&
    (("kind" in parent && parent.kind === kind) || isInside(parent, kind))
  );
}

/** JavaScript forgets a capture with each repetition, and Python keeps the last one. */
function keepsCapture({ parent }: AST.Node): boolean {
  if (!parent) return true;
  const forgets =
    parent.type === "Assertion" ||
    (parent.type === "Quantifier" && parent.max > 1);
  return !forgets && keepsCapture(parent);
}

/** How many characters each of the alternatives matches, if that is one number. */
function widthOf({
  alternatives,
}: {
  alternatives: AST.Alternative[];
}): number | undefined {
  const width = (node: AST.Element): number => {
    if (node.type === "Assertion") return 0;
    if (node.type === "Quantifier")
      return node.min === node.max ? node.min * width(node.element) : NaN;
    return "alternatives" in node ? (widthOf(node) ?? NaN) : 1;
  };
  const [first, ...others] = alternatives.map(({ elements }) =>
    elements.reduce((sum, each) => sum + width(each), 0),
  );
  return Number.isNaN(first) || others.some((each) => each !== first)
    ? undefined
    : first;
}

function character(code: number, special: RegExp): string {
  const text = String.fromCodePoint(code);
  if (/[ -~]/.test(text)) return special.test(text) ? `\\${text}` : text;
  const [letter, digits] =
    code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${letter}${code.toString(16).padStart(digits, "0")}`;
}

/** Lists the characters that JavaScript itself finds in a set, so that `\s`, `.` and `\p{…}` mean the same. */
function characterSet(source: string, unicode: boolean): string {
  if (/^\\[dDwW]$/.test(source)) return source;
  const ranges = rangesOf(`${unicode ? "u" : ""}/${source}`);
  const last = unicode ? 0x10ffff : 0xffff;
  if (ranges.length === 0) return "(?:(?!)x)";
  // The ends of the ranges, or of the gaps between them where the set runs to the last character.
  const isNegated =
    ranges.at(-1) === last + 1 && ranges.length > 2 && ranges[0] === 0;
  const ends = isNegated ? ranges.slice(1, -1) : ranges;
  let members = "";
  for (let index = 0; index < ends.length; index += 2) {
    const [from = 0, past = 0] = ends.slice(index, index + 2);
    const both = new Set(
      [from, past - 1].map((code) => character(code, /[\\^\-[\]&~|]/)),
    );
    members += [...both].join("-");
  }
  return `[${isNegated ? "^" : ""}${members}]`;
}

/** For `FLAGS/SET`, the first character of each of its ranges, and the one past the last. */
const rangesOf = cached((key: string): number[] => {
  const [flags = "", source] = key.split(/\/(.*)/s);
  const set = new RegExp(`^${source ?? ""}$`, flags);
  const past = flags ? 0x110000 : 0x10000;
  // A set that names only ASCII treats all the characters after it alike.
  const scanned = /[^ -~]|\\[sSpPux0-7]|^\.$/.test(source ?? "") ? past : 0x81;
  const ends: number[] = [];
  for (let code = 0; code < scanned; code++) {
    const isInRange = ends.length % 2 === 1;
    if (set.test(String.fromCodePoint(code)) !== isInRange) ends.push(code);
  }
  return ends.length % 2 === 1 ? [...ends, past] : ends;
});

import {
  RegExpParser,
  visitRegExpAST,
  type AST,
} from "@eslint-community/regexpp";
import { choosePatternFlags, escapePattern } from "../../model/patterns.js";
import { rewritePattern } from "../../text/rewrite-pattern.js";

/** Why a pattern cannot be read. `cause` ends a sentence that starts with the pattern. */
export type UnreadablePattern = { cause: string; fix: string };

const POSIX_CLASSES = new Map([
  ["alnum", "A-Za-z0-9"],
  ["alpha", "A-Za-z"],
  ["ascii", "\\x00-\\x7F"],
  ["blank", " \\t"],
  ["cntrl", "\\x00-\\x1F\\x7F"],
  ["digit", "0-9"],
  ["graph", "!-~"],
  ["lower", "a-z"],
  ["print", " -~"],
  ["punct", "!-/:-@\\[-`{-~"],
  ["space", "\\s"],
  ["upper", "A-Z"],
  ["word", "\\w"],
  ["xdigit", "0-9A-Fa-f"],
]);

/**
 * Syntax from other languages, and how JavaScript writes it. Each is tried
 * where foreign syntax was found.
 */
const SPELLINGS: [foreign: RegExp, javaScript: string][] = [
  [/^\\A/, "^"],
  [/^\\[Zz]/, "$"],
  [/^\\a/, "\\x07"],
  [/^\\e/, "\\x1B"],
  [/^\\h/, "[ \\t]"],
  [/^\\H/, "[^ \\t]"],
  [/^\\R/, "(?:\\r\\n|[\\n\\r])"],
  [/^\\x\{(\w+)\}/, "\\u{$1}"],
  [/^\\U0*([\dA-Fa-f]{1,6})/, "\\u{$1}"],
  [/^\\([pP])([A-Z])/, "\\$1{$2}"],
  [/^\\([pP])\{(?:Is)?([A-Z][a-z]{2,})\}/, "\\$1{Script=$2}"],
  [/^\{,(\d+)\}/, "{0,$1}"],
];

/** Advice for a pattern that does not compile, by what it holds. */
const ADVICE: [foreign: RegExp, fix: string][] = [
  [/\(\?P[<=]/, "Write a named group as (?<name>…), and its use as \\k<name>."],
  [/\(\?[a-z]+[):]/, "A pattern takes no flags. Write [Aa] for either case."],
  [
    /\(\?>|[*+?}]\+/,
    "JavaScript has no atomic group or possessive repetition.",
  ],
];

/**
 * Spells a pattern so that it compiles with the Unicode flag, as JSON Schema
 * asks. Many real ones, such as `[\w\-\_]`, compile only without the flag,
 * and other validators would refuse them or read them in their own way.
 */
export function toUnicodePattern(written: string): string {
  const pattern = dropNeedlessEscapes(written);
  if (choosePatternFlags(pattern)) return pattern;
  return rewritePattern(pattern, (node, text) => {
    if (node.type === "Character") return spellCharacter(node);
    // With the flag, a lookahead can be repeated only inside a group.
    const isRepeatedLookahead =
      node.type === "Assertion" && node.parent.type === "Quantifier";
    return isRepeatedLookahead ? `(?:${text})` : text;
  });
}

function spellCharacter({ raw, value, parent }: AST.Character): string {
  if (/^\\(?:[bfnrtv]|c[A-Za-z]|x\w\w|u\w{4})$/.test(raw)) return raw;
  const character = String.fromCharCode(value);
  const isInSet = parent.type.startsWith("CharacterClass");
  if (isInSet && character === "-") return "\\-";
  if (raw === character) {
    const isSpecial = isInSet ? raw === "\\" : "\\{}]".includes(raw);
    return isSpecial ? `\\${raw}` : raw;
  }
  // A bare digit could become part of the backreference before it.
  return /[ -/:-~]/.test(character)
    ? escapePattern(character)
    : `\\u${value.toString(16).padStart(4, "0")}`;
}

/**
 * A needless escape such as `\_` switches the Unicode flag off, and with it
 * `\p{L}` and `\u{e9}`. A pattern that has both loses the needless escapes.
 */
function dropNeedlessEscapes(pattern: string): string {
  if (!/\\[pPu]\{/.test(pattern) || choosePatternFlags(pattern)) return pattern;
  let bare = pattern;
  for (const { raw, start, end, parent } of listCharacters(pattern).reverse()) {
    const isNeeded = raw === "\\-" && parent.type.startsWith("CharacterClass");
    if (/^\\[^A-Za-z\d^$\\.*+?()[\]{}|/]$/.test(raw) && !isNeeded)
      bare = bare.slice(0, start) + raw.slice(1) + bare.slice(end);
  }
  return choosePatternFlags(bare) ? bare : pattern;
}

/** Finds what does not compile, and what JavaScript would compile to something that its author did not mean. */
export function diagnosePattern(
  written: string,
): UnreadablePattern | undefined {
  try {
    new RegExp(written, choosePatternFlags(written));
  } catch (error) {
    const cause = (error as SyntaxError).message.replace(/^.*: /s, "");
    return {
      cause: `is not a valid regular expression: ${cause}`,
      fix:
        ADVICE.find(([foreign]) => foreign.test(written))?.[1] ??
        "Write it in JavaScript's syntax.",
    };
  }
  const pattern = dropNeedlessEscapes(written);
  for (const character of listCharacters(pattern)) {
    const [foreign, fix] = findForeignSyntax(character, pattern) ?? [];
    if (foreign && fix) {
      const cause = `uses ${foreign} in a way that JavaScript does not understand`;
      return { cause, fix };
    }
  }
  return undefined;
}

/** The parts of a pattern that JavaScript reads as one plain character, in order. */
function listCharacters(pattern: string): AST.Character[] {
  const unicode = choosePatternFlags(pattern) === "u";
  const tree = new RegExpParser().parsePattern(pattern, 0, pattern.length, {
    unicode,
  });
  const characters: AST.Character[] = [];
  visitRegExpAST(tree, { onCharacterEnter: (node) => characters.push(node) });
  return characters;
}

/** The syntax of another language that starts at a plain character, and what to write. */
function findForeignSyntax(
  { raw, value, start, parent }: AST.Character,
  pattern: string,
): [foreign: string, fix: string] | undefined {
  const rest = pattern.slice(start);
  const set = parent.type === "CharacterClassRange" ? parent.parent : parent;
  const isInSet = set.type === "CharacterClass";
  const isLetter = /^\\[A-Za-z]$/.test(raw) && value === raw.charCodeAt(1);
  if (isLetter || (!isInSet && /^\{,\d+\}/.test(rest))) {
    for (const [syntax, javaScript] of SPELLINGS) {
      const [foreign] = syntax.exec(rest) ?? [];
      if (foreign)
        return [foreign, `Write ${foreign.replace(syntax, javaScript)}.`];
    }
    return [
      raw,
      "Write it in JavaScript's Unicode syntax. For the letter itself, remove the backslash.",
    ];
  }
  if (!isInSet) {
    // JavaScript ends the class of `[]a]` at once, and takes the last bracket for a letter.
    const sequence = parent.type === "Quantifier" ? parent.parent : parent;
    const followsEmptyClass =
      sequence.type === "Alternative" &&
      sequence.elements.some(
        (one) => one.start < start && /^\[\^?\]$/.test(one.raw),
      );
    return raw === "]" && followsEmptyClass
      ? ["a ] at the start of a class", "Write \\]."]
      : undefined;
  }
  const [posix, name = ""] = /^\[:\^?([a-z]+):\]/.exec(rest) ?? [];
  if (posix) {
    const members = POSIX_CLASSES.get(name) ?? "its characters";
    return [posix, `Write ${members} in place of [:${name}:].`];
  }
  if (rest.startsWith("&&"))
    return ["&&", "Use a lookahead, as in (?![aeiou])[a-z]."];
  const inner = pattern.slice(start, set.end);
  return /^\[[^\\]{2,}\]$/.test(inner) && pattern[set.end] === "]"
    ? ["a class inside a class", "Write one class, or use a lookahead."]
    : undefined;
}

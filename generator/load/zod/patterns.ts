// A pattern in JSON Schema has no flags, and reads a text by code points. This
// writes a JavaScript regular expression so that it means the same there.
import {
  RegExpParser,
  visitRegExpAST,
  type AST,
} from "@eslint-community/regexpp";
import { once } from "../../model/cached.js";

/** A part of a pattern that matches one character. */
type Atom = AST.Character | AST.CharacterClass | AST.CharacterSet;

const LINE_BREAK = "[\\n\\r\\u2028\\u2029]";

/** The characters that have another case. Unicode has none past its second plane. */
const casedCharacters = once(() =>
  Array.from({ length: 0x20000 }, (_, code) =>
    String.fromCodePoint(code),
  ).filter((one) => one.toLowerCase() !== one || one.toUpperCase() !== one),
);

/** The pattern that matches what an expression does. Undefined if a flag cannot be written out. */
export function removeFlags({ source, flags }: RegExp): string | undefined {
  if (!/[imsvy]/.test(flags)) return source;
  if (flags.includes("v")) return undefined;
  const { atoms, assertions, references } = parse(source, flags);
  const foldsWords = flags.includes("u") && assertions.some(isWordBoundary);
  if (flags.includes("i") && (references.length > 0 || foldsWords))
    return undefined;

  let pattern = source;
  const nodes = [...atoms, ...assertions].sort((a, b) => b.start - a.start);
  for (const node of nodes) {
    const written = rewrite(node, flags);
    pattern = pattern.slice(0, node.start) + written + pattern.slice(node.end);
  }
  return flags.includes("y") ? `^(?:${pattern})` : pattern;
}

function parse(source: string, flags: string) {
  const tree = new RegExpParser().parsePattern(source, 0, source.length, {
    unicode: flags.includes("u"),
  });
  const atoms: Atom[] = [];
  const assertions: AST.BoundaryAssertion[] = [];
  const references: AST.Backreference[] = [];
  const addAtom = (node: Atom) => {
    if (!node.parent.type.startsWith("CharacterClass")) atoms.push(node);
  };
  visitRegExpAST(tree, {
    onCharacterEnter: addAtom,
    onCharacterClassEnter: addAtom,
    onCharacterSetEnter: addAtom,
    onAssertionEnter(node) {
      if (!("alternatives" in node)) assertions.push(node);
    },
    onBackreferenceEnter: (node) => references.push(node),
  });
  return { atoms, assertions, references };
}

function isWordBoundary({ kind }: AST.BoundaryAssertion): boolean {
  return kind === "word";
}

function rewrite(node: Atom | AST.BoundaryAssertion, flags: string): string {
  if (node.type === "Assertion") {
    if (!flags.includes("m") || isWordBoundary(node)) return node.raw;
    return `(?${node.kind === "start" ? "<" : ""}=${node.raw}|${LINE_BREAK})`;
  }
  if (node.raw === "." && flags.includes("s")) return "[\\s\\S]";
  return flags.includes("i") ? foldCase(node, flags) : node.raw;
}

/** Writes out what the flag `i` changes in an atom. The engine is asked, since case has many exceptions. */
function foldCase(atom: Atom, flags: string): string {
  const unicode = flags.includes("u") ? "u" : "";
  const exact = new RegExp(`^${atom.raw}$`, unicode);
  const folded = new RegExp(`^${atom.raw}$`, `i${unicode}`);
  const changed = casedCharacters().filter(
    (one) => exact.test(one) !== folded.test(one),
  );
  const [first] = changed;
  if (first === undefined) return atom.raw;
  const more = writeRanges(changed);
  if (atom.type === "CharacterClass") {
    const members = atom.elements.map(({ raw }) => (raw === "-" ? "\\-" : raw));
    return `[${atom.negate ? "^" : ""}${members.join("")}${more}]`;
  }
  return folded.test(first)
    ? `[${atom.raw}${more}]`
    : `(?:(?![${more}])${atom.raw})`;
}

/** Characters in ascending order as the members of a class, such as `A-Z`. */
function writeRanges(characters: string[]): string {
  const codes = characters.map((one) => one.codePointAt(0) ?? 0);
  const write = (code: number, index: number) => {
    const isInside =
      codes[index - 1] === code - 1 && codes[index + 1] === code + 1;
    return isInside ? "-" : String.fromCodePoint(code);
  };
  return codes.map(write).join("").replace(/-+/g, "-");
}

/**
 * Whether an expression that lacks the flag `u` may match other texts with it.
 * Without it an emoji is two characters, which matters to `.{3}` but not to `.+`.
 */
export function dependsOnUnicode({ source, flags }: RegExp): boolean {
  if (/[uv]/.test(flags)) return false;
  const { atoms } = parse(source, flags);
  if (atoms.some(isReadDifferently)) return true;
  const consumed = atoms.filter((atom) => !isInLookaround(atom));
  // A lookahead that only bounds the length of ASCII text never meets an emoji.
  if (/^\^.*\$$/.test(source) && !consumed.some(takesHalves)) return false;

  let followsHalf = false;
  for (const atom of atoms) {
    const { min, max } =
      atom.parent.type === "Quantifier" ? atom.parent : { min: 1, max: 1 };
    if (takesHalves(atom)) {
      const isAtEdge = atom.start === 0 || atom.end === source.length;
      if (min > 1 || (max !== Infinity && !isAtEdge)) return true;
      // Two atoms in a row could each take one half.
      if (min === 1 && followsHalf) return true;
    }
    if (min > 0) followsHalf = takesHalves(atom);
  }
  return false;
}

/** Whether an atom matches one half of a character that JavaScript stores as two. */
function takesHalves(atom: Atom): boolean {
  if (atom.type === "Character") return false;
  return new RegExp(atom.raw).test("\ud83d");
}

/** Whether the flag `u` changes what an atom is, as in `\p{L}`, `[😀]` and `😀+`. */
function isReadDifferently(atom: Atom): boolean {
  const isHalf = (code: number) => code >= 0xd800 && code <= 0xdfff;
  if (atom.type === "Character") {
    const isRepeated = atom.parent.type === "Quantifier";
    return /^\\[pPu]$/.test(atom.raw) || (isRepeated && isHalf(atom.value));
  }
  if (atom.type === "CharacterSet") return false;
  return atom.elements.some((member) => {
    const last = member.type === "CharacterClassRange" ? member.max : member;
    return (
      last.type === "Character" &&
      (last.value >= 0xd800 || isReadDifferently(last)) &&
      (member !== last || last.value <= 0xdfff)
    );
  });
}

function isInLookaround({ parent }: AST.Node): boolean {
  return !!parent && (parent.type === "Assertion" || isInLookaround(parent));
}

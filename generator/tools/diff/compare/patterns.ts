import { createRequire } from "node:module";
import type * as Refa from "refa";
import { cached, once } from "../../../model/cached.js";

// Compares regular expressions by the texts that they match, as finite automata.

/** The texts that match every pattern of `all`, and that fail one of `notAll` if that is given. */
export type TextQuery = {
  all: string[];
  notAll?: string[];
  /** The lengths to consider. */
  least?: number;
  most?: number;
};

/** A shortest such text, or that there is none, or that the patterns are beyond automata. */
export type TextAnswer = { text: string } | "none" | "unknown";

/** An automaton can have exponentially many states, so it is given up at this size. */
const MOST_STATES = 4000;

/** A longer limit on the length is left out, since it takes a state for each character. */
const LONGEST_COUNTED = 256;

// It is loaded on first use, since it is large and few changes concern a pattern.
const loadRefa = once(
  () => createRequire(import.meta.url)("refa") as typeof Refa,
);

/** Answers are remembered, since an export from Zod repeats one pattern in many places. */
const answer = cached((query: string) =>
  searchAutomata(JSON.parse(query) as TextQuery),
);

export function findText({
  least = 0,
  most = Infinity,
  ...patterns
}: TextQuery): TextAnswer {
  const lengths = {
    ...(least <= LONGEST_COUNTED && { least }),
    ...(most <= LONGEST_COUNTED && { most }),
  };
  return answer(JSON.stringify({ ...patterns, ...lengths }));
}

function searchAutomata({
  all,
  notAll,
  least = 0,
  most = Infinity,
}: TextQuery): TextAnswer {
  const { Words } = loadRefa();
  const automata = createAutomata([...all, ...(notAll ?? [])]);
  try {
    const texts = automata.intersect([
      automata.matchLengths(least, most),
      ...all.map(automata.matchPattern),
      ...(notAll
        ? [
            automata.complement(
              automata.intersect(notAll.map(automata.matchPattern)),
            ),
          ]
        : []),
    ]);
    const [shortest] = texts.wordSets();
    if (!shortest) return "none";
    const word = Words.pickMostReadableWord(shortest).filter(automata.isText);
    return { text: Words.fromUnicodeToString(word) };
  } catch {
    // refa throws at too many states, a backreference, a word boundary and a lookaround.
    return "unknown";
  }
}

type Element = Refa.NoParent<Refa.Element>;

/**
 * Automata have no anchors. So each text is framed by two extra characters from beyond the
 * alphabet, which `^` and `$` then match. Each of those marks is repeated, since a match may
 * pass several anchors, as it does in `^(^a|b)`.
 */
function createAutomata(patterns: string[]) {
  const { CharSet, DFA, JS, NFA } = loadRefa();
  const lastLetter = 0x10ffff;
  const marks = { start: lastLetter + 1, end: lastLetter + 2 };
  const maxCharacter = marks.end;
  const markCount = Math.max(
    1,
    ...patterns.map((text) => text.split(/[$^]/).length - 1),
  );
  const limit = () => new DFA.LimitedNodeFactory(MOST_STATES);

  const matchClass = (ranges: readonly Refa.CharRange[]): Element => ({
    type: "CharacterClass",
    characters: CharSet.empty(maxCharacter).union(ranges),
  });
  const mark = (side: keyof typeof marks) =>
    matchClass([{ min: marks[side], max: marks[side] }]);
  const repeat = (element: Element, min: number, max = min): Element => ({
    type: "Quantifier",
    alternatives: [{ type: "Concatenation", elements: [element] }],
    lazy: false,
    min,
    max,
  });
  const anything = repeat(
    matchClass([{ min: 0, max: maxCharacter }]),
    0,
    Infinity,
  );

  function compile(elements: Element[]): Refa.DFA {
    const automaton = NFA.fromRegex(
      { type: "Concatenation", elements },
      { maxCharacter },
      { assertions: "throw" },
      new NFA.LimitedNodeFactory(MOST_STATES),
    );
    return DFA.fromFA(automaton, limit());
  }

  function intersect(automata: Refa.DFA[]): Refa.DFA {
    return automata.reduce(
      (left, right) => DFA.fromIntersection(left, right, limit()),
      DFA.all({ maxCharacter }),
    );
  }

  function complement(automaton: Refa.DFA): Refa.DFA {
    automaton.complement();
    return automaton;
  }

  function replaceAnchors(element: Element): Element {
    if (element.type === "CharacterClass")
      return matchClass(element.characters.ranges);
    if (element.type === "Unknown") return element;
    const anchor = readAnchor(element);
    if (anchor) return mark(anchor);
    const alternatives = element.alternatives.map((alternative) => ({
      ...alternative,
      elements: alternative.elements.map(replaceAnchors),
    }));
    return { ...element, alternatives };
  }

  const search = (elements: Element[]) =>
    compile([anything, ...elements.map(replaceAnchors), anything]);

  function matchPattern(source: string): Refa.DFA {
    const { alternatives } = JS.Parser.fromLiteral({
      source,
      flags: "u",
    }).parse({
      backreferences: "throw",
      maxBackreferenceWords: 0,
      simplify: false,
    }).expression;
    const [start, ...rest] = alternatives[0]?.elements ?? [];
    if (alternatives.length !== 1 || !start || readAnchor(start) !== "start")
      return search([{ type: "Alternation", alternatives }]);

    // In `^(?!a)(?=b)c`, each lookahead is a pattern of its own for the same text.
    const lookaheads: Refa.DFA[] = [];
    for (const element of rest) {
      if (element.type !== "Assertion" || element.kind !== "ahead") break;
      if (readAnchor(element)) break;
      const found = search([
        start,
        { type: "Alternation", alternatives: element.alternatives },
      ]);
      lookaheads.push(element.negate ? complement(found) : found);
    }
    return intersect([
      ...lookaheads,
      search([start, ...rest.slice(lookaheads.length)]),
    ]);
  }

  return {
    intersect,
    complement,
    matchPattern,
    matchLengths: (least: number, most: number) =>
      compile([
        repeat(mark("start"), markCount),
        repeat(matchClass([{ min: 0, max: lastLetter }]), least, most),
        repeat(mark("end"), markCount),
      ]),
    isText: (character: number) => character <= lastLetter,
  };
}

/** refa reads `^` as `(?<![^])`, and `$` as `(?![^])`. */
function readAnchor(element: Element): "start" | "end" | undefined {
  if (element.type !== "Assertion" || !element.negate) return undefined;
  const [only, other] = element.alternatives;
  const [first, second] = only?.elements ?? [];
  if (
    other ||
    second ||
    first?.type !== "CharacterClass" ||
    !first.characters.isAll
  )
    return undefined;
  return element.kind === "behind" ? "start" : "end";
}

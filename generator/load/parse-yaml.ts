import { createRequire } from "node:module";
import type * as Yaml from "yaml";
import { LIMITS, MIB } from "./limits.js";
import { spellInvisible } from "./parse-json.js";
import { refuseDepth, Unreadable, type Tree } from "./tree.js";

type Node = Yaml.ParsedNode;
type Pair = Yaml.Pair<Node, Node | null>;

/** A space that YAML takes for a letter, such as the no-break space that comes with text from a page. */
const ODD_SPACE = /(?! )\p{Zs}/u;
/** Such a space in an unquoted scalar, where YAML needs a real space: in an indent, after a key or a dash, or around a word. */
const MISPLACED_SPACE =
  /(?<=^ *(?:-|\S+:)?)(?! )\p{Zs}|(?<=^\S+)(?! )\p{Zs}+(?:#|$)/mu;

/** Reads one YAML 1.2 document, with aliases and `<<` merges written out. */
export function parseYaml(text: string, tree: Tree): void {
  // The library is loaded on first use. That is synchronous, since a reference can lead to a YAML file.
  const yaml = createRequire(import.meta.url)("yaml") as typeof Yaml;
  // YAML counts a lone CR as a line break, and the library does not.
  const document = compose(yaml, text.replace(/\r(?!\n)/g, "\n"));
  const resolve = createAliasResolver(yaml, document);

  function listPairs(map: Yaml.YAMLMap.Parsed, depth = 0): [string, Pair][] {
    if (depth > LIMITS.depth) throw refuseDepth(map.range[0]);
    const pairs: [string, Pair][] = [];
    let merged: Node[] = [];
    for (const pair of map.items) {
      const key = pair.key as Yaml.Scalar<string>;
      if (key.value === "<<" && key.type === "PLAIN" && pair.value) {
        const value = resolve(pair.value);
        merged = merged.concat(yaml.isSeq<Node>(value) ? value.items : value);
      } else pairs.push([key.value, pair]);
    }
    const names = new Set(pairs.map(([name]) => name));
    for (const node of merged) {
      const base = resolve(node);
      if (!yaml.isMap(base)) {
        throw new Unreadable(node.range[0], "Only a mapping can be merged.");
      }
      for (const [name, pair] of listPairs(base, depth + 1)) {
        if (!names.has(name)) pairs.push([name, pair]);
        names.add(name);
      }
    }
    return pairs;
  }

  function add(given: Node | null, fallbackOffset: number): void {
    const node = given && resolve(given);
    const offset = given?.range[0] ?? fallbackOffset;
    if (yaml.isMap(node)) {
      tree.open({}, offset);
      for (const [name, { key, value }] of listPairs(node)) {
        tree.key(name, key.range[0]);
        add(value, offset);
      }
      tree.close();
    } else if (yaml.isSeq(node)) {
      tree.open([], offset);
      for (const item of node.items) add(item, offset);
      tree.close();
    } else {
      const scalar = node as Yaml.Scalar<boolean | number | string> | null;
      const value = scalar?.value ?? null;
      if (typeof value !== "number") tree.scalar(value, offset);
      else tree.number(value, scalar?.source ?? "", offset);
    }
  }

  add(document.contents, 0);
}

/** Drives the parser token by token, so that it stops at a limit and not after the whole text. */
function compose(yaml: typeof Yaml, text: string): Yaml.Document.Parsed {
  const parser = new yaml.Parser();
  function* tokens() {
    let count = 0;
    for (const lexeme of new yaml.Lexer().lex(text)) {
      yield* parser.next(lexeme);
      // The stack also holds the document and the scalar being read.
      if (parser.stack.length > LIMITS.depth + 2)
        throw refuseDepth(parser.offset);
      if (++count > LIMITS.yamlTokens) {
        throw new Unreadable(
          parser.offset,
          `The file holds more than ${LIMITS.yamlTokens.toLocaleString("en")} YAML tokens, which is the limit.`,
          "Split it, or convert it to JSON.",
        );
      }
    }
    yield* parser.end();
  }
  const composer = new yaml.Composer({
    schema: "core",
    resolveKnownTags: false,
    stringKeys: true,
    uniqueKeys: false,
  });
  const [document, second] = composer.compose(tokens(), true, text.length);
  if (!document) throw new Unreadable(0, "The file holds no YAML document.");
  const problem = document.errors[0] ?? document.warnings[0];
  refuseOddSpaces(yaml, text, document, problem?.pos[0]);
  if (problem) {
    const cause =
      problem.code === "NON_STRING_KEY"
        ? "A key must be text"
        : problem.message;
    throw new Unreadable(problem.pos[0], `Invalid YAML: ${cause}.`);
  }
  if (document.directives.yaml.version === "1.1") {
    throw new Unreadable(
      0,
      "The file is YAML 1.1, in which words such as yes and no mean something else.",
      "Write it as YAML 1.2, without the %YAML line.",
    );
  }
  if (second) {
    throw new Unreadable(
      second.range[0],
      "The file holds a second YAML document.",
      "Give each document a file of its own.",
    );
  }
  return document;
}

/** Refuses unusual spaces, except inside a sentence, in quotes or in a block of text, where the author means them. */
function refuseOddSpaces(
  yaml: typeof Yaml,
  text: string,
  document: Yaml.Document.Parsed,
  problemOffset: number | undefined,
): void {
  if (!ODD_SPACE.test(text)) return;
  const refuse = (start: number, end: number, space: RegExp) => {
    const index = text.slice(start, end).search(space);
    if (index < 0) return;
    throw new Unreadable(
      start + index,
      `This is a no-break or other special space, ${spellInvisible(text.charAt(start + index))}, which YAML reads as part of a word.`,
      "Replace it with an ordinary space. If it is meant, put the text in quotes.",
    );
  };
  yaml.visit(document, {
    Scalar(_key, { type, range }) {
      if (type === "PLAIN" && range)
        refuse(range[0], range[1], MISPLACED_SPACE);
    },
  });
  if (problemOffset === undefined) return;
  const lineEnd = `${text}\n`.indexOf("\n", problemOffset);
  refuse(text.lastIndexOf("\n", problemOffset) + 1, lineEnd, ODD_SPACE);
}

function createAliasResolver(
  yaml: typeof Yaml,
  document: Yaml.Document.Parsed,
) {
  const anchors = new Map<string, Node>();
  const targets = new Map<unknown, Node | undefined>();
  yaml.visit(document, {
    Node(_key, node) {
      if (yaml.isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node as Node);
    },
  });
  let repeated = 0;
  return (node: Node): Node => {
    if (!yaml.isAlias(node)) return node;
    const [offset] = node.range;
    const target = targets.get(node);
    if (!target) {
      throw new Unreadable(
        offset,
        `The alias *${node.source} has no anchor before it.`,
        "If it is text, put it in quotes.",
      );
    }
    const [start, end] = target.range;
    if (offset < end) {
      throw new Unreadable(
        offset,
        `The alias *${node.source} is inside its own anchor.`,
        "Use $ref for a recursive schema.",
      );
    }
    repeated += end - start;
    if (repeated > LIMITS.aliasCharacters) {
      throw new Unreadable(
        offset,
        `The file's aliases stand for more than ${LIMITS.aliasCharacters / MIB} MiB of text, which is the limit.`,
        "Use $ref to share a schema.",
      );
    }
    return target;
  };
}

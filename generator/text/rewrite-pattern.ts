import { RegExpParser, type AST } from "@eslint-community/regexpp";
import { choosePatternFlags } from "../model/patterns.js";

/**
 * Rewrites a regular expression from the inside out. `rewrite` gets each node
 * with its text, in which the nodes inside it have been rewritten already.
 */
export function rewritePattern(
  pattern: string,
  rewrite: (node: AST.Node, text: string) => string,
): string {
  function write(node: AST.Node): string {
    let text = "";
    let offset = node.start;
    for (const inner of listInnerNodes(node)) {
      text += pattern.slice(offset, inner.start) + write(inner);
      offset = inner.end;
    }
    return rewrite(node, text + pattern.slice(offset, node.end));
  }
  const unicode = choosePatternFlags(pattern) === "u";
  const parser = new RegExpParser();
  return write(parser.parsePattern(pattern, 0, pattern.length, { unicode }));
}

function listInnerNodes(node: AST.Node): AST.Node[] {
  if ("alternatives" in node) return node.alternatives;
  if ("elements" in node) return node.elements;
  if (node.type === "Quantifier") return [node.element];
  return node.type === "CharacterClassRange" ? [node.min, node.max] : [];
}

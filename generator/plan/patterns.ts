import type { AST } from "@eslint-community/regexpp";
import type { Report } from "../diagnostics/report.js";
import { listModules } from "../model/lookup.js";
import type { Model } from "../model/model.js";
import { listDescendants } from "../model/schema.js";
import { rewritePattern } from "../text/rewrite-pattern.js";

// Other languages' validators read patterns in JavaScript's syntax, but their
// engines differ from it in a few places. What can be spelt so that they agree
// is respelt, and the rest is refused.

/** Engines keep a count in 32 bits. No message has a text that long. */
const LARGEST_COUNT = 2 ** 31 - 1;

/** Other engines take any letter, such as é, for a part of a word. */
const WORD_BOUNDARY = String.raw`(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))`;
const NO_WORD_BOUNDARY = String.raw`(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`;

/** A pattern that matches in other engines what the given one matches in JavaScript. */
export function toPortablePattern(pattern: string): string {
  return rewritePattern(pattern, (node, text) => {
    if (node.type === "Assertion" && node.kind === "word")
      return node.negate ? NO_WORD_BOUNDARY : WORD_BOUNDARY;
    if (node.type === "Quantifier" && node.max > LARGEST_COUNT)
      return text.replace(/,\d+(?=\}\??$)/, ",");
    return text;
  });
}

/** Whether a pattern has a lookaround, a word boundary or a backreference. Engines can match any other in linear time. */
export function mayBacktrack(pattern: string): boolean {
  return listNodes(pattern).some(
    (node) =>
      node.type === "Backreference" ||
      (node.type === "Assertion" && !["start", "end"].includes(node.kind)),
  );
}

/** Reports each pattern that a language which embeds the schema could not match as JavaScript does. */
export function reportUnportablePatterns(
  model: Model,
  language: string,
  report: Report,
): void {
  const schemas = listModules(model)
    .flatMap(({ definitions }) => definitions)
    .flatMap(({ schema }) => listDescendants(schema));
  for (const { at, pattern = [], patternProperties = {} } of schemas) {
    for (const source of Object.keys(patternProperties).concat(pattern)) {
      const obstacle = listNodes(source).map(describeObstacle).find(Boolean);
      if (!obstacle) continue;
      report.error(
        at,
        `The pattern ${JSON.stringify(source)} has ${obstacle}, which ${language} cannot match as JavaScript does.`,
        "Write the pattern without it.",
      );
    }
  }
}

/** Every node of a pattern, each after those inside it. */
function listNodes(pattern: string): AST.Node[] {
  const nodes: AST.Node[] = [];
  rewritePattern(pattern, (node, text) => {
    nodes.push(node);
    return text;
  });
  return nodes;
}

function describeObstacle(node: AST.Node): string | undefined {
  if (node.type === "Group" && node.modifiers) return "a group with flags";
  if (node.type === "Quantifier" && node.min > LARGEST_COUNT)
    return "too large a count";
  if (node.type !== "Backreference") return undefined;
  if (node.ambiguous || node.resolved.end > node.start)
    return "a backreference to a group that is not before it";
  // JavaScript forgets a capture with each repetition, and others keep the last one.
  const isRepeated = listAncestors(node.resolved).some(
    (outer) => outer.type === "Quantifier" && outer.max > 1,
  );
  if (isRepeated) return "a backreference to a repeated group";
  // JavaScript matches a lookbehind from right to left.
  const isBehind = [node, node.resolved]
    .flatMap(listAncestors)
    .some((outer) => outer.type === "Assertion" && outer.kind === "lookbehind");
  return isBehind ? "a backreference with a lookbehind" : undefined;
}

function listAncestors({ parent }: AST.Node): AST.Node[] {
  return parent ? [parent, ...listAncestors(parent)] : [];
}

import type { SchemaObject } from "../../../model/schema.js";
import { align, mapBoth, quote, type Both, type Finding } from "./finding.js";

// A description can oblige an implementer as much as a keyword does. This file
// finds the sentences that say MUST or SHOULD, and compares them.

export type Obligation = {
  sentence: string;
  /** The sentence without its markup and punctuation, so that reformatting it is no change. */
  key: string;
  source: SchemaObject;
};

/** The words of RFC 2119 that oblige. They count only in capitals. */
const OBLIGES = /\b(?:MUST|SHOULD|SHALL|REQUIRED|RECOMMENDED)\b/;

/** A blank line ends a paragraph, unless it follows a colon that introduces a list. */
const PARAGRAPH_END = /(?<!:)\n\s*\n/;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|\d)\.) (?!\p{Ll})/u;

export function listObligations(source: SchemaObject): Obligation[] {
  const { description = "" } = source;
  if (!OBLIGES.test(description)) return [];
  return description
    .split(PARAGRAPH_END)
    .flatMap(splitSentences)
    .filter((sentence) => OBLIGES.test(sentence))
    .map((sentence) => sentence.replace(/^[-*] /, ""))
    .map((sentence) => ({
      sentence,
      key: sentence.replace(/[^\p{L}\p{N}<>=-]+/gu, " ").trim(),
      source,
    }));
}

function splitSentences(paragraph: string): string[] {
  const sentences = paragraph
    // A link shows its label, which exporters may join to its target with no space, or else its target.
    .replace(
      /\{@link(?:code)? (?:[^}|]*\||[\w.]+(?=[`\s][^}|]*[^}\s]))?\s*([^}]*)\}/g,
      "$1",
    )
    .replaceAll("**", "")
    .replace(/\s+/g, " ")
    .trim()
    .split(SENTENCE_END);
  // In "Servers MUST: - a. - b.", every item of the list is part of the obligation.
  const list = sentences.findIndex((sentence) =>
    OBLIGES.test(/^(.*?): (?:[-*]|1\.) /.exec(sentence)?.[1] ?? ""),
  );
  return list < 0
    ? sentences
    : [...sentences.slice(0, list), sentences.slice(list).join(" ")];
}

export function compareObligations(parts: Both<SchemaObject[]>): Finding[] {
  const { removed, added } = align(
    mapBoth(parts, (list) => list.flatMap(listObligations)),
    ({ key }) => key,
  );
  return [
    ...added.map((one) => reportObligation(one, "added")),
    ...removed.map((one) => reportObligation(one, "removed")),
  ];
}

export function reportObligation(
  { sentence, source }: Obligation,
  edit: "added" | "removed",
): Finding {
  const lead = edit === "added" ? "Now says" : "No longer says";
  const message = `${lead}: ${quote(sentence)}`;
  return { rule: `obligation-${edit}`, message, source };
}

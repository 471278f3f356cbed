import type { Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import { preview } from "../../text/display.js";
import { findDraft, lacksKeyword } from "./drafts.js";
import {
  explainRejectsNothing,
  explainUnread,
  type NoEffect,
} from "./idle-keywords.js";
import { KEYWORDS, UNSUPPORTED } from "./keywords.js";
import {
  findChildNode,
  listChildNodes,
  locateNode,
  resolveUri,
  type Node,
} from "./node.js";
import { diagnosePattern } from "./patterns.js";

/**
 * In draft-04, `exclusiveMinimum` and `exclusiveMaximum` are booleans. This
 * gives the bound that each one modifies.
 */
export const INCLUSIVE = new Map([
  ["exclusiveMinimum", "minimum"],
  ["exclusiveMaximum", "maximum"],
] as const);

const TYPES = [
  "null",
  "boolean",
  "integer",
  "number",
  "string",
  "array",
  "object",
];

/** Gives the keywords of a schema object that are in force and well formed, and reports the rest. */
export function createChecker(
  report: Report,
): (schema: Node) => Map<string, Node> {
  const warnedOf = new Set<string>();

  function refuse(node: Node, message: string, fix?: string): false {
    report.error(locateNode(node), message, fix);
    return false;
  }

  function ignore(node: Node, message: string, fix: string): false {
    report.warn(locateNode(node), message, fix);
    return false;
  }

  function warnOfNoEffect(node: Node, { where, fix }: NoEffect): false {
    return ignore(node, `"${node.key}" has no effect ${where}.`, fix);
  }

  function warnOfUnknown(node: Node): false {
    const use = `${node.document.uri}#${node.key}`;
    if (node.key.startsWith("x-") || warnedOf.has(use)) return false;
    const suggestion = didYouMean(node.key, KEYWORDS.keys());
    // A likely typo is reported wherever it stands, and another tool's keyword once in each file.
    if (!suggestion) warnedOf.add(use);
    return ignore(
      node,
      `${JSON.stringify(node.key)} is not a JSON Schema keyword, so it has no effect.`,
      suggestion ??
        'If it is a field, move it into "properties". If it is an annotation, start its name with "x-".',
    );
  }

  function isInForce(node: Node, schema: Node): boolean {
    const { key, value } = node;
    if (UNSUPPORTED.has(key)) {
      const fix = key.endsWith("Ref")
        ? 'Use "$ref".'
        : "Use the standard vocabularies.";
      return refuse(node, `The keyword "${key}" is not supported.`, fix);
    }
    const syntax = KEYWORDS.get(key);
    if (!syntax) return warnOfUnknown(node);
    const unread = explainUnread(key, schema);
    // Under an older draft, a keyword of a later one may mean something else,
    // so its value is not checked.
    if (unread && (syntax.accepts(value) || lacksKeyword(schema.draft, key)))
      return warnOfNoEffect(node, unread);
    if (!syntax.accepts(value)) {
      return refuse(
        node,
        `"${key}" must be ${syntax.expected}, but is ${preview(value)}.`,
      );
    }
    return isWellFormed(node, schema);
  }

  function isWellFormed(node: Node, schema: Node): boolean {
    const { key, value } = node;
    if (key === "type")
      return checkEvery(
        Array.isArray(value) ? listChildNodes(node) : [node],
        isType,
      );
    if (key === "patternProperties") {
      return checkEvery(listChildNodes(node), (entry) =>
        isPattern(entry, entry.key),
      );
    }
    const isTuple = key === "items" && Array.isArray(value);
    if (isTuple && schema.draft === "draft/2020-12") {
      return refuse(
        node,
        'In draft 2020-12, "items" is one schema, not an array.',
        'Write a tuple with "prefixItems".',
      );
    }
    if (
      isTuple &&
      schema.draft === "unstated" &&
      findChildNode(schema, "prefixItems")
    ) {
      return refuse(
        node,
        'An array in "items" and "prefixItems" both describe a tuple.',
        'Keep "prefixItems".',
      );
    }
    for (const [exclusive, bound] of INCLUSIVE) {
      if (key !== exclusive || typeof value !== "boolean") continue;
      if (findChildNode(schema, bound)) continue;
      return refuse(
        node,
        `"${key}" is ${value}, but there is no "${bound}" beside it.`,
        `Write the bound itself, as in "${key}": 0.`,
      );
    }
    if (typeof value !== "string") return true;
    if (key === "pattern") return isPattern(node, value);
    if (key === "$id" && !resolveUri(value, schema.base)) {
      return refuse(node, `"$id" must be a URI, but is ${preview(value)}.`);
    }
    return key !== "$schema" || isReadableDraft(node, report);
  }

  function isType(node: Node): boolean {
    const name = node.value as string;
    if (TYPES.includes(name)) return true;
    const short = TYPES.filter(
      (type) => name.length > 2 && type.startsWith(name),
    );
    return refuse(
      node,
      `${preview(name)} is not a JSON Schema type.`,
      didYouMean(short[0] ?? name, TYPES) ?? `Use one of: ${TYPES.join(", ")}.`,
    );
  }

  function isPattern(node: Node, pattern: string): boolean {
    const unreadable = diagnosePattern(pattern);
    return (
      !unreadable ||
      refuse(
        node,
        `The pattern ${preview(pattern)} ${unreadable.cause}.`,
        unreadable.fix,
      )
    );
  }

  return (schema) => {
    const keywords = new Map(
      listChildNodes(schema)
        .filter((node) => isInForce(node, schema))
        .map((node) => [node.key, node]),
    );
    for (const node of keywords.values()) {
      const why = explainRejectsNothing(node.key, keywords);
      if (why) warnOfNoEffect(node, why);
    }
    return keywords;
  };
}

/** Reports a `$schema` keyword that names no draft which can be read. */
export function isReadableDraft(keyword: Node, report: Report): boolean {
  if (typeof keyword.value !== "string" || findDraft(keyword.value))
    return true;
  report.error(
    locateNode(keyword),
    `The "$schema" ${JSON.stringify(keyword.value)} is not supported: other drafts and custom vocabularies cannot be read.`,
    'Use "https://json-schema.org/draft/2020-12/schema", or draft 2019-09, 07, 06 or 04.',
  );
  return false;
}

/** Like `every`, but it goes on after a failure, so that each one is reported. */
function checkEvery(nodes: Node[], check: (node: Node) => boolean): boolean {
  return nodes.map(check).every(Boolean);
}

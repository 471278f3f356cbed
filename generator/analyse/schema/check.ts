import type { Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { JsonValue } from "../../model/json.js";
import { patternFlags } from "../../model/schema.js";
import {
  AFTER_DRAFT_07,
  isAssertion,
  KEYWORDS,
  UNSUPPORTED,
} from "./keywords.js";
import {
  childNodes,
  draftNamed,
  positionOf,
  resolveUri,
  textOf,
  type Node,
} from "./node.js";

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
    report.error(positionOf(node), message, fix);
    return false;
  }

  function ignore(node: Node, message: string, fix: string): false {
    report.warn(positionOf(node), message, fix);
    return false;
  }

  function unknown(node: Node): false {
    const use = `${node.document.uri}#${node.key}`;
    if (node.key.startsWith("x-") || warnedOf.has(use)) return false;
    const suggestion = didYouMean(node.key, KEYWORDS.keys());
    // Each slip needs mending, but another tool's keyword is worth one warning a file.
    if (!suggestion) warnedOf.add(use);
    return ignore(
      node,
      `${JSON.stringify(node.key)} is not a JSON Schema keyword, so it has no effect.`,
      suggestion ??
        'If it is a field, move it into "properties". If it is an annotation, start its name with "x-".',
    );
  }

  function inForce(node: Node, schema: Node): boolean {
    const { key, value } = node;
    if (UNSUPPORTED.has(key)) {
      const fix = key.endsWith("Ref")
        ? 'Use "$ref".'
        : "Use the standard vocabularies.";
      return refuse(node, `The keyword "${key}" is not supported.`, fix);
    }
    const form = KEYWORDS.get(key);
    if (!form) return unknown(node);
    if (schema.draft === "draft-07") {
      if (AFTER_DRAFT_07.has(key)) {
        return ignore(
          node,
          `"${key}" has no effect in draft-07.`,
          'Set "$schema" to draft 2020-12.',
        );
      }
      if (
        key !== "$ref" &&
        isAssertion(key) &&
        textOf(schema, "$ref") !== undefined
      ) {
        return ignore(
          node,
          `"${key}" has no effect beside "$ref" in draft-07.`,
          'Put both in an "allOf".',
        );
      }
    }
    if (!form.accepts(value)) {
      return refuse(
        node,
        `"${key}" must be ${form.expected}, but is ${show(value)}.`,
      );
    }
    return wellFormed(node, schema);
  }

  function wellFormed(node: Node, schema: Node): boolean {
    const { key, value } = node;
    if (key === "type")
      return all(Array.isArray(value) ? childNodes(node) : [node], isType);
    if (key === "patternProperties") {
      return all(childNodes(node), (entry) => isPattern(entry, entry.key));
    }
    if (key === "items" && Array.isArray(value) && schema.draft === "2020-12") {
      return refuse(
        node,
        'In draft 2020-12, "items" is one schema, not an array.',
        'Write a tuple with "prefixItems".',
      );
    }
    if (typeof value !== "string") return true;
    if (key === "pattern") return isPattern(node, value);
    if (key === "$id" && !resolveUri(value, schema.base)) {
      return refuse(node, `"$id" must be a URI, but is ${show(value)}.`);
    }
    if (key === "$schema" && !draftNamed(value)) {
      return refuse(
        node,
        `The "$schema" ${JSON.stringify(value)} is not supported: other drafts and custom vocabularies cannot be read.`,
        'Use "https://json-schema.org/draft/2020-12/schema" or "http://json-schema.org/draft-07/schema#".',
      );
    }
    return true;
  }

  function isType(node: Node): boolean {
    const name = node.value as string;
    if (TYPES.includes(name)) return true;
    const short = TYPES.filter(
      (type) => name.length > 2 && type.startsWith(name),
    );
    return refuse(
      node,
      `${show(name)} is not a JSON Schema type.`,
      didYouMean(short[0] ?? name, TYPES) ?? `Use one of: ${TYPES.join(", ")}.`,
    );
  }

  function isPattern(node: Node, pattern: string): boolean {
    try {
      new RegExp(pattern, patternFlags(pattern));
    } catch (error) {
      const cause = (error as SyntaxError).message.replace(/^.*: /s, "");
      return refuse(
        node,
        `The pattern ${show(pattern)} is not a valid regular expression: ${cause}.`,
        "Write it in JavaScript's syntax.",
      );
    }
    // Without the Unicode flag these would match letters, where the author meant a class or an anchor.
    const foreign =
      patternFlags(pattern) === "" &&
      /(?<!\\)(?:\\\\)*(\\[AZzGhHRQEpP])/.exec(pattern)?.[1];
    return (
      !foreign ||
      refuse(
        node,
        `The pattern ${show(pattern)} uses ${foreign} in a way that JavaScript does not understand.`,
        "Write it in JavaScript's Unicode syntax, with ^ and $ as anchors.",
      )
    );
  }

  return (schema) =>
    new Map(
      childNodes(schema)
        .filter((node) => inForce(node, schema))
        .map((node) => [node.key, node]),
    );
}

/** Like `every`, but it goes on after a failure, so that each one is reported. */
function all(nodes: Node[], check: (node: Node) => boolean): boolean {
  return nodes.map(check).every(Boolean);
}

export function show(value: JsonValue): string {
  const text = JSON.stringify(value);
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

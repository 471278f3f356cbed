import { toJsonKey } from "../../../model/json.js";
import type { SchemaObject } from "../../../model/schema.js";
import { align, mapBoth, type Both, type Finding } from "./finding.js";
import { compareObligations } from "./obligations.js";
import type { NarrowVariant } from "./variants.js";

/** Compares the keywords that accept and reject nothing, such as `default` and `description`. */
export function compareAnnotations(kept: Both<NarrowVariant>[]): Finding[] {
  const collectParts = (matches: Both<NarrowVariant>[]) => ({
    before: [...new Set(matches.flatMap(({ before }) => before.parts))],
    after: [...new Set(matches.flatMap(({ after }) => after.parts))],
  });
  const parts = collectParts(kept);
  const findings: Finding[] = [];
  for (const keyword of ["format", "default"] as const) {
    const edit = findEdit(parts, keyword);
    if (!edit) continue;
    findings.push({
      rule: `${keyword}-changed`,
      message: `The ${keyword} changed from ${edit.before || "none"} to ${edit.after || "none"}.`,
      source: edit.source,
    });
  }

  const marked = mapBoth(parts, (list) => list.find((part) => part.deprecated));
  if (marked.after && !marked.before) {
    findings.push({
      rule: "deprecation-added",
      message: "Is now deprecated.",
      source: marked.after,
    });
  } else if (marked.before && !marked.after) {
    findings.push({
      rule: "deprecation-removed",
      message: "Is no longer deprecated.",
      source: marked.before,
    });
  }

  const obligations = compareObligations(parts);
  if (obligations.length > 0) return [...findings, ...obligations];
  const prose =
    findEdit(parts, "description") ??
    findEdit(parts, "title") ??
    findEdit(parts, "examples");
  if (prose) {
    findings.push({
      rule: "prose-changed",
      message: "The prose changed.",
      source: prose.source,
    });
  }
  return findings;
}

function findEdit(
  parts: Both<SchemaObject[]>,
  keyword: "format" | "default" | "title" | "description" | "examples",
) {
  const text = (part: SchemaObject) =>
    keyword === "default"
      ? (part.exact?.default ?? toJsonKey(part.default ?? null))
      : toJsonKey(part[keyword] ?? null);
  const carriers = mapBoth(parts, (list) =>
    list.filter((part) => part[keyword] !== undefined),
  );
  const { added, removed } = align(carriers, text);
  const source = added[0] ?? removed[0];
  const texts = mapBoth(carriers, (list) =>
    [...new Set(list.map(text))].join(", "),
  );
  return source && { source, ...texts };
}

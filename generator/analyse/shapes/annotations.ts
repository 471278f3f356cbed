import { getExactText } from "../../model/exact-numbers.js";
import { listKeywordValues } from "../../model/parts.js";
import { findTightest, listBounds, NUMBER_BOUNDS } from "../../model/ranges.js";
import type { Schema, SchemaObject } from "../../model/schema.js";
import type { Annotations } from "../../model/shape.js";

const BOUNDS = [
  ...NUMBER_BOUNDS,
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
] as const;

const OTHER_LIMITS = ["pattern", "format", "uniqueItems"] as const;

/** What is written about a value that has these schemas, bases first. */
export function readAnnotations(schemas: Schema[]): Annotations {
  const written = schemas.flatMap(listWrittenInPlace);
  const present = new Set(written.flatMap(Object.keys));
  const limits: Annotations["limits"] = [];
  for (const keyword of BOUNDS) {
    if (!present.has(keyword)) continue;
    const tightest = findTightest(
      // Zod bounds every integer by the safe range, which tells a reader nothing.
      listBounds(written, [keyword]).filter(
        ({ edge }) => Math.abs(Number(edge)) !== Number.MAX_SAFE_INTEGER,
      ),
    );
    if (tightest) limits.push(makeNumberLimit(keyword, tightest.edge));
  }
  const steps = written.flatMap((part) =>
    part.multipleOf ? getExactText(part, "multipleOf") : [],
  );
  for (const step of new Set(steps))
    limits.push(makeNumberLimit("multipleOf", step));
  for (const keyword of OTHER_LIMITS) {
    if (!present.has(keyword)) continue;
    for (const value of new Set(listKeywordValues(written, keyword))) {
      if (value) limits.push({ keyword, value });
    }
  }
  const description = listKeywordValues(written, "description").at(-1)?.trim();
  const { default: fallback, exact } =
    written.findLast((part) => part.default !== undefined) ?? {};
  return {
    ...(description && { description }),
    ...(written.some((part) => part.deprecated) && { deprecated: true }),
    ...(fallback !== undefined && { default: fallback }),
    ...(exact?.default && { exactDefault: exact.default }),
    ...(limits.length > 0 && { limits }),
  };
}

function makeNumberLimit(keyword: string, text: string) {
  const value = Number(text);
  return { keyword, value, ...(String(value) !== text && { exact: text }) };
}

/**
 * A schema and those that it wraps: its `allOf`, and the only member of its
 * union that is not `null`.
 */
function listWrittenInPlace(schema: Schema): SchemaObject[] {
  if (typeof schema === "boolean") return [];
  const members = (schema.anyOf ?? schema.oneOf ?? []).filter(
    (member) => !isNull(member),
  );
  const wrapped = members.length === 1 ? members : [];
  return [...(schema.allOf ?? []), ...wrapped]
    .flatMap(listWrittenInPlace)
    .concat(schema);
}

function isNull(schema: Schema): boolean {
  if (typeof schema === "boolean") return false;
  return (
    schema.type?.every((type) => type === "null") ??
    schema.enum?.every((value) => value === null) ??
    false
  );
}

import type { Report } from "../../diagnostics/report.js";
import type { Lookup } from "../../model/lookup.js";
import {
  ANY,
  listLeaves,
  type Declarations,
  type JsonText,
  type Leaf,
  type Limit,
  type Type,
} from "./declarations.js";

// What fits the types of a language whose numbers have 64 bits.

export const INT64 = 2n ** 63n;

/** Only a schema that invites integers past the signed range gets an unsigned type, since mixing the two takes casts. */
export function isUnsigned(limits: Limit[] = []): boolean {
  const hasLimit = (keyword: RegExp, test: (value: number) => boolean) =>
    limits.some(
      (limit) => keyword.test(limit.keyword) && test(Number(limit.value)),
    );
  return (
    limits.some(({ value }) => value === '"uint64"') ||
    (hasLimit(/minimum/i, (value) => value >= 0) &&
      hasLimit(/maximum/i, (value) => value > INT64))
  );
}

export type FitOptions = {
  language: string;
  /** Matches each string and key that the language cannot decode. */
  unreadable?: RegExp;
  lookup: Lookup;
  report: Report | undefined;
};

/** Takes each default that is valid, and that its field's type cannot hold, out of the plan. Its accessor could only panic. */
export function dropUnfitDefaults(
  declarations: Declarations,
  { language, unreadable, lookup, report }: FitOptions,
): void {
  /** A value must fit each member of a union that it may be. */
  function fits(value: unknown, type: Type): boolean {
    const leaves = listLeaves(type, declarations);
    if (typeof value === "string") {
      const text = value.slice(1);
      return value.startsWith("#")
        ? leaves.every((leaf) => holdsNumber(leaf, text))
        : !unreadable?.test(text);
    }
    return Object.entries(value ?? {}).every(([marked, inner]) => {
      const key = Array.isArray(value) ? Number(marked) : marked.slice(1);
      return (
        !unreadable?.test(`${key}`) &&
        leaves.every((leaf) => fits(inner, findInnerType(leaf, key)))
      );
    });
  }

  for (const struct of declarations.all.values()) {
    for (const field of struct.kind === "struct" ? struct.fields : []) {
      if (!field.default || fits(parseMarked(field.default), field.type))
        continue;
      delete field.default;
      const { name, at } = lookup(struct.definition);
      report?.warn(
        at,
        `The default of ${JSON.stringify(field.key)} in ${name} does not fit its type in ${language}, so the field gets no accessor.`,
        'An integer has 64 bits, and is signed unless its format is "uint64". Choose a default that fits.',
      );
    }
  }
}

/** Gives each number as its text after `#`, so that it is not rounded, and each string and key after `$`. */
function parseMarked(json: JsonText): unknown {
  return JSON.parse(
    json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
      token.startsWith('"') ? `"$${token.slice(1)}` : `"#${token}"`,
    ),
  );
}

function holdsNumber(leaf: Leaf, text: string): boolean {
  if (!Number.isFinite(Number(text))) return false;
  if (leaf.kind !== "integer" || !Number.isInteger(Number(text))) return true;
  const isPlain = /^-?\d+$/.test(text);
  const whole = BigInt(isPlain ? text : Number(text));
  if (isUnsigned(leaf.limits)) return whole >= 0 && whole < 2n * INT64;
  // A float at the end of the range may have been rounded from beyond it.
  return whole < INT64 && (isPlain ? whole >= -INT64 : whole > -INT64);
}

function findInnerType(leaf: Leaf, key: string | number): Type {
  if (typeof key === "number") {
    if (leaf.kind === "list") return leaf.items;
    return leaf.kind === "tuple" ? (leaf.items[key] ?? leaf.rest) : ANY;
  }
  if (leaf.kind === "map") return leaf.values;
  if (leaf.kind !== "struct") return ANY;
  const others = leaf.patterns.length > 0 ? ANY : leaf.others;
  return leaf.fields.find((field) => field.key === key)?.type ?? others;
}

import { getExactText } from "../../../model/exact-numbers.js";
import { listKeywordValues } from "../../../model/parts.js";
import {
  intersectBounds,
  isEmptyRange,
  isTighter,
  toSizes,
  type Bound,
  type Range,
} from "../../../model/ranges.js";
import type { SchemaObject } from "../../../model/schema.js";
import { isMultiple } from "../../../values/numbers.js";
import {
  align,
  listExampleObjects,
  mapBoth,
  quote,
  type Both,
  type Finding,
} from "./finding.js";
import {
  findIntegerPart,
  findVariantRange,
  type NarrowVariant,
} from "./variants.js";
import { findText, type TextAnswer } from "./patterns.js";
import { describeMissing, findMissingItem } from "./presence.js";

/** A keyword that rejects values without a subschema. */
type Limit = { text: string; source: SchemaObject } & (
  | { family: Bound["side"]; bound: Bound }
  | { family: "multiple"; factor: number }
  | { family: "pattern" | "unique" }
  | { family: "dependency"; trigger: string; field: string }
);

/** A variant's limits, without those that another of them implies. */
function listLimits(variant: NarrowVariant): Limit[] {
  const bounds = Object.values(findVariantRange(variant)).map(
    (bound): Limit => ({
      family: bound.side,
      text: `${bound.keyword} ${bound.written}`,
      source: bound.source,
      bound,
    }),
  );
  const others = variant.parts.flatMap((part) =>
    listOtherLimits(part, variant),
  );
  const limits =
    variant.type === "number" ? [...others, ...bounds] : [...bounds, ...others];
  return limits.filter(
    (limit, index) =>
      !limits.some(
        (other, otherIndex) =>
          implies(other, limit) &&
          (otherIndex < index || !implies(limit, other)),
      ),
  );
}

function listOtherLimits(
  source: SchemaObject,
  { type, fields }: NarrowVariant,
): Limit[] {
  const { multipleOf, pattern, uniqueItems, dependentRequired = {} } = source;
  const limits: Limit[] = [];
  if (type === "number" && findIntegerPart([source]))
    limits.push({
      family: "multiple",
      text: "type integer",
      source,
      factor: 1,
    });
  if (type === "number" && multipleOf) {
    const text = `multipleOf ${getExactText(source, "multipleOf")}`;
    limits.push({ family: "multiple", text, source, factor: multipleOf });
  }
  if (type === "string" && pattern !== undefined)
    limits.push({
      family: "pattern",
      text: `pattern ${quote(pattern)}`,
      source,
    });
  if (type === "array" && uniqueItems)
    limits.push({ family: "unique", text: "uniqueItems", source });
  for (const [name, needed] of type === "object"
    ? Object.entries(dependentRequired)
    : []) {
    for (const field of needed) {
      if (field === name || fields.get(field)?.required) continue;
      const text = `${quote(name)} needs ${quote(field)}`;
      limits.push({ family: "dependency", text, source, trigger: name, field });
    }
  }
  return limits;
}

function implies(limit: Limit, other: Limit): boolean {
  if (limit.text === other.text) return true;
  if (limit.family !== other.family) return false;
  if ("bound" in limit && "bound" in other)
    return !isTighter(other.bound, limit.bound);
  // Two steps that differ only past 2^53 are the same number here, and neither divides the other.
  if ("factor" in limit && "factor" in other)
    return (
      !limit.source.exact?.multipleOf &&
      !other.source.exact?.multipleOf &&
      isMultiple(limit.factor, other.factor)
    );
  return false;
}

function intersectRanges(variants: NarrowVariant[]): Range {
  return intersectBounds(
    variants.flatMap((variant) => Object.values(findVariantRange(variant))),
  );
}

/** Whether the bounds of two variants of one type leave them no value in common. */
export function boundsExclude(
  one: NarrowVariant,
  other: NarrowVariant,
): boolean {
  return isEmptyRange(intersectRanges([one, other]));
}

export function describeLimits(variant: NarrowVariant): string[] {
  return listLimits(variant).map(({ text }) => text);
}

/** A limit that only one version has, and the one of its family in the other version. */
type LimitEdit = Partial<Both<Limit | undefined>>;

export function compareLimits(variants: Both<NarrowVariant>): Finding[] {
  const { before, after } = mapBoth(variants, listLimits);
  const findUnimplied = (
    limits: Limit[],
    others: Limit[],
    otherVariant: NarrowVariant,
  ) =>
    limits.filter(
      (limit) =>
        !others.some((other) => implies(other, limit)) &&
        !(
          limit.family === "dependency" &&
          otherVariant.fields.get(limit.field)?.required
        ),
    );
  const imposed = findUnimplied(after, before, variants.before);
  const lifted = findUnimplied(before, after, variants.after);
  const findKin = ({ family }: Limit, others: Limit[]) =>
    family === "dependency"
      ? undefined
      : others.find((other) => other.family === family);

  const isPattern = ({ family }: Limit) => family === "pattern";
  const [oldPattern, newPattern] = [
    lifted.find(isPattern),
    imposed.find(isPattern),
  ];
  const texts =
    (oldPattern ?? newPattern) ? comparePatterns(variants) : undefined;
  // A changed pattern tightens only if some text matches just the old patterns, and loosens
  // only if some text matches just the new ones.
  const tightened: LimitEdit[] = imposed
    .filter(
      (limit) => !isPattern(limit) || (!oldPattern && texts?.before !== "none"),
    )
    .map((limit) => ({
      before: isPattern(limit) ? undefined : findKin(limit, before),
      after: limit,
    }));
  const loosened: LimitEdit[] = lifted
    .filter(
      (limit) =>
        !isPattern(limit) ||
        (texts?.after !== "none" && (!newPattern || texts?.before === "none")),
    )
    .map((limit) => ({
      before: limit,
      after: findKin(limit, isPattern(limit) ? imposed : after),
    }));
  const examples = [
    ...Object.values(texts ?? {}).flatMap((answer) =>
      typeof answer === "string" ? [] : answer.text,
    ),
    ...[...imposed, ...lifted].flatMap((limit) =>
      limit.family === "dependency" ? listExampleObjects(limit.trigger) : [],
    ),
  ];

  const findings = [
    ...reportLimits(
      "constraint-tightened",
      "Accepts fewer values",
      tightened,
      findMissing(imposed, variants.after, variants.before),
    ),
    ...reportLimits(
      "constraint-loosened",
      "Accepts more values",
      loosened,
      findMissing(lifted, variants.before, variants.after),
    ),
  ];
  if (oldPattern && newPattern && texts && texts.before !== "none") {
    findings.push(
      reportNewPattern(
        variants,
        { before: oldPattern, after: newPattern },
        texts,
      ),
    );
  }
  return findings.map((finding) => ({ ...finding, examples }));
}

/** Reports a pattern that replaced another, and that may reject a text which the old one matched. */
function reportNewPattern(
  variants: Both<NarrowVariant>,
  edit: Both<Limit>,
  texts: Both<TextAnswer>,
): Finding {
  const isNarrower = texts.after === "none";
  const all = listKeywordValues(
    [...variants.before.parts, ...variants.after.parts],
    "pattern",
  );
  const isDisjoint = !isNarrower && findText({ all }) === "none";
  const verb = texts.before === "unknown" ? "May accept" : "Accepts";
  return {
    rule: "unclassified",
    message: `${verb} ${isNarrower ? "fewer" : "other"} values: ${describeEdit(edit)}.${isDisjoint ? " The two share no value." : ""}`,
    source: edit.after.source,
    effect: isNarrower ? "fewer" : "both",
    replacesValues: isDisjoint,
  };
}

/** For each version, a text that only its patterns match, among the lengths that both allow. */
function comparePatterns(variants: Both<NarrowVariant>): Both<TextAnswer> {
  const { before, after } = mapBoth(variants, ({ parts }) =>
    listKeywordValues(parts, "pattern"),
  );
  const { removed, added } = align({ before, after });
  const sizes = toSizes(intersectRanges([variants.before, variants.after]));
  const findOwnText = (all: string[], notAll: string[], own: NarrowVariant) => {
    if (notAll.length === 0) return "none";
    return findText({
      all,
      notAll,
      ...(sizes.least > sizes.most ? toSizes(findVariantRange(own)) : sizes),
    });
  };
  return {
    before: findOwnText(before, added, variants.before),
    after: findOwnText(after, removed, variants.after),
  };
}

/** The field or the item that some limits of one variant require, and that the other variant may lack. */
function findMissing(
  limits: Limit[],
  variant: NarrowVariant,
  other: NarrowVariant,
): string[] | undefined {
  const [field] = limits.flatMap((limit) =>
    limit.family === "dependency" ? limit.field : [],
  );
  if (field !== undefined) return [field];
  return variant.type === "array" ? findMissingItem(variant, other) : undefined;
}

function reportLimits(
  rule: "constraint-tightened" | "constraint-loosened",
  lead: string,
  edits: LimitEdit[],
  missing: string[] | undefined,
): Finding[] {
  const [first] = edits;
  if (!first) return [];
  const note = describeMissing(
    missing,
    rule === "constraint-loosened" ? "after" : "before",
  );
  return [
    {
      rule,
      message: `${lead}: ${edits.map(describeEdit).join(", ")}.${note}`,
      source: (first.after ?? first.before)?.source,
      changesPresence: missing !== undefined,
    },
  ];
}

function describeEdit({ before, after }: LimitEdit): string {
  if (!after) return `dropped ${before?.text ?? ""}`;
  return before ? `${after.text} (was ${before.text})` : after.text;
}

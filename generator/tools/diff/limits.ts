import { getExactText } from "../../model/exact-numbers.js";
import { listKeywordValues } from "../../model/parts.js";
import {
  intersectBounds,
  isEmptyRange,
  isTighter,
  toSizes,
  type Bound,
  type Range,
} from "../../model/ranges.js";
import type { SchemaObject } from "../../model/schema.js";
import { isMultiple } from "../../values/numbers.js";
import {
  align,
  listExampleObjects,
  mapBoth,
  quote,
  type Both,
  type Finding,
} from "./finding.js";
import { findFormRange, findIntegerPart, type Form } from "./forms.js";
import { findText, type TextAnswer } from "./patterns.js";
import { describeMissing, findMissingItem } from "./presence.js";

/** A keyword that rejects values without a subschema. */
type Limit = { text: string; source: SchemaObject } & (
  | { family: Bound["side"]; bound: Bound }
  | { family: "multiple"; factor: number }
  | { family: "pattern" | "unique" }
  | { family: "dependency"; trigger: string; field: string }
);

/** A form's limits, without those that another of them implies. */
function listLimits(form: Form): Limit[] {
  const bounds = Object.values(findFormRange(form)).map((bound): Limit => ({
    family: bound.side,
    text: `${bound.keyword} ${bound.written}`,
    source: bound.source,
    bound,
  }));
  const others = form.parts.flatMap((part) => listOtherLimits(part, form));
  const limits =
    form.type === "number" ? [...others, ...bounds] : [...bounds, ...others];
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
  { type, fields }: Form,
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

function intersectRanges(forms: Form[]): Range {
  return intersectBounds(
    forms.flatMap((form) => Object.values(findFormRange(form))),
  );
}

/** Whether the bounds of two forms of one type leave them no value in common. */
export function boundsExclude(one: Form, other: Form): boolean {
  return isEmptyRange(intersectRanges([one, other]));
}

export function describeLimits(form: Form): string[] {
  return listLimits(form).map(({ text }) => text);
}

/** A limit that only one version has, and the one of its family in the other version. */
type LimitEdit = Partial<Both<Limit | undefined>>;

export function compareLimits(forms: Both<Form>): Finding[] {
  const { before, after } = mapBoth(forms, listLimits);
  const findUnimplied = (limits: Limit[], others: Limit[], otherForm: Form) =>
    limits.filter(
      (limit) =>
        !others.some((other) => implies(other, limit)) &&
        !(
          limit.family === "dependency" &&
          otherForm.fields.get(limit.field)?.required
        ),
    );
  const imposed = findUnimplied(after, before, forms.before);
  const lifted = findUnimplied(before, after, forms.after);
  const findKin = ({ family }: Limit, others: Limit[]) =>
    family === "dependency"
      ? undefined
      : others.find((other) => other.family === family);

  const isPattern = ({ family }: Limit) => family === "pattern";
  const [oldPattern, newPattern] = [
    lifted.find(isPattern),
    imposed.find(isPattern),
  ];
  const texts = (oldPattern ?? newPattern) ? comparePatterns(forms) : undefined;
  // A pattern is only an edit in the direction in which some text tells the versions apart.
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
      findMissing(imposed, forms.after, forms.before),
    ),
    ...reportLimits(
      "constraint-loosened",
      "Accepts more values",
      loosened,
      findMissing(lifted, forms.before, forms.after),
    ),
  ];
  if (oldPattern && newPattern && texts && texts.before !== "none") {
    findings.push(
      reportNewPattern(forms, { before: oldPattern, after: newPattern }, texts),
    );
  }
  return findings.map((finding) => ({ ...finding, examples }));
}

/** A pattern that took the place of another, and that may reject a text which that one matched. */
function reportNewPattern(
  forms: Both<Form>,
  edit: Both<Limit>,
  texts: Both<TextAnswer>,
): Finding {
  const isNarrower = texts.after === "none";
  const all = listKeywordValues(
    [...forms.before.parts, ...forms.after.parts],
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
function comparePatterns(forms: Both<Form>): Both<TextAnswer> {
  const { before, after } = mapBoth(forms, ({ parts }) =>
    listKeywordValues(parts, "pattern"),
  );
  const { removed, added } = align({ before, after });
  const sizes = toSizes(intersectRanges([forms.before, forms.after]));
  const findOwnText = (all: string[], notAll: string[], own: Form) => {
    if (notAll.length === 0) return "none";
    return findText({
      all,
      notAll,
      ...(sizes.least > sizes.most ? toSizes(findFormRange(own)) : sizes),
    });
  };
  return {
    before: findOwnText(before, added, forms.before),
    after: findOwnText(after, removed, forms.after),
  };
}

/** The field or the item that some limits of one form require, and that the other form may lack. */
function findMissing(
  limits: Limit[],
  form: Form,
  other: Form,
): string[] | undefined {
  const [field] = limits.flatMap((limit) =>
    limit.family === "dependency" ? limit.field : [],
  );
  if (field !== undefined) return [field];
  return form.type === "array" ? findMissingItem(form, other) : undefined;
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

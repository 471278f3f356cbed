import { cached } from "../../model/cached.js";
import { DISJOINT_TYPES } from "../../model/json-types.js";
import { listSeparatingTags } from "../../model/tags.js";
import { compareAnnotations } from "./annotations.js";
import { compareConditions } from "./conditions.js";
import {
  align,
  createStep,
  joinSteps,
  mapBoth,
  quote,
  type Both,
  type Finding,
  type Step,
} from "./finding.js";
import { findIntegerPart, isScalar, type Form } from "./forms.js";
import { compareLimits } from "./limits.js";
import type { Trial } from "./matching.js";
import {
  describeMembers,
  findEnum,
  isUnlimited,
  matchMembers,
} from "./members.js";
import { areDisjoint, guardOverlaps } from "./overlaps.js";
import {
  describeMissing,
  findGuarantees,
  findMissingInNewType,
} from "./presence.js";
import { compareArrays, compareObjects } from "./structure.js";

/** Compares what one value may be in each version. */
export function compareValues(
  forms: Both<Form[]>,
  skip: string[],
  trial: Trial,
): Step {
  const types = align(
    mapBoth(forms, (list) =>
      DISJOINT_TYPES.filter((type) => list.some((form) => form.type === type)),
    ),
  );
  const anything = compareWithAnything(forms, types.kept.length);
  if (anything) return guardOverlaps(createStep([anything]), forms, trial);

  const compare = (both: Both<Form>) => compareForms(both, skip, trial);
  const ofTypes = (wanted: readonly string[]) =>
    mapBoth(forms, (list) => list.filter(({ type }) => wanted.includes(type)));
  const matches = types.kept.map(({ after: type }) =>
    matchMembers(ofTypes([type]), { compare, trial }),
  );
  const kept = matches.flatMap((match) => match.kept);
  // Two objects that differ in a tag are still compared, and the tag's own step reports it.
  const isReplaced =
    types.kept.length > 0 &&
    kept.every(({ after }) => isScalar(after)) &&
    areDisjoint(forms.before, forms.after) &&
    // Bounds that exclude each other leave no value to replace.
    ![forms.before, forms.after].some((side) => areDisjoint(side, side));
  if (isReplaced)
    return guardOverlaps(createStep([reportReplacement(forms)]), forms, trial);

  const step = joinSteps([
    createStep(
      compareTypes(forms, ofTypes([...types.removed, ...types.added])),
    ),
    ...matches.map(({ findings }) => createStep(findings)),
    ...nameMembers(kept, kept.map(compare)),
    createStep(compareAnnotations(kept)),
  ]);
  const addsRedundant = matches.some((match) => match.addsRedundant);
  return guardOverlaps(step, forms, trial, addsRedundant);
}

function reportReplacement(forms: Both<Form[]>): Finding {
  const { before, after } = mapBoth(forms, describeMembers);
  return {
    rule: "value-changed",
    message: `Changed from ${before} to ${after}, so the two share no value.`,
    source: findEnum(forms.after),
  };
}

/** Says of a finding which member of a union it is about, unless it is about all. */
function nameMembers(kept: Both<Form>[], steps: Step[]): Step[] {
  const objects = steps.filter(
    (_, index) => kept[index]?.after.type === "object",
  );
  const isShared = cached((message: string) =>
    objects.every(({ findings }) =>
      findings.some((one) => one.message === message),
    ),
  );
  const discriminators = listSeparatingTags(
    kept.map(({ after }) => after.tags),
  );
  return steps.map((step, index) => {
    const member = [...(kept[index]?.after.tags ?? [])]
      .filter(([tag]) => discriminators.includes(tag))
      .map(([tag, values]) => `${quote(tag)} is ${quote(...values)}`)
      .join(" and ");
    const findings = step.findings.map((finding) =>
      member && !isShared(finding.message) ? { ...finding, member } : finding,
    );
    return { ...step, findings };
  });
}

function compareForms(forms: Both<Form>, skip: string[], trial: Trial): Step {
  const { after } = forms;
  const settled = after.constant !== undefined && isScalar(after);
  const step = joinSteps([
    createStep(settled ? [] : compareLimits(forms)),
    after.type === "object"
      ? compareObjects(forms, skip, trial)
      : createStep([]),
    after.type === "array" ? compareArrays(forms) : createStep([]),
    compareConditions(forms, trial),
  ]);
  const references = mapBoth(forms, ({ parts }) =>
    parts.flatMap((part) => part.$ref ?? []),
  );
  return {
    findings: step.findings.map((finding) => ({ ...finding, forms })),
    pairs: step.pairs.map((pair) => ({ ...pair, owners: forms })),
    references: [references],
  };
}

/** Giving a shape to a value that had none is one change, whatever the shape. */
function compareWithAnything(
  forms: Both<Form[]>,
  sharedTypes: number,
): Finding | undefined {
  if (sharedTypes === DISJOINT_TYPES.length) return undefined;
  const open = mapBoth(forms, (list) =>
    DISJOINT_TYPES.every((type) =>
      list.some((one) => one.type === type && isUnlimited(one)),
    ),
  );
  const { before, after } = mapBoth(forms, describeTypes);
  if (open.before) {
    return {
      rule: "constraint-tightened",
      message: `Accepted any value, and now has a schema (${after}).`,
    };
  }
  if (open.after) {
    const lost = findGuarantees(forms.before).findMissing(forms.after);
    return {
      rule: "constraint-loosened",
      message: `Had a schema (${before}), and now accepts any value.${describeMissing(lost, "after")}`,
      changesPresence: lost !== undefined,
    };
  }
  return undefined;
}

/** `unmatched` holds the forms whose type the other version lacks. */
function compareTypes(forms: Both<Form[]>, unmatched: Both<Form[]>): Finding[] {
  const [gone] = unmatched.before;
  const [come] = unmatched.after;
  const source = (come ?? gone)?.parts.findLast(
    (part) => part.type ?? part.enum ?? part.anyOf ?? part.oneOf,
  );
  if (gone && come) {
    const { before, after } = mapBoth(forms, describeTypes);
    return [
      {
        rule: "type-changed",
        message: `The type changed from ${before} to ${after}.`,
        source,
      },
    ];
  }
  const { before, after } = mapBoth(unmatched, describeTypes);
  if (gone && forms.after.length === 0) {
    return [
      {
        rule: "type-removed",
        message: "Is now forbidden.",
        effect: "both",
        replacesValues: true,
      },
    ];
  }
  if (come && forms.before.length === 0) {
    return [
      {
        rule: "type-added",
        message: `Was forbidden, and now accepts the type ${after}.`,
      },
    ];
  }
  if (gone)
    return [
      {
        rule: "type-removed",
        message: `No longer accepts the type ${before}.`,
        forms: { before: gone },
        source,
      },
    ];
  if (come) {
    const missing = findMissingInNewType(forms.before, unmatched.after);
    return [
      {
        rule: "type-added",
        message: `Now accepts the type ${after}.${describeMissing(missing, "after")}`,
        forms: { after: come },
        source,
        changesPresence: missing !== undefined,
      },
    ];
  }
  return [];
}

function describeTypes(forms: Form[]): string {
  const names = forms.map(({ type, parts }) =>
    type === "number" && findIntegerPart(parts) ? "integer" : type,
  );
  return [...new Set(names)].sort().join(" or ") || "nothing";
}

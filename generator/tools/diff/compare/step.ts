import { cached } from "../../../model/cached.js";
import { DISJOINT_TYPES } from "../../../model/json-types.js";
import { listSeparatingTags } from "../../../model/tags.js";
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
import { findIntegerPart, isScalar, type NarrowVariant } from "./variants.js";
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
  variants: Both<NarrowVariant[]>,
  skip: string[],
  trial: Trial,
): Step {
  const types = align(
    mapBoth(variants, (list) =>
      DISJOINT_TYPES.filter((type) =>
        list.some((variant) => variant.type === type),
      ),
    ),
  );
  const anything = compareWithAnything(variants, types.kept.length);
  if (anything) return guardOverlaps(createStep([anything]), variants, trial);

  const compare = (both: Both<NarrowVariant>) =>
    compareVariants(both, skip, trial);
  const ofTypes = (wanted: readonly string[]) =>
    mapBoth(variants, (list) =>
      list.filter(({ type }) => wanted.includes(type)),
    );
  const matches = types.kept.map(({ after: type }) =>
    matchMembers(ofTypes([type]), { compare, trial }),
  );
  const kept = matches.flatMap((match) => match.kept);
  // Only scalars count as replaced. Two objects that differ in a tag are still compared
  // field by field, which reports the tag.
  const isReplaced =
    types.kept.length > 0 &&
    kept.every(({ after }) => isScalar(after)) &&
    areDisjoint(variants.before, variants.after) &&
    // A version whose bounds contradict each other has no values, so nothing is replaced.
    ![variants.before, variants.after].some((side) => areDisjoint(side, side));
  if (isReplaced)
    return guardOverlaps(
      createStep([reportReplacement(variants)]),
      variants,
      trial,
    );

  const step = joinSteps([
    createStep(
      compareTypes(variants, ofTypes([...types.removed, ...types.added])),
    ),
    ...matches.map(({ findings }) => createStep(findings)),
    ...nameMembers(kept, kept.map(compare)),
    createStep(compareAnnotations(kept)),
  ]);
  const addsRedundant = matches.some((match) => match.addsRedundant);
  return guardOverlaps(step, variants, trial, addsRedundant);
}

function reportReplacement(variants: Both<NarrowVariant[]>): Finding {
  const { before, after } = mapBoth(variants, describeMembers);
  return {
    rule: "value-changed",
    message: `Changed from ${before} to ${after}, so the two share no value.`,
    source: findEnum(variants.after),
  };
}

/** Marks each finding with the tags of the member that it is about, unless all the members have that finding. */
function nameMembers(kept: Both<NarrowVariant>[], steps: Step[]): Step[] {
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

function compareVariants(
  variants: Both<NarrowVariant>,
  skip: string[],
  trial: Trial,
): Step {
  const { after } = variants;
  const settled = after.constant !== undefined && isScalar(after);
  const step = joinSteps([
    createStep(settled ? [] : compareLimits(variants)),
    after.type === "object"
      ? compareObjects(variants, skip, trial)
      : createStep([]),
    after.type === "array" ? compareArrays(variants) : createStep([]),
    compareConditions(variants, trial),
  ]);
  const references = mapBoth(variants, ({ parts }) =>
    parts.flatMap((part) => part.$ref ?? []),
  );
  return {
    findings: step.findings.map((finding) => ({ ...finding, variants })),
    pairs: step.pairs.map((pair) => ({ ...pair, owners: variants })),
    references: [references],
  };
}

/** Going from any value to a schema, or back, is reported as one change, however much the schema says. */
function compareWithAnything(
  variants: Both<NarrowVariant[]>,
  sharedTypes: number,
): Finding | undefined {
  if (sharedTypes === DISJOINT_TYPES.length) return undefined;
  const open = mapBoth(variants, (list) =>
    DISJOINT_TYPES.every((type) =>
      list.some((one) => one.type === type && isUnlimited(one)),
    ),
  );
  const { before, after } = mapBoth(variants, describeTypes);
  if (open.before) {
    return {
      rule: "constraint-tightened",
      message: `Accepted any value, and now has a schema (${after}).`,
    };
  }
  if (open.after) {
    const lost = findGuarantees(variants.before).findMissing(variants.after);
    return {
      rule: "constraint-loosened",
      message: `Had a schema (${before}), and now accepts any value.${describeMissing(lost, "after")}`,
      changesPresence: lost !== undefined,
    };
  }
  return undefined;
}

/** `unmatched` holds the variants whose type the other version lacks. */
function compareTypes(
  variants: Both<NarrowVariant[]>,
  unmatched: Both<NarrowVariant[]>,
): Finding[] {
  const [gone] = unmatched.before;
  const [come] = unmatched.after;
  const source = (come ?? gone)?.parts.findLast(
    (part) => part.type ?? part.enum ?? part.anyOf ?? part.oneOf,
  );
  if (gone && come) {
    const { before, after } = mapBoth(variants, describeTypes);
    return [
      {
        rule: "type-changed",
        message: `The type changed from ${before} to ${after}.`,
        source,
      },
    ];
  }
  const { before, after } = mapBoth(unmatched, describeTypes);
  if (gone && variants.after.length === 0) {
    return [
      {
        rule: "type-removed",
        message: "Is now forbidden.",
        effect: "both",
        replacesValues: true,
      },
    ];
  }
  if (come && variants.before.length === 0) {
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
        variants: { before: gone },
        source,
      },
    ];
  if (come) {
    const missing = findMissingInNewType(variants.before, unmatched.after);
    return [
      {
        rule: "type-added",
        message: `Now accepts the type ${after}.${describeMissing(missing, "after")}`,
        variants: { after: come },
        source,
        changesPresence: missing !== undefined,
      },
    ];
  }
  return [];
}

function describeTypes(variants: NarrowVariant[]): string {
  const names = variants.map(({ type, parts }) =>
    type === "number" && findIntegerPart(parts) ? "integer" : type,
  );
  return [...new Set(names)].sort().join(" or ") || "nothing";
}

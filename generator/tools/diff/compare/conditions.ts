import { toSpellingKey } from "../../../model/equality.js";
import {
  countPrefixItems,
  listDeclaredNames,
  listKeywordValues,
  listMembersAndConditions,
  listPossibleParts,
} from "../../../model/parts.js";
import {
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../../model/schema.js";
import {
  createStep,
  mapBoth,
  quote,
  type Both,
  type Finding,
  type Guard,
  type Pair,
  type Step,
} from "./finding.js";
import type { NarrowVariant } from "./variants.js";
import {
  matchCheapest,
  matchUnique,
  MOST_TRIED_IN_PAIRS,
  type Trial,
} from "./matching.js";
import { areDisjoint } from "./overlaps.js";
import { describeMissing, findGuarantees } from "./presence.js";

/** A keyword whose subschemas do not simply apply, so that it cannot be folded into variants. */
type Condition = {
  name: string;
  source: SchemaObject;
  /** The subschema that a value is tested against: that of `not`, `if` or `contains`. */
  test?: { schema: Schema; guard: Guard };
  testsItems?: true;
  /** The subschemas that a value may then have to satisfy. */
  branches: Schema[];
};

const BRANCH: Guard = { kind: "interacts", sign: 1 };

export function listConditions({
  type,
  parts,
  findVariants,
}: NarrowVariant): Condition[] {
  return parts.flatMap((source) => {
    const conditions: Condition[] = [];
    if (source.not !== undefined && findVariants([source.not]).length > 0) {
      const test = {
        schema: source.not,
        guard: { kind: "inverts", sign: -1 },
      } as const;
      conditions.push({ name: `"not"`, source, test, branches: [] });
    }
    if (source.if !== undefined) {
      const branches = [source.then ?? true, source.else ?? true];
      // With only a `then`, a wider test rejects more. With only an `else`, it rejects less.
      const [hasThen, hasElse] = branches.map((branch) => !isAnything(branch));
      const guard: Guard = {
        kind: "selects",
        sign: Number(hasElse) - Number(hasThen),
      };
      conditions.push({
        name: `"if"`,
        source,
        test: { schema: source.if, guard },
        branches,
      });
    }
    if (type === "array" && source.contains !== undefined) {
      const { minContains = 1, maxContains } = source;
      const guard: Guard = {
        kind: "interacts",
        sign: maxContains === undefined ? 1 : 0,
      };
      const name = `"contains" (${minContains} to ${maxContains ?? "any number"})`;
      conditions.push({
        name,
        source,
        test: { schema: source.contains, guard },
        testsItems: true,
        branches: [],
      });
    }
    for (const [key, schema] of type === "object"
      ? Object.entries(source.dependentSchemas ?? {})
      : [])
      conditions.push({
        name: `"dependentSchemas" of ${quote(key)}`,
        source,
        branches: [schema],
      });
    return conditions;
  });
}

export function compareConditions(
  variants: Both<NarrowVariant>,
  trial: Trial,
): Step {
  const conditions = mapBoth(variants, listConditions);
  const measureDistance = (both: Both<Condition>) =>
    trial(createStep([], pairClauses(both, variants))).distance;
  // A union that is written as a list of `if`s may be long, and most of their tests stay as they were.
  const byTest = matchUnique(
    conditions,
    ({ name, test }) =>
      conditions.before.length > MOST_TRIED_IN_PAIRS
        ? name + toSpellingKey(test?.schema ?? true)
        : undefined,
    () => true,
  );
  const matches = matchCheapest(
    byTest.rest,
    (before) => byTest.rest.after.filter(({ name }) => name === before.name),
    measureDistance,
  );
  // A condition that the other version has anyway, or that never applies to its values, is no change.
  const isRepeat = (both: Both<Condition>) =>
    both.before.name === both.after.name && measureDistance(both) === 0;
  const removed = matches.removed.filter(
    (before) =>
      !conditions.after.some((after) => isRepeat({ before, after })) &&
      !neverApplies(before, variants.before, variants.after),
  );
  const added = matches.added.filter(
    (after) =>
      !conditions.before.some((before) => isRepeat({ before, after })) &&
      !neverApplies(after, variants.after, variants.before),
  );
  return createStep(
    [
      ...removed.map((condition) =>
        reportCondition(condition, "removed", variants),
      ),
      ...added.map((condition) =>
        reportCondition(condition, "added", variants),
      ),
    ],
    [...byTest.kept, ...matches.kept].flatMap((both) =>
      pairClauses(both, variants),
    ),
  );
}

/** Whether a condition of one variant asks nothing of the other's values, as one for a new tag does. */
function neverApplies(
  { test, testsItems, branches }: Condition,
  owner: NarrowVariant,
  other: NarrowVariant,
): boolean {
  const [, otherwise = true] = branches;
  return (
    test !== undefined &&
    !testsItems &&
    isAnything(otherwise) &&
    areDisjoint(owner.findVariants([test.schema]), [other])
  );
}

function reportCondition(
  condition: Condition,
  edit: "added" | "removed",
  variants: Both<NarrowVariant>,
): Finding {
  const [own, other] =
    edit === "added"
      ? (["after", "before"] as const)
      : (["before", "after"] as const);
  const missing = findConditionalField(
    condition,
    variants[own],
    variants[other],
  );
  const note = describeMissing(missing, other);
  // Without the condition, the fields that only it covered are judged by
  // `unevaluatedProperties`, so the change can go either way.
  const isCounted =
    countsEvaluated(variants[other]) && condition.name !== `"not"`;
  return {
    rule: `condition-${edit}`,
    message: `The condition ${condition.name} was ${edit}.${edit === "added" ? "" : note}`,
    source: condition.source,
    changesPresence: missing !== undefined,
    ...(isCounted && { effect: "both" }),
  };
}

/** A field or an item that a branch of a condition requires, and that a variant may lack. */
function findConditionalField(
  { branches }: Condition,
  owner: NarrowVariant,
  variant: NarrowVariant,
): string[] | undefined {
  return branches
    .flatMap((branch) => owner.findVariants([branch]))
    .map((required) => findGuarantees([required]).findMissing([variant]))
    .find((path) => path !== undefined);
}

function pairClauses(
  conditions: Both<Condition>,
  variants: Both<NarrowVariant>,
): Pair[] {
  const { before, after } = conditions;
  const isCounted =
    countsEvaluated(variants.before) || countsEvaluated(variants.after);
  const pairs = before.branches.map((schema, index): Pair => {
    const pair = { before: [schema], after: [after.branches[index] ?? true] };
    const evaluated = isCounted && listEvaluated(pair.after, variants.after);
    const evaluatesLess =
      evaluated &&
      listEvaluated(pair.before, variants.before).some(
        (key) => !evaluated.includes(key),
      );
    return { ...pair, guard: evaluatesLess ? { ...BRANCH, sign: 0 } : BRANCH };
  });
  if (!before.test || !after.test) return pairs;

  // The branches are compared separately, so the test's change is judged as if both versions
  // had the new branches.
  const { kind, sign } = after.test.guard;
  const guard = {
    kind,
    sign: isCounted && kind !== "inverts" ? 0 : sign,
    changesPresence:
      findConditionalField(before, variants.before, variants.after) !==
      undefined,
  };
  return [
    {
      before: [before.test.schema],
      after: [after.test.schema],
      guard,
      testsItems: after.testsItems === true,
    },
    ...pairs,
  ];
}

/** Whether a variant restricts the fields or items that no other keyword looked at. */
function countsEvaluated({ type, parts }: NarrowVariant): boolean {
  if (type !== "object" && type !== "array") return false;
  const keyword =
    type === "object" ? "unevaluatedProperties" : "unevaluatedItems";
  return !listKeywordValues(parts, keyword).every(isAnything);
}

/** Names each field, pattern and index that some schemas may look at. */
function listEvaluated(schemas: Schema[], { lookup }: NarrowVariant): string[] {
  const parts = listPossibleParts(schemas, lookup, listMembersAndConditions);
  const open = [
    "additionalProperties",
    "unevaluatedProperties",
    "items",
    "unevaluatedItems",
    "contains",
  ] as const;
  return [
    ...listDeclaredNames(parts).map((name) => `field ${name}`),
    ...listKeywordValues(parts, "patternProperties")
      .flatMap(Object.keys)
      .map((pattern) => `pattern ${pattern}`),
    ...Array.from(
      { length: countPrefixItems(parts) },
      (_, index) => `item ${index}`,
    ),
    ...open.filter((keyword) => listKeywordValues(parts, keyword).length > 0),
  ];
}

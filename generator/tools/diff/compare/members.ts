import { once } from "../../../model/cached.js";
import { listAssertions } from "../../../model/schema.js";
import { differInAnyTag, listSeparatingTags } from "../../../model/tags.js";
import { listConditions } from "./conditions.js";
import {
  align,
  mapBoth,
  quote,
  type Both,
  type Finding,
  type Step,
} from "./finding.js";
import { isScalar, isWithinLimits, type NarrowVariant } from "./variants.js";
import { describeLimits } from "./limits.js";
import {
  indexByTags,
  listNestedTags,
  matchCheapest,
  matchUnique,
  MOST_TRIED_IN_PAIRS,
  type Matches,
  type Trial,
} from "./matching.js";
import { describeMissing, findGuarantees, listRequired } from "./presence.js";
import { RULES } from "../rules.js";

export type Members = {
  kept: Both<NarrowVariant>[];
  findings: Finding[];
  /** True if a member was added but not reported, because the old members already accepted all its values. */
  addsRedundant: boolean;
};

type Tools = { compare: (variants: Both<NarrowVariant>) => Step; trial: Trial };

/** The members that only one version has, and all those of the other version. */
type Unmatched = {
  edit: "added" | "removed";
  own: NarrowVariant[];
  others: NarrowVariant[];
};

const LEADS = { added: "Now accepts", removed: "No longer accepts" };

/** Matches the variants of one JSON type, and reports those that came or went. */
export function matchMembers(
  variants: Both<NarrowVariant[]>,
  tools: Tools,
): Members {
  const unlisted = mapBoth(variants, (list) =>
    list.filter((one) => !isConstant(one)),
  );
  const values = matchConstants(
    mapBoth(variants, (list) => list.filter(isConstant)),
    tools,
  );
  const members = matchUnlisted(unlisted, tools);
  const findUnmatched = (edit: Unmatched["edit"], others: NarrowVariant[]) =>
    dropCovered(
      { edit, own: [...values[edit], ...members[edit]], others },
      tools,
    );
  const removed = findUnmatched("removed", variants.after);
  const added = findUnmatched("added", variants.before);
  const isReplaced = members.kept.length === 0 && removed.own.length > 0;
  const lostFields = isReplaced ? reportLostFields(unlisted) : [];
  const repeats = mapBoth(variants, (list) => {
    const keys = list.flatMap(({ constantKey }) => constantKey ?? []);
    return keys.length - new Set(keys).size;
  });
  return {
    kept: [...values.kept, ...members.kept],
    addsRedundant:
      added.own.length < values.added.length + members.added.length ||
      repeats.after > repeats.before,
    findings: [
      ...markRenames(
        [removed, added].flatMap((unmatched) => [
          ...reportConstants(unmatched),
          ...reportUnlisted(unmatched, lostFields.length > 0),
        ]),
      ),
      ...lostFields,
    ],
  };
}

/** If values or members both go and come, as in a rename, each version sends what the other rejects. */
function markRenames(findings: Finding[]): Finding[] {
  const rules = new Set<string>(findings.map(({ rule }) => rule));
  return findings.map((finding) =>
    /^(enum-value|union-member)-/.test(finding.rule) &&
    rules.has(RULES[finding.rule].opposite)
      ? { ...finding, replacesValues: true }
      : finding,
  );
}

/** Leaves out each member whose values a member of the other version accepts anyway. */
function dropCovered(
  unmatched: Unmatched,
  { compare, trial }: Tools,
): Unmatched {
  const { edit, own, others } = unmatched;
  if (own.length === 0) return unmatched;
  const findCandidates = indexByTags(others.filter((one) => !isConstant(one)));
  const constants = new Set(
    others.filter(isPlain).flatMap(({ constantKey }) => constantKey ?? []),
  );
  const covers = (wider: NarrowVariant, member: NarrowVariant) => {
    if (isUnlimited(wider)) return true;
    if (member.constant !== undefined)
      return isPlain(wider) && isWithinLimits(wider, member.constant);
    if (differInAnyTag(wider.tags, member.tags)) return false;
    return edit === "added"
      ? trial(compare({ before: wider, after: member })).tightens
      : trial(compare({ before: member, after: wider })).loosens;
  };
  const isCovered = (member: NarrowVariant) =>
    constants.has(member.constantKey ?? "") ||
    findCandidates(member).some((wider) => covers(wider, member));
  return { edit, own: own.filter((member) => !isCovered(member)), others };
}

function reportConstants({ edit, own }: Unmatched): Finding[] {
  const listed = own.filter(isConstant);
  if (listed.length === 0) return [];
  const constants = listed.map(({ constant = null }) => constant);
  return [
    {
      rule: `enum-value-${edit}`,
      message: `${LEADS[edit]} ${quoteConstants(listed)}.`,
      source: findEnum(listed),
      onlyAffects: { constants },
      examples: constants,
    },
  ];
}

/** `isLossReported` says that the fields which are no longer required have findings of their own. */
function reportUnlisted(
  { edit, own, others }: Unmatched,
  isLossReported: boolean,
): Finding[] {
  const unlisted = own.filter((one) => !isConstant(one));
  if (unlisted.length === 0) return [];
  const side = edit === "added" ? "after" : "before";
  const findPeers = indexByTags(others);
  const ofAll = once(() => findGuarantees(others));
  const knownFields = new Set(
    others.flatMap(({ fields }) => [...fields.keys()]),
  );

  /**
   * Finds a field or an item that this member may lack, although the other version requires
   * it of every value with the same tags.
   */
  function findMissing(member: NarrowVariant): string[] | undefined {
    if (isLossReported || isScalar(member)) return undefined;
    const peers = findPeers(member).filter(
      (peer) => !differInAnyTag(peer.tags, member.tags),
    );
    // No member of the other version has these tags. A removed member is just no longer
    // sent, but an added one may lack what all the old ones had.
    if (peers.length === 0)
      return edit === "added" ? ofAll().findMissing([member]) : undefined;
    // If each of the other members requires one of several fields, a member that requires
    // none of them loses that guarantee too.
    const required = listRequired(member);
    const stricter = peers.filter((peer) =>
      required.every((key) => listRequired(peer).includes(key)),
    );
    const asksForLess = (peer: NarrowVariant) =>
      listRequired(peer).length > required.length;
    return (
      findGuarantees(peers).findMissing([member]) ??
      (stricter.every(asksForLess)
        ? findGuarantees(stricter.slice(0, 1)).findMissing([member])
        : undefined)
    );
  }

  return unlisted.map((member): Finding => {
    const missing = findMissing(member);
    const shared = {
      variants: { [side]: member },
      changesPresence: missing !== undefined,
    };
    const note = describeMissing(missing, side);
    if (others.length > 0 && others.every(isConstant)) {
      return {
        ...shared,
        rule: edit === "added" ? "constraint-loosened" : "constraint-tightened",
        message: `Is ${edit === "added" ? "no longer" : "now"} limited to ${quoteConstants(others)}.${note}`,
        source: findEnum(others),
      };
    }
    const fields = [...member.fields].flatMap(([name, { required }]) =>
      required && edit === "added" && !knownFields.has(name) ? name : [],
    );
    return {
      ...shared,
      rule: `union-member-${edit}`,
      message: `${LEADS[edit]} ${describeMember(member)}.${note}`,
      source: member.parts.findLast((part) => part.anyOf ?? part.oneOf),
      onlyAffects: { fields },
    };
  });
}

/** The fields that every old member required, and that no new member does. */
function reportLostFields({ before, after }: Both<NarrowVariant[]>): Finding[] {
  if (after.length === 0) return [];
  return [...(before[0]?.fields.keys() ?? [])]
    .filter(
      (key) =>
        before.every(({ fields }) => fields.get(key)?.required) &&
        !after.some(({ fields }) => fields.get(key)?.required),
    )
    .map((key) => ({
      rule: "required-field-removed",
      message: `The required field ${quote(key)} was removed.`,
      key,
    }));
}

function matchConstants(
  constants: Both<NarrowVariant[]>,
  tools: Tools,
): Matches<NarrowVariant> {
  if ([...constants.before, ...constants.after].every(isPlain))
    return align(constants, ({ constantKey }) => constantKey);
  // One value may be listed several times, each under other conditions.
  const findPeers = indexByTags(constants.after);
  return matchCheapest(
    constants,
    (before) =>
      findPeers(before).filter(
        (after) => after.constantKey === before.constantKey,
      ),
    (both) => measureDistance(both, tools),
  );
}

/** Matches members by their definitions' names, then by their tags, and then by how little would have changed. */
function matchUnlisted(
  unlisted: Both<NarrowVariant[]>,
  tools: Tools,
): Matches<NarrowVariant> {
  if (unlisted.before.length === 1 && unlisted.after.length === 1)
    return align(unlisted, () => "the only one");
  const canMatch = ({ before, after }: Both<NarrowVariant>) =>
    !differInAnyTag(before.tags, after.tags);
  const byName = matchUnique(splitByTag(unlisted), findMemberName, canMatch);
  const isLong = byName.rest.before.length > MOST_TRIED_IN_PAIRS;
  const byFields = matchUnique(
    byName.rest,
    (variant) => (isLong ? summarise(variant) : undefined),
    canMatch,
  );
  const findPeers = indexByTags(byFields.rest.after);
  const others = matchCheapest(
    byFields.rest,
    (before) =>
      findPeers(before).filter(
        (after) => canMatch({ before, after }) && areAlike({ before, after }),
      ),
    (both) => measureDistance(both, tools),
  );
  return {
    ...others,
    kept: [...byName.kept, ...byFields.kept, ...others.kept],
  };
}

/** A text that two members share if they have the same fields and tags. */
function summarise(variant: NarrowVariant): string {
  return quote(
    [...variant.fields.keys()].sort(),
    [...listNestedTags(variant)].sort(),
  );
}

function areAlike(both: Both<NarrowVariant>): boolean {
  const name = findMemberName(both.before);
  const tags = align(mapBoth(both, (variant) => [...variant.tags.keys()]));
  const { kept, removed, added } = align(
    mapBoth(both, ({ fields }) => [...fields.keys()]),
  );
  return (
    (name !== undefined && name === findMemberName(both.after)) ||
    tags.kept.length > 0 ||
    kept.length >= Math.min(removed.length, added.length)
  );
}

function measureDistance(
  both: Both<NarrowVariant>,
  { compare, trial }: Tools,
): number {
  return trial(compare(both)).distance;
}

/**
 * Splits a member whose tag has several values into one member for each, so that both
 * spellings of a union match.
 */
function splitByTag(unlisted: Both<NarrowVariant[]>): Both<NarrowVariant[]> {
  const all = [...unlisted.before, ...unlisted.after];
  const discriminators = Object.values(unlisted).flatMap((variants) =>
    listSeparatingTags(variants.map(({ tags }) => tags)),
  );
  const name = [...(all[0]?.tags.keys() ?? [])].find(
    (tag) =>
      discriminators.includes(tag) && all.every(({ tags }) => tags.has(tag)),
  );
  if (name === undefined) return unlisted;
  return mapBoth(unlisted, (side) =>
    side.flatMap((variant) => {
      const values = variant.tags.get(name) ?? [];
      const [{ at } = {}] = variant.parts;
      if (values.length === 1 || !at) return [variant];
      return values.map((value) => ({
        ...variant,
        parts: [
          ...variant.parts,
          { at, properties: { [name]: { at, enum: [value] } } },
        ],
        tags: new Map([...variant.tags, [name, [value]]]),
      }));
    }),
  );
}

function isConstant({ constant }: NarrowVariant): boolean {
  return constant !== undefined;
}

const FOLDED = new Set(["$ref", "allOf", "anyOf", "oneOf", "type"]);

/** Whether a variant takes every value of its type. */
export function isUnlimited(variant: NarrowVariant): boolean {
  return (
    describeLimits(variant).length === 0 &&
    variant.parts.every((part) =>
      listAssertions(part).every((key) => FOLDED.has(key)),
    )
  );
}

/** Whether a variant is a scalar that only its type and limits restrict. */
function isPlain(variant: NarrowVariant): boolean {
  return isScalar(variant) && listConditions(variant).length === 0;
}

function quoteConstants(variants: NarrowVariant[]): string {
  const texts = variants.map(({ constantKey }) => constantKey);
  return [...new Set(texts)].join(", ");
}

export function findEnum(variants: NarrowVariant[]) {
  return variants[0]?.parts.find((part) => part.enum);
}

/** The definition that the innermost union names as this member. */
function findMemberName(variant: NarrowVariant): string | undefined {
  const id = variant.members.find((part) => part.$ref)?.$ref;
  return id?.slice(id.indexOf("#") + 1);
}

export function describeMembers(variants: NarrowVariant[]): string {
  const texts = variants.map(
    (variant) => variant.constantKey ?? describeMember(variant),
  );
  return [...new Set(texts)].join(" or ");
}

function describeMember(variant: NarrowVariant): string {
  const name = findMemberName(variant);
  const tags = [...variant.tags].map(
    ([tag, values]) => `${quote(tag)}: ${quote(...values)}`,
  );
  const fields = [...variant.fields].filter(([, field]) => field.required);
  const traits =
    tags.length > 0
      ? tags
      : [...fields.map(([field]) => quote(field)), ...describeLimits(variant)];
  const shape = `${variant.type}${traits.length > 0 ? ` with ${traits.join(", ")}` : ""}`;
  return name === undefined ? `the ${shape}` : `${quote(name)} (${shape})`;
}

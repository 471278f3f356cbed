import { once } from "../../model/cached.js";
import { listAssertions } from "../../model/schema.js";
import { differInAnyTag, listSeparatingTags } from "../../model/tags.js";
import { listConditions } from "./conditions.js";
import {
  align,
  mapBoth,
  quote,
  type Both,
  type Finding,
  type Step,
} from "./finding.js";
import { isScalar, withinLimits, type Form } from "./forms.js";
import { describeLimits } from "./limits.js";
import {
  matchCheapest,
  matchUnique,
  MOST_TRIED_IN_PAIRS,
  type Matches,
  type Trial,
} from "./matching.js";
import { describeMissing, findGuarantees, listRequired } from "./presence.js";
import { RULES } from "./rules.js";
import { indexByTags, listNestedTags } from "./tags.js";

export type Members = {
  kept: Both<Form>[];
  findings: Finding[];
  /** Whether a new member has no finding, because other members accept all its values. */
  addsRedundant: boolean;
};

type Tools = { compare: (forms: Both<Form>) => Step; trial: Trial };

/** The members that only one version has, and all those of the other version. */
type Unmatched = { edit: "added" | "removed"; own: Form[]; others: Form[] };

const LEADS = { added: "Now accepts", removed: "No longer accepts" };

/** Matches the forms of one JSON type, and reports those that came or went. */
export function matchMembers(forms: Both<Form[]>, tools: Tools): Members {
  const ranges = mapBoth(forms, (list) =>
    list.filter((one) => !isConstant(one)),
  );
  const values = matchConstants(
    mapBoth(forms, (list) => list.filter(isConstant)),
    tools,
  );
  const members = matchRanges(ranges, tools);
  const findUnmatched = (edit: Unmatched["edit"], others: Form[]) =>
    dropCovered(
      { edit, own: [...values[edit], ...members[edit]], others },
      tools,
    );
  const removed = findUnmatched("removed", forms.after);
  const added = findUnmatched("added", forms.before);
  const isReplaced = members.kept.length === 0 && removed.own.length > 0;
  const lostFields = isReplaced ? reportLostFields(ranges) : [];
  const repeats = mapBoth(forms, (list) => {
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
          ...reportRanges(unmatched, lostFields.length > 0),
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
  const findRanges = indexByTags(others.filter((one) => !isConstant(one)));
  const constants = new Set(
    others.filter(isPlain).flatMap(({ constantKey }) => constantKey ?? []),
  );
  const covers = (range: Form, member: Form) => {
    if (isUnlimited(range)) return true;
    if (member.constant !== undefined)
      return isPlain(range) && withinLimits(range, member.constant);
    if (differInAnyTag(range.tags, member.tags)) return false;
    return edit === "added"
      ? trial(compare({ before: range, after: member })).tightens
      : trial(compare({ before: member, after: range })).loosens;
  };
  const isCovered = (member: Form) =>
    constants.has(member.constantKey ?? "") ||
    findRanges(member).some((range) => covers(range, member));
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
function reportRanges(
  { edit, own, others }: Unmatched,
  isLossReported: boolean,
): Finding[] {
  const ranges = own.filter((one) => !isConstant(one));
  if (ranges.length === 0) return [];
  const side = edit === "added" ? "after" : "before";
  const findPeers = indexByTags(others);
  const ofAll = once(() => findGuarantees(others));
  const knownFields = new Set(
    others.flatMap(({ fields }) => [...fields.keys()]),
  );

  /** What the other version always has in a value with this member's tags, and this member may lack. */
  function findMissing(member: Form): string[] | undefined {
    if (isLossReported || isScalar(member)) return undefined;
    const peers = findPeers(member).filter(
      (peer) => !differInAnyTag(peer.tags, member.tags),
    );
    // A member that went with its tag is simply not sent any more.
    if (peers.length === 0)
      return edit === "added" ? ofAll().findMissing([member]) : undefined;
    // Where one of several fields had to be there, a member that asks for none of them loses that too.
    const required = listRequired(member);
    const stricter = peers.filter((peer) =>
      required.every((key) => listRequired(peer).includes(key)),
    );
    const asksForLess = (peer: Form) =>
      listRequired(peer).length > required.length;
    return (
      findGuarantees(peers).findMissing([member]) ??
      (stricter.every(asksForLess)
        ? findGuarantees(stricter.slice(0, 1)).findMissing([member])
        : undefined)
    );
  }

  return ranges.map((member): Finding => {
    const missing = findMissing(member);
    const shared = {
      forms: { [side]: member },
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
function reportLostFields({ before, after }: Both<Form[]>): Finding[] {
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

function matchConstants(constants: Both<Form[]>, tools: Tools): Matches<Form> {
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
function matchRanges(ranges: Both<Form[]>, tools: Tools): Matches<Form> {
  if (ranges.before.length === 1 && ranges.after.length === 1)
    return align(ranges, () => "the only one");
  const canMatch = ({ before, after }: Both<Form>) =>
    !differInAnyTag(before.tags, after.tags);
  const byName = matchUnique(splitByTag(ranges), findMemberName, canMatch);
  const isLong = byName.rest.before.length > MOST_TRIED_IN_PAIRS;
  const byFields = matchUnique(
    byName.rest,
    (form) => (isLong ? summarise(form) : undefined),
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
function summarise(form: Form): string {
  return quote(
    [...form.fields.keys()].sort(),
    [...listNestedTags(form)].sort(),
  );
}

function areAlike(both: Both<Form>): boolean {
  const name = findMemberName(both.before);
  const tags = align(mapBoth(both, (form) => [...form.tags.keys()]));
  const { kept, removed, added } = align(
    mapBoth(both, ({ fields }) => [...fields.keys()]),
  );
  return (
    (name !== undefined && name === findMemberName(both.after)) ||
    tags.kept.length > 0 ||
    kept.length >= Math.min(removed.length, added.length)
  );
}

function measureDistance(both: Both<Form>, { compare, trial }: Tools): number {
  return trial(compare(both)).distance;
}

/** One object whose tag has several values is a union of objects with one each. */
function splitByTag(ranges: Both<Form[]>): Both<Form[]> {
  const all = [...ranges.before, ...ranges.after];
  const discriminators = Object.values(ranges).flatMap((forms) =>
    listSeparatingTags(forms.map(({ tags }) => tags)),
  );
  const name = [...(all[0]?.tags.keys() ?? [])].find(
    (tag) =>
      discriminators.includes(tag) && all.every(({ tags }) => tags.has(tag)),
  );
  if (name === undefined) return ranges;
  return mapBoth(ranges, (side) =>
    side.flatMap((form) => {
      const values = form.tags.get(name) ?? [];
      const [{ at } = {}] = form.parts;
      if (values.length === 1 || !at) return [form];
      return values.map((value) => ({
        ...form,
        parts: [
          ...form.parts,
          { at, properties: { [name]: { at, enum: [value] } } },
        ],
        tags: new Map([...form.tags, [name, [value]]]),
      }));
    }),
  );
}

function isConstant({ constant }: Form): boolean {
  return constant !== undefined;
}

const FOLDED = new Set(["$ref", "allOf", "anyOf", "oneOf", "type"]);

/** Whether a form takes every value of its type. */
export function isUnlimited(form: Form): boolean {
  return (
    describeLimits(form).length === 0 &&
    form.parts.every((part) =>
      listAssertions(part).every((key) => FOLDED.has(key)),
    )
  );
}

/** Whether its type and limits say all about a form. */
function isPlain(form: Form): boolean {
  return isScalar(form) && listConditions(form).length === 0;
}

function quoteConstants(forms: Form[]): string {
  const texts = forms.map(({ constantKey }) => constantKey);
  return [...new Set(texts)].join(", ");
}

export function findEnum(forms: Form[]) {
  return forms[0]?.parts.find((part) => part.enum);
}

/** The definition that the innermost union names as this member. */
function findMemberName(form: Form): string | undefined {
  const id = form.members.find((part) => part.$ref)?.$ref;
  return id?.slice(id.indexOf("#") + 1);
}

export function describeMembers(forms: Form[]): string {
  const texts = forms.map((form) => form.constantKey ?? describeMember(form));
  return [...new Set(texts)].join(" or ");
}

function describeMember(form: Form): string {
  const name = findMemberName(form);
  const tags = [...form.tags].map(
    ([tag, values]) => `${quote(tag)}: ${quote(...values)}`,
  );
  const fields = [...form.fields].filter(([, field]) => field.required);
  const traits =
    tags.length > 0
      ? tags
      : [...fields.map(([field]) => quote(field)), ...describeLimits(form)];
  const shape = `${form.type}${traits.length > 0 ? ` with ${traits.join(", ")}` : ""}`;
  return name === undefined ? `the ${shape}` : `${quote(name)} (${shape})`;
}

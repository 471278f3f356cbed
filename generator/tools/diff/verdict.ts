import type { Change, Place, Route } from "./change.js";
import type { Finding, Guard } from "./compare/finding.js";
import {
  changesValues,
  findUsualEffect,
  findWorstLevel,
  loosens,
  RULES,
  tightens,
  type Direction,
  type Effect,
  type Level,
  type Rule,
  type Victim,
} from "./rules.js";

const GUARD_NOTES: Record<Guard["kind"], string> = {
  inverts: `Under "not", that has the opposite effect.`,
  selects: "That is part of a condition, so it can have any effect.",
  interacts: `Under a condition or an overlapping "oneOf", that can have other effects.`,
};

export const UNPROVEN_NOTE =
  "It counts as breaking, because it could not be shown to be harmless.";

/** Decides how bad an edit is for a value that takes this route, and whom it hurts. */
export function judge(
  found: Finding,
  { definition, pointer, ...positions }: Place,
  { directions, senders, receivers, methods }: Route,
): Change {
  const finding = changesValues(found.rule)
    ? found
    : { ...found, guard: undefined };
  const { rule, message, guard } = finding;
  const roles: Record<Victim, string[]> = {
    sender: senders,
    receiver: receivers,
    both: [...senders, ...receivers],
    source: ["source"],
    nobody: [],
  };
  const level = findWorstLevel(
    directions.map((way) => findLevel(finding, way)),
  );
  const victims = directions.flatMap((way) => roles[findVictim(finding, way)]);
  return {
    rule,
    level,
    definition,
    pointer,
    message: guard ? `${message} ${GUARD_NOTES[guard.kind]}` : message,
    methods,
    breaks: level === "safe" ? [] : [...new Set(victims)].sort(),
    ...positions,
  };
}

/** The part of a message that is the same on every route to the edit. */
export function stripNotes(message: string): string {
  return [UNPROVEN_NOTE, ...Object.values(GUARD_NOTES)].reduce(
    (text, note) =>
      text.endsWith(note) ? text.slice(0, -note.length - 1) : text,
    message,
  );
}

/** Whether an edit is breaking on a route only because it may reject old params, which a witness can settle. */
export function needsProof(finding: Finding, { directions }: Route): boolean {
  return (
    directions.includes("params") &&
    mayRejectOldValues(finding) &&
    (finding.rule === "unclassified" ||
      findUsualLevel(finding, "params") !== "breaking")
  );
}

/** What an edit does to the whole value, through the keywords around it. */
export function findEffect({
  rule,
  guard,
  effect = findUsualEffect(rule),
}: Finding): Effect {
  const sign = guard?.sign ?? 1;
  if (sign === 0 || effect === "both") return "both";
  return (effect === "more") === sign > 0 ? "more" : "fewer";
}

function mayRejectOldValues(finding: Finding): boolean {
  return (
    changesValues(finding.rule) &&
    !finding.sparesOldValues &&
    findEffect(finding) !== "more"
  );
}

function findLevel(finding: Finding, direction: Direction): Level {
  const breaks =
    direction === "params" ? breaksParams(finding) : breaksResult(finding);
  return breaks ? "breaking" : findUsualLevel(finding, direction);
}

/**
 * Whether old params may be rejected for a reason that the table of rules leaves out: a
 * guard, or an effect that is unusual for the rule.
 */
function breaksParams(finding: Finding): boolean {
  return (
    (finding.guard ?? finding.effect) !== undefined &&
    mayRejectOldValues(finding)
  );
}

/** Whether a result may now lack something that a peer relies on. */
function breaksResult(finding: Finding): boolean {
  const { guard, changesPresence, replacesValues, sparesOldValues } = finding;
  if (guard?.changesPresence) return !sparesOldValues;
  // A field that a `not` or an `if` requires is only tested for, so no peer relies on its
  // presence.
  const isTested = guard !== undefined && guard.kind !== "interacts";
  return !isTested && (changesPresence === true || replacesValues === true);
}

/** The level in the table of rules. Under a guard no change is safe, and under `not` it is that of the opposite rule. */
function findUsualLevel({ rule, guard }: Finding, direction: Direction): Level {
  const level = RULES[rule][direction];
  if (!guard) return level;
  if (guard.kind === "interacts") return findWorstLevel([level, "caution"]);
  if (guard.kind === "selects" || !(loosens(rule) || tightens(rule)))
    return "caution";
  return findWorstLevel([RULES[RULES[rule].opposite][direction], "caution"]);
}

const VICTIMS = { more: "receiver", fewer: "sender", both: "both" } as const;

function findVictim(finding: Finding, direction: Direction): Victim {
  const { hurts, hurtsInResult = hurts }: Rule = RULES[finding.rule];
  const usual = direction === "params" ? hurts : hurtsInResult;
  const effect = findEffect(finding);
  return effect === findUsualEffect(finding.rule) && usual !== "nobody"
    ? usual
    : VICTIMS[effect];
}

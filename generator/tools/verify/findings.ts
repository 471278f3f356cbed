import { append } from "../../model/collections.js";
import { isWithin, type JsonValue } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import { hasField } from "../../model/parts.js";
import type { Sampler } from "../../values/sampler.js";
import type { Ask } from "./adapter.js";
import {
  findCause,
  findLenientMember,
  type Cause,
  type Place,
} from "./causes.js";
import { listDisagreements, type Answered } from "./disagreements.js";

/** The kinds of finding, the worst first. */
export const KINDS = [
  "rejects-valid",
  "changes-value",
  "accepts-invalid",
  "not-implemented",
] as const;

/** One way in which an SDK differs from the schemas. */
export type Finding = {
  kind: (typeof KINDS)[number];
  /** A definition that the SDK has a type for, unless the kind is `not-implemented`. */
  definition: string;
  /** Into a value of the definition, with `*` for any item or key. */
  pointer: string;
  /** Where the schema declares that place, if it does so in a definition for which the SDK has no type. */
  writtenIn?: { definition: string; pointer: string };
  /** The other types that do the same with this field. It is then one of the envelope's, or has the same `writtenIn`. */
  alsoIn?: { definition: string; pointer: string }[];
  /** How many cases show it. */
  cases: number;
  /** The smallest value of the definition that shows it. */
  example: JsonValue;
  /** What the SDK does with the example. Its wording may change. */
  detail: string;
  /** The definitions whose cases show it. */
  seenIn: string[];
  /** The reason that the file of accepted findings gives. */
  accepted?: string;
};

/** The finding for one place in one type. */
export type PlacedFinding = Finding & {
  /** If that place is in the envelope, its pointer from there, such as `/resultType`. */
  envelopeField: string | undefined;
};

/** One disagreement, traced to its cause. */
type Observation = Omit<Cause, "path"> &
  Pick<Finding, "kind" | "detail"> & {
    seenIn: string;
    /** A place whose leniency may be all that lets this value through. */
    explainedBy?: Place | undefined;
  };

type Verification = {
  sampler: Sampler;
  lookup: Lookup;
  ask: Ask;
  onProgress: ((step: string) => void) | undefined;
};

/** Puts each definition's cases to the SDK, and gives one finding for each place that causes a disagreement. */
export async function collectFindings(
  definitions: Definition[],
  verification: Verification,
): Promise<{ findings: PlacedFinding[]; cases: number }> {
  const { sampler, lookup, ask, onProgress } = verification;
  const observations: Observation[] = [];
  let cases = 0;
  for (const [index, definition] of definitions.entries()) {
    const { id, name: seenIn, origin } = definition;
    onProgress?.(`Verifying ${seenIn} (${index + 1} of ${definitions.length})`);
    const example = sampler.minimal(id) ?? null;
    if ((await ask(definition, example)) === "unknown") {
      // Params that are written inline have no name that an SDK could be held to.
      if (origin !== "declared") continue;
      observations.push({
        kind: "not-implemented",
        detail: "has no such type",
        definition,
        pointer: "",
        writtenIn: undefined,
        example,
        seenIn,
      });
      continue;
    }
    const answered: Answered[] = [];
    for (const one of sampler.cases(id).cases)
      answered.push({ ...one, answer: await ask(definition, one.value) });
    cases += answered.length;
    for (const disagreement of listDisagreements(answered)) {
      const { kind, detail } = disagreement;
      const cause = await findCause(definition, disagreement, verification);
      if (!cause) continue;
      const explainedBy =
        kind === "accepts-invalid"
          ? await findLenientMember(cause, verification)
          : undefined;
      observations.push({ ...cause, kind, detail, seenIn, explainedBy });
    }
  }
  const groups = new Map<string, Observation[]>();
  for (const one of dropExplained(observations))
    append(groups, toKey(one.kind, one), one);
  const findings = [...groups.values()].flatMap((group) =>
    summarise(group, lookup),
  );
  return { findings, cases };
}

function toKey(kind: Finding["kind"], { definition, pointer }: Place): string {
  return JSON.stringify([kind, definition.id, pointer]);
}

/** Leaves out what a union accepts only through a member whose leniency is reported by itself. */
function dropExplained(observations: Observation[]): Observation[] {
  const lenient = new Map<Definition, string[]>();
  for (const { kind, definition, pointer, explainedBy } of observations) {
    const isKnown = lenient.get(definition)?.includes(pointer);
    if (kind === "accepts-invalid" && !explainedBy && !isKnown)
      append(lenient, definition, pointer);
  }
  return observations.filter(
    ({ explainedBy }) =>
      !explainedBy ||
      !lenient
        .get(explainedBy.definition)
        ?.some((place) => isWithin(explainedBy.pointer, place)),
  );
}

/** Makes one finding of the observations at one place, with the smallest example. */
function summarise(group: Observation[], lookup: Lookup): PlacedFinding[] {
  const measure = ({ example }: Observation) => JSON.stringify(example).length;
  const [smallest] = group.toSorted((a, b) => measure(a) - measure(b));
  if (!smallest) return [];
  const { kind, definition, pointer, example, detail } = smallest;
  const written = group.find((one) => one.writtenIn)?.writtenIn;
  return [
    {
      kind,
      definition: definition.name,
      pointer,
      ...(written && {
        writtenIn: { ...written, definition: written.definition.name },
      }),
      cases: group.length,
      example,
      detail,
      seenIn: [...new Set(group.map(({ seenIn }) => seenIn))],
      envelopeField: findEnvelopeField(smallest, lookup),
    },
  ];
}

/** The fields that the protocol gives to every message or result, each with the field that marks such an object. */
const ENVELOPE = new Map([
  ["jsonrpc", "jsonrpc"],
  ["id", "jsonrpc"],
  ["method", "params"],
  ["resultType", "resultType"],
  ["ttlMs", "cacheScope"],
  ["cacheScope", "cacheScope"],
  ["_meta", "_meta"],
]);

function findEnvelopeField(
  { definition: { schema }, pointer }: Place,
  lookup: Lookup,
): string | undefined {
  // In a whole message, the fields of the params or the result are one level down.
  const [, payload, field, name = ""] =
    /^(\/(?:params|result)(?=\/(?!id\b|method\b)))?(\/([^/]+).*)$/.exec(
      pointer,
    ) ?? [];
  const mark = ENVELOPE.get(name);
  const isEnvelope =
    mark !== undefined && hasField(schema, payload ? "jsonrpc" : mark, lookup);
  return isEnvelope ? field : undefined;
}

/**
 * Reports once what many types do with one field of the envelope, or of a
 * definition that the SDK has no type for. Accepted findings merge only with each
 * other, so a type that newly does the same still fails the run.
 */
export function mergeFindings(findings: PlacedFinding[]): Finding[] {
  const groups = new Map<unknown, Finding[]>();
  for (const { envelopeField, ...finding } of findings) {
    const { kind, detail, writtenIn, accepted } = finding;
    const field = envelopeField ?? writtenIn;
    const key = field && JSON.stringify([kind, detail, field, accepted]);
    append(groups, key ?? finding, finding);
  }
  return [...groups.values()].flatMap(mergeGroup).sort(compareFindings);
}

/** The type that is nearest to the field leads, and then the shortest name, which is usually the base's. */
function mergeGroup(group: Finding[]): Finding[] {
  const [first, ...others] = group.toSorted(
    (a, b) =>
      a.pointer.length - b.pointer.length ||
      a.definition.length - b.definition.length,
  );
  if (!first || others.length === 0) return group;
  const alsoIn = others
    .sort(compareFindings)
    .map(({ definition, pointer }) => ({ definition, pointer }));
  const cases = group.reduce((sum, one) => sum + one.cases, 0);
  const seenIn = [...new Set(group.flatMap((one) => one.seenIn))];
  return [{ ...first, alsoIn, cases, seenIn }];
}

function compareFindings(one: Finding, other: Finding): number {
  return (
    KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind) ||
    one.definition.localeCompare(other.definition, "en") ||
    one.pointer.localeCompare(other.pointer, "en")
  );
}

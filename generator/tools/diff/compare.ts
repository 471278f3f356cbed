import { cached } from "../../model/cached.js";
import { append, findReachable } from "../../model/collections.js";
import type { Lookup } from "../../model/lookup.js";
import { NOWHERE } from "../../model/position.js";
import {
  findSoleReference,
  type DefinitionId,
  type Schema,
} from "../../model/schema.js";
import {
  mapBoth,
  nestGuards,
  createStep,
  type Both,
  type Pair,
  type Step,
} from "./finding.js";
import { createFormFinder, type Form } from "./forms.js";
import type { Trial } from "./matching.js";
import { changesValues, isIncompatible, loosens, tightens } from "./rules.js";
import { compareValues } from "./step.js";

/** A step, and the forms that it compared. */
export type Taken = Step & { forms: Both<Form[]> };

/** Compares the schemas of two models by the values that they accept. */
export type Comparison = {
  /** Compares some pairs and all beneath them. Gives the steps that no earlier call took. */
  explore(pairs: Pair[]): Taken[];
  /**
   * Visits each pair that leads to a finding, among explored ones. Its guard includes
   * those around it. What `visit` returns is passed on to the pairs of that step.
   */
  walk<T>(
    starts: { pair: Pair; from: T }[],
    visit: (step: Taken, pair: Pair, from: T, isRepeat: boolean) => T,
  ): void;
  trial: Trial;
};

/**
 * To match a union's members, a step tries them against each other, and in a
 * recursive schema a trial leads back to that step. It is then worked out anew,
 * in at most this many rounds, of which the innermost takes it for unchanged.
 */
const ROUNDS = 3;

/** A member that gained many optional fields is nearer to its old self than one that requires another. */
const INCOMPATIBLE = 100;

export function createComparison(lookups: Both<Lookup>): Comparison {
  const readers = mapBoth(lookups, createFormFinder);
  type Known = {
    forms: Both<Form[]>;
    taken?: Taken;
    /** By round. */
    tried: (Step | "pending")[];
  };
  const table = new Map<Form[], Map<Form[], Known>>();

  const shareReference = cached(($ref: string): Schema[] => [
    { at: NOWHERE, $ref },
  ]);

  const findKnown = cached((pair: Pair): Known => {
    // Every unchanged reference to a definition gets the same forms, so that a large union is compared once.
    const id = pair.skip ? undefined : findUnchangedReference(pair);
    const schemas =
      id === undefined
        ? pair
        : { before: shareReference(id), after: shareReference(id) };
    const forms = {
      before: readers.before(schemas.before),
      after: readers.after(schemas.after),
    };
    const row = table.get(forms.before) ?? new Map<Form[], Known>();
    const known = row.get(forms.after) ?? { forms, tried: [] };
    table.set(forms.before, row.set(forms.after, known));
    return known;
  });

  function tryStep(known: Known, round: number): Step {
    if (round === ROUNDS) return createStep([]);
    const step = known.tried[round];
    if (step) return step === "pending" ? tryStep(known, round + 1) : step;
    known.tried[round] = "pending";
    known.tried[round] = compareValues(known.forms, [], createTrial(round));
    return known.tried[round];
  }

  function createTrial(round: number): Trial {
    return (first) => {
      const plain = new Set([first]);
      const guarded = new Set<Step>();
      for (const steps of [plain, guarded]) {
        for (const { pairs } of steps) {
          for (const pair of pairs)
            (pair.guard ? guarded : steps).add(tryStep(findKnown(pair), round));
        }
      }
      const edits = (steps: Set<Step>) =>
        [...steps]
          .flatMap(({ findings }) => findings)
          .filter(({ rule }) => changesValues(rule));
      const [certain, doubtful] = [edits(plain), edits(guarded)];
      const only = (test: typeof loosens) =>
        doubtful.length === 0 &&
        certain.every(({ rule, guard }) => test(rule) && !guard);
      return {
        distance: [...certain, ...doubtful].reduce(
          (sum, { rule }) => sum + (isIncompatible(rule) ? INCOMPATIBLE : 1),
          0,
        ),
        loosens: only(loosens),
        tightens: only(tightens),
      };
    };
  }

  const trial = createTrial(0);

  function take(pair: Pair): Taken {
    const known = findKnown(pair);
    const { forms } = known;
    return (known.taken ??= {
      ...(pair.skip
        ? compareValues(forms, pair.skip, trial)
        : tryStep(known, 0)),
      forms,
    });
  }

  const explored = new Set<Taken>();
  // Many methods may share a large definition. Each walks only the steps that lead to a finding.
  const changed = new Set<Taken>();

  function explore(pairs: Pair[]): Taken[] {
    const isNew = (step: Taken) => !explored.has(step);
    const parents = new Map<Taken, Taken[]>();
    const steps = [
      ...findReachable(pairs.map(take).filter(isNew), (step) => {
        const children = step.pairs.map(take);
        for (const child of children) append(parents, child, step);
        return children.filter(isNew);
      }),
    ];
    const sources = [
      ...steps.filter(({ findings }) => findings.length > 0),
      ...[...parents.keys()].filter((step) => changed.has(step)),
    ];
    for (const step of findReachable(
      sources,
      (child) => parents.get(child) ?? [],
    ))
      changed.add(step);
    for (const step of steps) explored.add(step);
    return steps;
  }

  const listChangedPairs = cached(({ pairs }: Taken) =>
    pairs.filter((pair) => changed.has(take(pair))),
  );

  const walk: Comparison["walk"] = (starts, visit) => {
    const followedUnder = cached<string, Set<Taken>>(() => new Set());
    const queue = starts.map((start) => ({ ...start, step: take(start.pair) }));
    for (const { step, pair, from } of queue) {
      // The pairs of a step are followed once for each guard.
      const followed = followedUnder(JSON.stringify(pair.guard ?? null));
      const here = visit(step, pair, from, followed.has(step));
      if (followed.has(step)) continue;
      followed.add(step);
      for (const next of listChangedPairs(step)) {
        const guard = nestGuards(pair.guard, next.guard);
        queue.push({ step: take(next), pair: { ...next, guard }, from: here });
      }
    }
  };

  return { explore, walk, trial };
}

/** The definition that both versions refer to, if they say nothing else but the same prose. */
function findUnchangedReference(pair: Pair): DefinitionId | undefined {
  const { before, after } = mapBoth(pair, ([schema, other]) =>
    typeof schema === "object" &&
    other === undefined &&
    findSoleReference(schema)
      ? { id: schema.$ref, text: JSON.stringify({ ...schema, at: undefined }) }
      : undefined,
  );
  return before?.text === after?.text ? before?.id : undefined;
}

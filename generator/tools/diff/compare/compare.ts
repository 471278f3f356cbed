import { cached } from "../../../model/cached.js";
import { append, findReachable } from "../../../model/collections.js";
import type { Lookup } from "../../../model/lookup.js";
import { NOWHERE } from "../../../model/position.js";
import {
  findSoleReference,
  type DefinitionId,
  type Schema,
} from "../../../model/schema.js";
import {
  createStep,
  mapBoth,
  nestGuards,
  type Both,
  type Pair,
  type Step,
} from "./finding.js";
import { createVariantFinder, type NarrowVariant } from "./variants.js";
import type { Trial } from "./matching.js";
import { changesValues, isIncompatible, loosens, tightens } from "../rules.js";
import { compareValues } from "./step.js";

/** A step, and the variants that it compared. */
export type Taken = Step & { variants: Both<NarrowVariant[]> };

/** Compares the schemas of two models by the values that they accept. */
export type Comparison = {
  /** Compares some pairs and all beneath them. Gives the steps that no earlier call took. */
  explore(pairs: Pair[]): Taken[];
  /**
   * Visits each explored pair that leads to a finding. A pair's guard includes the guards
   * around it. What `visit` returns is passed on to that step's own pairs.
   */
  walk<T>(
    starts: { pair: Pair; from: T }[],
    visit: (step: Taken, pair: Pair, from: T, isRepeat: boolean) => T,
  ): void;
  trial: Trial;
};

/**
 * To match the members of a union, a step compares them on trial. In a recursive schema such
 * a trial leads back to the step that is still being computed. That step is then computed
 * again, nested at most this deep, and the innermost round assumes that nothing changed.
 */
const ROUNDS = 3;

/**
 * The distance that one incompatible change counts for. A member that gained many optional
 * fields is then still nearer to its old self than to one with another required field.
 */
const INCOMPATIBLE = 100;

export function createComparison(lookups: Both<Lookup>): Comparison {
  const readers = mapBoth(lookups, createVariantFinder);
  type Known = {
    variants: Both<NarrowVariant[]>;
    taken?: Taken;
    /** The step as each round computed it. */
    tried: (Step | "pending")[];
  };
  const table = new Map<NarrowVariant[], Map<NarrowVariant[], Known>>();

  const shareReference = cached(($ref: string): Schema[] => [
    { at: NOWHERE, $ref },
  ]);

  const findKnown = cached((pair: Pair): Known => {
    // Every unchanged reference to a definition gets the same variants, so that a large union is compared once.
    const id = pair.skip ? undefined : findUnchangedReference(pair);
    const schemas =
      id === undefined
        ? pair
        : { before: shareReference(id), after: shareReference(id) };
    const variants = {
      before: readers.before(schemas.before),
      after: readers.after(schemas.after),
    };
    const row = table.get(variants.before) ?? new Map<NarrowVariant[], Known>();
    const known = row.get(variants.after) ?? { variants, tried: [] };
    table.set(variants.before, row.set(variants.after, known));
    return known;
  });

  function tryStep(known: Known, round: number): Step {
    if (round === ROUNDS) return createStep([]);
    const step = known.tried[round];
    if (step) return step === "pending" ? tryStep(known, round + 1) : step;
    known.tried[round] = "pending";
    known.tried[round] = compareValues(known.variants, [], createTrial(round));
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
    const { variants } = known;
    return (known.taken ??= {
      ...(pair.skip
        ? compareValues(variants, pair.skip, trial)
        : tryStep(known, 0)),
      variants,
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

/** Finds the definition that both versions refer to, if each is only a reference and their prose is the same. */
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

import type { Lookup } from "../model/lookup.js";
import {
  mapBoth,
  nestGuards,
  type Both,
  type Finding,
  type Guard,
  type Pair,
  type Step,
} from "./finding.js";
import type { Outcome, Trial } from "./matching.js";
import { changesValues, loosens, tightens } from "./rules.js";
import { compareValues } from "./step.js";
import { createReader, type Variant } from "./variants.js";

/** A step, and the variants that it compared. */
export type Taken = Step & { variants: Both<Variant[]> };

/** Compares the schemas of two models by the values that they accept. */
export type Comparison = {
  /**
   * Visits each pair, and every pair beneath it. What `visit` returns is passed
   * on to the pairs of that step, which are followed once for each guard.
   */
  walk<T>(
    starts: { pair: Pair; from: T }[],
    visit: (step: Taken, pair: Pair, from: T) => T,
  ): void;
  trial: Trial;
};

/**
 * To match a union's members, a step tries them against each other. A trial
 * looks only this many levels down, so it ends in a recursive schema.
 */
const TRIAL_DEPTH = 10;

export function createComparison(lookups: Both<Lookup>): Comparison {
  const readers = mapBoth(lookups, createReader);
  type Known = {
    variants: Both<Variant[]>;
    step?: Taken;
    tried?: { depth: number; step: Step };
    outcomes: Outcome[];
  };
  const table = new Map<Variant[], Map<Variant[], Known>>();

  function knownOf(pair: Pair): Known {
    const variants = {
      before: readers.before(pair.before),
      after: readers.after(pair.after),
    };
    const row = table.get(variants.before) ?? new Map<Variant[], Known>();
    const known = row.get(variants.after) ?? { variants, outcomes: [] };
    table.set(variants.before, row.set(variants.after, known));
    return known;
  }

  function outcomeOf(pair: Pair, depth: number): Outcome {
    const known = knownOf(pair);
    const trial = trialAt(depth);
    // Only the matching of members depends on the depth, so one step serves every trial no deeper than it.
    if (!known.tried || known.tried.depth < depth) {
      known.tried = { depth, step: compareValues(known.variants, [], trial) };
    }
    return (known.outcomes[depth] ??= trial(known.tried.step));
  }

  function trialAt(depth: number): Trial {
    return ({ findings, pairs }) => {
      const own = findings
        .filter(({ rule }) => changesValues(rule))
        .map(({ rule, guard }) => ({
          changes: 1,
          loosens: loosens(rule),
          tightens: tightens(rule),
          guard,
        }));
      const deeper = (depth > 0 ? pairs : []).map((pair) => ({
        ...outcomeOf(pair, depth - 1),
        guard: pair.guard,
      }));
      const all = [...own, ...deeper].filter(({ changes }) => changes > 0);
      return {
        changes: all.reduce((sum, { changes }) => sum + changes, 0),
        loosens: all.every((one) => one.loosens && !one.guard),
        tightens: all.every((one) => one.tightens && !one.guard),
      };
    };
  }

  const trial = trialAt(TRIAL_DEPTH);

  const walk: Comparison["walk"] = (starts, visit) => {
    const seen = new Map<Guard | undefined, Set<Step>>();
    const queue = [...starts];
    for (const { pair, from } of queue) {
      const known = knownOf(pair);
      const { variants } = known;
      const step = (known.step ??= {
        ...compareValues(variants, pair.skip ?? [], trial),
        variants,
      });
      const nest = <T extends Finding | Pair>(item: T): T => ({
        ...item,
        guard: nestGuards(pair.guard, item.guard),
      });
      const here = visit(
        { ...step, findings: step.findings.map(nest) },
        pair,
        from,
      );
      const followed = seen.get(pair.guard) ?? new Set();
      if (followed.has(step)) continue;
      seen.set(pair.guard, followed.add(step));
      for (const next of step.pairs)
        queue.push({ pair: nest(next), from: here });
    }
  };

  return { walk, trial };
}

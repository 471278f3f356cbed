import type { Diagnostic } from "../../diagnostics/report.js";
import { findClashes } from "../../model/clashes.js";
import { createLookup } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import type { Level } from "./rule.js";
import { RULES, type RuleId } from "./rules.js";

/** A place where an input breaks one of the protocol's rules for extensions. */
export type LintFinding = {
  rule: RuleId;
  level: Level;
  at: Position;
  message: string;
  fix: string;
};

/**
 * The findings for a model's inputs, except those named in `skipped`. A finding
 * is repeated for each input or method that it concerns.
 */
export function lintModel(
  model: Model,
  warnings: Diagnostic[],
  skipped: string[] = [],
): LintFinding[] {
  const shared = {
    model,
    warnings,
    lookup: createLookup(model),
    clashes: findClashes(model),
  };
  return model.modules
    .filter(({ name }) => !skipped.includes(name))
    .flatMap((module) =>
      (Object.keys(RULES) as RuleId[]).flatMap((rule) =>
        RULES[rule]
          .check({ ...shared, module })
          .map(({ level = RULES[rule].level, at, message, fix }) => ({
            rule,
            level,
            at,
            message,
            fix,
          })),
      ),
    );
}

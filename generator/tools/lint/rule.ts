import type { Diagnostic } from "../../diagnostics/report.js";
import type { Clash } from "../../model/clashes.js";
import type { Lookup } from "../../model/lookup.js";
import type { Model, Module, Result } from "../../model/model.js";
import type { Position } from "../../model/position.js";

export type Level = "error" | "warning";

/** One place that breaks a rule. */
export type RuleFinding = {
  at: Position;
  message: string;
  fix: string;
  /** Set only if this finding is less severe than the rule's own level. */
  level?: Level;
};

/** The module under review, and what a rule may ask about the rest of the model. */
export type Subject = {
  module: Module;

  model: Model;
  lookup: Lookup;
  clashes: Clash[];
  /** What reading the inputs warned of. */
  warnings: Diagnostic[];
};

export type Rule = {
  level: Level;
  /** What the rule finds, in Markdown, for the reference page. */
  finds: string;
  check(subject: Subject): RuleFinding[];
};

export const quote = (text: string): string => JSON.stringify(text);

/** The maintainers of the protocol may use what it reserves. */
export function isOfficial({ id }: Pick<Module, "id">): boolean {
  return id?.startsWith("io.modelcontextprotocol/") ?? false;
}

/** The results of a module's own methods, and those that it adds to the core's, apart from the kinds of a required module. */
export function listOwnResults({
  methods,
  extends: additions,
}: Module): Result[] {
  return [...methods, ...additions]
    .flatMap(({ results }) => results)
    .filter(({ owner }) => owner === undefined);
}

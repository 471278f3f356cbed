import {
  describePosition,
  refuse,
  type Diagnostic,
} from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import type { Position } from "../model/position.js";
import { lintModel, type LintFinding } from "../tools/lint/lint.js";
import { RULES } from "../tools/lint/rules.js";
import type { ReadOptions } from "../options.js";
import { listReadOptions, readModel } from "./read-model.js";

export type LintOptions = ReadOptions & {
  /** The ids of rules to leave out, beside those that the config file lists. */
  ignore?: string[];
};

export type LintResult = {
  /** In the order of files and lines. */
  findings: LintFinding[];
  /** The warnings from reading the inputs that are not among the findings. */
  warnings: Diagnostic[];
};

/** Holds the inputs, or else those of the config file, to the protocol's rules for extensions. On bad input it throws an `InputError`. */
export async function lint(options: LintOptions = {}): Promise<LintResult> {
  const { ignore = [] } = options;
  for (const id of ignore) expectRule({ id });
  if (!options.inputs?.length && options.core !== undefined) {
    throw refuse("There is no input to lint.", "Name an extension too.");
  }

  const findings = new Map<string, LintFinding>();
  const warnings = new Map<string, Diagnostic>();
  for (const run of await listReadOptions(options)) {
    const configured = run.ignoredRules ?? [];
    configured.forEach(expectRule);
    const ignored = [...ignore, ...configured.map(({ id }) => id)];
    const read = await readModel(run, { anyIdentifier: true });
    for (const warning of read.warnings)
      warnings.set(identify(warning), warning);
    // An extension that is only required belongs to someone else, so it is not linted.
    const others = read.loaded.inputs
      .filter(({ onlyRequired }) => onlyRequired)
      .map(({ manifest }) => manifest.name);
    for (const finding of lintModel(read.model, read.warnings, others)) {
      if (!ignored.includes(finding.rule))
        findings.set(identify(finding), finding);
      warnings.delete(identify(finding));
    }
  }
  return {
    findings: [...findings.values()].sort(comparePositions),
    warnings: [...warnings.values()],
  };
}

function expectRule({ id, at }: { id: string; at?: Position }): void {
  const ids = Object.keys(RULES);
  if (ids.includes(id)) return;
  throw refuse(
    `There is no rule ${JSON.stringify(id)}.`,
    didYouMean(id, ids) ?? `The rules are ${ids.join(", ")}.`,
    at,
  );
}

function identify({ at, message }: Omit<Diagnostic, "severity">): string {
  return `${at ? describePosition(at) : ""} ${message}`;
}

function comparePositions(
  { at: a }: LintFinding,
  { at: b }: LintFinding,
): number {
  return (
    a.file.localeCompare(b.file, "en") || a.line - b.line || a.column - b.column
  );
}

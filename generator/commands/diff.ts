import { createReport, type Diagnostic } from "../diagnostics/report.js";
import { findReasons } from "../tools/accept.js";
import { fails, type Diff } from "../tools/diff/change.js";
import { diffModules } from "../tools/diff/diff.js";
import { RULES } from "../tools/diff/rules.js";
import { loadAccepted } from "../load/own-formats.js";
import { readVersions, type VersionOptions } from "./read-versions.js";

export type DiffOptions = VersionOptions & {
  /** A file of accepted changes. */
  accept?: string;
  /** Called with each step as it starts. */
  onProgress?: (step: string) => void;
};

export type DiffResult = Diff & {
  /** Whether a change is breaking and not accepted. */
  failed: boolean;
  warnings: Diagnostic[];
};

/** Says what changed between two versions of a core or an extension, and whom it breaks. On bad input it throws an `InputError`. */
export async function diff(options: DiffOptions): Promise<DiffResult> {
  const report = createReport();
  const entries = await loadAccepted(options.cwd, options.accept, report);
  report.stopOnErrors();
  options.onProgress?.("Reading the schemas");
  const { before, after, warnings } = await readVersions(options);
  const { version, remedy, advice, ...found } = diffModules(
    before,
    after,
    options.onProgress,
  );
  const reasons = findReasons(
    found.changes,
    entries,
    { rules: Object.keys(RULES), noun: "change" },
    report,
  );
  const changes = found.changes.map((change, index) => ({
    ...change,
    at: after.label(change.at),
    ...(change.oldAt && { oldAt: before.label(change.oldAt) }),
    ...(reasons[index] !== undefined && { accepted: reasons[index] }),
  }));
  const failed = changes.some(fails);
  return {
    version,
    changes,
    ...(failed && remedy && { remedy }),
    ...(advice && { advice }),
    failed,
    warnings: [...warnings, ...report.diagnostics],
  };
}

import {
  createReport,
  refuse,
  type Diagnostic,
} from "../diagnostics/report.js";
import { loadAccepted } from "../load/own-formats.js";
import { createLookup } from "../model/lookup.js";
import type { ReadOptions } from "../options.js";
import { findReasons } from "../tools/accept.js";
import { checkTimeout } from "../tools/program.js";
import { runWithAdapter } from "../tools/verify/adapter.js";
import {
  collectFindings,
  KINDS,
  mergeFindings,
  type Finding,
} from "../tools/verify/findings.js";
import { createSampler } from "../values/sampler.js";
import { readModel } from "./read-model.js";

export type VerifyOptions = ReadOptions & {
  /** The adapter and its arguments. */
  command: string[];
  /** A file of accepted findings, or an earlier report. */
  accept?: string;
  /** How long to wait for each answer. Default: 10 seconds. */
  timeoutMs?: number;
  /** Stops the run, and ends the adapter. */
  signal?: AbortSignal;
  /** Called with each step as it starts. */
  onProgress?: (step: string) => void;
};

export type VerifyResult = {
  findings: Finding[];
  /** How many cases the SDK judged. */
  cases: number;
  /** Whether a finding is not accepted. */
  failed: boolean;
  warnings: Diagnostic[];
};

/** Holds an SDK's own types to the inputs' schemas, or with no input to the core. On bad input or a broken adapter it throws an `InputError`. */
export async function verify(options: VerifyOptions): Promise<VerifyResult> {
  const { command, accept, signal, onProgress, timeoutMs = 10_000 } = options;
  const { cwd = process.cwd() } = options;
  if (!command[0]) {
    throw refuse(
      "verify needs an adapter.",
      "Give its command after --, as in: mcp-extgen verify -- ./adapter",
    );
  }
  checkTimeout(timeoutMs);
  const report = createReport();
  const entries = await loadAccepted(cwd, accept, report);
  report.stopOnErrors();
  onProgress?.("Reading the schemas");
  const { model, loaded, warnings } = await readModel(options);
  const given = model.modules.filter(
    (_, index) => !loaded.inputs[index]?.onlyRequired,
  );
  const modules = given.length > 0 ? given : [model.core];
  const definitions = modules
    .flatMap((module) => module.definitions)
    .filter(({ origin }) => origin !== "inferred");

  const sampler = createSampler(model);
  const lookup = createLookup(model);
  const found = await runWithAdapter(
    command,
    { cwd, timeoutMs, signal, namesModule: modules.length > 1 },
    (ask) => collectFindings(definitions, { sampler, lookup, ask, onProgress }),
  );
  const reasons = findReasons(
    found.findings.map((finding) => ({ ...finding, rule: finding.kind })),
    entries,
    { rules: KINDS, noun: "finding" },
    report,
  );
  return {
    findings: mergeFindings(
      found.findings.map((finding, index) => {
        const accepted = reasons[index];
        return accepted === undefined ? finding : { ...finding, accepted };
      }),
    ),
    cases: found.cases,
    failed: reasons.includes(undefined),
    warnings: [...warnings, ...report.diagnostics],
  };
}

import { relative, resolve } from "node:path";
import {
  createReport,
  InputError,
  refuse,
  relay,
  type Diagnostic,
} from "../diagnostics/report.js";
import { loadConfig } from "../load/config.js";
import type { OutputOptions } from "../options.js";
import { build, type Build, type Run } from "./build.js";

/** Options that either describe one output folder, or override the keys of a config file. */
export type GivenOptions = Partial<OutputOptions> & {
  cwd: string;
  config?: string;
};

/** Builds every output folder that the options ask for. It throws one `InputError` with the diagnostics of them all. */
export async function buildAll(
  options: GivenOptions,
  run: Omit<Run, "report">,
): Promise<{ builds: Build[]; warnings: Diagnostic[] }> {
  const all = createReport();
  const builds: Build[] = [];
  for (const output of await listOutputs(options, { ...run, report: all })) {
    const report = createReport();
    try {
      builds.push(await build(output, { ...run, report }));
      relay(report.diagnostics, all);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      relay(error.diagnostics, all);
    }
  }
  all.stopOnErrors();
  return { builds, warnings: all.diagnostics };
}

async function listOutputs(
  { cwd, config, inputs = [], out, ...overrides }: GivenOptions,
  { report, watched }: Run,
): Promise<OutputOptions[]> {
  if (inputs.length > 0 || out !== undefined) {
    if (config !== undefined) {
      throw refuse(
        "A config file names its own inputs and output folder.",
        "Pass either --config, or inputs and --out.",
      );
    }
    if (!out) throw refuse("There is no output folder.", "Pass --out DIR.");
    return [{ ...overrides, inputs, out, cwd }];
  }
  const outputs = await loadConfig(cwd, report, config, watched);
  report.stopOnErrors();
  return outputs.map(({ cwd: base = cwd, ...output }) => ({
    ...output,
    ...overrides,
    ...(overrides.core && {
      core: relative(base, resolve(cwd, overrides.core)),
    }),
    cwd: base,
  }));
}

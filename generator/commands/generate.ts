import { join, relative, resolve } from "node:path";
import { refusal } from "../diagnostics/refusal.js";
import {
  createReport,
  InputError,
  type Diagnostic,
} from "../diagnostics/report.js";
import type { OutputOptions } from "../options.js";
import { applyPlan } from "../write/apply.js";
import { planFolder, type Change } from "../write/plan.js";
import { applyEdit } from "../write/user-file.js";
import { build, relay, type Build, type Run } from "./build.js";
import { noCache } from "./cache.js";

/** Without `inputs` and `out`, the config file gives the outputs, and the other options override its own. */
export type GenerateOptions = Partial<OutputOptions> & {
  /** The config file. Default: `mcp-extgen.config.json`. */
  config?: string;
  /** Find what is stale, and write nothing. */
  check?: boolean;
};

/** What a run did. Paths are relative to `cwd`. */
export type GenerateResult = {
  /** The output folders. */
  folders: string[];
  /** Every file of the output. */
  files: string[];
  /** The files that were stale. Unless `check` is set, they no longer are. */
  changes: Change[];
  /** The handler files that lacked stubs, with the methods' wire names. Unless `check` is set, they no longer do. */
  stubs: { path: string; methods: string[] }[];
  /** The packages that the output needs, with their version ranges. */
  packages: Record<string, string>;
  warnings: Diagnostic[];
};

/** Writes bindings for the core and each input. On bad input it throws an `InputError`, and writes nothing. */
export function generate(
  options: GenerateOptions = {},
): Promise<GenerateResult> {
  return generateOnce(options, {
    report: createReport(),
    cache: noCache,
    sources: new Set(),
  });
}

export async function generateOnce(
  { check, ...options }: GenerateOptions,
  run: Run,
): Promise<GenerateResult> {
  const cwd = resolve(options.cwd ?? ".");
  const builds: Build[] = [];
  for (const output of await outputsOf(options, cwd, run)) {
    try {
      builds.push(await build(output, run));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      relay(error.diagnostics, run.report);
    }
  }
  run.report.stopOnErrors();

  const plans = builds.map(({ folder, files }) =>
    planFolder(folder, files, cwd),
  );
  // Outputs that share a handler file take it from the first of them.
  const edits = builds
    .flatMap((each) => each.edits)
    .filter(
      ({ file }, index, all) =>
        index === all.findIndex((edit) => edit.file === file),
    );
  if (!check) {
    plans.forEach(applyPlan);
    edits.forEach(applyEdit);
  }

  return {
    folders: plans.map(({ label }) => label),
    files: plans.flatMap(({ label, files }) =>
      files.map(({ path }) => join(label, path)),
    ),
    changes: plans.flatMap(({ label, changes }) =>
      changes.map(({ path, state }) => ({ path: join(label, path), state })),
    ),
    stubs: edits.map(({ file, methods }) => ({
      path: relative(cwd, file),
      methods,
    })),
    packages: Object.fromEntries(
      builds.flatMap(({ packages }) => Object.entries(packages)),
    ),
    warnings: run.report.diagnostics,
  };
}

async function outputsOf(
  { config, inputs = [], out, ...overrides }: GenerateOptions,
  cwd: string,
  run: Run,
): Promise<OutputOptions[]> {
  if (inputs.length > 0 || out !== undefined) {
    if (config !== undefined) {
      throw refusal(
        "A config file names its own inputs and output folder.",
        "Pass either --config, or inputs and --out.",
      );
    }
    if (!out) throw refusal("There is no output folder.", "Pass --out DIR.");
    return [{ ...overrides, inputs, out, cwd }];
  }
  const { loadConfig } = await import("../load/config.js");
  const outputs = await loadConfig(cwd, run.report, config, run.sources);
  run.report.stopOnErrors();
  return outputs.map(({ cwd: base = cwd, ...output }) => ({
    ...output,
    ...overrides,
    ...(overrides.core && {
      core: relative(base, resolve(cwd, overrides.core)),
    }),
    cwd: base,
  }));
}

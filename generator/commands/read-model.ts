import { analyse } from "../analyse/analyse.js";
import { createReport, type Diagnostic } from "../diagnostics/report.js";
import { loadConfig, type LintSettings } from "../load/config.js";
import { load, type Loaded, type LoadSettings } from "../load/load.js";
import type { Model } from "../model/model.js";
import { type ReadOptions } from "../options.js";

/** Loads and analyses the inputs, as every command does first. Throws an `InputError`. */
export async function readModel(
  options: ReadOptions,
  settings?: LoadSettings,
): Promise<{ model: Model; loaded: Loaded; warnings: Diagnostic[] }> {
  const report = createReport();
  const loaded = await load(options, report, settings);
  report.stopOnErrors();
  return {
    model: analyse(loaded, report),
    loaded,
    warnings: report.diagnostics,
  };
}

/** Lists what a command should read: the options themselves if they name an input or a core, and otherwise each output of the config file. */
export async function listReadOptions(
  options: ReadOptions,
): Promise<(ReadOptions & LintSettings)[]> {
  const { inputs = [], core, zod, cwd = process.cwd() } = options;
  if (inputs.length > 0 || core !== undefined) return [options];
  const report = createReport();
  const outputs = await loadConfig(cwd, report);
  report.stopOnErrors();
  return outputs.map((output) => ({
    ...output,
    zod: zod ?? output.zod ?? false,
  }));
}

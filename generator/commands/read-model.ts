import { analyse } from "../analyse/analyse.js";
import { createReport, type Diagnostic } from "../diagnostics/report.js";
import { load, type Loaded, type LoadSettings } from "../load/load.js";
import type { Model } from "../model/model.js";
import type { ReadOptions } from "../options.js";

/** The first two stages, which every command starts with. Throws an `InputError`. */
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

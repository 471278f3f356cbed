import type { Diagnostic } from "../diagnostics/report.js";
import { createView, type Model } from "../model/view.js";
import type { ReadOptions } from "../options.js";
import { nameTypes } from "../targets/typescript/names.js";
import { readModel } from "./read-model.js";

export type InspectOptions = ReadOptions;

export type InspectResult = { model: Model; warnings: Diagnostic[] };

/** Gives the model: what was read from the inputs, and what was inferred. On bad input it throws an `InputError`. */
export async function inspect(
  options: InspectOptions = {},
): Promise<InspectResult> {
  const { model, warnings } = await readModel(options);
  // The caller may change its model, and the core's part is shared with later calls.
  const view = structuredClone(createView(model, nameTypes(model)));
  return { model: view, warnings };
}

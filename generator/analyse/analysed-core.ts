// In dist/, `build-core.ts` replaces this module with one that holds the built-in core's analysis.
import type { Source } from "../load/source.js";
import type { Module } from "../model/model.js";

/** Gives the built-in core as the build analysed it, with its files named as `source` names them. The sources have none. */
export const restoreCore = undefined as
  ((source: Source) => Module) | undefined;

import { join, relative, resolve } from "node:path";
import { refuse, type Diagnostic } from "../diagnostics/report.js";
import { createLookup, toDefinitionId } from "../model/lookup.js";
import type { ReadOptions } from "../options.js";
import { createSampler } from "../values/sampler.js";
import {
  makeSuites,
  printVectors,
  type VectorFile,
} from "../tools/vectors/suites.js";
import { writeFolders } from "../write/write.js";
import { readModel } from "./read-model.js";

export type VectorsOptions = ReadOptions & {
  out: string;
  /** Picks the values that the schema leaves open. Default: 0. */
  seed?: number;
  /** Called with each step as it starts. */
  onProgress?: (step: string) => void;
};

/** Paths are relative to `cwd`. */
export type VectorsResult = {
  folder: string;
  files: { path: string; vectors: VectorFile }[];
  /** There is a warning for each definition that lacks a case. */
  warnings: Diagnostic[];
};

/** Writes valid and invalid sample values for each input, or with no input for the core. On bad input it throws an `InputError`. */
export async function vectors(options: VectorsOptions): Promise<VectorsResult> {
  const { out, onProgress, seed = 0, cwd = process.cwd() } = options;
  if (!Number.isSafeInteger(seed))
    throw refuse("The seed must be a whole number.");
  onProgress?.("Reading the schemas");
  const { model, warnings } = await readModel(options);
  const lookup = createLookup(model);
  const sampler = createSampler(model, seed);
  const modules = model.modules.length > 0 ? model.modules : [model.core];
  const files = modules.map((module): VectorsResult["files"][number] => {
    const { name, id } = module;
    const suites = makeSuites(module, sampler, lookup, onProgress);
    return {
      path: `${name}.json`,
      vectors: { version: 1, name, ...(id && { id }), seed, suites },
    };
  });

  const gaps = new Map<string, Diagnostic>();
  for (const { path, vectors } of files) {
    for (const suite of vectors.suites) {
      const [first, ...more] = suite.gaps.filter(
        ({ reason }) => reason === "not-found",
      );
      if (!first) continue;
      const id = toDefinitionId(suite.module, suite.definition);
      const rule = first.rule ? ` for "${first.rule}"` : "";
      const place = first.pointer ? ` at ${first.pointer}` : "";
      const others = more.length > 0 ? `, and ${more.length} more` : "";
      gaps.set(id, {
        severity: "warning",
        at: lookup(id).at,
        message: `${suite.definition} has no ${first.category} case${rule}${place}${others}.`,
        fix: `See "gaps" in ${path}. Where no valid value was found, give the schema "examples".`,
      });
    }
  }

  const texts = files.map(({ path, vectors }) => ({
    path,
    text: printVectors(vectors),
  }));
  const folder = resolve(cwd, out);
  const label = relative(cwd, folder) || ".";
  await writeFolders([{ folder, label, owner: "vectors", files: texts }]);
  return {
    folder: label,
    files: files.map((file) => ({
      ...file,
      path: join(label, file.path),
    })),
    warnings: [...warnings, ...gaps.values()],
  };
}

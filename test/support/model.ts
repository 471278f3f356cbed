import { pathToFileURL } from "node:url";
import { analyse } from "../../generator/analyse/analyse.js";
import { createReport } from "../../generator/diagnostics/report.js";
import type { EmitContext } from "../../generator/targets/typescript/context.js";
import { nameTypes } from "../../generator/targets/typescript/names.js";
import { load } from "../../generator/load/load.js";
import { createLookup } from "../../generator/model/lookup.js";
import type { Model } from "../../generator/model/model.js";
import { evaluate } from "../../generator/values/evaluate.js";

const loaded = load({ inputs: [] }, createReport());

/**
 * Builds the model of a schema in memory, as the module `sample` on the built-in core.
 * It is a document unless the manifest has an `id`. Pass a report to see the warnings.
 */
export async function buildModel(
  schema: unknown,
  manifest: object = {},
  report = createReport(),
) {
  const locate = (file: string) => () => ({ file, line: 1, column: 1 });
  const document = {
    uri: pathToFileURL("/sample/schema.json").href,
    value: JSON.parse(JSON.stringify(schema)),
    locate: locate("schema.json"),
  };
  const input = {
    manifest: { name: "sample", ...manifest },
    locate: locate("extension.json"),
    documents: [document],
    open: () => undefined,
    neighbours: () => [],
  };
  return analyse({ core: (await loaded).core, inputs: [input] }, report);
}

export function createContext(model: Model): EmitContext {
  return {
    model,
    lookup: createLookup(model),
    typeName: nameTypes(model),
    host: "sdk",
    importExtension: "js",
    runtimeImport: "#runtime",
  };
}

/** Gives a function that says whether the evaluator accepts a value for a definition. */
export function createEvaluator(model: Model, id: string) {
  const lookup = createLookup(model);
  return (value) => evaluate([lookup(id).schema], value, lookup).valid;
}

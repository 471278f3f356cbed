import { findReachable } from "../../model/collections.js";
import { extendPointer } from "../../model/json.js";
import { findModule } from "../../model/lookup.js";
import type { Module } from "../../model/model.js";
import { listReferences } from "../../model/schema.js";
import { PACKAGE_INDEX } from "../../options.js";
import type { OutputFile } from "../../output-file.js";
import { printPublishedSchema } from "../../plan/published-schema.js";
import { printJson, type Json } from "../../plan/schema-json.js";
import { getPackage, listPackageSubjects } from "../delivery.js";
import type { ModuleManifest, Target, TargetInput } from "../target.js";

/** A `schema.json` for each input. A package also gets all else that makes it an input itself. */
export const schemas: Target = {
  emit(input) {
    const { model, options, manifests, builtIns } = input;
    const modules = model.modules.length > 0 ? model.modules : [model.core];
    const files = modules.map((module) => ({
      path: `${module.name}/schema.json`,
      text: printPublishedSchema(module, input),
    }));
    if (!getPackage(options)) return files;
    return [
      ...files,
      ...manifests
        .filter(({ module }) => !builtIns.includes(module))
        .flatMap((manifest) => emitManifest(manifest, input)),
      emitIndex(input),
    ];
  },
  formatter: "web",
};

/** Lists the inputs that the package's name stands for. */
function emitIndex(input: TargetInput): OutputFile {
  const inputs = listPackageSubjects(input).map(({ name }) =>
    locateInput(name, ".", input),
  );
  return emitJson(PACKAGE_INDEX, { version: 1, inputs });
}

function locateInput(module: string, root: string, { builtIns }: TargetInput) {
  return builtIns.includes(module)
    ? module
    : `${root}/${module}/extension.json`;
}

function emitManifest(
  { module, keys, requires, scenarios }: ModuleManifest,
  input: TargetInput,
): OutputFile[] {
  // Another manifest names this one's definitions by its own name, even if the user has given it another.
  const { name = module } =
    input.manifests
      .flatMap((other) => other.requires)
      .find((required) => required.module === module) ?? {};
  const patches = listInferred(findModule(input.model, module), input).map(
    (definition) => ({
      op: "remove",
      path: extendPointer("/$defs", definition),
    }),
  );
  const required = requires.map((each) =>
    locateInput(each.module, "..", input),
  );
  const { id, name: _name, ...others } = keys;
  const manifest = {
    id,
    name,
    schema: "./schema.json",
    requires: required.length > 0 ? required : undefined,
    ...others,
    scenarios: scenarios && "./scenarios.json",
    patches: patches.length > 0 ? patches : undefined,
  };
  return [
    emitJson(`${module}/extension.json`, manifest),
    ...(scenarios
      ? [emitJson(`${module}/scenarios.json`, { version: 1, scenarios })]
      : []),
  ];
}

function emitJson(path: string, value: Json): OutputFile {
  return { path, text: `${printJson(value)}\n` };
}

/**
 * The definitions that analysis made from the manifest. The carried manifest removes them
 * from the schema, or a reader would find their names taken and give its own ones others.
 */
function listInferred(
  { definitions }: Module,
  { lookup }: TargetInput,
): string[] {
  const written = findReachable(
    definitions.filter(({ origin }) => origin !== "inferred"),
    ({ schema }) => listReferences(schema).map(lookup),
  );
  return definitions.flatMap((each) => (written.has(each) ? [] : each.name));
}

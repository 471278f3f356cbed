import { join } from "node:path";
import { buildSync } from "esbuild";
import { createRequire } from "node:module";
import { emitTypes } from "../../generator/targets/typescript/types/types.js";
import { emitValidators } from "../../generator/targets/typescript/validators/validators.js";
import type { Model } from "../../generator/model/model.js";
import type { Validator } from "../../runtimes/typescript/runtime/validation.js";
import { scratch } from "../support/folders.js";
import { createContext, buildModel } from "../support/model.js";

/**
 * Writes the types and validators of each model's first module into one folder,
 * and loads the validators as Node would run them, with a runtime of their own.
 */
export async function build(models: Model[]) {
  const files: Record<string, string> = {};
  for (const [index, model] of models.entries()) {
    for (const emit of [emitTypes, emitValidators]) {
      const { path, text } = await emit(model.modules[0], createContext(model));
      files[`${index}/${path}`] = text;
    }
  }
  const folder = scratch(files);
  const imports = models.map(
    ({ modules }, index) =>
      `export * as case${index} from "./${index}/${modules[0].name}/validators.ts";`,
  );
  const outfile = join(folder, "all.cjs");
  buildSync({
    stdin: { contents: imports.join("\n"), resolveDir: folder },
    bundle: true,
    format: "cjs",
    outfile,
  });
  const all = createRequire(import.meta.url)(outfile);
  const outputs: Record<string, Validator<unknown>>[] = models.map(
    (_, index) => all[`case${index}`],
  );
  return { folder, files, outputs };
}

/** The validator for the root of each schema. */
export async function buildRoots(schemas: unknown[]) {
  const models = await Promise.all(schemas.map((schema) => buildModel(schema)));
  const { folder, outputs } = await build(models);
  return { folder, validators: outputs.map((output) => output.RootSchema) };
}

/** Each issue as `path: message`. */
export function complaints(validator: Validator<unknown>, value: unknown) {
  const { issues = [] } = validator["~standard"].validate(value);
  return issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
}

export function accepts(validator: Validator<unknown>, value: unknown) {
  return !validator["~standard"].validate(value).issues;
}

export function ref(name: string) {
  return { $ref: `#/$defs/${name}` };
}

/** An object whose `required` properties must be there, and whose `optional` ones may. */
export function object(required: object, optional: object = {}) {
  return {
    type: "object",
    properties: { ...required, ...optional },
    required: Object.keys(required),
  };
}

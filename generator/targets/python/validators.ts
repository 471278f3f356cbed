import type { Module } from "../../model/model.js";
import type { OutputFile } from "../../output-file.js";
import { planSchema } from "../../plan/schema.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";

export function emitValidators(
  module: Module,
  context: EmitContext,
): OutputFile {
  return createFile(module, "validators", context).render("validators", {
    name: module.name,
    schema: planSchema(
      module,
      context.lookup,
      context.declarations.memberSchemas.get(module.name),
    ),
  });
}

import { createFacts } from "../../../model/facts.js";
import type { Module } from "../../../model/model.js";
import type { EmitContext, OutputFile } from "../context.js";
import { createFile } from "../file.js";
import { describeAnnotations, createTypeFinder } from "./from-shape.js";
import { printType } from "./print.js";

/** `<module>/types.ts`: a type alias for each definition. It names no global type, so a definition may be called `Array` or `Error`. */
export function emitTypes(module: Module, context: EmitContext): OutputFile {
  const file = createFile(`${module.name}/types.ts`, context);
  const getType = createTypeFinder(createFacts(context.lookup));
  const aliases = module.definitions.map(({ id, shape }) => ({
    name: context.typeName(id),
    comment: describeAnnotations(shape),
    type: printType(getType(id), file),
  }));
  return file.render("types", { aliases });
}

import type { Module } from "../../model/model.js";
import { createNamer } from "../../model/namer.js";
import type { OutputFile } from "../../output-file.js";
import {
  getDeclaration,
  listStructs,
} from "../../plan/declarations/declarations.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { toSnakeName } from "./names.js";
import { joinUnion } from "./types/annotations.js";

/** `guards.py`: a test that narrows, for each result of one kind. */
export function emitGuards(module: Module, context: EmitContext): OutputFile {
  const { declarations, typeName } = context;
  const file = createFile(module, "guards", context);
  const claim = createNamer();
  const guards = module.definitions
    .map(({ id }) => getDeclaration(id, declarations))
    .filter(({ resultKind }) => resultKind !== undefined)
    .map((result) => ({
      guard: claim(toSnakeName(`is ${typeName(result.id)}`)),
      name: typeName(result.id),
      kind: result.resultKind,
      classes: joinUnion(
        listStructs(result, declarations).map(({ id }) => file.type(id)),
      ),
    }));
  return file.render("guards", { name: module.name, guards });
}

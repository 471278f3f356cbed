import {
  getDeclaration,
  listLeaves,
  type Struct,
  type DeclarationId,
} from "../../plan/declarations/declarations.js";
import type { EmitContext } from "./context.js";
import type { PythonFile } from "./file.js";
import { createNamer } from "../../model/namer.js";
import { BUILTIN_TYPES } from "./names.js";
import { printDict, printJson } from "./text.js";
import { printType } from "./types/annotations.js";

/** How a client's function takes an object: its parameters, and the code that gathers them. */
export type Arguments = { parameters: string[]; value: string };

/** The fields that become keyword arguments, or undefined if they cannot say every valid value. */
export function listKeywords(id: DeclarationId, context: EmitContext) {
  const [struct, other] = listLeaves(
    getDeclaration(id, context.declarations),
    context.declarations,
  );
  if (struct?.kind !== "struct" || other || hasUnnamedFields(struct))
    return undefined;
  const claim = createNamer({ taken: ["self"] });
  return context
    .listAttributes(struct)
    .filter(({ key }) => key !== "_meta")
    .map((field) => ({ ...field, name: claim(field.name) }));
}

function hasUnnamedFields({ patterns, others }: Struct): boolean {
  return patterns.length > 0 || !["never", "any"].includes(others.kind);
}

/** Keyword arguments where they serve, and otherwise one argument with the model. */
export function printArguments(
  id: DeclarationId | undefined,
  { optional, members }: { optional: boolean; members: ReadonlySet<string> },
  file: PythonFile,
  context: EmitContext,
): Arguments {
  if (!id) return { parameters: [], value: "{}" };
  const keywords = optional ? undefined : listKeywords(id, context);
  if (!keywords) {
    const type = `${file.type(id)}${optional ? " | None = None" : ""}`;
    return { parameters: [`params: ${type}`], value: "params" };
  }
  const entries = keywords.map((field) => {
    const { name, key, required, nullable } = field;
    const type = unshadowBuiltins(
      printType(field.type, file, context),
      members,
      file,
    );
    if (required) {
      const fallback =
        field.initial === undefined ? "" : ` = ${printJson(field.initial)}`;
      return { key, parameter: `${name}: ${type}${fallback}`, code: name };
    }
    if (nullable) {
      const absent = `${file.runtime("client", "Absent")} = ${file.runtime("client", "ABSENT")}`;
      return { key, parameter: `${name}: ${type} | ${absent}`, code: name };
    }
    const code = `${file.runtime("client", "omit_none")}(${name})`;
    return { key, parameter: `${name}: ${type} | None = None`, code };
  });
  const parameters = entries.map(({ parameter }) => parameter);
  return {
    parameters: parameters.length > 0 ? ["*", ...parameters] : [],
    value: printDict(entries.map(({ key, code }) => [key, code])),
  };
}

/** In a class that has a method `list`, an annotation must reach the builtin by another name. */
function unshadowBuiltins(
  annotation: string,
  members: ReadonlySet<string>,
  file: PythonFile,
): string {
  return annotation.replace(/"(?:\\.|[^"\\])*"|[\w.]+/g, (token) =>
    BUILTIN_TYPES.has(token) && members.has(token)
      ? file.from("builtins", token)
      : token,
  );
}

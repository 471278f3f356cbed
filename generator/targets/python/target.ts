import { listModules } from "../../model/lookup.js";
import type { Module } from "../../model/model.js";
import type { OutputFile } from "../../output-file.js";
import { packageOf } from "../delivery.js";
import { withNotice } from "../notice.js";
import type { ModelContext, Target, TargetInput } from "../target.js";
import { emitClient } from "./bindings/client.js";
import { emitErrors } from "./bindings/errors.js";
import { isServed, reportUnserved } from "./bindings/limits.js";
import { emitServer } from "./bindings/server.js";
import type { EmitContext } from "./context.js";
import { emitGuards } from "./guards.js";
import { emitMethods } from "./methods.js";
import {
  className,
  definitionNamesIn,
  folderName,
  snakeName,
} from "./names.js";
import { checkPackage, packageFiles } from "./package-files.js";
import { supportFor } from "./support.js";
import { docstring } from "./text.js";
import { createDeclarations } from "./types/declarations.js";
import { emitTypes } from "./types/types.js";
import { reportUntranslatable } from "./validators/patterns.js";
import { emitValidators } from "./validators/validators.js";

type Emitter = (module: Module, context: EmitContext) => OutputFile;

/** A Python package for the official SDK, with a package inside it for each module. */
export const python: Target = {
  check(input) {
    reportIdleOptions(input);
    reportUnserved(input.model, input.report);
    const published = packageOf(input.options);
    if (published) checkPackage(published, input.report);
    reportUntranslatable(input.model, input.report);
  },

  emit(input) {
    const context = contextOf(input);
    const files = listModules(input.model).flatMap((module) =>
      emittersFor(module, context).map((emit) => emit(module, context)),
    );
    const root = {
      path: "__init__.py",
      text: '"""Bindings for the Model Context Protocol and its extensions."""\n',
    };
    return [root, ...files].map(withNotice);
  },

  support(emitted, input) {
    const support = supportFor(emitted, input);
    const published = packageOf(input.options);
    if (published)
      support.files.push(
        ...packageFiles(published, [...emitted, ...support.files]),
      );
    return support;
  },

  formatter: "ruff",
};

export function contextOf({ model, lookup }: ModelContext): EmitContext {
  const typeName = definitionNamesIn(model, className);
  return {
    model,
    lookup,
    typeName,
    declarations: createDeclarations({ model, lookup }, typeName),
    checkName: definitionNamesIn(model, (name) => snakeName(`check ${name}`)),
  };
}

/** Each emitter makes one file in the module's folder. */
function emittersFor(module: Module, { model }: EmitContext): Emitter[] {
  const always = [emitPackage, emitTypes, emitValidators];
  if (module.kind === "document") return always;
  const described = [...always, emitGuards, emitMethods];
  if (!isServed(module, model)) return described;
  const errors = module.errors.length > 0 ? [emitErrors] : [];
  return [...described, ...errors, emitServer, emitClient];
}

/** It imports nothing, so that the validators load without pydantic and the models without the SDK. */
function emitPackage({ name, title, description }: Module): OutputFile {
  const lines = docstring(
    [title ?? name, description].filter(Boolean).join("\n\n"),
  );
  return {
    path: `${folderName(name)}/__init__.py`,
    text: `${lines.join("\n")}\n`,
  };
}

function reportIdleOptions({ options, report }: TargetInput): void {
  if (options.target === "h3-mcp") {
    report.error(
      undefined,
      "h3-mcp is a host for TypeScript, and the language is Python.",
      "Leave out the target: Python bindings are for the official SDK.",
    );
  }
  if (options.runtime === "package") {
    report.warn(
      undefined,
      "Python bindings always have their own copy of the runtime.",
    );
  }
  for (const key of ["handlers", "runtimeImport"] as const) {
    if (options[key] === undefined) continue;
    report.warn(undefined, `"${key}" has no effect on Python bindings.`);
  }
}

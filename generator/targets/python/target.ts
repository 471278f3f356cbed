import { findModule } from "../../model/lookup.js";
import type { OutputFile } from "../../output-file.js";
import { reportUnportablePatterns } from "../../plan/patterns.js";
import type { Service } from "../../plan/service.js";
import { getPackage } from "../delivery.js";
import { addNotice } from "../shared/notice.js";
import { reportUnsupported } from "../shared/host.js";
import type { Language, TargetInput } from "../target.js";
import { emitClient, emitErrors, emitMethods, emitServer } from "./bindings.js";
import { createContext, type EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { emitGuards } from "./guards.js";
import { HOST } from "./host.js";
import { checkPackage, packageFiles } from "./package-files.js";
import { supportFor } from "./support.js";
import { emitTypes } from "./types/types.js";
import { emitValidators } from "./validators.js";

/** A Python package for the official SDK, with a package inside it for each module. */
export const language: Language = {
  hosts: [HOST],

  check(input) {
    reportIdleOptions(input);
    reportUnsupported(input.services, HOST, input.report);
    const published = getPackage(input.options);
    if (published) checkPackage(published, input.report);
    reportUnportablePatterns(input.model, "Python", input.report);
  },

  emit(input) {
    const context = createContext(input);
    const files = input.services.flatMap((each) => emitModule(each, context));
    const root = {
      path: "__init__.py",
      text: '"""Bindings for the Model Context Protocol and its extensions."""\n',
    };
    return [root, ...files].map(addNotice);
  },

  support(emitted, input) {
    const support = supportFor(emitted, input);
    const published = getPackage(input.options);
    if (published)
      support.files.push(
        ...packageFiles(published, [...emitted, ...support.files]),
      );
    return support;
  },

  formatter: "python",
};

/** The files of one module's package. */
function emitModule(service: Service, context: EmitContext): OutputFile[] {
  const { kind, name, title = name, description, isServed, errors } = service;
  const module = findModule(context.model, name);
  const summary = [title, description].filter(Boolean).join("\n\n");
  return [
    createFile(service, "__init__", context).render("package", { summary }),
    emitTypes(module, context),
    emitValidators(module, context),
    ...(kind === "document"
      ? []
      : [emitGuards(module, context), emitMethods(service, context)]),
    ...(isServed && errors.length > 0 ? [emitErrors(service, context)] : []),
    ...(isServed
      ? [emitServer(service, context), emitClient(service, context)]
      : []),
  ];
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

import { findModule } from "../../model/lookup.js";
import type { OutputFile } from "../../output-file.js";
import { reportUnportablePatterns } from "../../plan/patterns.js";
import type { Service } from "../../plan/service.js";
import { getPackage } from "../delivery.js";
import { addNotice } from "../shared/notice.js";
import { reportUnsupported } from "../shared/host.js";
import { reportTypeScriptOptions } from "../shared/options.js";
import type { Language } from "../target.js";
import {
  emitClient,
  emitErrors,
  emitMeta,
  emitMethods,
  emitServer,
} from "./bindings.js";
import { createContext, type EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { emitGuards } from "./guards.js";
import { listHandlerFiles } from "./handlers.js";
import { HOST } from "./host.js";
import {
  checkPackage,
  emitPackageFiles,
  introducePackage,
} from "./package-files.js";
import { collectSupport } from "./support.js";
import { emitTypes, reportLongChains } from "./types/types.js";
import { emitValidators } from "./validators.js";

/** A Python package for the official SDK, with a package inside it for each module. */
export const language: Language = {
  hosts: [HOST],

  check(input) {
    reportTypeScriptOptions("Python", input);
    reportUnsupported(input.services, HOST, input.report);
    const published = getPackage(input.options);
    if (published) checkPackage(published, input.report);
    reportUnportablePatterns(input.model, "Python", input.report);
  },

  emit(input) {
    const context = createContext(input);
    reportLongChains(context, input.report);
    input.report.stopOnErrors();
    const files = input.services.flatMap((each) => emitModule(each, context));
    const root = {
      path: "__init__.py",
      text: '"""Bindings for the Model Context Protocol and its extensions."""\n',
    };
    return [root, ...files].map(addNotice);
  },

  support(emitted, input) {
    const support = collectSupport(emitted, input);
    const published = getPackage(input.options);
    if (published)
      support.files.push(
        ...emitPackageFiles(published, [...emitted, ...support.files]),
      );
    return support;
  },

  handlerFiles: (folders, input) =>
    listHandlerFiles(
      folders,
      input.services,
      createContext(input),
      input.report,
    ),

  introducePackage,

  formatter: "python",
};

/** The files of one module's package. */
function emitModule(service: Service, context: EmitContext): OutputFile[] {
  const { kind, name, title = name, description, isServed, errors } = service;
  const module = findModule(context.model, name);
  const hasAccessors = service.meta.length > 0 || service.fields.length > 0;
  const summary = [title, description].filter(Boolean).join("\n\n");
  return [
    createFile(service, "__init__", context).render("package", { summary }),
    emitTypes(module, context),
    emitValidators(module, context),
    ...(kind === "document"
      ? []
      : [emitGuards(module, context), emitMethods(service, context)]),
    ...(isServed && errors.length > 0 ? [emitErrors(service, context)] : []),
    ...(isServed && hasAccessors ? [emitMeta(service, context)] : []),
    ...(isServed
      ? [
          emitServer(service, context),
          emitClient(service, context),
          createFile(service, "fastmcp", context).render("fastmcp", service),
        ]
      : []),
  ];
}

/** Refuses what was asked for and exists only for TypeScript. */

import { listModules } from "../../model/lookup.js";
import type { Module } from "../../model/model.js";
import { packageOf, runtimeOf } from "../delivery.js";
import { withNotice } from "../notice.js";
import type { Target, TargetInput } from "../target.js";
import { emitClient } from "./client.js";
import type { EmitContext } from "./context.js";
import { emitGuards } from "./guards.js";
import { handlerFiles } from "./handlers/files.js";
import { isServed, reportUnserved } from "./hosts.js";
import { isPackaged } from "./imports.js";
import { emitMethods } from "./methods.js";
import { typeNamesIn } from "./names.js";
import { checkPackage, packageFiles } from "./package-files.js";
import { emitProtocol } from "./protocol.js";
import { emitRoles, otherRoles } from "./roles.js";
import { emitServer } from "./server.js";
import { withVersionImport } from "./specifiers.js";
import { kitsForHost, supportFor } from "./support.js";
import { emitTypes } from "./types/types.js";
import { functionNames } from "./validators/function-names.js";
import { emitValidators } from "./validators/validators.js";

/** Types, validators, guards, server plugins and clients. */
export const typescript: Target = {
  check(input) {
    reportUnserved(contextOf(input), input.report);
    checkOptions(input);
  },

  emit(input) {
    const context = contextOf(input);
    const files = listModules(input.model)
      .filter(({ name }) => !isPackaged(name, context))
      .flatMap((module) =>
        emittersFor(module, context).map((emit) => emit(module, context)),
      );
    return [...files, emitProtocol(context)]
      .map(withVersionImport)
      .map(withNotice);
  },

  support(emitted, input) {
    const context = contextOf(input);
    const kits = kitsForHost(input.kits, context, input.report);
    const support = supportFor(emitted, kits, context, input.report);
    const published = packageOf(input.options);
    if (!published) return support;
    const files = [...support.files, ...packageFiles(published, support)];
    return { ...support, files };
  },

  handlerFiles(folders, input) {
    const context = contextOf(input);
    const kits = kitsForHost(input.kits, context, input.report);
    return handlerFiles(folders, kits, context, input.report);
  },

  formatter: "prettier",
};

function checkOptions(input: TargetInput): void {
  const { options, report } = input;
  const published = packageOf(options);
  if (published) checkPackage(published, input);
  if (options.runtimeImport && (published || options.runtime === "package")) {
    report.error(
      undefined,
      `"runtimeImport" cannot be used with ${published ? '"package"' : '"runtime": "package"'}, since each says where the runtime comes from.`,
      "Remove one of them.",
    );
  }
}

function contextOf(input: TargetInput): EmitContext {
  const { model, lookup, options } = input;
  const {
    target: host = "sdk",
    importExtension = "js",
    runtimeImport,
  } = options;
  return {
    model,
    lookup,
    typeName: typeNamesIn(model),
    host,
    // A package is compiled for Node, which knows no other ending.
    importExtension: packageOf(options) ? "js" : importExtension,
    ...(runtimeImport && { runtimeImport }),
    packaged: packagedFolders(input),
  };
}

/** The package's built-ins are generated for the built-in core and for the SDK. */
function packagedFolders({ model, options, builtIns }: TargetInput): string[] {
  if (runtimeOf(options) === "copy") return [];
  const core = model.core.name;
  if (!builtIns.includes(core)) return ["runtime"];
  const isForSdk = (options.target ?? "sdk") === "sdk";
  return ["runtime", ...(isForSdk ? builtIns : [core])];
}

/** Each emitter makes one file in the module's folder. */
function emittersFor(module: Module, context: EmitContext) {
  if (module.kind === "document") {
    const hasOpenUnion = functionNames(module, context).members.length > 0;
    return [emitTypes, emitValidators, ...(hasOpenUnion ? [emitGuards] : [])];
  }
  return [
    emitTypes,
    emitValidators,
    emitGuards,
    emitMethods,
    ...(otherRoles(module).length > 0 ? [emitRoles] : []),
    ...(isServed(module, context) ? [emitServer, emitClient] : []),
  ];
}

import { findModule } from "../../model/lookup.js";
import type { Service } from "../../plan/service.js";
import { chooseRuntime, getPackage, hasJsonSchema } from "../delivery.js";
import { addNotice } from "../shared/notice.js";
import { reportUnsupported } from "../shared/host.js";
import type { Language, TargetInput } from "../target.js";
import {
  emitClient,
  emitMethods,
  emitProtocol,
  emitRoles,
  emitServer,
} from "./bindings.js";
import type { EmitContext, OutputFile } from "./context.js";
import { emitGuards } from "./guards.js";
import { listHandlerFiles } from "./handlers/files.js";
import { HOSTS } from "./hosts.js";
import { chooseImportExtension } from "./import-extension.js";
import { isPackaged } from "./file.js";
import { nameTypes } from "./names.js";
import {
  checkPackage,
  emitIndex,
  emitPackageFiles,
  introducePackage,
} from "./package-files.js";
import { addVersionImport } from "./specifiers.js";
import { fitKitsToHost, gatherSupport } from "./support.js";
import { emitTypes } from "./types/types.js";
import { nameFunctions } from "./validators/function-names.js";
import { emitJsonSchema, emitValidators } from "./validators/validators.js";

/** Types, validators, guards, server plugins and clients. */
export const language: Language = {
  hosts: Object.values(HOSTS),

  check(input) {
    const { services, options, report } = input;
    reportUnsupported(services, HOSTS[options.target ?? "sdk"], report);
    reportThenMethods(input);
    checkOptions(input);
  },

  emit(input) {
    const context = createContext(input);
    const files = input.services
      .filter(({ name }) => !isPackaged(name, context))
      .flatMap((service) => emitModule(service, context));
    const index = getPackage(input.options)
      ? [emitIndex(files, input, context)]
      : [];
    return [...files, emitProtocol(input.services, context), ...index]
      .map(addVersionImport)
      .map(addNotice);
  },

  support(emitted, input) {
    const context = createContext(input);
    const kits = fitKitsToHost(input.kits, context, input.report);
    const support = gatherSupport(emitted, { ...input, kits }, context);
    const published = getPackage(input.options);
    if (!published) return support;
    const files = [...support.files, ...emitPackageFiles(published, support)];
    return { ...support, files };
  },

  handlerFiles(folders, input) {
    const context = createContext(input);
    const kits = fitKitsToHost(input.kits, context, input.report);
    return listHandlerFiles(
      folders,
      input.services,
      kits,
      context,
      input.report,
    );
  },

  introducePackage,

  formatter: "web",
};

function reportThenMethods({ services, report }: TargetInput): void {
  for (const { name, method, at } of services.flatMap(({ calls }) => calls)) {
    if (name !== "then") continue;
    report.warn(
      at,
      `${JSON.stringify(method)} is called "then" in code, so JavaScript takes the client for a promise: awaiting it, or returning it from an async function, never ends.`,
      'Give the method another "name" in the manifest.',
    );
  }
}

function checkOptions(input: TargetInput): void {
  const { options, report } = input;
  const published = getPackage(options);
  if (published) checkPackage(published, input);
  if (options.runtimeImport && (published || options.runtime === "package")) {
    report.error(
      undefined,
      `"runtimeImport" cannot be used with ${published ? '"package"' : '"runtime": "package"'}, since each says where the runtime comes from.`,
      "Remove one of them.",
    );
  }
}

function createContext(input: TargetInput): EmitContext {
  const { model, lookup, options } = input;
  const { target: host = "sdk", runtimeImport } = options;
  return {
    model,
    lookup,
    typeName: nameTypes(model),
    host,
    importExtension: chooseImportExtension(input),
    ...(runtimeImport && { runtimeImport }),
    packaged: listPackagedFolders(input),
    jsonSchema: hasJsonSchema(options),
  };
}

/** The package's built-ins are generated for the built-in core and for the SDK. */
function listPackagedFolders({
  model,
  options,
  builtIns,
}: TargetInput): string[] {
  if (chooseRuntime(options) === "copy") return [];
  const core = model.core.name;
  if (!builtIns.includes(core)) return ["runtime"];
  const isForSdk = (options.target ?? "sdk") === "sdk";
  return ["runtime", ...(isForSdk ? builtIns : [core])];
}

/** The files of one module's folder. */
function emitModule(service: Service, context: EmitContext): OutputFile[] {
  const module = findModule(context.model, service.name);
  const isDocument = service.kind === "document";
  const hasGuards =
    !isDocument || nameFunctions(module, context).members.length > 0;
  const emitters = [
    ...(hasGuards ? [emitGuards] : []),
    ...(isDocument ? [] : [emitMethods]),
    ...(service.roles.length > 0 ? [emitRoles] : []),
    ...(service.isServed ? [emitServer, emitClient] : []),
  ];
  return [
    emitTypes(module, context),
    emitValidators(module, context),
    ...(context.jsonSchema ? [emitJsonSchema(module, context)] : []),
    ...emitters.map((emit) => emit(service, context)),
  ];
}

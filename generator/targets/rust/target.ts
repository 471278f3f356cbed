import { findModule } from "../../model/lookup.js";
import type { OutputFile } from "../../output-file.js";
import { reportUnportablePatterns } from "../../plan/patterns.js";
import { planSchema } from "../../plan/schema.js";
import type { Service } from "../../plan/service.js";
import { render } from "../../text/template.js";
import { getPackage } from "../delivery.js";
import { reportUnsupported } from "../shared/host.js";
import { addNotice } from "../shared/notice.js";
import {
  reportTypeScriptOptions,
  warnOfUnusedHandlers,
} from "../shared/options.js";
import { openSupportCode } from "../shared/support-code.js";
import type { Language, TargetInput } from "../target.js";
import { emitBindings } from "./bindings.js";
import { createContext, type EmitContext } from "./context.js";
import {
  checkPackage,
  describeInstall,
  emitPackageFiles,
  toCrateName,
} from "./crate.js";
import { createFile } from "./file.js";
import { HOST } from "./host.js";
import { nameModules } from "./names.js";
import { emitTypes } from "./types.js";

/** An item of the support code that only servers and clients need. Its second line is the item itself. */
const FOR_SDK = /^#\[cfg\(feature = "rmcp"\)\]\n(.*\n)/gm;

/** Rust for the official SDK: a module with a `mod.rs`, which holds one for each input and the support code. */
export const language: Language = {
  hosts: [HOST],

  check(input) {
    const { services, model, options, report } = input;
    reportTypeScriptOptions("Rust", input);
    warnOfUnusedHandlers("Rust", input);
    reportUnsupported(services, HOST, report);
    reportUnportablePatterns(model, "Rust", report);
    const published = getPackage(options);
    if (published) checkPackage(published, report);
  },

  emit(input) {
    const context = createContext(input);
    const root = createFile("mod.rs", context).render("root", {
      folders: input.services.map(({ name }) => context.getFolder(name)).sort(),
    });
    return [
      root,
      ...input.services.flatMap((each) => emitModule(each, context, input)),
    ].map(addNotice);
  },

  support(_emitted, input) {
    const published = getPackage(input.options);
    const needsSdk =
      published !== undefined ||
      input.services.some(({ isServed }) => isServed);
    const code = openSupportCode("rust", "mcpext");
    const paths = code
      .list()
      .filter((path) => path.endsWith(".rs"))
      .filter((path) => needsSdk || !path.startsWith("mcpext/sdk/"));
    const files = code.copy(paths, () => []).map(addNotice);
    if (published)
      return {
        files: [...files, ...emitPackageFiles(published)],
        packages: {},
      };
    // A module has no features of its own, and the user's crate would warn of one that it does not know.
    const settled = files.map(({ path, text }) => ({
      path,
      text: text.replace(FOR_SDK, needsSdk ? "$1" : ""),
    }));
    const install = describeInstall(needsSdk, input);
    return { files: settled, packages: {}, ...(install && { install }) };
  },

  introducePackage(name, services, { model }) {
    const getFolder = nameModules(model);
    return render("rust/README.md", {
      name,
      paths: services.map(
        (each) => `${toCrateName(name)}::${getFolder(each.name)}`,
      ),
    });
  },

  // There is no formatter, since rustfmt cannot be had from npm. The templates write tidy text, and the output tells rustfmt to skip it.
};

export function emitModule(
  service: Service,
  context: EmitContext,
  { options, kits }: TargetInput,
): OutputFile[] {
  const { name, title = name, description, isServed } = service;
  const folder = context.getFolder(name);
  // Types claim their names before the bindings do.
  const types = emitTypes(name, context);
  const bindings = isServed ? emitBindings(service, context) : [];
  // A kit builds on its extension's server or client.
  const kit = kits
    .filter(({ module }) => isServed && module === name)
    .flatMap(({ languages }) => languages.rust ?? [])
    .map(({ path, text }) => ({ path: `${folder}/${path}`, text }));
  const root = createFile(`${folder}/mod.rs`, context).render("module", {
    title,
    description,
    isCrate: options.package !== undefined,
    forSdk: [...bindings, ...kit]
      .map(({ path }) => path.slice(folder.length + 1).replace(/\.rs$/, ""))
      .sort(),
  });
  return [root, types, emitValidate(name, context), ...bindings, ...kit];
}

/** `validate.rs`: the embedded schema, and the functions that check a value against it. */
function emitValidate(module: string, context: EmitContext): OutputFile {
  const { text } = planSchema(
    findModule(context.model, module),
    context.lookup,
    context.declarations.memberSchemas.get(module),
    { timesPatterns: true },
  );
  const path = `${context.getFolder(module)}/validate.rs`;
  return createFile(path, context).render("validate", { schemaText: text });
}

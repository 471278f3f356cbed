import type { Report } from "../../diagnostics/report.js";
import { createLookup } from "../../model/lookup.js";
import type { Service } from "../../plan/service.js";
import { createVocabulary, nameService } from "../../targets/go/bindings.js";
import { createContext, type EmitContext } from "../../targets/go/context.js";
import { createFile, type GoFile } from "../../targets/go/file.js";
import { openFormatter } from "../../targets/go/format.js";
import { createModuleFiles } from "../../targets/go/module.js";
import { planOutcomes } from "../../targets/go/outcomes.js";
import type { NewFile } from "../../write/new-folder.js";
import {
  toPackageName,
  type Project,
  type ProjectLanguage,
} from "../project.js";
import { renderFiles } from "../render.js";
import {
  findSettingsSample,
  listServed,
  renderGenerateFiles,
  servesAny,
  type Served,
} from "../without-kits.js";
import { printSample, type Sample } from "./samples.js";

const OUT = "generated";

/** It comes last in a file's name, where Go would take an extension's name such as `test` or `js` for a build constraint. */
const HANDLERS_SUFFIX = "_handlers.go";

/** What the package `main` declares, which no import may be called. */
const OWN_NAMES = ["main", "calls", "connect", "parse", "serve", "session"];

export const project: ProjectLanguage = {
  output: { language: "go", out: OUT },
  withRuntime: false,
  // Go would look for every module in a folder named `vendor`.
  vendorFolder: "tools",
  startCommand: "go run .",
  serves: servesAny,
  listFilesAbove: (folder) =>
    createModuleFiles(toModulePath(folder)).map(({ path, text }) => ({
      path,
      content: path === "go.mod" ? `${text}\nignore ./node_modules\n` : text,
    })),
  isHandlerFile: (path) => path.endsWith(HANDLERS_SUFFIX),
  files: renderProject,
};

function toModulePath(folder: string): string {
  return `example.com/${toPackageName(folder)}`;
}

async function renderProject(
  given: Project,
  report: Report,
): Promise<NewFile[]> {
  const { folder, model, inputs } = given;
  const context = createContext(
    { model, lookup: createLookup(model) },
    `${toModulePath(folder)}/${OUT}`,
  );
  const extensions = listServed(given, "go", report).map((served) =>
    describeExtension(served, context),
  );
  const handled = extensions.filter(({ handlers }) => handlers);
  const data = {
    name: toPackageName(folder),
    out: OUT,
    extensions,
    handled,
    hasCopies: inputs.some(({ files }) => files.length > 0),
  };
  const sources = [
    ...["main", "server", "client", "server_test"].map((name) => {
      const file = createFile(`${name}.go`, context, OWN_NAMES);
      return file.render(`scaffold/${name}`, data, {
        helpers: createHelpers(file, context),
      });
    }),
    ...handled.map((each) => renderHandlers(each, context)),
  ];
  // A function that nothing calls would fail staticcheck.
  if (sources.some(({ text }) => text.includes("parse[")))
    sources.push(createFile("parse.go", context).render("scaffold/parse", {}));
  const gofmt = openFormatter();
  const others = [".gitignore", "README.md"];
  return [
    ...(await Promise.all(
      sources.map(async ({ path, text }) => ({
        path,
        content: await gofmt(path, text),
      })),
    )),
    ...(await renderFiles("go/scaffold", others, data, folder)),
    ...(await renderGenerateFiles(given, project.output)),
  ];
}

function describeExtension(served: Served, context: EmitContext) {
  const { service, settings, clientSettings } = served;
  const named = nameService(service);
  const prefix = context.getPackage(service.name);
  const hasHandlers = [named.calls, named.fromClient, named.published].some(
    ({ length }) => length > 0,
  );
  return {
    ...named,
    service,
    handlers: hasHandlers ? `${prefix}Handlers` : undefined,
    path: prefix + HANDLERS_SUFFIX,
    serverSample: findSettingsSample(service.settings.server, settings),
    clientSample: findSettingsSample(service.settings.client, clientSettings),
    samples: named.calls.flatMap((call) => {
      const found = served.calls.find(
        ({ method }) => method.name === call.name,
      );
      if (!found) return [];
      const sample = call.params && { ...call.params, value: found.params };
      return { ...call, sample };
    }),
  };
}

function renderHandlers(
  extension: ReturnType<typeof describeExtension>,
  context: EmitContext,
) {
  const { service, path } = extension;
  const file = createFile(path, context, OWN_NAMES);
  const outcomes = planOutcomes(service, context);
  const { helpers, blocks } = createVocabulary(
    service,
    outcomes,
    file,
    context,
  );
  return file.render("scaffold/handlers", extension, {
    helpers: { ...helpers, ...createHelpers(file, context) },
    ...(blocks && { blocks }),
  });
}

function createHelpers(file: GoFile, context: EmitContext) {
  return {
    bindings: ({ name }: Service, wanted: string) =>
      file.inBindings(name, wanted),
    sample: (sample?: Sample) =>
      sample ? printSample(sample, file, context) : "nil",
  };
}

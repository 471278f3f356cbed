import type { Report } from "../../diagnostics/report.js";
import { openFormatter } from "../../targets/python/format.js";
import { createLookup, findModule } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import { planServices, type Service } from "../../plan/service.js";
import { REQUIREMENTS } from "../../targets/python/support.js";
import { createContext } from "../../targets/python/context.js";
import { printValue } from "../../targets/python/text.js";
import type { NewFile } from "../../write/new-folder.js";
import {
  toPackageName,
  type Project,
  type ProjectLanguage,
} from "../project.js";
import { renderFiles } from "../render.js";
import { createSampleFinder } from "../samples.js";
import { clientFile, handlerFile, handlerPath, serverFile } from "./sources.js";

const OUT = "app/generated";

const FILES = [
  ".gitignore",
  "README.md",
  "package.json",
  "pyproject.toml",
  "mcp-extgen.config.json",
  "app/__init__.py",
  "app/__main__.py",
  "tests/test_server.py",
];

function servedIn(model: Model): Service[] {
  return planServices(model, createLookup(model)).filter(
    ({ isServed }) => isServed,
  );
}

function withHandlers(model: Model): Service[] {
  return servedIn(model).filter(({ calls }) => calls.length > 0);
}

/** A project that uv runs. Node is needed only to generate again. */
export const project: ProjectLanguage = {
  output: { language: "python", out: OUT },
  withRuntime: false,
  startCommand: "uv run python -m app",
  serves: (model) => servedIn(model).length > 0,
  files: projectFiles,
  handlerPaths: (model) => withHandlers(model).map(handlerPath),
};

/** The files of a Python project that the user owns. */
async function projectFiles(
  { folder, model, inputs, zod, vendored }: Project,
  report: Report,
): Promise<NewFile[]> {
  for (const [name] of inputs.map(({ builtIns }) => builtIns)) {
    if (name === undefined) continue;
    report.warn(
      undefined,
      `The project has only the bindings of ${name}, since its kit for servers is in TypeScript.`,
      "What the extension does, a check of tokens included, is yours to write.",
    );
  }
  const samplesOf = createSampleFinder(model, report);
  const served = servedIn(model).map((module) => ({
    module,
    ...samplesOf(findModule(model, module.name)),
  }));
  const handled = withHandlers(model);
  const context = createContext({ model, lookup: createLookup(model) });
  const sources = [
    serverFile(toPackageName(folder), served, context),
    clientFile(served, context),
    ...handled.map((module) => handlerFile(module, context)),
  ];

  const data = {
    name: toPackageName(folder),
    out: OUT,
    zod,
    inputs: JSON.stringify(inputs.map(({ entry }) => entry)),
    requirements: printValue(REQUIREMENTS),
    devDependencies: JSON.stringify(
      Object.fromEntries([
        ...inputs.flatMap(({ packages }) => Object.entries(packages)),
        ...Object.entries(vendored).map(([name, { path }]) => [
          name,
          `file:${path}`,
        ]),
      ]),
    ),
    handlers: handled.map((module) => ({
      id: module.id,
      path: handlerPath(module),
    })),
    hasCopies: inputs.some(({ files }) => files.length > 0),
    hasCalls: served.some(({ calls }) => calls.length > 0),
    ids: printValue(served.map(({ module }) => module.id ?? "").sort()),
  };
  const paths = [
    ...FILES,
    ...(handled.length > 0 ? ["app/handlers/__init__.py"] : []),
  ];
  const rendered = await renderFiles("python/scaffold", paths, data, folder);
  const ruff = openFormatter();
  return Promise.all(
    [...rendered, ...sources].map(async ({ path, content }) => ({
      path,
      content: await ruff.format(path, String(content)),
    })),
  );
}

import type { Report } from "../../diagnostics/report.js";
import { openFormatter } from "../../targets/python/format.js";
import { createLookup, findModule } from "../../model/lookup.js";
import { getOwn } from "../../model/json.js";
import type { Model } from "../../model/model.js";
import { planServices, type Service } from "../../plan/service.js";
import { toFolderName } from "../../targets/python/names.js";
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
import { renderClient, renderServer } from "./sources.js";

const OUT = "app/generated";
const HANDLERS = "app/handlers";

/** The built-ins whose whole work is done by a kit in TypeScript, with what a project would then lack. */
const REFUSED: Record<string, string> = {
  "enterprise-managed-authorization": "advertise it and check no token",
  "oauth-client-credentials": "advertise it and check no token",
  "server-card": "serve no card",
};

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

function listServed(model: Model): Service[] {
  return planServices(model, createLookup(model)).filter(
    ({ isServed }) => isServed,
  );
}

/** A project that uv runs. Node is needed only to generate again. */
export const project: ProjectLanguage = {
  output: { language: "python", out: OUT, handlers: HANDLERS },
  withRuntime: false,
  startCommand: "uv run python -m app",
  serves: (model) => listServed(model).length > 0,
  files: renderProject,
};

function checkBuiltIns({ inputs }: Project, report: Report): void {
  for (const name of new Set(inputs.flatMap(({ builtIns }) => builtIns))) {
    const outcome = getOwn(REFUSED, name);
    if (outcome) {
      report.error(
        undefined,
        `The kit of ${name} is TypeScript, so a Python project would ${outcome}.`,
        `Scaffold without it. "generate ${name} --language python" gives its bindings alone, for a server in which you do that work yourself.`,
      );
    } else {
      report.warn(
        undefined,
        `The project has only the bindings of ${name}, since there is no kit for a Python server.`,
        "What the extension does is yours to write.",
      );
    }
  }
  report.stopOnErrors();
}

/** The files of a Python project that the user owns. `generate` writes the handler files. */
async function renderProject(
  given: Project,
  report: Report,
): Promise<NewFile[]> {
  checkBuiltIns(given, report);
  const { folder, model, inputs, zod, vendored } = given;
  const findSamples = createSampleFinder(model, report);
  const services = listServed(model);
  const served = services.map((service) => ({
    service,
    ...findSamples(findModule(model, service.name)),
  }));
  const handled = services.filter(({ calls }) => calls.length > 0);
  const context = createContext({ model, lookup: createLookup(model) });
  const sources = [
    renderServer(toPackageName(folder), served, context),
    renderClient(served, context),
  ];

  const data = {
    name: toPackageName(folder),
    out: OUT,
    handlersFolder: HANDLERS,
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
    handlers: handled.map(({ id, name }) => ({
      id,
      path: `${HANDLERS}/${toFolderName(name)}.py`,
    })),
    hasCopies: inputs.some(({ files }) => files.length > 0),
    hasCalls: served.some(({ calls }) => calls.length > 0),
    ids: printValue(services.map(({ id }) => id ?? "").sort()),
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

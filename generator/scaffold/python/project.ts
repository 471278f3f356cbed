import type { Report } from "../../diagnostics/report.js";
import { openFormatter } from "../../targets/python/format.js";
import { createLookup } from "../../model/lookup.js";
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
import { listServed, renderGenerateFiles, servesAny } from "../without-kits.js";
import { renderClient, renderServer } from "./sources.js";

const OUT = "app/generated";
const HANDLERS = "app/handlers";

const FILES = [
  ".gitignore",
  "README.md",
  "pyproject.toml",
  "app/__init__.py",
  "app/__main__.py",
  "tests/test_server.py",
];

/** A project that uv runs. Node is needed only to generate again. */
export const project: ProjectLanguage = {
  output: { language: "python", out: OUT, handlers: HANDLERS },
  withRuntime: false,
  startCommand: "uv run python -m app",
  serves: servesAny,
  files: renderProject,
};

/** The files of a Python project that the user owns. `generate` writes the handler files. */
async function renderProject(
  given: Project,
  report: Report,
): Promise<NewFile[]> {
  const { folder, model, inputs } = given;
  const served = listServed(given, "python", report);
  const services = served.map(({ service }) => service);
  const handled = services.filter(({ calls }) => calls.length > 0);
  const context = createContext({ model, lookup: createLookup(model) });
  const sources = [
    renderServer(toPackageName(folder), served, context),
    renderClient(served, context),
  ];

  const data = {
    name: toPackageName(folder),
    out: OUT,
    requirements: printValue(REQUIREMENTS),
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
  const shared = await renderGenerateFiles(given, project.output);
  const ruff = openFormatter();
  return Promise.all(
    [...rendered, ...sources, ...shared].map(async ({ path, content }) => ({
      path,
      content: await ruff(path, String(content)),
    })),
  );
}

import { refuse, type Report } from "../../diagnostics/report.js";
import { filterBySender } from "../../model/lookup.js";
import type { Module } from "../../model/model.js";
import { testedRange } from "../../own-package.js";
import type { NewFile } from "../../write/new-folder.js";
import { describeExtensions } from "./extensions.js";
import {
  toPackageName,
  type Project,
  type ProjectLanguage,
} from "../project.js";
import { renderFiles } from "../render.js";

const OUT = "generated";
const HANDLERS = "src/handlers";

/** The project's output options. Node strips types only from files that are imported by their own ending. */
const OUTPUT = { runtime: "package", importExtension: "ts" } as const;

const FILES = [
  ".gitignore",
  ".dockerignore",
  "Dockerfile",
  "README.md",
  "package.json",
  "pnpm-workspace.yaml",
  "tsconfig.json",
  "mcp-extgen.config.json",
  "scripts/build.js",
  "scripts/dev.js",
  "scripts/inspect.js",
  "src/main.ts",
  "src/server.ts",
  "src/client.ts",
  "test/server.test.ts",
];

/** What the sample of each built-in adds to a project. */
const SAMPLES: Record<string, { files?: string[]; packages?: string[] }> = {
  tasks: {
    files: ["src/tasks.ts", "src/admin.ts", "scripts/tasks.js"],
    packages: ["zod"],
  },
  "tasks:temporal": {
    files: [
      "src/worker.ts",
      ...["settings", "tools", "workflows", "activities"].map(
        (name) => `src/temporal/${name}.ts`,
      ),
    ],
    packages: ["zod", "@temporalio/worker", "@temporalio/workflow"],
  },
  ui: {
    files: [
      "src/ui.ts",
      "src/pages.ts",
      "src/assets.d.ts",
      "src/clock.html",
      "src/clock.ts",
      "src/clock.css",
    ],
    packages: ["zod"],
  },
  skills: { files: ["skills/greeting/SKILL.md"] },
  events: { files: [`${HANDLERS}/events.ts`] },
  "oauth-client-credentials": { files: ["src/guard.ts"] },
  "enterprise-managed-authorization": { files: ["src/guard.ts"] },
};

const SDK = ["server", "client"].map((part) => `@modelcontextprotocol/${part}`);
const TOOLS = ["typescript", "@types/node", "tsx", "esbuild"];

export const project: ProjectLanguage = {
  output: { ...OUTPUT, out: OUT, handlers: HANDLERS },
  withRuntime: true,
  startCommand: "npm install && npm run dev",
  // A plugin needs the SDK's server, and so does a kit such as the Server Card's.
  serves: (_, packages) => "@modelcontextprotocol/server" in packages,
  files: renderProject,
};

/** The files of a server project that the user owns, apart from the handler files. */
function renderProject(project: Project, report: Report): Promise<NewFile[]> {
  const { folder, model, inputs, handled } = project;
  const builtIns = [...new Set(inputs.flatMap((input) => input.builtIns))];
  const onTemporal = builtIns.includes("tasks:temporal");
  if (onTemporal && builtIns.includes("tasks:postgres"))
    throw refuse(
      "A server keeps its tasks in one place, so a project cannot have both tasks:postgres and tasks:temporal.",
      "Leave one of them out.",
    );
  const samples = builtIns
    .filter((name) => !(onTemporal && name === "tasks"))
    .flatMap((name) => SAMPLES[name] ?? []);
  const served = model.modules.filter(({ kind }) => kind === "extension");
  const own = served.filter(({ name }) => !builtIns.includes(name));
  // A kit that holds the handlers also makes the plugin, in a way that only its author knows.
  const leftToKits = own.filter(
    ({ name, methods }) =>
      filterBySender(methods, "client").length > 0 && !handled.includes(name),
  );
  for (const { name } of leftToKits) {
    report.warn(
      undefined,
      `The project does not serve ${name} yet, since its kit makes its plugin.`,
      "Add that to createPlugins in src/server.ts.",
    );
  }
  const isMounted = (module: Module) => !leftToKits.includes(module);
  const extensions = describeExtensions(own.filter(isMounted), model, report);

  const data = {
    name: toPackageName(folder),
    ...OUTPUT,
    out: OUT,
    handlers: HANDLERS,
    zod: project.zod,
    inputs: JSON.stringify(inputs.map(({ entry }) => entry)),
    ...listDependencies(
      project,
      samples.flatMap(({ packages = [] }) => packages),
    ),
    has: Object.fromEntries(builtIns.map((name) => [name, true])),
    storesTasks: builtIns.includes("tasks") && !onTemporal,
    /** The kit that the guard comes from. Both authorization kits hold the same one. */
    guard: builtIns.find((name) =>
      SAMPLES[name]?.files?.includes("src/guard.ts"),
    ),
    extensions,
    leftToKits,
    hasCalls: extensions.some(({ calls }) => calls.length > 0),
    ids: JSON.stringify(
      served
        .filter(isMounted)
        .map(({ id }) => id)
        .sort(),
    ),
  };
  const paths = new Set([
    ...FILES,
    ...samples.flatMap(({ files = [] }) => files),
  ]);
  return renderFiles("typescript/scaffold", [...paths], data, folder);
}

/** Both lists for `package.json`, at the versions that this package is tested with. */
function listDependencies(
  { inputs, packages, vendored }: Project,
  forSamples: string[],
) {
  const names = [...SDK, ...TOOLS, ...forSamples];
  const needed = Object.entries({
    ...Object.fromEntries(names.map((name) => [name, findRange(name)])),
    ...packages,
    ...Object.fromEntries(
      Object.entries(vendored).map(([name, { path }]) => [
        name,
        `file:${path}`,
      ]),
    ),
  });
  const isTool = ([name]: [string, unknown]) =>
    [...TOOLS, "mcp-extgen"].includes(name) || name.startsWith("@types/");
  return {
    dependencies: printSortedJson(needed.filter((entry) => !isTool(entry))),
    devDependencies: printSortedJson([
      ...needed.filter(isTool),
      ...inputs
        .flatMap((input) => Object.entries(input.packages))
        .filter(([name]) => !needed.some(([other]) => other === name)),
    ]),
  };
}

/** All of Temporal's packages must have the same version. */
function findRange(name: string) {
  return testedRange(name.replace(/^@temporalio\/.*/, "@temporalio/client"));
}

function printSortedJson(entries: [string, unknown][]): string {
  return JSON.stringify(
    Object.fromEntries(entries.toSorted(([a], [b]) => (a < b ? -1 : 1))),
  );
}

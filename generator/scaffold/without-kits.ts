import type { Report } from "../diagnostics/report.js";
import { LANGUAGES, type LanguageName } from "../languages.js";
import { getOwn, type JsonObject } from "../model/json.js";
import { createLookup, findModule } from "../model/lookup.js";
import type { Model } from "../model/model.js";
import { planServices, type Service, type Settings } from "../plan/service.js";
import type { NewFile } from "../write/new-folder.js";
import {
  toPackageName,
  type Project,
  type ProjectLanguage,
} from "./project.js";
import { renderFiles } from "./render.js";
import { createSampleFinder, type Samples } from "./samples.js";

// What the projects in every language but TypeScript share. They have no kits, and need Node only to generate again.

export type Served = Samples & { service: Service };

/** The built-ins whose whole work is done by a kit, with what a project would then lack. */
const REFUSED: Record<string, string> = {
  "enterprise-managed-authorization": "advertise it and check no token",
  "oauth-client-credentials": "advertise it and check no token",
  "server-card": "serve no card",
};

function listServices(model: Model): Service[] {
  return planServices(model, createLookup(model)).filter(
    ({ isServed }) => isServed,
  );
}

export function servesAny(model: Model): boolean {
  return listServices(model).length > 0;
}

/** Each extension that the project serves, with its sample values. It reports the built-ins that need their kits. */
export function listServed(
  { model, inputs }: Project,
  language: LanguageName,
  report: Report,
): Served[] {
  const title = LANGUAGES[language];
  for (const name of new Set(inputs.flatMap(({ builtIns }) => builtIns))) {
    const outcome = getOwn(REFUSED, name);
    if (outcome) {
      report.error(
        undefined,
        `The kit of ${name} is TypeScript, so a ${title} project would ${outcome}.`,
        `Scaffold without it. "generate ${name} --language ${language}" gives its bindings alone, for a server in which you do that work yourself.`,
      );
    } else {
      report.warn(
        undefined,
        `The project has only the bindings of ${name}, since there is no kit for a ${title} server.`,
        "What the extension does is yours to write.",
      );
    }
  }
  report.stopOnErrors();
  const findSamples = createSampleFinder(model, report);
  return listServices(model).map((service) => ({
    service,
    ...findSamples(findModule(model, service.name)),
  }));
}

/** The sample of one side's settings, unless there is nothing in it to write. */
export function findSettingsSample(
  { definition }: Settings,
  value: JsonObject,
) {
  return definition && Object.keys(value).length > 0
    ? { definition, value }
    : undefined;
}

/** The `package.json` and the config file with which `npm run generate` works. */
export function renderGenerateFiles(
  { folder, inputs, zod, vendored }: Project,
  output: ProjectLanguage["output"],
): Promise<NewFile[]> {
  const devDependencies = Object.fromEntries([
    ...inputs.flatMap(({ packages }) => Object.entries(packages)),
    ...Object.entries(vendored).map(
      ([name, { path }]) => [name, `file:${path}`] as const,
    ),
  ]);
  const data = {
    ...output,
    name: toPackageName(folder),
    zod,
    inputs: JSON.stringify(inputs.map(({ entry }) => entry)),
    devDependencies: JSON.stringify(devDependencies),
  };
  const paths = ["package.json", "mcp-extgen.config.json"];
  return renderFiles("scaffold", paths, data, folder);
}

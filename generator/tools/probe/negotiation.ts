import { refuse } from "../../diagnostics/report.js";
import {
  getOwn,
  isJsonObject,
  toObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { createLookup } from "../../model/lookup.js";
import type { Model, Module } from "../../model/model.js";
import { createSampler } from "../../values/sampler.js";
import type { Extension } from "../extensions.js";
import { isClientRequest } from "./calls.js";
import {
  fail,
  judgeShape,
  pass,
  skip,
  type Check,
  type Spec,
  type Verdict,
} from "./check.js";
import { isExperimentalKey } from "./transport.js";

/** What a probe holds a server to, with the settings that it declares for each extension. */
export function createSpec(model: Model, extensions: Extension[]): Spec {
  const sampler = createSampler(model);
  const lookup = createLookup(model);
  const declarations = extensions.map((extension) => {
    const {
      id,
      settings: { client },
    } = extension;
    // A server may show nothing to a client whose settings are empty, as one for Apps does.
    const settings = client ? sampler.typical(client) : {};
    if (isJsonObject(settings))
      return [id, addRevision(extension, settings)] as const;
    throw refuse(
      `No valid client settings were found for ${id}.`,
      'Give their definition "examples".',
      client ? lookup(client).at : undefined,
    );
  });
  return { model, lookup, sampler, declared: Object.fromEntries(declarations) };
}

/** The capability that holds an extension's settings. */
function findPlace({ legacy }: Spec, module: Module): string {
  const isExperimental =
    (legacy && module.legacy === "experimental") ||
    isExperimentalKey(module.id ?? "");
  return isExperimental ? "experimental" : "extensions";
}

/** The server's settings for an extension, as they came. */
export function findAdvertised(
  spec: Spec,
  module: Module,
  capabilities: JsonObject,
): JsonValue | undefined {
  const settings = toObject(capabilities[findPlace(spec, module)]);
  return getOwn(settings, module.id ?? "");
}

/** A client's settings with the manifest's revision, unless they have their own. */
export function addRevision(
  module: Module | undefined,
  settings: JsonObject,
): JsonObject {
  const revision = module?.revision;
  return revision === undefined ? settings : { revision, ...settings };
}

function describeRevision(revision: JsonValue | undefined): string {
  return revision === undefined
    ? "the first revision"
    : `revision ${JSON.stringify(revision)}`;
}

/** Whether a client of this manifest can use the extension with a server that has these settings. */
export function isUsable(
  extension: Extension,
  settings: JsonValue | undefined,
): boolean {
  return settings === undefined
    ? isOnlyDeclared(extension)
    : judgeRevision(extension, settings)?.outcome !== "failed";
}

/** An extension such as Apps has nothing to advertise, since a server only marks what it lists for a client that declares it. */
function isOnlyDeclared({
  settings,
  meta,
  methods,
  extends: additions,
}: Extension): boolean {
  return (
    settings.client !== undefined &&
    settings.server === undefined &&
    meta.length > 0 &&
    additions.length === 0 &&
    !methods.some(isClientRequest)
  );
}

/** Undefined where neither side has a revision, or where the schema of the settings decides. */
function judgeRevision(
  extension: Extension,
  settings: JsonValue,
): Verdict | undefined {
  const { revision } = toObject(settings);
  if (extension.settingsDeclareRevision) return undefined;
  const has = `The server has ${describeRevision(revision)}`;
  if (revision === extension.revision)
    return revision === undefined ? undefined : pass(`${has}.`);
  return fail(
    `${has}, and the manifest has ${describeRevision(extension.revision)}. So its other checks were not run.`,
  );
}

/** Checks that the server advertises an extension, with valid settings and with all that it needs. */
export function checkAdvertised(
  spec: Spec,
  extension: Extension,
  capabilities: JsonObject,
): Check[] {
  const checks: Check[] = [];
  const add = (name: Check["name"], verdict: Verdict) =>
    checks.push({ name, subject: extension.id, ...verdict });
  const settings = findAdvertised(spec, extension, capabilities);
  const place = `capabilities.${findPlace(spec, extension)}`;
  add(
    "advertised",
    settings !== undefined
      ? pass(`It is in ${place}.`)
      : isOnlyDeclared(extension)
        ? skip(`It is not in ${place}, and only a client has to declare it.`)
        : fail(`It is not in ${place}, so its other checks were not run.`),
  );
  const revision = settings !== undefined && judgeRevision(extension, settings);
  if (revision) add("revision", revision);
  if (!isUsable(extension, settings)) return checks;

  if (extension.settings.server) {
    // The schema may be closed, and does not know the key that the manifest's revision adds.
    const { revision: _, ...others } = toObject(settings);
    const own =
      isJsonObject(settings) && !extension.settingsDeclareRevision
        ? others
        : settings;
    add("settings", judgeShape(spec, extension.settings.server, own ?? null));
  }
  // What it requires may be withheld from a legacy connection, and has its own checks.
  const required = spec.model.modules.filter(({ name }) =>
    extension.requires.some(({ module }) => module === name && !spec.legacy),
  );
  for (const module of required) {
    if (!module.id) continue;
    add(
      "requires",
      findAdvertised(spec, module, capabilities)
        ? pass(`The server advertises ${module.id}.`)
        : fail(`The server must also advertise ${module.id}.`),
    );
  }
  for (const name of extension.capabilities) {
    add(
      "capabilities",
      getOwn(capabilities, name)
        ? pass(`The server advertises "${name}".`)
        : fail(`The server must also advertise "${name}".`),
    );
  }
  return checks;
}

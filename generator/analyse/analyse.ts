import type { Report } from "../diagnostics/report.js";
import type { Source } from "../load/source.js";
import { indexDefinitions, addRequiredModules } from "../model/lookup.js";
import type { Model, Module } from "../model/model.js";
import { restoreCore } from "./analysed-core.js";
import { reportContradictions } from "./contradictions.js";
import { dropCoreCopies, dropMarkedCopies } from "./copies.js";
import { createDefinitions, type RequiredModules } from "./definitions.js";
import { openCoreMeta } from "./protocol/envelope.js";
import { inferProtocol, type Protocol } from "./protocol/infer.js";
import { hasResultKinds } from "./protocol/kinds.js";
import { collectDefinitions } from "./schema/collect.js";
import { createRootNode, readText } from "./schema/node.js";
import { addShapes } from "./shapes/shapes.js";

/** Builds the model. Throws an `InputError` with every diagnostic if any is an error. */
export function analyse(
  sources: { core: Source; inputs: Source[] },
  report: Report,
): Model {
  const core = sources.core.builtInCore
    ? analyseBuiltInCore(sources.core, report)
    : analyseCore(sources.core, report);
  return analyseInputs(core, sources.inputs, report);
}

let lastCore: { source: Source; key: string; module: Module } | undefined;

/**
 * The core takes longer to analyse than most extensions do, and `diff`, `scaffold` and a
 * watch build many models in one process. The built-in one gives no diagnostics, so its last analysis is kept.
 */
function analyseBuiltInCore(source: Source, report: Report): Module {
  if (lastCore?.source === source) return lastCore.module;
  // Positions name the file as it is seen from the working folder.
  const key = JSON.stringify([
    source.locate("").file,
    source.manifest,
    source.documents.map(({ value }) => value),
  ]);
  const module =
    lastCore?.key === key
      ? lastCore.module
      : (restoreCore?.(source) ?? analyseCore(source, report));
  lastCore = { source, key, module };
  return module;
}

function analyseCore(source: Source, report: Report): Module {
  const core = analyseModule(
    source,
    undefined,
    { direct: new Map(), all: [] },
    report,
  );
  if (core.methods.length === 0) {
    report.error(
      core.at,
      "This is not a core schema: it declares no method.",
      "Give the schema of a revision of the protocol.",
    );
  }
  report.stopOnErrors();
  addShapes(core.definitions, indexDefinitions([core]));
  return core;
}

/** The core is only read, so one analysis of it can serve many models. */
function analyseInputs(core: Module, inputs: Source[], report: Report): Model {
  // In this map, a module comes after those that it requires.
  const analysed = new Map<string, Module>();
  function analyseOnce(source: Source): Module {
    const { name, requires = [] } = source.manifest;
    const known = analysed.get(name);
    if (known) return known;
    const direct = new Map(
      requires.map((each) => [each.name, analyseOnce(each.source)]),
    );
    const all = addRequiredModules(
      [...direct.values()],
      [...analysed.values()],
    );
    const module = analyseModule(source, core, { direct, all }, report);
    analysed.set(name, module);
    return module;
  }
  const modules = [
    ...new Set([...inputs.map(analyseOnce), ...analysed.values()]),
  ];
  report.stopOnErrors();
  const lookup = indexDefinitions([core, ...modules]);
  for (const { definitions } of analysed.values()) {
    reportContradictions(definitions, lookup, report);
    addShapes(definitions, lookup);
  }
  const resultKinds = hasResultKinds(createDefinitions("", core.definitions));
  return { resultKinds, core, modules };
}

function analyseModule(
  source: Source,
  core: Module | undefined,
  required: RequiredModules,
  report: Report,
): Module {
  const {
    id,
    name,
    revision,
    legacy = true,
    clientMustDeclare = true,
  } = source.manifest;
  const kind = !core ? "core" : id === undefined ? "document" : "extension";
  const at = source.locate("/id");
  const definitions = createDefinitions(name, core?.definitions, required);
  const whole = collectDefinitions(source, definitions, report);
  if (core) dropMarkedCopies(source, definitions, required.all, report);
  if (kind === "core") openCoreMeta(definitions);
  if (kind === "extension") dropCoreCopies(definitions);
  const protocol =
    kind === "document"
      ? createEmptyProtocol()
      : inferProtocol({
          source,
          definitions,
          core,
          required: required.all,
          report,
        });

  if (
    core &&
    id !== undefined &&
    required.all.length === 0 &&
    isEmpty(protocol)
  ) {
    report.warn(
      at,
      `Nothing was found in ${id}: no request, notification, settings or _meta key.`,
      'Give a definition named XRequest a constant "method", or declare "methods", "settings" or "meta" in a manifest.',
    );
  }

  const [root] = source.documents.map(createRootNode);
  const [title, description, schemaId] = ["title", "description", "$id"].map(
    (keyword) => root && readText(root, keyword),
  );
  return {
    kind,
    name,
    ...(id !== undefined && { id }),
    ...(revision !== undefined && { revision }),
    ...(title !== undefined && { title }),
    ...(description !== undefined && { description }),
    at,
    requires: [...required.direct.values()].map((module, index) => ({
      module: module.name,
      ...(module.id !== undefined && { id: module.id }),
      at: source.locate(`/requires/${index}`),
    })),
    legacy,
    clientMustDeclare,
    definitions: definitions.finish(),
    ...(whole && definitions.own.has(whole.name) && { root: whole.id }),
    ...(schemaId && source.documents.length === 1 && { schemaId }),
    coreCopies: [...definitions.coreCopies.keys()],
    ...protocol,
    scenarios: source.scenarios?.list ?? [],
  };
}

function isEmpty(protocol: Protocol): boolean {
  const { methods, notifications, settings, meta } = protocol;
  const parts = [methods, notifications, Object.values(settings), meta];
  return [
    ...parts,
    protocol.extends,
    protocol.fields,
    protocol.inputRequests,
  ].every((part) => part.length === 0);
}

function createEmptyProtocol(): Protocol {
  return {
    methods: [],
    notifications: [],
    subscribable: [],
    inputRequests: [],
    errors: [],
    settings: {},
    settingsDeclareRevision: false,
    capabilities: [],
    extends: [],
    fields: [],
    meta: [],
  };
}

import type { Report } from "../diagnostics/report.js";
import { isJsonObject, getOwn, type JsonObject } from "../model/json.js";
import { createLookup, filterBySender } from "../model/lookup.js";
import type { Method, Model, Module } from "../model/model.js";
import type { DefinitionId } from "../model/schema.js";
import { evaluate } from "../values/evaluate.js";
import { createSampler } from "../values/sampler.js";

/** The values that a project starts with for one extension, in any language. The user replaces them. */
export type Samples = {
  settings: JsonObject;
  clientSettings: JsonObject;
  /** The methods that are switched on, and for which params were found. */
  calls: { method: Method; params: JsonObject }[];
};

/** The runtime adds these `_meta` keys to a request. */
const PROTOCOL_KEY = /^io\.modelcontextprotocol\//;

export function createSampleFinder(
  model: Model,
  report: Report,
): (module: Module) => Samples {
  const sampler = createSampler(model);
  const lookup = createLookup(model);

  function sample(id: DefinitionId | undefined): JsonObject | undefined {
    if (!id) return {};
    const value = sampler.minimal(id);
    if (isJsonObject(value)) return value;
    const { at, name } = lookup(id);
    report.warn(
      at,
      `No sample of ${name} was found, so the project has none.`,
      'Give it "examples", or write the value in the project yourself.',
    );
    return undefined;
  }

  /** With every method switched on, since each has a stub. */
  function sampleServerSettings({
    settings: { server },
    methods,
  }: Module): JsonObject {
    let settings = sample(server) ?? {};
    if (!server) return settings;
    const full = sampler.full(server);
    const accepts = (value: JsonObject) =>
      evaluate([lookup(server).schema], value, lookup).valid;
    for (const when of methods.flatMap((method) => method.when ?? [])) {
      const filled = (isJsonObject(full) && getOwn(full, when)) || true;
      const switched = [true, filled].map((on) => ({
        ...settings,
        [when]: on,
      }));
      settings = switched.find(accepts) ?? settings;
    }
    return settings;
  }

  return (module) => {
    const settings = sampleServerSettings(module);
    return {
      settings,
      clientSettings: sample(module.settings.client) ?? {},
      calls: filterBySender(module.methods, "client")
        .filter(({ when }) => !when || getOwn(settings, when))
        .flatMap((method) => {
          const params = sample(method.params);
          return params ? { method, params: dropEnvelope(params) } : [];
        }),
    };
  };
}

function dropEnvelope({ _meta, ...params }: JsonObject): JsonObject {
  const kept = Object.entries(isJsonObject(_meta) ? _meta : {}).filter(
    ([key]) => !PROTOCOL_KEY.test(key),
  );
  return kept.length > 0
    ? { ...params, _meta: Object.fromEntries(kept) }
    : params;
}

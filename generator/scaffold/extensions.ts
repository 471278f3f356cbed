import { moduleValueName } from "../emit/names.js";
import { isPlainKey, stringLiteral, valueLiteral } from "../emit/text.js";
import { ajvFor } from "../model/ajv.js";
import { isJsonObject, type JsonObject } from "../model/json.js";
import type { Method, Model, Module } from "../model/model.js";
import type { DefinitionId } from "../model/schema.js";
import { createSampler } from "../vectors/sampler.js";

/** What the project's templates say of each of the user's own extensions, with sample values for them to replace. */
export function describeExtensions(modules: Module[], model: Model): object[] {
  const sampler = createSampler(model);
  const sample = (id: DefinitionId | undefined): JsonObject => {
    const value = id && sampler.minimal(id);
    return isJsonObject(value)
      ? Object.fromEntries(
          Object.entries(value).filter(([key]) => key !== "_meta"),
        )
      : {};
  };

  /** With every method switched on, since each has a stub. */
  function serverSettings({
    settings: { server },
    methods,
  }: Module): JsonObject {
    const switches = methods.flatMap(({ when }) =>
      when ? [[when, true] as const] : [],
    );
    const allOn = { ...sample(server), ...Object.fromEntries(switches) };
    return server && ajvFor(model)(server)(allOn) ? allOn : sample(server);
  }

  const describeCall = ({ method, member, params }: Method) => ({
    method: stringLiteral(method),
    access: isPlainKey(member) ? `.${member}` : `[${stringLiteral(member)}]`,
    params: valueLiteral(sample(params)),
  });

  return modules.map((module) => {
    const settings = serverSettings(module);
    const clientSettings = sample(module.settings.client);
    const served = module.methods.filter(({ from }) => from.includes("client"));
    return {
      name: module.name,
      id: module.id,
      value: moduleValueName(module, ""),
      settings: valueLiteral(settings),
      clientSettings:
        Object.keys(clientSettings).length > 0 && valueLiteral(clientSettings),
      hasHandlers: served.length > 0,
      calls: served
        .filter(({ when }) => !when || settings[when])
        .map(describeCall),
    };
  });
}

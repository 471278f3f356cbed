import type { Report } from "../../diagnostics/report.js";
import type { JsonObject } from "../../model/json.js";
import { filterBySender } from "../../model/lookup.js";
import type { Model, Module } from "../../model/model.js";
import { nameModuleValue } from "../../targets/typescript/names.js";
import {
  isPlainKey,
  printString,
  printValue,
} from "../../targets/typescript/text.js";
import { createSampleFinder } from "../samples.js";

/** What the project's templates say of one of the user's own extensions. Values are source text. */
export type DescribedExtension = {
  name: string;
  id: string | undefined;
  /** The start of its exports' names. */
  value: string;
  settings: string | undefined;
  clientSettings: string | undefined;
  hasHandlers: boolean;
  calls: { method: string; access: string; params: string }[];
};

/** Describes extensions, with sample values for the user to replace. */
export function describeExtensions(
  modules: Module[],
  model: Model,
  report: Report,
): DescribedExtension[] {
  const findSamples = createSampleFinder(model, report);
  return modules.map((module) => {
    const { settings, clientSettings, calls } = findSamples(module);
    return {
      name: module.name,
      id: module.id,
      value: nameModuleValue(module, ""),
      settings: printUnlessEmpty(settings),
      clientSettings: printUnlessEmpty(clientSettings),
      hasHandlers: filterBySender(module.methods, "client").length > 0,
      calls: calls.map(({ method: { method, name }, params }) => ({
        method: printString(method),
        access: isPlainKey(name) ? `.${name}` : `[${printString(name)}]`,
        params: printUnlessEmpty(params) ?? "",
      })),
    };
  });
}

function printUnlessEmpty(value: JsonObject): string | undefined {
  return Object.keys(value).length > 0 ? printValue(value) : undefined;
}

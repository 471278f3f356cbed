import type { Report } from "../../diagnostics/report.js";
import type { JsonObject } from "../../model/json.js";
import { filterBySender } from "../../model/lookup.js";
import type { Model, Module } from "../../model/model.js";
import { moduleValueName } from "../../targets/typescript/names.js";
import {
  isPlainKey,
  stringLiteral,
  valueLiteral,
} from "../../targets/typescript/text.js";
import { samplesIn } from "../samples.js";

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
  const samplesOf = samplesIn(model, report);
  return modules.map((module) => {
    const { settings, clientSettings, calls } = samplesOf(module);
    return {
      name: module.name,
      id: module.id,
      value: moduleValueName(module, ""),
      settings: literalUnlessEmpty(settings),
      clientSettings: literalUnlessEmpty(clientSettings),
      hasHandlers: filterBySender(module.methods, "client").length > 0,
      calls: calls.map(({ method: { method, name }, params }) => ({
        method: stringLiteral(method),
        access: isPlainKey(name) ? `.${name}` : `[${stringLiteral(name)}]`,
        params: literalUnlessEmpty(params) ?? "",
      })),
    };
  });
}

function literalUnlessEmpty(value: JsonObject): string | undefined {
  return Object.keys(value).length > 0 ? valueLiteral(value) : undefined;
}

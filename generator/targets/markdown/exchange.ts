import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { addRequiredModules } from "../../model/lookup.js";
import type { Method, Module } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { ModelContext } from "../target.js";

/** A valid value of a definition, if one is found. */
export type Sample = (id: DefinitionId) => JsonValue | undefined;

/** A request and its response as they are on the wire, or neither if there is no sample for one. */
export function exchange(
  method: Method,
  module: Module,
  { model }: ModelContext,
  sample: Sample,
): JsonObject[] {
  const valueOf = (definition?: DefinitionId) =>
    definition ? sample(definition) : {};
  const params = valueOf(method.params);
  const result = valueOf(method.results[0]?.definition);
  // A call also declares what the extension requires.
  const extensions: JsonObject = {};
  for (const { id, settings } of addRequiredModules([module], model.modules)) {
    if (!id) continue;
    const value = valueOf(settings.client);
    if (value === undefined) return [];
    extensions[id] = value;
  }
  if (!isJsonObject(params) || result === undefined) return [];

  const declaration = module.id &&
    model.resultKinds &&
    method.from.includes("client") && {
      _meta: {
        ...(isJsonObject(params["_meta"]) && params["_meta"]),
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {
          extensions,
        },
      },
    };
  return [
    {
      jsonrpc: "2.0",
      id: 1,
      method: method.method,
      params: { ...params, ...declaration },
    },
    { jsonrpc: "2.0", id: 1, result },
  ];
}

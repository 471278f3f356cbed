import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Operation, Service } from "../../plan/service.js";

/** A valid value of a definition, if one is found. */
export type Sample = (id: DefinitionId) => JsonValue | undefined;

/** A request and its response as they are on the wire, or neither if there is no sample for one. */
export function sampleExchange(
  { method, from, params, outcomes: [complete] }: Operation,
  service: Service,
  sample: Sample,
): JsonObject[] {
  const sampleObject = (typed?: { definition?: DefinitionId }) => {
    const value = typed?.definition ? sample(typed.definition) : {};
    return isJsonObject(value) ? value : undefined;
  };
  const given = sampleObject(params);
  const result = sampleObject(complete);
  if (!given || !result) return [];
  const extensions: JsonObject = {};
  for (const { id, settings, revision } of service.withRequired) {
    if (!id) continue;
    const declared = sampleObject(settings.client);
    if (!declared) return [];
    extensions[id] = { ...declared, ...(revision && { revision }) };
  }

  const declaration = service.isServed &&
    from.includes("client") && {
      _meta: {
        ...(isJsonObject(given["_meta"]) && given["_meta"]),
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { extensions },
      },
    };
  return [
    { jsonrpc: "2.0", id: 1, method, params: { ...given, ...declaration } },
    { jsonrpc: "2.0", id: 1, result },
  ];
}

import { toObject, type JsonObject } from "../../model/json.js";
import type { MetaPlace } from "../../model/model.js";
import type { Extension } from "../extensions.js";
import type { Samples } from "./samples.js";
import type { Call } from "./script.js";

const TEXT = { type: "text", text: "This is a mock's answer." };
const URI = "mock://example";

/** The fields of a core method's result: one tool, one resource and one prompt, with all that the extensions put on them. */
export function coreFields(
  { method, params }: Pick<Call, "method" | "params">,
  extensions: Extension[],
  samples: Samples,
): JsonObject {
  const at = (place: MetaPlace, base: JsonObject): JsonObject => {
    const isHere = (one: { place: string }) => one.place === place;
    const fields = extensions
      .flatMap((extension) => extension.fields.filter(isHere))
      .flatMap(({ definition }) =>
        Object.entries(toObject(samples.value(definition))),
      );
    const meta = extensions
      .flatMap((extension) => extension.meta.filter(isHere))
      .flatMap(({ key, definition }) => {
        const value = samples.value(definition);
        return value === undefined ? [] : [[key, value] as const];
      });
    return {
      ...base,
      ...Object.fromEntries(fields),
      ...(meta.length > 0 && { _meta: Object.fromEntries(meta) }),
    };
  };
  const name = "example";
  switch (method) {
    case "tools/list":
      return { tools: [at("tool", { name, inputSchema: { type: "object" } })] };
    case "tools/call":
      return { content: [at("content", TEXT)] };
    case "resources/list":
      return { resources: [at("resource", { name, uri: URI })] };
    case "resources/read":
      return {
        contents: [
          at("resourceContents", {
            uri: params["uri"] ?? URI,
            text: TEXT.text,
          }),
        ],
      };
    case "prompts/list":
      return { prompts: [at("prompt", { name })] };
    case "prompts/get":
      return { messages: [{ role: "user", content: at("content", TEXT) }] };
    default:
      return {};
  }
}

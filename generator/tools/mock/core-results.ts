import { toObject, type JsonObject } from "../../model/json.js";
import type { MetaPlace } from "../../model/model.js";
import type { Extension } from "../extensions.js";
import type { Samples } from "./samples.js";
import type { Call } from "./script.js";

const TEXT = { type: "text", text: "This is a mock's answer." };
const URI = "mock://example";

/** The fields of a core method's result: one tool, one resource and one prompt, with all that the extensions put on them. */
export function makeCoreFields(
  { method, params }: Pick<Call, "method" | "params">,
  extensions: Extension[],
  samples: Samples,
): JsonObject {
  const addExtras = (place: MetaPlace, base: JsonObject): JsonObject => {
    const isHere = (one: { place: string }) => one.place === place;
    const added = extensions
      .flatMap((extension) => extension.fields.filter(isHere))
      .map(({ definition }) => toObject(samples.sample(definition)));
    const fields = added.flatMap((each) => Object.entries(each));
    // Several extensions may add keys there, and none replaces those of another.
    const annotations = added.flatMap((each) =>
      Object.entries(toObject(each["annotations"])),
    );
    const meta = extensions
      .flatMap((extension) => extension.meta.filter(isHere))
      .flatMap(({ key, definition }) => {
        const value = samples.sample(definition);
        return value === undefined ? [] : [[key, value] as const];
      });
    return {
      ...base,
      ...Object.fromEntries(fields),
      ...(annotations.length > 0 && {
        annotations: Object.fromEntries(annotations),
      }),
      ...(meta.length > 0 && { _meta: Object.fromEntries(meta) }),
    };
  };
  const name = "example";
  switch (method) {
    case "tools/list":
      return {
        tools: [addExtras("tool", { name, inputSchema: { type: "object" } })],
      };
    case "tools/call":
      return { content: [addExtras("content", TEXT)] };
    case "resources/list":
      return { resources: [addExtras("resource", { name, uri: URI })] };
    case "resources/read":
      return {
        contents: [
          addExtras("resourceContents", {
            uri: params["uri"] ?? URI,
            text: TEXT.text,
          }),
        ],
      };
    case "prompts/list":
      return { prompts: [addExtras("prompt", { name })] };
    case "prompts/get":
      return {
        messages: [{ role: "user", content: addExtras("content", TEXT) }],
      };
    default:
      return {};
  }
}

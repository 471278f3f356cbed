import { isJsonObject, type JsonValue } from "./json.js";

/** The kind of API description that a file is, if it is one. Each gives its version under its own name. */
export function detectApiFormat(value: JsonValue): string | undefined {
  return ["OpenAPI", "Swagger", "OpenRPC", "AsyncAPI"].find(
    (format) =>
      isJsonObject(value) &&
      ["string", "number"].includes(typeof value[format.toLowerCase()]),
  );
}

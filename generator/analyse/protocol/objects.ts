import type { Definition } from "../../model/model.js";
import { isJsonObject } from "../../model/json.js";
import { conjuncts } from "../../model/shape.js";
import type { Scope } from "./scope.js";

/** Reports a definition that no object satisfies, in a place where MCP sends only objects. */
export function expectObject(
  scope: Scope,
  definition: Definition,
  what: string,
): void {
  const allowsObject = conjuncts(
    definition.schema,
    scope.definitions.lookup,
  ).every(
    (part) =>
      part &&
      (part.type?.includes("object") ?? true) &&
      (part.enum?.some(isJsonObject) ?? true),
  );
  if (allowsObject) return;
  scope.report.error(
    definition.at,
    `${what} must be an object, but ${JSON.stringify(definition.name)} allows none.`,
    "Put the value in a property of an object.",
  );
}

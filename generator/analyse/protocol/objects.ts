import { createFacts } from "../../model/facts.js";
import type { Definition } from "../../model/model.js";
import { listParts } from "../../model/parts.js";
import type { Inference } from "./inference.js";

/**
 * Requires a definition to be an object, for a place where MCP sends only
 * objects. It reports one that allows no object, and adds the type to one that
 * states none.
 */
export function expectObject(
  { definitions, report }: Inference,
  definition: Definition,
  what: string,
): void {
  const { schema, at } = definition;
  const parts = listParts(schema, definitions.lookup);
  if (!createFacts(definitions.lookup).jsonTypes([schema]).includes("object")) {
    report.error(
      at,
      `${what} must be an object, but ${JSON.stringify(definition.name)} allows none.`,
      "Put the value in a property of an object.",
    );
    return;
  }
  const isUnsaid = parts.every(
    (part) => part && !(part.type ?? part.enum ?? part.anyOf ?? part.oneOf),
  );
  // People write `{}` and `object` for an object, though both allow arrays.
  const isWider =
    parts.every(
      (part) => part && (part.type?.includes("array") ?? !part.enum),
    ) && parts.some((part) => part && part.type);
  if ((isUnsaid || isWider) && definition.module === definitions.module) {
    definition.schema = {
      ...(typeof schema === "object" ? schema : { at }),
      type: ["object"],
    };
  }
}

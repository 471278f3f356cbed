import { isJsonObject, own } from "../../model/json.js";
import type { Definition } from "../../model/model.js";
import { descendants } from "../../model/schema.js";
import { conjuncts } from "../../model/shape.js";
import type { Definitions } from "../definitions.js";
import type { Scope } from "./scope.js";

/**
 * For a definition in a place where MCP sends only objects. One that allows no
 * object is reported, and one that leaves its type unsaid is given it.
 */
export function expectObject(
  { definitions, report }: Scope,
  definition: Definition,
  what: string,
): void {
  const { schema, at } = definition;
  const parts = conjuncts(schema, definitions.lookup);
  const allowsObject = parts.every(
    (part) =>
      part &&
      (part.type?.includes("object") ?? true) &&
      (part.enum?.some(isJsonObject) ?? true),
  );
  if (!allowsObject) {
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
  if (isUnsaid && definition.module === definitions.module) {
    definition.schema = {
      ...(typeof schema === "object" ? schema : { at }),
      type: ["object"],
    };
  }
}

/** Anyone may add keys to `_meta`. The core allows that by silence, but a type must be told. */
export function openMetaObjects({
  own: definitions,
  lookup,
}: Definitions): void {
  for (const holder of [...definitions.values()].flatMap(({ schema }) =>
    descendants(schema),
  )) {
    const meta = own(holder.properties, "_meta");
    const schema =
      typeof meta === "object" && meta.$ref ? lookup(meta.$ref).schema : meta;
    if (
      typeof schema === "object" &&
      schema.unevaluatedProperties === undefined
    ) {
      schema.additionalProperties ??= true;
    }
  }
}

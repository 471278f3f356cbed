import { isSameSchema, type Tolerance } from "../model/equality.js";
import { listDescendants, type DefinitionId } from "../model/schema.js";
import type { Definitions } from "./definitions.js";

/** How a copy of a published core may differ from the core in use. */
const AS_PUBLISHED: Tolerance = {
  // Here the built-in core accepts `null` or fractions that the published one does not.
  looseNumbersAndNull: ["core#JSONValue", "core#ElicitResult"],
  // The published results do not give `resultType` a constant value.
  unsaidConstant: "resultType",
};

/** Drops an extension's copies of core definitions, and points their users at the core. */
export function dropCoreCopies(definitions: Definitions): void {
  const { own, core, coreCopies, lookup } = definitions;
  const originals = new Map<DefinitionId, DefinitionId>();
  for (const { id, name, schema, at } of own.values()) {
    const original = core.get(name);
    if (
      original &&
      isSameSchema(schema, { at, $ref: original.id }, lookup, AS_PUBLISHED)
    ) {
      originals.set(id, original.id);
      coreCopies.set(name, original);
    }
  }
  for (const name of coreCopies.keys()) own.delete(name);

  for (const { schema } of own.values()) {
    for (const part of listDescendants(schema)) {
      const original = part.$ref && originals.get(part.$ref);
      if (original) part.$ref = original;
    }
  }
}

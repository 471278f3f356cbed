import {
  mapSubschemas,
  type DefinitionId,
  type Schema,
} from "../model/schema.js";
import type { Definitions } from "./definitions.js";
import { sameShape } from "./same-shape.js";

/** Drops an extension's copies of core definitions, points their users at the core, and returns their names. */
export function dropCoreCopies(definitions: Definitions): string[] {
  const { own, core, lookup } = definitions;
  const originals = new Map<DefinitionId, DefinitionId>();
  const names = [];
  for (const { id, name, schema, at } of own.values()) {
    const original = core.get(name);
    if (original && sameShape(schema, { at, $ref: original.id }, lookup)) {
      originals.set(id, original.id);
      names.push(name);
    }
  }
  for (const name of names) own.delete(name);

  const redirect = (schema: Schema): Schema => {
    if (typeof schema === "boolean") return schema;
    const copy = mapSubschemas(schema, redirect);
    if (copy.$ref) copy.$ref = originals.get(copy.$ref) ?? copy.$ref;
    return copy;
  };
  for (const definition of own.values())
    definition.schema = redirect(definition.schema);
  return names;
}

import { findReachable } from "../../model/collections.js";
import { listBases, listMembers } from "../../model/parts.js";
import {
  listAssertions,
  findSoleReference,
  takeKeywords,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definitions } from "../definitions.js";

/** The keywords that stay with the union, because they are about its members. */
const OF_THE_UNION = ["anyOf", "oneOf", "unevaluatedProperties"];

/**
 * OpenAPI writes a class hierarchy as a parent that lists its children, each
 * of which extends the parent. Read as written, that is a loop. So the parent's
 * fields move to a definition of their own, `ShapeBase`, which the children extend.
 */
export function splitParents(definitions: Definitions): void {
  for (const { id, name, schema, at } of [...definitions.own.values()]) {
    if (typeof schema === "boolean") continue;
    if (!(schema.properties ?? schema.allOf ?? schema.$ref)) continue;
    const usesByChild = listMembers(schema).map((child) =>
      findSoleReference(child) === id
        ? []
        : findUses(id, child, definitions.lookup),
    );
    if (usesByChild.flat().length === 0) continue;

    const fields = takeKeywords(
      schema,
      listAssertions(schema).filter(
        (keyword) => !OF_THE_UNION.includes(keyword),
      ),
    );
    const base = definitions.add([`${name}Base`], {
      origin: "hoisted",
      schema: fields,
      at,
    });
    for (const use of usesByChild.flat()) use.$ref = base.id;
    if (usesByChild.some((uses) => uses.length === 0)) schema.$ref = base.id;
  }
}

/** The references by which a schema, or one of its bases, extends a parent. */
function findUses(
  parent: DefinitionId,
  child: Schema,
  lookup: Lookup,
): SchemaObject[] {
  const isUse = (part: Schema): part is SchemaObject =>
    typeof part === "object" && part.$ref === parent;
  const parts = findReachable([child], (part) => {
    if (typeof part === "boolean") return [];
    return part.$ref === parent ? (part.allOf ?? []) : listBases(part, lookup);
  });
  return [...parts].filter(isUse);
}

import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  listDescendants,
  findSoleReference,
  type DefinitionId,
  type Schema,
} from "../../model/schema.js";
import { collectFields } from "../../model/parts.js";
import type { Definitions } from "../definitions.js";
import { listPlainMembers } from "./kinds.js";

/**
 * The definitions that must not be given a `resultType`: those that the
 * protocol uses as something other than a result with a kind (`named`), and
 * those that another definition uses as data or as a base.
 */
export function findDataUses(
  { own, lookup }: Definitions,
  named: (DefinitionId | undefined)[],
): Set<DefinitionId> {
  const data = new Set(named.filter((id) => id !== undefined));
  const addReferences = ({ schema }: Definition, except: Schema[] = []) => {
    for (const part of listDescendants(schema)) {
      if (part.$ref && !except.includes(part)) data.add(part.$ref);
    }
  };
  for (const definition of own.values()) {
    addReferences(definition, listResultReferences(definition, lookup));
  }
  // A union of results that is itself data makes its members data. The set grows as it is read.
  for (const id of data) addReferences(lookup(id));
  return data;
}

/** The references with which a response, or a union or alias of results, lists results. */
function listResultReferences(
  { name, schema }: Definition,
  lookup: Lookup,
): Schema[] {
  const listReferences = (one: Schema): Schema[] =>
    findSoleReference(one)
      ? [one]
      : (listPlainMembers(one)?.flatMap(listReferences) ?? []);
  if (name.endsWith("Result")) return listReferences(schema);
  if (!name.endsWith("ResultResponse")) return [];
  return (
    collectFields(schema, lookup)
      .get("result")
      ?.schemas.flatMap(listReferences) ?? []
  );
}

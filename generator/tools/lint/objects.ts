import { didYouMean } from "../../diagnostics/suggest.js";
import { createFacts } from "../../model/facts.js";
import { DISJOINT_TYPES } from "../../model/json-types.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  listMembersAndConditions,
  listDeclaredNames,
  listPossibleParts,
  listKeywordValues,
} from "../../model/parts.js";
import { getOwn } from "../../model/json.js";
import {
  listDescendants,
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { quote, type RuleFinding, type Subject } from "./rule.js";

/** One value that a definition describes: itself, or a property or an item at any depth. */
type Place = {
  schemas: Schema[];
  /** Every schema object that may apply to the value. */
  parts: SchemaObject[];
  /** Those of them that stand in the definition. */
  written: SchemaObject[];
};

export function findUndeclaredRequired({
  module,
  lookup,
}: Subject): RuleFinding[] {
  return module.definitions.flatMap((definition) =>
    listPlaces(definition, lookup).flatMap(({ parts, written }) => {
      const declared = listDeclaredNames(parts);
      const isMap = parts.some(
        ({ patternProperties, additionalProperties = false }) =>
          patternProperties ??
          (additionalProperties !== false && !isAnything(additionalProperties)),
      );
      if (declared.length === 0 || isMap) return [];
      return written.flatMap(({ required = [], at }) =>
        required
          .filter((name) => !declared.includes(name))
          .map((name) => ({
            at,
            message: `${quote(definition.name)} requires ${quote(name)}, which is not among the "properties".`,
            fix:
              didYouMean(name, declared) ??
              'Declare it, or remove it from "required".',
          })),
      );
    }),
  );
}

export function findMissingObjectTypes({
  module,
  lookup,
}: Subject): RuleFinding[] {
  const facts = createFacts(lookup);
  const isUntyped = (schemas: Schema[]) =>
    facts.jsonTypes(schemas).length === DISJOINT_TYPES.length;
  // JSON-RPC has made sure that a message is an object.
  const messages = [...module.methods, ...module.notifications].map(
    ({ definition }) => definition,
  );
  return module.definitions.flatMap((definition) => {
    const { id, name, schema: root } = definition;
    const isMessage = messages.includes(id) || name.endsWith("ResultResponse");
    return listPlaces(definition, lookup).flatMap(({ schemas, written }) => {
      const isRoot = schemas.includes(root);
      if ((isRoot && isMessage) || !isUntyped(schemas)) return [];
      const part = written.find((one) => one.properties && isUntyped([one]));
      if (!part) return [];
      return {
        at: part.at,
        message: `${part === root ? "" : "A schema in "}${quote(name)} has "properties" but no "type", so it also accepts 5, null and every other value that is no object.`,
        fix: 'Add "type": "object".',
      };
    });
  });
}

/**
 * Lists each value in a definition with all the schemas that apply to it, since
 * a base may declare a field that the definition only refines.
 */
function listPlaces({ schema, origin }: Definition, lookup: Lookup): Place[] {
  if (origin === "inferred") return [];
  const unseen = new Set(listDescendants(schema));
  const places: Place[] = [];
  const visit = (schemas: Schema[]): void => {
    const parts = listPossibleParts(schemas, lookup, listMembersAndConditions);
    const written = parts.filter((part) => unseen.delete(part));
    if (written.length === 0) return;
    places.push({ schemas, parts, written });
    for (const name of listDeclaredNames(written))
      visit(parts.flatMap(({ properties }) => getOwn(properties, name) ?? []));
    visit(listKeywordValues(parts, "items"));
    visit(listKeywordValues(parts, "additionalProperties"));
    for (const { prefixItems = [], patternProperties = {} } of written) {
      for (const inner of [...prefixItems, ...Object.values(patternProperties)])
        visit([inner]);
    }
  };
  visit([schema]);
  return places;
}

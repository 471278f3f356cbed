import { didYouMean } from "../../diagnostics/suggest.js";
import { createFacts } from "../../model/facts.js";
import { DISJOINT_TYPES } from "../../model/json-types.js";
import { getOwn, isJsonObject } from "../../model/json.js";
import { findUsedDefinitions, type Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  listMembersAndConditions,
  listDeclaredNames,
  listPossibleParts,
  listKeywordValues,
} from "../../model/parts.js";
import {
  findSoleReference,
  isAnything,
  listDescendants,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { evaluate } from "../../values/evaluate.js";
import { describeIssues } from "../../values/issues.js";
import {
  listOwnResults,
  quote,
  type RuleFinding,
  type Subject,
} from "./rule.js";

export function findInvalidExamples({
  module,
  lookup,
}: Subject): RuleFinding[] {
  const kinds = new Map(
    listOwnResults(module).flatMap(({ kind, definition, alternatives = [] }) =>
      [definition, ...alternatives].map((id) => [id, kind]),
    ),
  );
  return module.definitions.flatMap(({ id, name, schema: root }) =>
    listDescendants(root).flatMap((schema) =>
      (schema.examples ?? []).flatMap((example, index) => {
        // The model requires a result's kind even where its author did not.
        const resultType = schema === root && kinds.get(id);
        const value =
          resultType && isJsonObject(example)
            ? { resultType, ...example }
            : example;
        const { valid, doubtful, issues } = evaluate([schema], value, lookup);
        if (valid || doubtful) return [];
        return {
          at: schema.at,
          message: `Example ${index + 1} ${schema === root ? "of" : "of a schema in"} ${quote(name)} is invalid: ${describeIssues(issues)}.`,
          fix: "Correct the example, or the schema.",
        };
      }),
    ),
  );
}

/**
 * Analysis has already warned of these, since it drops from the model a value
 * that can never be valid.
 */
export function findUnsatisfiableSchemas({ warnings }: Subject): RuleFinding[] {
  return warnings.flatMap(({ rule, at, message, fix = "" }) =>
    rule === "no-value-fits" && at ? { at, message, fix } : [],
  );
}

export function findUnusedDefinitions({
  module,
  lookup,
}: Subject): RuleFinding[] {
  if (module.kind !== "extension") return [];
  const used = findUsedDefinitions(module, lookup);
  return module.definitions
    .filter(({ id, origin }) => origin === "declared" && !used.has(id))
    .filter((definition) => !describesProtocol(definition, used))
    .map(({ name, at }) => ({
      at,
      message: `Nothing in the extension uses ${quote(name)}.`,
      fix: "Refer to it from a message or the manifest, or remove it.",
    }));
}

/**
 * Responses and unions of messages count as used. Inference reads them by name,
 * so nothing refers to them.
 */
function describesProtocol(
  { name, schema }: Definition,
  used: Set<DefinitionId>,
): boolean {
  if (name.endsWith("ResultResponse")) return true;
  if (!/(?:Request|Notification|Result)$/.test(name)) return false;
  const members = (typeof schema === "object" &&
    (schema.anyOf ?? schema.oneOf)) || [schema];
  return members.every((member) => used.has(findSoleReference(member) ?? ""));
}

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

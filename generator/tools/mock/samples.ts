import { cached } from "../../model/cached.js";
import {
  extendPointer,
  isJsonObject,
  toJsonKey,
  getOwn,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { createLookup, type Lookup } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import {
  listDeclaredNames,
  collectFields,
  listPossibleParts,
  listKeywordValues,
} from "../../model/parts.js";
import type { Position } from "../../model/position.js";
import type { DefinitionId, Schema } from "../../model/schema.js";
import { evaluate } from "../../values/evaluate.js";
import { requireFieldValues } from "../../values/fields.js";
import { createSampler } from "../../values/sampler.js";
import { listSites, type Site } from "../../values/sites.js";
import { keepsFormats } from "../../values/strings.js";

/** The sampler and the evaluator, as a mock uses them. */
export type Samples = {
  lookup: Lookup;
  isValid(id: DefinitionId, value: JsonValue): boolean;
  /** The strings in a value that lack their schema's format. */
  findBrokenFormats(id: DefinitionId, value: JsonValue): Site[];
  /** The same salt gives the same value. Undefined if none is found. */
  sample(id: DefinitionId, salt?: JsonValue): JsonValue | undefined;
  /** The innermost required field to blame, for a definition that has no value. The pointer is empty if there is none. */
  findUnsampledField(id: DefinitionId): { pointer: string; at: Position };
  /** A sample object that has these fields. Undefined if no valid one has them. */
  sampleWith(
    id: DefinitionId,
    fields: JsonObject,
    salt?: JsonValue,
  ): JsonObject | undefined;
  /** The smallest object with these fields. */
  sampleLeastWith(id: DefinitionId, fields: JsonObject): JsonObject | undefined;
  /** Whether the schema has `examples` for a field, or for the object that holds it. The field may be one level down. */
  hasExample(id: DefinitionId, field: string): boolean;
};

export function createSamples(model: Model, seed: number): Samples {
  const lookup = createLookup(model);
  const sampler = createSampler(model, seed);
  const keepObject = (value: unknown) =>
    isJsonObject(value) ? value : undefined;
  const findUsual = cached((id: DefinitionId) =>
    sampler.typical(id, { salt: toJsonKey(null) }),
  );
  return {
    lookup,
    isValid: (id, value) => evaluate([lookup(id).schema], value, lookup).valid,
    findBrokenFormats: (id, whole) =>
      listSites([lookup(id).schema], whole, lookup, () => true).filter(
        ({ parts, value }) =>
          typeof value === "string" && !keepsFormats(parts, value),
      ),
    sample(id, salt = null) {
      // The search is random, so one salt may fail where the usual one does not.
      const usual = findUsual(id);
      if (usual === undefined || salt === null) return usual;
      return sampler.typical(id, { salt: toJsonKey(salt) }) ?? usual;
    },
    findUnsampledField(id) {
      const found = { pointer: "", at: lookup(id).at };
      // A schema may require itself, so stop at a field that was already visited.
      const seen = new Set<Schema>();
      for (let schemas = [lookup(id).schema]; ;) {
        const blamed = [...collectFields(schemas, lookup)].find(
          ([, field]) =>
            field.required &&
            field.schemas.some((schema) => !seen.has(schema)) &&
            sampler.drawn(field.schemas).length === 0,
        );
        if (!blamed) return found;
        schemas = blamed[1].schemas;
        for (const schema of schemas) seen.add(schema);
        found.pointer = extendPointer(found.pointer, blamed[0]);
        found.at =
          schemas.find((one) => typeof one === "object")?.at ?? found.at;
      }
    },
    sampleWith: (id, fields, salt = null) =>
      keepObject(
        sampler.typical(id, {
          salt: toJsonKey(salt),
          also: requireFieldValues(fields),
        }),
      ),
    sampleLeastWith: (id, fields) =>
      keepObject(sampler.minimal(id, requireFieldValues(fields))),
    hasExample(id, field) {
      const whole = listPossibleParts(lookup(id).schema, lookup);
      const isOwn = listDeclaredNames(whole).includes(field);
      const inner = listKeywordValues(whole, "properties").flatMap(
        Object.values<Schema>,
      );
      const holders = isOwn
        ? []
        : listPossibleParts(inner, lookup).filter((part) =>
            getOwn(part.properties, field),
          );
      const around = [...whole, ...holders];
      const schemas = around.flatMap(
        ({ properties }) => getOwn(properties, field) ?? [],
      );
      return (
        listKeywordValues(
          [...around, ...listPossibleParts(schemas, lookup)],
          "examples",
        ).length > 0
      );
    },
  };
}

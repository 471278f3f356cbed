import { createFacts } from "../model/facts.js";
import type { JsonValue } from "../model/json.js";
import { createLookup, type Lookup } from "../model/lookup.js";
import type { Model } from "../model/model.js";
import {
  findSoleReference,
  type DefinitionId,
  type Schema,
} from "../model/schema.js";
import type { Case, Cases } from "./cases/case-list.js";
import { makeCases } from "./cases/cases.js";
import { evaluate } from "./evaluate.js";
import { makeValue, type Sampling } from "./make-value.js";
import { seedRandom } from "./random.js";
import { createVariantLister } from "./typed-variants.js";

/** Makes sample values for a model's definitions. The evaluator has judged every value that it gives. `also` is a schema that the value must satisfy too. */
export type Sampler = {
  /** The smallest valid value, or the schema's own example. It does not depend on the seed. */
  minimal(id: DefinitionId, also?: Schema): JsonValue | undefined;
  /** A valid value with its optional fields filled in. */
  full(id: DefinitionId): JsonValue | undefined;
  /** A full value as a real peer might send it, from the schema's examples where it has them. Another salt gives another. */
  typical(
    id: DefinitionId,
    options?: { salt?: string; also?: Schema },
  ): JsonValue | undefined;
  /** Valid and invalid values that try each rule at each place. */
  cases(id: DefinitionId): Cases;
  /** The same kind of values, but only for the places that `visits` picks. */
  casesAlong(schemas: Schema[], visits: (pointer: string) => boolean): Case[];
  /** A few valid values, drawn at random. */
  drawn(schemas: Schema[]): JsonValue[];
};

const DRAWN = 8;

export function createSampler(model: Model, seed = 0): Sampler {
  const lookup = createLookup(model);
  const facts = createFacts(addProseRules(lookup, model));
  const listVariants = createVariantLister(facts);
  // Each definition has its own numbers, so adding one leaves the others' values alone.
  const createSampling = (
    id: DefinitionId,
    salt: number | string,
  ): Sampling => ({
    facts,
    listVariants,
    random: seedRandom(`${salt}:${id}`),
  });
  const listSchemas = (id: DefinitionId) => [facts.lookup(id).schema];
  return {
    minimal: (id, also = true) =>
      makeValue(createSampling(id, 0), [...listSchemas(id), also], {
        size: "minimal",
      }),
    typical: (id, { salt = "", also = true } = {}) =>
      makeValue(
        { ...createSampling(id, `${seed}${salt}`), isTypical: true },
        [...listSchemas(id), also],
        { size: "full" },
      ),
    full: (id) =>
      makeValue(createSampling(id, seed), listSchemas(id), { size: "full" }),
    cases(id) {
      // A definition of another module has cases of its own.
      const isOwn = (schema: Schema) =>
        facts.lookup(findSoleReference(schema) ?? id).module ===
        facts.lookup(id).module;
      const { cases, gaps } = makeCases(
        createSampling(id, seed),
        listSchemas(id),
        {
          sizes: ["minimal", "full"],
          visits: () => true,
          enters: (schemas) => schemas.some(isOwn),
        },
      );
      // A value that breaks only a rule of the prose gets neither label, since every validator of the schema accepts it.
      const breaksOnlyProse = ({ rule = "", valid, value }: Case) =>
        !valid &&
        ["required", "minProperties"].includes(rule) &&
        evaluate([lookup(id).schema], value, lookup).valid;
      return { cases: cases.filter((one) => !breaksOnlyProse(one)), gaps };
    },
    casesAlong: (schemas, visits) =>
      makeCases(createSampling("", seed), schemas, {
        sizes: ["minimal"],
        visits,
        enters: () => true,
      }).cases,
    drawn(schemas) {
      const sampling = createSampling("", seed);
      return Array.from({ length: DRAWN }, () =>
        makeValue(sampling, schemas, { size: "random" }),
      ).filter((value) => value !== undefined);
    },
  };
}

/**
 * Adds a rule that the specification has only in its prose, so that no sample breaks
 * it: an `input_required` result must have an input request or a `requestState`.
 */
function addProseRules(lookup: Lookup, { core }: Model): Lookup {
  const result = core.definitions.find(
    ({ name }) => name === "InputRequiredResult",
  );
  if (!result) return lookup;
  const { at } = result;
  const anyOf: Schema[] = [
    { at, required: ["requestState"] },
    {
      at,
      required: ["inputRequests"],
      properties: { inputRequests: { at, minProperties: 1 } },
    },
  ];
  const stricter = { ...result, schema: { at, allOf: [result.schema], anyOf } };
  return (id) => (id === result.id ? stricter : lookup(id));
}

import type { Lookup } from "../../../model/lookup.js";
import type { Schema } from "../../../model/schema.js";
import { listMembers } from "../../../model/parts.js";
import { cached } from "../../../model/cached.js";

const MOST_CALLS = 100;

/**
 * Tells whether checking one value against a schema can take very many calls.
 * They double with each definition that reaches the next by two routes.
 */
export function createCostTest(lookup: Lookup): (schema: Schema) => boolean {
  const calls: (schema: Schema) => number = cached((schema: Schema) => {
    if (typeof schema === "boolean") return 0;
    const { $ref, allOf = [], dependentSchemas = {} } = schema;
    const all = [
      $ref ? lookup($ref).schema : true,
      ...allOf,
      ...Object.values(dependentSchemas),
    ];
    const choices = [
      listMembers(schema),
      [schema.then ?? true, schema.else ?? true],
    ];
    const costliest = (choice: Schema[]) =>
      choice.reduce((most, branch) => Math.max(most, calls(branch)), 0);
    return [...all.map(calls), ...choices.map(costliest)].reduce(
      (sum, count) => sum + count,
      1,
    );
  });
  return (schema) => calls(schema) > MOST_CALLS;
}

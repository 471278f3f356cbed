import type { Report } from "../diagnostics/report.js";
import { cached } from "../model/cached.js";
import { createFacts, type Facts } from "../model/facts.js";
import type { JsonType } from "../model/json-types.js";
import { toJsonKey, getOwn } from "../model/json.js";
import type { Lookup } from "../model/lookup.js";
import type { Definition } from "../model/model.js";
import {
  collectFields,
  countPrefixItems,
  listBases,
  listDeclaredNames,
  listFieldSchemas,
  listItemSchemas,
  listKeywordValues,
  listMembers,
  listMembersAndConditions,
  listObjectParts,
  listParts,
} from "../model/parts.js";
import type { Position } from "../model/position.js";
import {
  findRange,
  findSizeLimits,
  findWholeStep,
  isEmptyRange,
} from "../model/ranges.js";
import {
  listAssertions,
  listDescendants,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import { expand } from "../model/variants.js";
import { evaluate } from "../values/evaluate.js";
import { describeIssues } from "../values/issues.js";

/**
 * A set of rules that no value can satisfy together. `cause` completes the
 * sentence "No value fits X: ...".
 */
type Contradiction = { cause: string; fix?: string };

/**
 * The search stops after this many variants of one schema, or this many
 * definitions of one cycle.
 */
const MOST_SEARCHED = 32;

/** Gives a warning, which `lint` also reports under its rule `no-value-fits`. */
export function warnNoValueFits(
  report: Report,
  at: Position,
  message: string,
  fix = "Loosen one of its rules. If no value is meant to fit, write false.",
): void {
  report.warn(at, message, fix, "no-value-fits");
}

/**
 * Warns of each definition, field and listed value that can never be valid, at
 * the innermost place. A schema written as `false` is deliberate, and gets no
 * warning.
 */
export function reportContradictions(
  definitions: Definition[],
  lookup: Lookup,
  report: Report,
): void {
  const facts = createFacts(lookup);
  const alone = cached((schema: Schema) => findContradiction([schema], facts));
  const warn = (at: Position, what: string, found?: Contradiction) => {
    if (found)
      warnNoValueFits(
        report,
        at,
        `No value fits ${what}: ${found.cause}.`,
        found.fix,
      );
  };

  for (const definition of definitions) {
    const name = JSON.stringify(definition.name);
    warn(definition.at, name, findEndlessNesting(definition, facts));
    for (const schema of listDescendants(definition.schema)) {
      const { at } = schema;
      const bases = listBases(schema, lookup);
      if (bases.some(alone)) continue;
      const isRoot = schema === definition.schema;
      warn(at, isRoot ? name : `a schema in ${name}`, alone(schema));
      reportListedValues(schema, lookup, report);

      if (bases.length + Number(!!schema.properties) < 2) continue;
      const parts = listObjectParts(schema, lookup);
      for (const field of listDeclaredNames(parts)) {
        // One part's `additionalProperties` applies to the fields that another declares.
        const schemas = listFieldSchemas(parts, field);
        if (schemas.length < 2 || schemas.some(alone)) continue;
        const last = schemas.findLast((each) => typeof each === "object");
        warn(
          getOwn(schema.properties, field) && last ? last.at : at,
          `the property ${JSON.stringify(field)} of ${name}`,
          findContradiction(schemas, facts),
        );
      }
    }
  }
}

function reportListedValues(
  schema: SchemaObject,
  lookup: Lookup,
  report: Report,
): void {
  const { enum: values = [], ...rest } = schema;
  if (listAssertions(rest).length === 0) return;
  for (const value of values) {
    const { valid, doubtful, issues } = evaluate([rest], value, lookup);
    if (valid || doubtful) continue;
    warnNoValueFits(
      report,
      schema.at,
      `The listed value ${toJsonKey(value)} can never be valid: ${describeIssues(issues)}.`,
      "Remove it, or loosen the rule.",
    );
  }
}

function findContradiction(
  schemas: Schema[],
  facts: Facts,
): Contradiction | undefined {
  const all = listParts(schemas, facts.lookup);
  const parts = all.filter((part) => part !== false);
  if (parts.length < all.length) return undefined;
  const types = facts.jsonTypes(schemas);
  if (types.length === 0 || facts.constants(schemas)?.length === 0) {
    // A member of a union that no value fits has its own warning.
    const isEmpty = (member: Schema) => facts.jsonTypes([member]).length === 0;
    return parts.flatMap(listMembers).some(isEmpty)
      ? undefined
      : { cause: "its types and constants exclude each other" };
  }
  for (const type of types) {
    const found = findTypeContradiction(type, parts);
    if (found) return found;
  }
  const isCombined =
    parts.some((part) => part.not ?? listMembersAndConditions(part)[0]) &&
    parts.flatMap(listAssertions).length > 1;
  if (!isCombined) return undefined;
  const options = { decides: () => true, limit: MOST_SEARCHED };
  const { root, variants, complete } = expand(schemas, facts, options);
  return complete && variants.length === 0 && root.jsonTypes.length > 0
    ? { cause: "each of its alternatives contradicts its other rules" }
    : undefined;
}

function findTypeContradiction(
  type: JsonType,
  parts: SchemaObject[],
): Contradiction | undefined {
  // The length at which a tuple ends is left out of the range, since
  // `findMissingItems` has a clearer message for it.
  const range = findRange(parts, type, () => false);
  if (type === "number" || type === "integer") {
    const step = findWholeStep(parts, type);
    const what = step > 1 ? `multiple of ${step}` : type;
    return isEmptyRange(range)
      ? { cause: `no ${what} lies between its bounds` }
      : undefined;
  }
  const { lower, upper } = range;
  if (lower && upper && isEmptyRange(range))
    return { cause: `its "${lower.keyword}" is above its "${upper.keyword}"` };
  if (type === "array") return findMissingItems(parts);
  return type === "object" ? findMissingFields(parts) : undefined;
}

function findMissingItems(parts: SchemaObject[]): Contradiction | undefined {
  const { least, most } = findSizeLimits(parts, "Items");
  const last = Math.min(least - 1, countPrefixItems(parts));
  if (last >= 0 && listItemSchemas(parts, last).includes(false))
    return { cause: 'its "minItems" asks for an item that it forbids' };
  const isShort = ({
    contains,
    minContains = 1,
    maxContains = most,
  }: SchemaObject) =>
    contains !== undefined && minContains > Math.min(maxContains, most);
  return parts.some(isShort)
    ? { cause: 'its "contains" asks for more items than it allows' }
    : undefined;
}

function findMissingFields(parts: SchemaObject[]): Contradiction | undefined {
  const required = [...new Set(listKeywordValues(parts, "required").flat())];
  if (required.length > findSizeLimits(parts, "Properties").most)
    return { cause: 'it requires more properties than "maxProperties" allows' };
  const forbidden = required.find((name) =>
    parts.some(
      (part) =>
        getOwn(part.properties, name) === undefined &&
        listFieldSchemas([part], name).includes(false),
    ),
  );
  if (forbidden === undefined) return undefined;
  return {
    cause: `it requires ${JSON.stringify(forbidden)}, which its "additionalProperties" forbids`,
    fix: 'Add that to the "properties" beside it. To close an object that has a base, use "unevaluatedProperties".',
  };
}

/**
 * Finds an object that requires a field of its own type, directly or not. No
 * finite value fits it.
 */
function findEndlessNesting(
  { id }: Definition,
  facts: Facts,
): Contradiction | undefined {
  const listHeld = (holder: string) => {
    const { schema } = facts.lookup(holder);
    if (facts.jsonTypes([schema]).join() !== "object") return [];
    return [...collectFields(schema, facts.lookup).values()]
      .flatMap(({ required, schemas }) => (required ? schemas : []))
      .flatMap((field) => (typeof field === "object" && field.$ref) || []);
  };
  const reached = new Set(listHeld(id));
  for (const next of reached) {
    if (next === id) {
      return {
        cause: "it must hold another of itself, without end",
        fix: "Make one of the properties on the way optional, or allow null.",
      };
    }
    if (reached.size < MOST_SEARCHED)
      for (const further of listHeld(next)) reached.add(further);
  }
  return undefined;
}

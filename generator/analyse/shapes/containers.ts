import type { Facts } from "../../model/facts.js";
import {
  collectFields,
  countPrefixItems,
  listDeclaredNames,
  listFieldSchemas,
  listItemSchemas,
  listKeywordValues,
  listMembersAndConditions,
  listMentionedNames,
  listPossibleParts,
} from "../../model/parts.js";
import { findSizeLimits } from "../../model/ranges.js";
import {
  isAnything,
  listDescendants,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import {
  ANY,
  NONE,
  type Field,
  type Shape,
  type ShapeOf,
} from "../../model/shape.js";
import {
  addsStructure,
  type Part,
  type Variant,
} from "../../model/variants.js";
import { readAnnotations } from "./annotations.js";

// The shapes of objects and arrays.

/** What finding the shape of a variant needs. */
export type ShapeContext = {
  facts: Facts;
  /** The shape of a field or an item that has all these schemas. */
  makeShape: (schemas: Schema[]) => Shape;
};

/** The parts that a variant's undecided conditions may or may not apply. */
function listConditionalParts(
  { undecided }: Variant,
  { lookup }: Facts,
): SchemaObject[] {
  const schemas = undecided
    .flatMap(({ alternatives }) => alternatives)
    .flatMap(({ schema, assumed }) => [schema, assumed]);
  return listPossibleParts(schemas, lookup, listMembersAndConditions);
}

const ALTERNATIVES = ["anyOf", "oneOf", "if", "dependentSchemas"] as const;

/** The keywords that evaluate keys or items which no `properties`, pattern or `prefixItems` names. */
const EVALUATING = {
  unevaluatedProperties: ["additionalProperties"],
  unevaluatedItems: ["items", "contains"],
} as const;

/**
 * A part's `unevaluated` schema, if it certainly applies to every field or item
 * that the variant does not name.
 */
function findUnevaluatedSchema(
  part: SchemaObject,
  keyword: keyof typeof EVALUATING,
  { references }: Variant,
  { lookup }: Facts,
): Schema | undefined {
  if (part[keyword] === undefined || references.length > 0) return undefined;
  const unsure = listPossibleParts(part, lookup, listMembersAndConditions).some(
    (inner) =>
      (inner !== part && keyword in inner) ||
      [...ALTERNATIVES, ...EVALUATING[keyword]].some((other) => other in inner),
  );
  return unsure ? undefined : part[keyword];
}

type UnnamedFields = Pick<ShapeOf<"object">, "patterns" | "others">;

/** The objects that a variant allows, or nothing if it says nothing of them. */
export function makeObjectShape(
  variant: Variant,
  context: ShapeContext,
): Shape | undefined {
  const keys = findListedKeys(variant, context);
  const fields = listNamedFields(variant, keys ?? [], context);
  if (fields.some(({ shape, required }) => required && shape.kind === "none")) {
    return NONE;
  }
  const unnamed = keys
    ? { patterns: [], others: NONE }
    : describeUnnamedFields(variant, context);
  const { patterns, others } = unnamed;
  if (fields.length + patterns.length > 0 || others?.kind === "none") {
    return { kind: "object", fields, ...unnamed };
  }
  return others && { kind: "map", values: others };
}

/** The only keys that `propertyNames` allows, when it lists them. */
function findListedKeys(
  { parts, references }: Variant,
  { facts }: ShapeContext,
): string[] | undefined {
  if (references.length > 0) return undefined;
  return facts
    .constants(parts.flatMap(({ schema }) => schema.propertyNames ?? []))
    ?.filter((key) => typeof key === "string");
}

function listNamedFields(
  variant: Variant,
  keys: string[],
  { facts, makeShape }: ShapeContext,
): Field[] {
  const parts = variant.parts.map(({ schema }) => schema);
  const conditional = listConditionalParts(variant, facts);
  const required = new Set(listKeywordValues(parts, "required").flat());
  const inherited = collectFields(
    variant.references.map((id) => facts.lookup(id).schema),
    facts.lookup,
  );
  const names = new Set([
    ...listDeclaredNames(parts),
    ...keys,
    ...[...required].filter((name) => !inherited.get(name)?.required),
    ...conditional.flatMap(listMentionedNames),
  ]);
  return [...names].map((name) => {
    const schemas = listFieldSchemas(parts, name);
    const shape = conditional.some((part) => mayAddFields(part, name))
      ? { ...ANY, ...readAnnotations(schemas) }
      : makeShape(schemas);
    return { name, required: required.has(name), shape };
  });
}

/** Whether a part could declare fields inside the value of a field. */
function mayAddFields(part: SchemaObject, name: string): boolean {
  return listFieldSchemas([part], name)
    .flatMap(listDescendants)
    .some((inner) => inner.$ref ?? (addsStructure(inner) && !inner.enum));
}

function describeUnnamedFields(
  variant: Variant,
  { facts, makeShape }: ShapeContext,
): UnnamedFields {
  if (listConditionalParts(variant, facts).some(hasUnnamedFields)) {
    return { patterns: [], others: ANY };
  }
  const parts = variant.parts.map(({ schema }) => schema);
  const everywhere = parts.flatMap((part) =>
    part.patternProperties ? [] : (part.additionalProperties ?? []),
  );
  const patterns = listKeywordValues(parts, "patternProperties")
    .flatMap((entries) => Object.entries(entries))
    .map(([pattern, schema]) => ({
      pattern,
      shape: makeShape([...everywhere, schema]),
    }));

  const leftovers = parts.map((part) =>
    findUnevaluatedSchema(part, "unevaluatedProperties", variant, facts),
  );
  const limits = parts
    .flatMap((part, i) => part.additionalProperties ?? leftovers[i] ?? [])
    .filter((schema) => !isAnything(schema));
  if (limits.length > 0) return { patterns, others: makeShape(limits) };
  const unsure = parts.some(
    (part, i) =>
      leftovers[i] === undefined && isTyped(part.unevaluatedProperties),
  );
  // A definition that stays a reference decides for itself whether it is open.
  const isOpen = variant.references.length === 0 && takesAnyKey(variant.parts);
  return unsure || isOpen ? { patterns, others: ANY } : { patterns };
}

/** True unless some part lists fields and is not marked as open. */
function takesAnyKey(parts: Part[]): boolean {
  return parts.every(
    ({ schema, open }) =>
      open ||
      Object.keys({ ...schema.properties, ...schema.patternProperties })
        .length === 0,
  );
}

function isTyped(schema: Schema | undefined): boolean {
  return !!schema && !isAnything(schema);
}

function hasUnnamedFields(part: SchemaObject): boolean {
  return (
    !!part.patternProperties ||
    isTyped(part.additionalProperties) ||
    isTyped(part.unevaluatedProperties)
  );
}

/** An array of a fixed length is a tuple up to this length. */
const LONGEST_TUPLE = 8;

/** The arrays that a variant allows, or nothing if it says nothing of them. */
export function makeArrayShape(
  variant: Variant,
  { facts, makeShape }: ShapeContext,
): Shape | undefined {
  // An undecided condition may declare more fields for the items.
  const conditional = listConditionalParts(variant, facts);
  if (conditional.some((part) => part.items ?? part.prefixItems))
    return undefined;

  const parts = variant.parts.map(({ schema }) => schema);
  const { least, most } = findSizeLimits(parts, "Items");
  const prefix = countPrefixItems(parts);
  const leftovers = parts.flatMap(
    (part) =>
      findUnevaluatedSchema(part, "unevaluatedItems", variant, facts) ?? [],
  );
  const makeItemShape = (index: number) =>
    makeShape([
      ...listItemSchemas(parts, index),
      ...(index < prefix ? [] : leftovers),
    ]);

  const isFixed = least === most && most <= LONGEST_TUPLE;
  const length = isFixed ? most : Math.min(prefix, most);
  const leading = Array.from({ length }, (_, index) => makeItemShape(index));
  const rest = length < most ? makeItemShape(length) : NONE;
  const end = [...leading, rest].findIndex(({ kind }) => kind === "none");
  if (least > most || (end >= 0 && end < least)) return NONE;
  if (length === 0 && end < 0) return { kind: "array", items: rest };
  const items = end < 0 ? leading : leading.slice(0, end);
  const required = Math.min(least, items.length);
  return { kind: "tuple", items, required, rest: end < 0 ? rest : NONE };
}

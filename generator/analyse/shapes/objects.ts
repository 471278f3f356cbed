import {
  listDeclaredNames,
  listFieldSchemas,
  collectFields,
  listMentionedNames,
  listKeywordValues,
} from "../../model/parts.js";
import {
  listDescendants,
  isAnything,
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
import {
  listConditionalParts,
  findUnevaluatedSchema,
  type ShapeContext,
} from "./context.js";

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

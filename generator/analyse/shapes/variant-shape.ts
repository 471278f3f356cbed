import { roundKey } from "../../model/exact-numbers.js";
import { hasType, type JsonType } from "../../model/json-types.js";
import { toJsonKey } from "../../model/json.js";
import { keepOwnKeywords } from "../../model/parts.js";
import type { SchemaObject } from "../../model/schema.js";
import { ANY, NONE, type Shape } from "../../model/shape.js";
import { listWrittenParts, type Variant } from "../../model/variants.js";
import { evaluateStandard } from "../../values/evaluate.js";
import {
  makeArrayShape,
  makeObjectShape,
  type ShapeContext,
} from "./containers.js";
import { makeUnion } from "./unions.js";

/** The structure of the values that satisfy one variant. */
export function makeVariantShape(
  variant: Variant,
  context: ShapeContext,
): Shape {
  const { jsonTypes, references, bases } = variant;
  const { facts } = context;
  const listed = makeEnumShape(variant, context);
  if (listed) return listed;

  const shapes = jsonTypes.map((type) => makeTypeShape(type, variant, context));
  const implied = facts.jsonTypes(
    references.map((id) => facts.lookup(id).schema),
  );
  const saysMore =
    jsonTypes.length < implied.length || !shapes.every(isWholeType);
  const own = makeUnion(
    shapes.map((shape) => ({
      shape:
        shape.kind === "object" && bases.length > 0
          ? { ...shape, bases }
          : shape,
      variant,
    })),
    false,
    facts,
  );
  if (own.kind === "none") return NONE;
  const members = references.map((id): Shape => ({ kind: "reference", id }));
  if (saysMore) members.push(own);
  return members.length > 1
    ? { kind: "intersection", members }
    : (members[0] ?? ANY);
}

/** The values that a variant lists, without those that its other keywords rule out. */
function makeEnumShape(
  { parts, jsonTypes }: Variant,
  { facts }: ShapeContext,
): Shape | undefined {
  const source = parts.find(({ schema }) => schema.enum)?.schema;
  const listed = source?.enum;
  if (!listed) return undefined;
  const others = parts.map(({ schema }) =>
    schema.enum === listed
      ? keepOwnKeywords(schema, "enum")
      : keepOwnKeywords(schema),
  );
  const values = listed.filter(
    (value) =>
      jsonTypes.some((type) => hasType(value, type)) &&
      evaluateStandard(others, value, facts.lookup).valid,
  );
  if (values.length === 0) return NONE;
  if (!source.exact?.enum) return { kind: "enum", values };
  const kept = new Set(values.map(toJsonKey));
  const exact = source.exact.enum.filter((key) => kept.has(roundKey(key)));
  return { kind: "enum", values, exact };
}

function makeTypeShape(
  type: JsonType,
  variant: Variant,
  context: ShapeContext,
): Shape {
  if (type === "object") {
    return makeObjectShape(variant, context) ?? { kind: "map", values: ANY };
  }
  if (type === "array") {
    return makeArrayShape(variant, context) ?? { kind: "array", items: ANY };
  }
  return { kind: "scalar", type };
}

/** Whether a shape says no more than a JSON type does. */
function isWholeType(shape: Shape): boolean {
  if (shape.kind === "map") return isUnlimited(shape.values);
  if (shape.kind === "array") return isUnlimited(shape.items);
  return shape.kind === "scalar";
}

function isUnlimited(shape: Shape): boolean {
  return shape.kind === "any" && !shape.byCondition && !shape.tooComplex;
}

const CONDITIONS: (keyof SchemaObject)[] = [
  "not",
  "if",
  "then",
  "else",
  "dependentRequired",
  "dependentSchemas",
  "contains",
  "minContains",
  "maxContains",
  "propertyNames",
];

/**
 * The keywords of a variant that its shape cannot express, such as `not`. Parts
 * before `start` are skipped.
 */
export function listConditions(variant: Variant, start = 0): SchemaObject[] {
  const parts = listWrittenParts({
    ...variant,
    parts: variant.parts.slice(start),
  });
  return parts.flatMap((part) => {
    const keywords = CONDITIONS.filter((keyword) => keyword in part);
    if (keywords.length === 0) return [];
    const entries = keywords.map(
      (keyword) => [keyword, part[keyword]] as const,
    );
    return { at: part.at, ...Object.fromEntries(entries) };
  });
}

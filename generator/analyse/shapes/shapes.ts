import { createNumbering } from "../../model/cached.js";
import { createFacts } from "../../model/facts.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  isAnything,
  findSoleReference,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { ANY, MOST_MEMBERS, NONE, type Shape } from "../../model/shape.js";
import { isUnion } from "../../model/splits.js";
import { createStructureFinder } from "../../model/structures.js";
import {
  addsStructure,
  expand,
  type Expansion,
  type Variant,
} from "../../model/variants.js";
import { evaluateStandard } from "../../values/evaluate.js";
import { readAnnotations } from "./annotations.js";
import type { ShapeContext } from "./containers.js";
import { makeUnion } from "./unions.js";
import { listConditions, makeVariantShape } from "./variant-shape.js";

/** How many members conditions may add to `byCondition`. */
const MOST_BY_CONDITION = 32;
/** How many variants one definition may need in all, at every depth. */
const MOST_VARIANTS = 100_000;
/**
 * A field that extends a definition gets a merged copy of it. It keeps a
 * reference instead if the definition is larger, or the field is nested deeper,
 * than these limits.
 */
const LARGEST_MERGED = 4000;
const DEEPEST_MERGED = 32;

type KeepsReference = (id: DefinitionId) => boolean;

/** Gives each of a module's definitions its shape. Those of other modules have theirs. */
export function addShapes(definitions: Definition[], lookup: Lookup): void {
  const facts = createFacts(lookup);
  const structure = createStructureFinder();
  const isSame = (a: Shape, b: Shape) =>
    structure(a).number === structure(b).number;
  const unfinished = new Set(definitions);
  let depth = 0;
  let variantsLeft = 0;

  function getDefinitionShape(id: DefinitionId): Shape {
    const definition = lookup(id);
    if (unfinished.delete(definition)) {
      definition.shape = makeAnnotatedShape([definition.schema], () => false);
    }
    return definition.shape;
  }

  // Merging a definition into a field of its own would never end.
  const isKeptInField: KeepsReference = (id) =>
    depth > DEEPEST_MERGED ||
    facts.isRecursive(id) ||
    structure(getDefinitionShape(id)).size > LARGEST_MERGED;

  const getNumber = createNumbering();
  const known = new Map<string, Shape>();
  const context: ShapeContext = {
    facts,
    makeShape(schemas) {
      const key = schemas.map(getNumber).join();
      depth++;
      const shape =
        known.get(key) ?? makeAnnotatedShape(schemas, isKeptInField);
      depth--;
      known.set(key, shape);
      return shape;
    },
  };

  function makeAnnotatedShape(schemas: Schema[], keeps: KeepsReference): Shape {
    const shape = {
      ...makeBareShape(schemas, keeps),
      ...readAnnotations(schemas),
    };
    const isInvalid =
      shape.default !== undefined &&
      !evaluateStandard(schemas, shape.default, lookup).valid;
    return isInvalid ? { ...shape, invalidDefault: true } : shape;
  }

  function makeBareShape(all: Schema[], keepsReference: KeepsReference): Shape {
    if (all.includes(false)) return NONE;
    const schemas = all.filter((one): one is SchemaObject => !isAnything(one));
    const last = schemas.at(-1);
    if (!last) return ANY;
    const id = schemas.length === 1 && findSoleReference(last);
    if (id) return { kind: "reference", id };

    const options = { decides: isUnion, limit: MOST_MEMBERS, keepsReference };
    const unions = variantsLeft > 0 && expand(schemas, facts, options);
    if (unions) variantsLeft -= unions.variants.length;
    if (!unions || !unions.complete) {
      return { kind: "any", tooComplex: last.at, conditions: schemas };
    }
    const shape = unite(unions, keepsReference);
    if (unions.variants.every(({ undecided }) => undecided.length === 0)) {
      return shape;
    }
    const decidingAll = { decides: () => true, limit: MOST_BY_CONDITION };
    const decided = expand(schemas, facts, { ...options, ...decidingAll });
    if (!decided.complete) return shape;
    const byCondition = unite(decided, keepsReference);
    return byCondition.kind === "none" ? NONE : { ...shape, byCondition };
  }

  function unite({ root, variants }: Expansion, keeps: KeepsReference): Shape {
    const listMergedBases = ({ bases }: Variant) =>
      bases.filter((id) => !keeps(id));

    /** Returns a reference to a base if the merged shape is the same as that base's. */
    const reduceToBase = (shape: Shape, variant: Variant): Shape => {
      if (variant.references.length > 0) return shape;
      const id = listMergedBases(variant).find((base) => {
        const other = getDefinitionShape(base);
        return (
          isSame(shape, other) || isSame(shape, other.byCondition ?? other)
        );
      });
      return id ? { kind: "reference", id } : shape;
    };

    const members = variants.map((variant) => {
      const merge = { ...variant, bases: listMergedBases(variant) };
      const shape = reduceToBase(makeVariantShape(merge, context), variant);
      const picked = variant.parts.slice(root.parts.length);
      const { limits } = readAnnotations(picked.map(({ schema }) => schema));
      // The first of those is the member as it is written, and the rest are what it refers to.
      const { description } = picked[0]?.schema ?? {};
      const described = {
        ...shape,
        ...(limits && { limits }),
        ...(description && variants.length > 1 && { description }),
      };
      const conditions = listConditions(variant, root.parts.length);
      return { shape: addConditions(described, conditions), variant };
    });
    const merged = root.parts.some(({ schema }) => addsStructure(schema));
    const union = makeUnion(members, merged && members.length > 1, facts);
    const bases = listMergedBases(root);
    const isMerge = union.kind === "union" && bases.length > 0;
    const shape = reduceToBase(isMerge ? { ...union, bases } : union, root);
    return addConditions(shape, listConditions(root));
  }

  for (const { id } of definitions) {
    variantsLeft = MOST_VARIANTS;
    getDefinitionShape(id);
  }
}

function addConditions(shape: Shape, conditions: SchemaObject[]): Shape {
  if (conditions.length === 0) return shape;
  return { ...shape, conditions: [...conditions, ...(shape.conditions ?? [])] };
}

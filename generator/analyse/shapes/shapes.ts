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
import {
  addsStructure,
  expand,
  type Expansion,
  type Variant,
} from "../../model/variants.js";
import { annotationsOf } from "./annotations.js";
import type { ShapeContext } from "./context.js";
import { createStructureFinder } from "../../model/structures.js";
import { unionOf } from "./unions.js";
import { conditionsOf, variantShape } from "./variant-shape.js";

/** How many members conditions may add to `byCondition`. */
const MOST_OUTCOMES = 32;
/** How many variants one definition may need in all, at every depth. */
const MOST_VARIANTS = 100_000;
/** A field that extends a definition repeats it, unless that is larger or the field is deeper than this. */
const LARGEST_MERGED = 4000;
const DEEPEST_MERGED = 32;

type KeepsReference = (id: DefinitionId) => boolean;

/** Gives each of a module's definitions its shape. Those of other modules have theirs. */
export function addShapes(definitions: Definition[], lookup: Lookup): void {
  const facts = createFacts(lookup);
  const structure = createStructureFinder();
  const same = (a: Shape, b: Shape) =>
    structure(a).number === structure(b).number;
  const unfinished = new Set(definitions);
  let depth = 0;
  let variantsLeft = 0;

  function definitionShape(id: DefinitionId): Shape {
    const definition = lookup(id);
    if (unfinished.delete(definition)) {
      definition.shape = shapeOf([definition.schema], () => false);
    }
    return definition.shape;
  }

  // Merging a definition into a field of its own would never end.
  const keptInField: KeepsReference = (id) =>
    depth > DEEPEST_MERGED ||
    facts.isRecursive(id) ||
    structure(definitionShape(id)).size > LARGEST_MERGED;

  const numberOf = createNumbering();
  const known = new Map<string, Shape>();
  const context: ShapeContext = {
    facts,
    shapeOf(schemas) {
      const key = schemas.map(numberOf).join();
      depth++;
      const shape = known.get(key) ?? shapeOf(schemas, keptInField);
      depth--;
      known.set(key, shape);
      return shape;
    },
  };

  function shapeOf(schemas: Schema[], keeps: KeepsReference): Shape {
    return { ...unannotated(schemas, keeps), ...annotationsOf(schemas) };
  }

  function unannotated(all: Schema[], keepsReference: KeepsReference): Shape {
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
    const everyFork = { decides: () => true, limit: MOST_OUTCOMES };
    const outcomes = expand(schemas, facts, { ...options, ...everyFork });
    if (!outcomes.complete) return shape;
    const byCondition = unite(outcomes, keepsReference);
    return byCondition.kind === "none" ? NONE : { ...shape, byCondition };
  }

  function unite({ root, variants }: Expansion, keeps: KeepsReference): Shape {
    const mergedBases = ({ bases }: Variant) =>
      bases.filter((id) => !keeps(id));

    /** A merge that adds nothing to one of its bases is that base. */
    const orBase = (shape: Shape, variant: Variant): Shape => {
      if (variant.references.length > 0) return shape;
      const id = mergedBases(variant).find((base) => {
        const other = definitionShape(base);
        return same(shape, other) || same(shape, other.byCondition ?? other);
      });
      return id ? { kind: "reference", id } : shape;
    };

    const members = variants.map((variant) => {
      const merge = { ...variant, bases: mergedBases(variant) };
      const shape = orBase(variantShape(merge, context), variant);
      const picked = variant.parts.slice(root.parts.length);
      const { limits } = annotationsOf(picked.map(({ schema }) => schema));
      const described = { ...shape, ...(limits && { limits }) };
      const conditions = conditionsOf(variant, root.parts.length);
      return { shape: withConditions(described, conditions), variant };
    });
    const merged = root.parts.some(({ schema }) => addsStructure(schema));
    const union = unionOf(members, merged && members.length > 1, facts);
    const bases = mergedBases(root);
    const isMerge = union.kind === "union" && bases.length > 0;
    const shape = orBase(isMerge ? { ...union, bases } : union, root);
    return withConditions(shape, conditionsOf(root));
  }

  for (const { id } of definitions) {
    variantsLeft = MOST_VARIANTS;
    definitionShape(id);
  }
}

function withConditions(shape: Shape, conditions: SchemaObject[]): Shape {
  if (conditions.length === 0) return shape;
  return { ...shape, conditions: [...conditions, ...(shape.conditions ?? [])] };
}

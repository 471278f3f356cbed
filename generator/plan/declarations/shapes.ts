import { cached } from "../../model/cached.js";
import {
  DISJOINT_TYPES,
  getJsonType,
  toDisjointType,
  type DisjointType,
} from "../../model/json-types.js";
import { toJsonKey } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { DefinitionId } from "../../model/schema.js";
import type { Field, Shape, ShapeOf } from "../../model/shape.js";
import { createStructureFinder } from "../../model/structures.js";
import type { JsonText } from "./declarations.js";

/** What planning asks of a shape. Each answer looks through references. */
export type ShapeReader = ReturnType<typeof createShapeReader>;

export function createShapeReader(lookup: Lookup) {
  const findStructure = createStructureFinder();

  function isSameStructure(one: Shape, other: Shape): boolean {
    return findStructure(one).number === findStructure(other).number;
  }

  function resolve(shape: Shape): Shape {
    return shape.kind === "reference" ? resolve(lookup(shape.id).shape) : shape;
  }

  /** A shape as one object, if it is one. The objects of an intersection are merged. */
  function toObject(shape: Shape): ShapeOf<"object"> | undefined {
    if (shape.kind === "object") return shape;
    if (shape.kind !== "intersection") return undefined;
    const parts = shape.members.flatMap(
      (each) => toObject(resolve(each)) ?? [],
    );
    if (parts.length < shape.members.length) return undefined;
    const fields = new Map<string, Field>();
    for (const field of parts.flatMap((part) => part.fields)) {
      const earlier = fields.get(field.name);
      fields.set(field.name, {
        ...(earlier && field.shape.kind === "any" ? earlier : field),
        required: field.required || !!earlier?.required,
      });
    }
    return {
      ...shape,
      kind: "object",
      fields: [...fields.values()],
      patterns: parts.flatMap((part) => part.patterns),
      bases: shape.members.flatMap((each) =>
        each.kind === "reference" ? each.id : [],
      ),
    };
  }

  /** The shapes that a value may have, none of which is a reference, a union or an intersection. */
  const listLeaves: (shape: Shape) => Shape[] = cached((shape: Shape) => {
    if (shape.kind === "reference") return listLeaves(lookup(shape.id).shape);
    if (shape.kind === "union")
      return [...new Set(shape.members.flatMap(listLeaves))];
    if (shape.kind !== "intersection") return [shape];
    const object = toObject(shape);
    return object ? [object] : shape.members.slice(0, 1).flatMap(listLeaves);
  });

  function listJsonTypes(shape: Shape): DisjointType[] {
    return [...new Set(listLeaves(shape).flatMap(listOwnJsonTypes))];
  }

  /** The one boolean, number or string that a shape allows. */
  function findConstant(shape: Shape): JsonText | undefined {
    const found = resolve(shape);
    if (found.kind !== "enum" || typeof found.values[0] === "object") return;
    const [only, other] = listConstants(found);
    return other === undefined ? only : undefined;
  }

  /** A valid default that is written in place, or else on the definition that the shape stands for. */
  function findDefault(shape: Shape): JsonText | undefined {
    if (shape.default !== undefined) {
      if (shape.invalidDefault) return undefined;
      return shape.exactDefault ?? JSON.stringify(shape.default);
    }
    // A rule beside a reference may rule that definition's default out.
    return shape.kind === "reference" && !shape.limits && !shape.conditions
      ? findDefault(lookup(shape.id).shape)
      : undefined;
  }

  /** The `resultType` that all the objects of a shape have. */
  function findResultKind(shape: Shape): string | undefined {
    const [kind, ...others] = new Set(
      listLeaves(shape).flatMap((leaf) => {
        if (leaf.kind !== "object") return [];
        const field = leaf.fields.find(({ name }) => name === "resultType");
        return field && findConstant(field.shape);
      }),
    );
    return kind?.startsWith('"') && others.length === 0
      ? (JSON.parse(kind) as string)
      : undefined;
  }

  /**
   * The definition that a member of a union repeats. A struct of the member's own
   * would be a second type for that definition's values, and would refuse them.
   * The union may require the definition's optional `tag`. It may also add the
   * result kind `complete`, which a server assumes of a result that names none.
   */
  function findRepeatedDefinition(
    member: Shape,
    tag: string | undefined,
  ): DefinitionId | undefined {
    const [id, other] = member.bases ?? [];
    const base = id && !other ? resolve(lookup(id).shape) : undefined;
    if (member.kind !== "object" || base?.kind !== "object") return undefined;
    const own = new Map(member.fields.map((field) => [field.name, field]));
    const fields = base.fields.flatMap(({ name, required }) => {
      const field = own.get(name);
      own.delete(name);
      return field && name === tag ? { ...field, required } : (field ?? []);
    });
    const addsNothing = [...own.values()].every(
      ({ name, shape }) =>
        name === "resultType" &&
        findConstant(shape) === '"complete"' &&
        (base.others?.kind ?? "any") === "any",
    );
    return addsNothing && isSameStructure({ ...member, fields }, base)
      ? id
      : undefined;
  }

  return {
    isSameStructure,
    resolve,
    toObject,
    listJsonTypes,
    findConstant,
    findDefault,
    findResultKind,
    findRepeatedDefinition,
  };
}

export function listConstants({ exact, values }: ShapeOf<"enum">): JsonText[] {
  return exact ?? values.map(toJsonKey);
}

function listOwnJsonTypes(leaf: Shape): DisjointType[] {
  switch (leaf.kind) {
    case "any":
      return DISJOINT_TYPES;
    case "scalar":
      return [toDisjointType(leaf.type)];
    case "enum":
      return leaf.values.map(getJsonType);
    case "array":
    case "tuple":
      return ["array"];
    case "map":
    case "object":
      return ["object"];
    default:
      return [];
  }
}

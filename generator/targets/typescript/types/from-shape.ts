import { refuse } from "../../../diagnostics/report.js";
import { cached } from "../../../model/cached.js";
import type { Facts } from "../../../model/facts.js";
import { toDisjointType } from "../../../model/json-types.js";
import type { Position } from "../../../model/position.js";
import type { DefinitionId } from "../../../model/schema.js";
import {
  MOST_MEMBERS,
  type Shape,
  type ShapeOf,
} from "../../../model/shape.js";
import { factor, type Base } from "./factor.js";
import { objectType } from "./objects.js";
import {
  array,
  exactLiteral,
  intersection,
  literal,
  named,
  NEVER,
  object,
  operands,
  text,
  tuple,
  union,
  unionMembers,
  UNKNOWN,
  type Type,
} from "./type.js";

/** The length of one type in MiB, comments aside. */
const MOST_MIB = 2;

/** Gives each definition's TypeScript type. Throws an `InputError` for one that is past the limits. */
export function createTypeFinder(facts: Facts): (id: DefinitionId) => Type {
  const types = new Map<Shape, Type>();
  const definitionType = (id: DefinitionId) =>
    typeOf(facts.lookup(id).shape, facts.lookup(id).at);

  function typeOf(shape: Shape, at: Position): Type {
    const type = types.get(shape) ?? convert(shape.byCondition ?? shape, at);
    checkLength(type.key.length, at);
    types.set(shape, type);
    return type;
  }

  function convert(shape: Shape, at: Position, besideName = false): Type {
    const inner = (each: Shape) => typeOf(each, at);
    switch (shape.kind) {
      case "any":
        if (shape.tooComplex) throw tooComplex(shape.tooComplex);
        return UNKNOWN;
      case "none":
        return NEVER;
      case "reference":
        return named(shape.id);
      case "scalar":
        return text(toDisjointType(shape.type));
      case "enum":
        return union(
          shape.exact?.map(exactLiteral) ?? shape.values.map(literal),
        );
      case "array":
        return array(inner(shape.items));
      case "tuple": {
        const optional = (each: Shape) => withoutLoops(inner(each), facts);
        const items = shape.items.map((item, index) =>
          index < shape.required ? inner(item) : optional(item),
        );
        return tuple(items, shape.required, optional(shape.rest));
      }
      case "map": {
        const type = inner(shape.values);
        // Intersected with a definition, an index signature would let a misspelt field through.
        if (besideName && type === UNKNOWN) return text("object");
        return object([], { type });
      }
      case "object":
        return objectType(shape, besideName, inner);
      case "union":
        return unionType(shape, at, besideName);
      case "intersection":
        if (breadth(shape) > MOST_MEMBERS && isOfSeveralNames(shape)) {
          throw tooComplex(at);
        }
        return intersection(shape.members.map((m) => convert(m, at, true)));
    }
  }

  function unionType(
    shape: ShapeOf<"union">,
    at: Position,
    besideName: boolean,
  ): Type {
    let length = 0;
    const members = shape.members.map((member) => {
      const type = convert(member, at, besideName);
      checkLength((length += type.key.length), at);
      return { type, bases: shape.merged ? basesOf(member) : [] };
    });
    return shape.merged
      ? factor(members, basesOf(shape))
      : union(members.map(({ type }) => type));
  }

  function basesOf({ bases = [] }: Shape): Base[] {
    return bases.map((id) => ({ name: named(id), type: definitionType(id) }));
  }

  /** How many members a type has once TypeScript has multiplied out its intersections. */
  const breadth: (shape: Shape) => number = cached((whole: Shape) => {
    const shape = whole.byCondition ?? whole;
    if (shape.kind === "reference")
      return breadth(facts.lookup(shape.id).shape);
    if (shape.kind !== "union" && shape.kind !== "intersection") return 1;
    return shape.members
      .map(breadth)
      .reduce((a, b) => (shape.kind === "union" ? a + b : a * b));
  });

  return definitionType;
}

function isOfSeveralNames({ members }: ShapeOf<"intersection">): boolean {
  return members.filter(({ kind }) => kind === "reference").length > 1;
}

/**
 * TypeScript resolves an array in a tuple's optional or rest item at once, so
 * a recursive name inside it would make a circular alias.
 */
function withoutLoops(type: Type, facts: Facts): Type {
  const loops = (inner: Type): boolean =>
    inner.form === "name"
      ? facts.isRecursive(inner.id)
      : inner.form !== "object" && operands(inner).some(loops);
  return union(
    unionMembers(type).map((member) =>
      (member.form === "array" || member.form === "tuple") && loops(member)
        ? array(UNKNOWN)
        : member,
    ),
  );
}

function tooComplex(at: Position): Error {
  return refuse(
    `The unions that apply here combine in more than ${MOST_MEMBERS} ways, which is too many for a type.`,
    "Move some of them into fields of their own, or give their members a constant tag.",
    at,
  );
}

function checkLength(characters: number, at: Position): void {
  if (characters <= MOST_MIB * 2 ** 20) return;
  throw refuse(
    `Merging the schemas in this definition gives a type of more than ${MOST_MIB} MiB.`,
    'Give the nested schemas definitions of their own, and use them with a plain "$ref".',
    at,
  );
}

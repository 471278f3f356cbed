import { refuse } from "../../../diagnostics/report.js";
import { cached } from "../../../model/cached.js";
import type { Facts } from "../../../model/facts.js";
import { toDisjointType } from "../../../model/json-types.js";
import type { Position } from "../../../model/position.js";
import type { DefinitionId } from "../../../model/schema.js";
import type { Annotations, Field } from "../../../model/shape.js";
import {
  MOST_MEMBERS,
  type Shape,
  type ShapeOf,
} from "../../../model/shape.js";
import { printString, printValue } from "../text.js";
import { factor, type Base } from "./factor.js";
import {
  array,
  exactLiteral,
  intersection,
  literal,
  named,
  NEVER,
  object,
  listOperands,
  text,
  tuple,
  union,
  listUnionMembers,
  UNKNOWN,
  type TypeField,
  type Type,
} from "./type.js";

/** The length of one type in MiB, comments aside. */
const MOST_MIB = 2;

/** Gives each definition's TypeScript type. Throws an `InputError` for one that is past the limits. */
export function createTypeFinder(facts: Facts): (id: DefinitionId) => Type {
  const types = new Map<Shape, Type>();
  const definitionType = (id: DefinitionId) =>
    getType(facts.lookup(id).shape, facts.lookup(id).at);

  function getType(shape: Shape, at: Position): Type {
    const type = types.get(shape) ?? convert(shape.byCondition ?? shape, at);
    checkLength(type.key.length, at);
    types.set(shape, type);
    return type;
  }

  function convert(shape: Shape, at: Position, besideName = false): Type {
    const inner = (each: Shape) => getType(each, at);
    switch (shape.kind) {
      case "any":
        if (shape.tooComplex) throw refuseTooComplex(shape.tooComplex);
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
        const optional = (each: Shape) => breakLoops(inner(each), facts);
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
        return convertObject(shape, besideName, inner);
      case "union":
        return convertUnion(shape, at, besideName);
      case "intersection":
        if (breadth(shape) > MOST_MEMBERS && isOfSeveralNames(shape)) {
          throw refuseTooComplex(at);
        }
        return intersection(shape.members.map((m) => convert(m, at, true)));
    }
  }

  function convertUnion(
    shape: ShapeOf<"union">,
    at: Position,
    besideName: boolean,
  ): Type {
    let length = 0;
    const members = shape.members.map((member) => {
      const type = convert(member, at, besideName);
      checkLength((length += type.key.length), at);
      return { type, bases: shape.merged ? listBases(member) : [] };
    });
    return shape.merged
      ? factor(members, listBases(shape))
      : union(members.map(({ type }) => type));
  }

  function listBases({ bases = [] }: Shape): Base[] {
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
function breakLoops(type: Type, facts: Facts): Type {
  const loops = (inner: Type): boolean =>
    inner.form === "name"
      ? facts.isRecursive(inner.id)
      : inner.form !== "object" && listOperands(inner).some(loops);
  return union(
    listUnionMembers(type).map((member) =>
      (member.form === "array" || member.form === "tuple") && loops(member)
        ? array(UNKNOWN)
        : member,
    ),
  );
}

function refuseTooComplex(at: Position): Error {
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

/** TypeScript sees these on every object, so it holds them to an optional field of the same name. */
const INHERITED = new Set([
  "constructor",
  "hasOwnProperty",
  "isPrototypeOf",
  "propertyIsEnumerable",
  "toLocaleString",
  "toString",
  "valueOf",
]);

/** An index signature must repeat its object's member types. Past this many characters of them it is `unknown`. */
const MOST_REPEATED = 400;

/** Plain characters at the start of a pattern, as `x-` is in `^x-`. They are safe in a template literal. */
const PREFIX = /^(?![^]*\|)\^((?:[\w@:/-]|\\[./-])+)(?![?*{])/;

/** `besideName` says that the object is intersected with a definition, which may have fields too. */
function convertObject(
  shape: ShapeOf<"object">,
  besideName: boolean,
  typeOf: (shape: Shape) => Type,
): Type {
  const members = shape.fields.map((field) => convertField(field, typeOf));
  const others = shape.others ? typeOf(shape.others) : NEVER;
  const patterns = shape.patterns
    .map(({ pattern, shape: inner }) => ({
      prefix: PREFIX.exec(pattern)?.[1]?.replaceAll("\\", "") ?? "",
      type: typeOf(inner),
    }))
    .filter(({ type }) => type !== NEVER);

  if (others === NEVER && areApart(patterns, members)) {
    return intersection([
      members.length > 0 || patterns.length === 0 ? object(members) : UNKNOWN,
      ...patterns.map((signature) => object([], signature)),
    ]);
  }
  const repeated = union(members.map(({ type }) => type));
  const canCover =
    isRepeatable(repeated) && !(besideName && patterns.length > 0);
  const types = [others, ...patterns.map(({ type }) => type), repeated];
  return object(members, { type: canCover ? union(types) : UNKNOWN });
}

function convertField(
  { name, required, shape }: Field,
  typeOf: (shape: Shape) => Type,
): TypeField {
  const inherited =
    !required && INHERITED.has(name)
      ? text(`object[${printString(name)}]`)
      : NEVER;
  const type = union([typeOf(shape), inherited]);
  return { name, type, required, comment: describeAnnotations(shape) };
}

/** TypeScript cannot always tell that a second spelling of an intersection is the same as the first. */
function isRepeatable(type: Type): boolean {
  return (
    type.key.length <= MOST_REPEATED &&
    type.form !== "intersection" &&
    listOperands(type).every(isRepeatable)
  );
}

/** Whether each prefix picks out keys that no member and no other prefix has. */
function areApart(
  patterns: { prefix: string }[],
  members: TypeField[],
): boolean {
  const starts = [
    ...patterns.map(({ prefix }) => prefix),
    ...members.map(({ name }) => name),
  ];
  return patterns.every(
    ({ prefix }) =>
      prefix && starts.filter((start) => start.startsWith(prefix)).length === 1,
  );
}

/** The text of a value's doc comment: its description, then a tag for each thing that its type cannot say. */
export function describeAnnotations(annotations: Annotations): string {
  const { description, limits = [], deprecated } = annotations;
  return [
    description,
    ...limits.map(({ keyword, value, exact }) =>
      value === true ? `@${keyword}` : `@${keyword} ${exact ?? value}`,
    ),
    annotations.default !== undefined &&
      `@default ${annotations.exactDefault ?? printValue(annotations.default)}`,
    deprecated && "@deprecated",
  ]
    .filter(Boolean)
    .join("\n");
}

import { cached } from "../../../model/cached.js";
import {
  getDeclaration,
  listLeaves,
  type Struct,
  type Type,
} from "../../../plan/declarations/declarations.js";
import type { Attribute, EmitContext } from "../context.js";
import { printType, type Names } from "./annotations.js";

/** Where a class stands among the others. */
export type Inheritance = {
  bases: Struct[];
  /** The class and its ancestors, in the order in which Python searches them. */
  order: Struct[];
  /** The fields that it must declare, because no base has them or a base declares them differently. */
  own: Attribute[];
  /** Whether one of those replaces a field of a base. */
  overrides: boolean;
};

/** Spells a type only to compare it, and so imports nothing. */
const FOR_COMPARING: Names = {
  from: (_, name) => name,
  runtime: (_, name) => name,
  type: (id) => JSON.stringify(id),
};

/** A class inherits from each struct that was merged into it, if it can stand in for that one. */
export function createInheritanceFinder(
  context: EmitContext,
): (struct: Struct) => Inheritance {
  const { declarations, listAttributes } = context;
  const spell = (type: Type | Struct, home?: string) =>
    printType(type, FOR_COMPARING, context, home);

  const findInheritance: (struct: Struct) => Inheritance = cached(
    (struct: Struct) => {
      const fitting = [...new Set(struct.bases)]
        .map((id) => getDeclaration(id, declarations))
        .filter((base) => base.kind === "struct")
        .filter((base) => canExtend(struct, base));
      const nearest = fitting.filter(
        (base) =>
          !fitting.some(
            (other) =>
              other !== base && findInheritance(other).order.includes(base),
          ),
      );
      let [bases, ancestors]: [Struct[], Struct[]] = [[], []];
      for (const base of nearest) {
        const more = [...bases, base];
        const order = linearise([
          ...more.map((each) => findInheritance(each).order),
          more,
        ]);
        if (order) [bases, ancestors] = [more, order];
      }
      const inherited = bases.flatMap(listAttributes);
      const own = listAttributes(struct).filter((field) => {
        const others = inherited.filter(({ key }) => key === field.key);
        return (
          others.length === 0 || !others.every((other) => isSame(field, other))
        );
      });
      const overrides = own.some((field) =>
        inherited.some(({ key }) => key === field.key),
      );
      return { bases, order: [struct, ...ancestors], own, overrides };
    },
  );

  /** Type checkers let a subclass narrow a field, but not take its default away. */
  function canExtend(struct: Struct, base: Struct): boolean {
    const fields = new Map(listAttributes(struct).map((f) => [f.key, f]));
    const hasDefault = ({ required, initial }: Attribute) =>
      !required || initial !== undefined;
    return (
      (isClosed(struct) || !isClosed(base)) &&
      listAttributes(base).every((wide) => {
        const narrow = fields.get(wide.key);
        return (
          narrow?.name === wide.name &&
          (hasDefault(narrow) || !hasDefault(wide)) &&
          (narrow.required || !wide.required) &&
          isSubtype(toAttributeType(narrow), toAttributeType(wide))
        );
      })
    );
  }

  function isSame(a: Attribute, b: Attribute): boolean {
    return (
      spell(a.type, "") === spell(b.type, "") &&
      a.default === b.default &&
      a.required === b.required &&
      a.initial === b.initial
    );
  }

  /** Whether a type checker is sure to take the one type for the other. */
  function isSubtype(narrow: Type, wide: Type): boolean {
    const allowed = new Set(listAtoms(wide).map(([own]) => own));
    return (
      allowed.has("any") ||
      listAtoms(narrow).every((names) => names.some((n) => allowed.has(n)))
    );
  }

  /** Each single constant, scalar type, class or collection of a type: its own name, and then those of the types that cover it. */
  function listAtoms(type: Type): string[][] {
    return listLeaves(type, declarations).flatMap((leaf) => {
      if (leaf.kind === "never") return [];
      if (leaf.kind === "enum" || leaf.kind === "constant") {
        if (leaf.type === "number") return [["number"]];
        const values = leaf.kind === "enum" ? leaf.values : [leaf.value];
        const wider = leaf.type === "integer" ? ["number"] : [];
        return values.map((value) => [`=${value}`, leaf.type, ...wider]);
      }
      if (leaf.kind === "integer") return [["integer", "number"]];
      const isCompound = ["struct", "list", "map", "tuple"].includes(leaf.kind);
      return [[isCompound ? spell(leaf) : leaf.kind]];
    });
  }

  return findInheritance;
}

/** An optional field that has nothing else to read as is `None` while it is absent. */
export function toAttributeType(field: Attribute): Type {
  const { type, required, nullable, initial = field.default } = field;
  return required || nullable || initial ? type : { kind: "nullable", type };
}

/** Whether a model forbids unknown keys. */
export function isClosed({ others, patterns }: Struct): boolean {
  return others.kind === "never" && patterns.length === 0;
}

/** Python's C3 merge: an order that keeps that of every list, if it finds one. */
function linearise(lists: Struct[][]): Struct[] | undefined {
  const heads = lists.flatMap((list) => list.slice(0, 1));
  if (heads.length === 0) return [];
  const next = heads.find((head) =>
    lists.every((list) => list.indexOf(head) < 1),
  );
  const rest =
    next &&
    linearise(lists.map((list) => list.filter((each) => each !== next)));
  return next && rest && [next, ...rest];
}

import { toJsonKey, type JsonValue } from "../../../model/json.js";
import type { Annotations } from "../../../model/shape.js";

/** A Python type, as an annotation writes it. */
export type Type =
  | { form: "Any" | "Nothing" | "None" | "bool" | "int" | "float" | "str" }
  | { form: "Literal"; values: JsonValue[] }
  | { form: "named"; declaration: Declaration }
  | { form: "list" | "dict" | "tuple"; members: Type[] }
  /** `tag` is the key that tells its objects apart. */
  | { form: "union"; members: Type[]; tag?: string };

export type Declaration = Alias | Class;

type Named = { module: string; name: string; annotations: Annotations };

// The parts of a declaration are functions, because they may lead back to it.

export type Alias = Named & { kind: "alias"; type: () => Type };

export type Class = Named & {
  kind: "class";
  /** Whether it forbids unknown keys. */
  closed: boolean;
  /** All its fields, with those that it inherits. */
  fields: () => ClassField[];
  /** The classes of the definitions that were merged into it. */
  merged: () => Class[];
};

export type ClassField = Annotations & {
  /** The attribute's name in Python. */
  name: string;
  /** The key on the wire. */
  key: string;
  type: Type;
  required: boolean;
  nullable: boolean;
  /** The code for what a required field or an optional tag holds if its author gives nothing. */
  initial?: string;
};

export const ANY: Type = { form: "Any" };

/** A union in which no member repeats, the constants stand together, and `None` comes last. */
export function union(given: Type[], tag?: string): Type {
  const flat = given.flatMap(membersOf);
  if (flat.some(({ form }) => form === "Any")) return ANY;
  const values = flat.flatMap((each) =>
    each.form === "Literal" ? each.values : [],
  );
  const literal: Type = {
    form: "Literal",
    values: [...new Set(values)].filter(
      (value) => !flat.some(({ form }) => form === formOf(value)),
    ),
  };
  const distinct = new Map(
    flat
      .map((each) => (each.form === "Literal" ? literal : each))
      .filter((each) => each !== literal || literal.values.length > 0)
      .filter(({ form }) => form !== "Nothing")
      .map((each) => [keyOf(each), each]),
  );
  const members = [...distinct.values()].sort(
    (a, b) => Number(a.form === "None") - Number(b.form === "None"),
  );
  if (members.length < 2) return members[0] ?? { form: "Nothing" };
  return { form: "union", members, ...(tag !== undefined && { tag }) };
}

/** The type of just this value, or the nearest one where `Literal` cannot hold it. */
export function constant(value: JsonValue): Type {
  const form = formOf(value);
  if (form === "list" || form === "dict") return { form, members: [ANY] };
  if (form === "float") return union([{ form: "int" }, { form }]);
  return form === "None" ? { form } : { form: "Literal", values: [value] };
}

function formOf(value: JsonValue) {
  if (value === null) return "None";
  if (typeof value === "object") return Array.isArray(value) ? "list" : "dict";
  if (typeof value === "number")
    return Number.isSafeInteger(value) ? "int" : "float";
  return typeof value === "string" ? "str" : "bool";
}

export function membersOf(type: Type): Type[] {
  return type.form === "union" ? type.members : [type];
}

/** The members of a type, with those of each alias in its place. */
export function leavesOf(type: Type): Type[] {
  const leaves = [];
  const seen = new Set<Declaration>();
  // The list grows as it is read.
  const pending = [...membersOf(type)];
  for (const member of pending) {
    const declaration = member.form === "named" && member.declaration;
    if (declaration && seen.has(declaration)) continue;
    if (declaration) seen.add(declaration);
    if (declaration && declaration.kind === "alias")
      pending.push(...membersOf(declaration.type()));
    else leaves.push(member);
  }
  return leaves;
}

export function classesIn(type: Type): Class[] {
  return leavesOf(type).flatMap((leaf) =>
    leaf.form === "named" && leaf.declaration.kind === "class"
      ? leaf.declaration
      : [],
  );
}

/** The declarations that an annotation names. */
export function namedIn(type: Type): Declaration[] {
  if (type.form === "named") return [type.declaration];
  return "members" in type ? type.members.flatMap(namedIn) : [];
}

/** A text that two types share exactly when they are the same. */
export function keyOf(type: Type): string {
  if (type.form === "named")
    return `${type.declaration.module}#${type.declaration.name}`;
  if (type.form === "Literal") return toJsonKey(type.values);
  return "members" in type
    ? `${type.form}[${type.members.map(keyOf).join()}]`
    : type.form;
}

/** Whether a type checker is sure to take the one type for the other. */
export function isSubtype(narrow: Type, wide: Type): boolean {
  const allowed = leavesOf(wide);
  const has = (form: string) => allowed.some((each) => each.form === form);
  const constants = allowed.flatMap((each) =>
    each.form === "Literal" ? each.values : [],
  );
  return leavesOf(narrow).every((leaf) => {
    if (has("Any") || leaf.form === "Nothing") return true;
    return leaf.form === "Literal"
      ? leaf.values.every(
          (each) => constants.includes(each) || has(formOf(each)),
        )
      : allowed.map(keyOf).includes(keyOf(leaf));
  });
}

import { isJsonObject, type JsonValue } from "../../../model/json.js";
import type { DefinitionId } from "../../../model/schema.js";
import { printString, printValue } from "../text.js";

/** A TypeScript type. Two types have the same `key` when they are spelt alike, comments aside. */
export type Type = { key: string } & (
  | { form: "text" }
  | { form: "name"; id: DefinitionId }
  | { form: "array"; item: Type }
  | { form: "tuple"; items: Type[]; required: number; rest: Type }
  | { form: "object"; members: TypeField[]; signature: Signature | undefined }
  | { form: "union" | "intersection"; types: Type[] }
);

export type ObjectType = Extract<Type, { form: "object" }>;

export type TypeField = {
  name: string;
  type: Type;
  required: boolean;
  comment?: string;
};

/** An index signature, for every key or for those with a prefix. */
export type Signature = { prefix?: string; type: Type };

/** A keyword or a literal. The text is code, so it must never come straight from a schema. */
export function text(code: string): Type {
  return { form: "text", key: code };
}

export const UNKNOWN = text("unknown");
export const NEVER = text("never");

export function named(id: DefinitionId): Type {
  return { form: "name", id, key: `#${printString(id)}` };
}

export function array(item: Type): Type {
  return { form: "array", item, key: `${item.key}[]` };
}

/** The items past the first `required` are optional. */
export function tuple(items: Type[], required: number, rest = NEVER): Type {
  const key = `[${joinKeys(items)};${required};${rest.key}]`;
  return { form: "tuple", items, required, rest, key };
}

export function object(
  members: TypeField[],
  signature?: Signature,
): ObjectType {
  // TypeScript's `{}` would accept any value but null.
  if (members.length === 0) signature ??= { type: NEVER };
  const others = signature && `${signature.prefix ?? ""}:${signature.type.key}`;
  const key = `{${members.map(toFieldKey).join()};${others ?? ""}}`;
  return { form: "object", members, signature, key };
}

export function toFieldKey({ name, type, required }: TypeField): string {
  return `${printString(name)}${required ? "" : "?"}:${type.key}`;
}

export function union(types: Type[]): Type {
  return combine("union", types, NEVER, UNKNOWN);
}

export function intersection(types: Type[]): Type {
  return combine("intersection", types, UNKNOWN, NEVER);
}

/** The type that has this one value. */
export function literal(value: JsonValue): Type {
  if (Array.isArray(value)) return tuple(value.map(literal), value.length);
  if (!isJsonObject(value)) return text(printValue(value));
  return object(
    Object.entries(value).map(([name, member]) => ({
      name,
      type: literal(member),
      required: true,
    })),
  );
}

/** The type of a constant, from its exact JSON. A number keeps its digits for the reader, although the compiler rounds it. */
export function exactLiteral(json: string): Type {
  const value = JSON.parse(json) as JsonValue;
  return typeof value === "number" ? text(json) : literal(value);
}

/** The members of a union. Any other type is its own only member. */
export function listUnionMembers(type: Type): Type[] {
  return type.form === "union" ? type.types : [type];
}

/** The types that a type is written with. */
export function listOperands(type: Type): Type[] {
  switch (type.form) {
    case "array":
      return [type.item];
    case "tuple":
      return [...type.items, type.rest];
    case "object":
      return [...type.members, type.signature].flatMap(
        (one) => one?.type ?? [],
      );
    case "union":
    case "intersection":
      return type.types;
    default:
      return [];
  }
}

function combine(
  form: "union" | "intersection",
  given: Type[],
  neutral: Type,
  absorbing: Type,
): Type {
  if (given.length < 2) return given[0] ?? neutral;
  const flat = given.flatMap((type) =>
    type.form === form ? type.types : [type],
  );
  if (flat.includes(absorbing)) return absorbing;
  const distinct = new Map(flat.map((type) => [type.key, type]));
  distinct.delete(neutral.key);
  const types = [...distinct.values()];
  if (types.length < 2) return types[0] ?? neutral;
  return { form, types, key: `${form}(${joinKeys(types)})` };
}

function joinKeys(types: Type[]): string {
  return types.map((type) => type.key).join();
}

import type { DisjointType } from "../../model/json-types.js";
import type { DefinitionId, Schema } from "../../model/schema.js";

// Every type that needs a name in a language whose types are nominal, as plain data.
// A type admits every valid value. The validator stays the judge of what is valid.

export type Declarations = {
  /** Each definition under its own id, and each struct, enum and union that is written inside one. */
  all: ReadonlyMap<DeclarationId, Declaration>;
  /** For each module, the schemas that its `Member.check`s name beside its definitions. Pass them to `planSchema`. */
  memberSchemas: ReadonlyMap<string, ReadonlyMap<string, Schema>>;
};

export type DeclarationId = string;

/** A value as JSON, with its numbers exactly as the author wrote them. */
export type JsonText = string;

export type Declaration = Struct | Enum | Union | Alias;

export type Docs = { description?: string; deprecated?: true };

export type Declared = Docs & {
  id: DeclarationId;
  module: string;
  /** The definition that it is, or that it is written in. */
  definition: DefinitionId;
  /** The words that lead to it from that definition, for its name. The definition itself has none. */
  path: string[];
  /** What a field of this type reads as when it is absent. Each such field repeats it. */
  default?: JsonText;
  /** The `resultType` that all its objects have. Only a definition has one. */
  resultKind?: string;
};

export type Struct = Declared & {
  kind: "struct";
  /** All its fields, including those of its bases. */
  fields: Field[];
  /** The fields whose keys match a pattern. */
  patterns: { pattern: string; type: Type }[];
  /** The type of all other fields, which is `never` if the struct is closed. */
  others: Type;
  /** The structs that were merged into it. */
  bases: DeclarationId[];
  limits?: Limit[];
};

export type Field = Docs & {
  key: string;
  type: Type;
  required: boolean;
  /** Whether null is one of its values, however the type says so. */
  nullable: boolean;
  /** Its only value. */
  constant?: JsonText;
  /** What an optional field reads as when it is absent. It is valid, and it is not sent. */
  default?: JsonText;
  /** What a value that is built in code sends unless it is given another: a required constant, a cache hint or an optional tag. */
  initial?: JsonText;
};

/** Two or more constants of one type. */
export type Enum = Declared & {
  kind: "enum";
  type: ScalarType;
  values: JsonText[];
};

/**
 * To find a value's member, keep those of its JSON type. If several are left, the
 * `tag` chooses among objects. Otherwise keep those whose `check` accepts the
 * value, and take the one that has a field for most of its keys, or the first of equals.
 */
export type Union = Declared & {
  kind: "union";
  members: Member[];
  /** The key of the field that every object has, and whose value tells them apart. */
  tag?: string;
};

export type Member = {
  /** A word for it, in a language that names the members of a union. */
  name: string;
  type: Type;
  jsonTypes: DisjointType[];
  /** Its values for the union's tag. */
  tagValues?: JsonText[];
  /** Its key in the embedded schema of the union's module, where the validator chooses. */
  check?: string;
};

export type Alias = Declared & {
  kind: "alias";
  type: Type;
  /** Whether it leads back to itself through aliases alone. Most languages then need a type of its own for it. */
  recursive?: true;
};

export type ScalarType = "boolean" | "integer" | "number" | "string";

export type Type = { limits?: Limit[] } & (
  | { kind: "any" | "never" | "null" | ScalarType }
  | { kind: "constant"; type: ScalarType; value: JsonText }
  | Reference
  | { kind: "nullable"; type: Type }
  | { kind: "list"; items: Type }
  | { kind: "map"; values: Type }
  /** The items past the first `required` are optional. `rest` is the type of any further ones. */
  | { kind: "tuple"; items: Type[]; required: number; rest: Type }
);

export type Reference = {
  kind: "reference";
  id: DeclarationId;
  /** Whether a value would contain itself here, with no list or map between. It then needs a pointer. */
  closesCycle?: true;
};

/** A bound, a pattern, `uniqueItems` or a format, under its keyword in JSON Schema. A keyword may repeat. */
export type Limit = { keyword: string; value: JsonText };

/** What a type or a declaration is made of, once aliases and unions are looked through. */
export type Leaf =
  Struct | Enum | Exclude<Type, { kind: "reference" | "nullable" }>;

export function getDeclaration(
  id: DeclarationId,
  { all }: Pick<Declarations, "all">,
): Declaration {
  const declaration = all.get(id);
  if (!declaration) throw new Error(`The plan has no declaration ${id}`);
  return declaration;
}

export function listLeaves(
  start: Type | Declaration,
  declarations: Pick<Declarations, "all">,
): Leaf[] {
  const leaves: Leaf[] = [];
  const seen = new Set<Type | Declaration>();
  const visit = (each: Type | Declaration): void => {
    if (seen.has(each)) return;
    seen.add(each);
    if (each.kind === "reference") visit(getDeclaration(each.id, declarations));
    else if (each.kind === "union")
      for (const { type } of each.members) visit(type);
    else if (each.kind === "alias") visit(each.type);
    else if (each.kind === "nullable") [each.type, NULL].forEach(visit);
    else leaves.push(each);
  };
  visit(start);
  return leaves;
}

/** The structs that the values of a type or a declaration may be. */
export function listStructs(
  start: Type | Declaration,
  declarations: Pick<Declarations, "all">,
): Struct[] {
  return listLeaves(start, declarations).filter(
    (leaf) => leaf.kind === "struct",
  );
}

/** The types that are written directly inside a type or a declaration. */
export function listInnerTypes(outer: Type | Declaration): Type[] {
  switch (outer.kind) {
    case "struct": {
      const named = [...outer.fields, ...outer.patterns];
      return [...named.map(({ type }) => type), outer.others];
    }
    case "union":
      return outer.members.map(({ type }) => type);
    case "alias":
    case "nullable":
      return [outer.type];
    case "list":
      return [outer.items];
    case "map":
      return [outer.values];
    case "tuple":
      return [...outer.items, outer.rest];
    default:
      return [];
  }
}

export const ANY: Type = { kind: "any" };
export const NEVER: Type = { kind: "never" };
export const NULL: Type = { kind: "null" };

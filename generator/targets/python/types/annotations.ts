import {
  ANY,
  getDeclaration,
  listInnerTypes,
  listLeaves,
  NULL,
  type Declaration,
  type Declarations,
  type JsonText,
  type Member,
  type ScalarType,
  type Type,
  type Union,
} from "../../../plan/declarations/declarations.js";
import type { EmitContext } from "../context.js";
import type { PythonFile } from "../file.js";
import { toFolderName } from "../names.js";
import { printCall, printDict, printJson, printString } from "../text.js";
import { spellLimits, type Marks } from "./limits.js";

/** The part of a file that spells names. */
export type Names = Pick<PythonFile, "from" | "runtime" | "type">;

/** Python compiles a chain of `|` by recursion, so a longer one is cut into groups. */
const LONGEST_CHAIN = 100;

const SCALARS = {
  null: ["None"],
  boolean: ["bool"],
  integer: ["int"],
  // With `float` alone, pydantic would turn 1 into 1.0.
  number: ["int", "float"],
  string: ["str"],
};

/** A member of a union in Python: code, or a value for the union's one `Literal`. */
type Spelling = string | { literal: JsonText };

/**
 * A type, or the body of an enum, a union or an alias, as an annotation. With `home`,
 * the module in whose `types.py` it stands, it also has the rules that a model enforces.
 */
export function printType(
  type: Type | Declaration,
  file: Names,
  context: EmitContext,
  home?: string,
): string {
  const print = (...types: Type[]) => join(types.flatMap(spell));

  function spell(each: Type | Declaration): Spelling[] {
    const spellings = spellStructure(each);
    if (home === undefined || "path" in each) return spellings;
    const marks = spellLimits(each, file);
    if (marks.field.length + marks.others.length === 0) return spellings;
    return [annotate(join(spellings), marks, file)];
  }

  function spellStructure(each: Type | Declaration): Spelling[] {
    switch (each.kind) {
      case "any":
        return [file.from("typing", "Any")];
      case "never":
        return [];
      case "constant":
        return spellConstants(each.type, [each.value]);
      case "enum":
        return spellConstants(each.type, each.values);
      case "reference": {
        const declaration = getDeclaration(each.id, context.declarations);
        return hasName(declaration) ? [file.type(each.id)] : spell(declaration);
      }
      case "struct":
        return [file.type(each.id)];
      case "alias":
        return spell(each.type);
      case "nullable":
        return [each.type, NULL].flatMap(spell);
      case "union":
        return spellUnion(each);
      case "list":
        return [`list[${print(each.items)}]`];
      case "map":
        return [`dict[str, ${print(each.values)}]`];
      case "tuple":
        return [printTuple(each)];
      default:
        return SCALARS[each.kind];
    }
  }

  /** A tuple whose length varies is a list. */
  function printTuple({
    items,
    required,
    rest,
  }: Type & { kind: "tuple" }): string {
    const printItems = () => items.map((item) => print(item));
    if (rest.kind === "never" && required === items.length) {
      // JSON has only lists, which a strict model would not take for a tuple.
      const lax = `${file.from("pydantic", "Strict")}(False)`;
      return annotate(
        `tuple[${printItems().join(", ") || "()"}]`,
        { others: [lax] },
        file,
      );
    }
    const all = [...items, rest];
    const list = `list[${print(...(all.some(({ kind }) => kind === "any") ? [ANY] : all))}]`;
    if (home === undefined) return list;
    const mark = printCall(file.runtime("rules", "Positions"), printItems(), {
      rest: rest.kind !== "never" && print(rest),
    });
    return annotate(list, { others: [mark] }, file);
  }

  function spellUnion(union: Union): Spelling[] {
    const spellAll = (members: Member[]) =>
      members.flatMap(({ type }) => spell(type));
    const attribute = findDiscriminator(union, context);
    const objects = union.members.filter(({ tagValues }) => tagValues);
    const spellings = attribute
      ? [
          annotate(
            join(spellAll(objects)),
            { field: [`discriminator=${printString(attribute)}`] },
            file,
          ),
          ...spellAll(union.members.filter(({ tagValues }) => !tagValues)),
        ]
      : spellAll(union.members);
    const rivals = home === undefined ? [] : listRivals(union);
    if (rivals.length === 0 || new Set(spellings).size < 2) return spellings;
    const folder =
      union.module === home ? "" : `.${toFolderName(union.module)}.`;
    const mark = printCall(file.runtime("rules", "Members"), [
      file.from(`.${folder}validators`, "SCHEMA"),
      ...(rivals.every((each) => isNamedByKey(each, context))
        ? []
        : [
            printDict(
              rivals.map(({ check = "", type }) => [check, print(type)]),
            ),
          ]),
    ]);
    return [annotate(join(spellings), { others: [mark] }, file)];
  }

  /** The constants stand together where the first one does, and `None` comes last. */
  function join(spellings: Spelling[]): string {
    const values = spellings.flatMap((each) =>
      typeof each === "string" ? [] : each.literal,
    );
    const literal = values.length > 0 ? printLiteral(values) : "";
    const codes = spellings
      .map((each) => (typeof each === "string" ? each : literal))
      .sort((a, b) => Number(a === "None") - Number(b === "None"));
    return joinUnion(codes) || file.runtime("rules", "Nothing");
  }

  function printLiteral(values: JsonText[]): string {
    const distinct = [...new Set(values)];
    const isAmbiguous = distinct.some((each) =>
      /^(true|false|0|1)$/.test(each),
    );
    return annotate(
      `${file.from("typing", "Literal")}[${distinct.map(printJson).join(", ")}]`,
      { others: isAmbiguous ? [file.runtime("rules", "Exact")] : [] },
      file,
    );
  }

  const spellings = spell(type);
  // To a type checker `float` takes an `int` too, and Ruff refuses both in a parameter.
  const isRedundant = (each: Spelling) =>
    each === "int" && home === undefined && spellings.includes("float");
  return join(spellings.filter((each) => !isRedundant(each)));
}

/** `Literal` cannot hold a float. */
function spellConstants(type: ScalarType, values: JsonText[]): Spelling[] {
  return type === "number"
    ? SCALARS.number
    : values.map((literal) => ({ literal }));
}

export function joinUnion(members: string[]): string {
  const distinct = [...new Set(members)];
  if (distinct.length <= LONGEST_CHAIN) return distinct.join(" | ");
  const groups = [];
  while (distinct.length > 0)
    groups.push(`(${distinct.splice(0, LONGEST_CHAIN).join(" | ")})`);
  return joinUnion(groups);
}

export function annotate(
  code: string,
  { field = [], others = [] }: Partial<Marks>,
  file: Names,
): string {
  const marks = [
    ...(field.length > 0
      ? [printCall(file.from("pydantic", "Field"), field)]
      : []),
    ...others,
  ];
  if (marks.length === 0) return code;
  return `${file.from("typing", "Annotated")}[${[code, ...marks].join(", ")}]`;
}

/** The members among which the validator must choose. A scalar is the same in Python whichever member it is. */
function listRivals({ members, tag }: Union): Member[] {
  const contested = (["array", "object"] as const).filter(
    (type) =>
      (type === "array" || tag === undefined) &&
      members.filter(({ jsonTypes }) => jsonTypes.includes(type)).length > 1,
  );
  return members.filter(({ jsonTypes }) =>
    contested.some((type) => jsonTypes.includes(type)),
  );
}

/** Whether a member is a class whose name is its key in the schema, so that the runtime can find that by itself. */
function isNamedByKey(
  { type, check }: Member,
  { declarations, typeName }: EmitContext,
): boolean {
  return (
    type.kind === "reference" &&
    !type.limits &&
    getDeclaration(type.id, declarations).kind === "struct" &&
    typeName(type.id) === check
  );
}

/** The attribute by which pydantic can choose a member: each is a class that has it, with strings of its own and never `None`. */
function findDiscriminator(
  { members, tag }: Union,
  { declarations, listAttributes }: EmitContext,
): string | undefined {
  const objects = members.filter(({ tagValues }) => tagValues);
  const leaves = objects.flatMap(({ type }) => listLeaves(type, declarations));
  const fields = leaves.map((leaf) =>
    leaf.kind === "struct"
      ? listAttributes(leaf).find(({ key }) => key === tag)
      : undefined,
  );
  const values = fields.flatMap((field) =>
    field && (field.required || field.initial)
      ? listLeaves(field.type, declarations).flatMap((leaf) => {
          if (leaf.kind === "enum") return leaf.values;
          return leaf.kind === "constant" ? leaf.value : "";
        })
      : "",
  );
  const isUsable =
    objects.length > 1 &&
    fields.every((field) => field?.name === fields[0]?.name) &&
    values.every((value) => value.startsWith('"')) &&
    new Set(values).size === values.length;
  return isUsable ? fields[0]?.name : undefined;
}

/** An enum or a union inside a definition is written in place. */
function hasName({ kind, path }: Declaration): boolean {
  return kind === "struct" || path.length === 0;
}

/** The declarations that the annotation of a type, or of an enum, a union or an alias, names. */
export function listNamed(
  type: Type | Declaration,
  declarations: Declarations,
): Declaration[] {
  if (type.kind !== "reference")
    return listInnerTypes(type).flatMap((each) =>
      listNamed(each, declarations),
    );
  const declaration = getDeclaration(type.id, declarations);
  return hasName(declaration)
    ? [declaration]
    : listNamed(declaration, declarations);
}

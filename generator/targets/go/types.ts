import { upperFirst } from "../../model/identifiers.js";
import type { OutputFile } from "../../output-file.js";
import {
  getDeclaration,
  type Alias,
  type Declaration,
  type DeclarationId,
  type Enum,
  type Field,
  type JsonText,
  type Limit,
  type ScalarType,
  type Struct,
  type Type,
  type Union,
} from "../../plan/declarations/declarations.js";
import { INT64, isUnsigned } from "../../plan/declarations/fit.js";
import type { EmitContext } from "./context.js";
import { createFile, type GoFile } from "./file.js";
import { createScope, extendName, nameMembers, toGoName } from "./names.js";
import { printJsonText, printString, printTag } from "./text.js";

// How the plan's declarations are spelt in Go. The package `wire` says what the struct tags mean.

type Tuple = Extract<Type, { kind: "tuple" }>;

type TypesFile = EmitContext & {
  file: GoFile;
  module: string;
  /** Go has no type for a tuple, so each gets a struct. These wait to be printed. */
  tuples: { name: string; tuple: Tuple }[];
};

const WIRE = "generated/mcpext/wire";

/** What every struct has beside its fields. */
const STRUCT_NAMES = ["Extra", "MarshalJSON", "UnmarshalJSON"];

/** The keys that `encoding/json` can spell in its tag. */
const PLAIN_KEY = /^(?!-$)[\w!#$%&()*+./:;<=>?@[\]^{|}~-]+$/;

/** `types.go`: a concrete type for each declaration. */
export function emitTypes(module: string, context: EmitContext): OutputFile {
  const file = createFile(`${context.getPackage(module)}/types.go`, context);
  const here: TypesFile = { ...context, file, module, tuples: [] };
  const declarations = [...context.declarations.all.values()]
    .filter((each) => each.module === module)
    .map((each) => ({
      ...each,
      name: context.getName(each.id),
      ...spellDeclaration(each, here),
    }));
  const tuples = [];
  // The loop also reaches the tuples inside a tuple.
  for (const { name, tuple } of here.tuples)
    tuples.push({ name, items: spellItems(tuple, name, here) });
  return file.render("types", { declarations, tuples });
}

/**
 * A struct's fields, for another file that builds a value of it. Undefined for any other type.
 * `spell` imports what the field's type needs, and gives undefined for a tuple, which only `types.go` can name.
 */
export function listFields(
  id: DeclarationId,
  file: GoFile,
  context: EmitContext,
) {
  const { found } = resolveType({ kind: "reference", id }, context);
  if (found.kind !== "struct") return undefined;
  const here: TypesFile = { ...context, file, module: "", tuples: [] };
  return [...nameFields(found)].map(([field, name]) => ({
    ...field,
    name,
    isScalar: findScalar(field.type, here) !== undefined,
    spell() {
      if (JSON.stringify(field.type).includes('"kind":"tuple"'))
        return undefined;
      const value = printType(field.type, "", here);
      return { value, ...spellSlot(field.type, value, field.required, here) };
    },
  }));
}

function nameFields({ fields }: Struct): Map<Field, string> {
  const held = fields.filter(({ type }) => type.kind !== "never");
  return nameMembers(held, ({ key }) => key, STRUCT_NAMES);
}

function spellDeclaration(declaration: Declaration, here: TypesFile): object {
  const name = here.getName(declaration.id);
  switch (declaration.kind) {
    case "struct":
      return spellStruct(declaration, name, here);
    case "enum":
      return spellEnum(declaration, name, here);
    case "union":
      return spellUnion(declaration, name, here);
    case "alias":
      return spellAlias(declaration, name, here);
  }
}

function spellStruct(struct: Struct, name: string, here: TypesFile) {
  const { fields, patterns, others } = struct;
  const names = nameFields(struct);
  const held = fields.filter((field) => names.has(field));
  const claim = createScope([...STRUCT_NAMES, ...names.values()]);
  const spelt = held.map((field) => {
    const own = names.get(field) ?? "";
    return {
      ...field,
      ...spellField(field, own, extendName(name, field.key), here),
      getter: field.default !== undefined && claim(`Get${own}`),
    };
  });
  // Keys that match a pattern may have other types than the rest.
  const extra =
    patterns.length > 0
      ? printRaw(here)
      : printType(others, extendName(name, "Value"), here);
  return { fields: spelt, extra };
}

function spellField(
  field: Field,
  name: string,
  place: string,
  here: TypesFile,
) {
  const { key, type, required, initial } = field;
  const value = printType(type, place, here);
  const scalar = findScalar(type, here);
  // Only a scalar can tell its initial value from a zero one.
  const sent = scalar && initial !== undefined ? initial : undefined;
  const { presence, declared } =
    !required && sent !== undefined
      ? { presence: "tag", declared: `${here.file.use(WIRE)}.Tag[${value}]` }
      : spellSlot(type, value, required, here);
  const isPlain = PLAIN_KEY.test(key);
  const json = (isPlain ? key : "") + (required ? "" : ",omitzero");
  return {
    name,
    value,
    presence,
    declared,
    tag: printTag({
      json: json || undefined,
      key: isPlain ? undefined : key,
      initial:
        scalar === "string" && sent ? (JSON.parse(sent) as string) : sent,
    }),
    fallback:
      field.default !== undefined &&
      printDefault(field.default, scalar, value, here),
  };
}

/** The type of a field or an item, which says in one of several ways that it is absent. */
function spellSlot(
  type: Type,
  value: string,
  required: boolean,
  here: TypesFile,
) {
  const { form, closesCycle } = findForm(type, here);
  if (required)
    return {
      presence: "always",
      declared: closesCycle && form === "value" ? `*${value}` : value,
    };
  if (form === "pointer")
    return {
      presence: "optional",
      declared: `${here.file.use(WIRE)}.Optional[${value}]`,
    };
  return form === "collection"
    ? { presence: "nil", declared: value }
    : { presence: "pointer", declared: `*${value}` };
}

function printDefault(
  json: JsonText,
  scalar: string | undefined,
  value: string,
  here: TypesFile,
): string {
  if (
    scalar &&
    scalar !== "string" &&
    !/^-?\d{16}|e/.test(json.replace(/true|false/, ""))
  )
    return json;
  if (scalar === "string") return printString(JSON.parse(json) as string);
  return `${here.file.use(WIRE)}.Default[${value}](${printJsonText(json)})`;
}

function spellEnum({ type, values }: Enum, name: string, here: TypesFile) {
  const underlying = chooseScalar(type, [], values);
  if (!underlying) return { kind: "alias", aliased: printRaw(here) };
  const constants = values.map((json) => {
    const word =
      type === "string"
        ? (JSON.parse(json) as string)
        : json.replace("-", "minus ").replace(".", " point ");
    const wanted = extendName(name, word);
    return {
      constant: here.claim(
        here.module,
        wanted === name ? `${name}Other` : wanted,
      ),
      literal: type === "string" ? printString(word) : json,
    };
  });
  return { underlying, constants };
}

function spellUnion({ members, tag }: Union, name: string, here: TypesFile) {
  const held = members.filter(({ type }) => type.kind !== "null");
  const claim = createScope(STRUCT_NAMES);
  const { file } = here;
  return {
    hasTag: tag !== undefined,
    nullable: held.length < members.length,
    members: held.map(({ type, jsonTypes, tagValues, check, ...member }) => {
      const own = claim(
        type.kind === "reference" &&
          member.name ===
            here.lookup(getDeclaration(type.id, here.declarations).definition)
              .name
          ? here.getName(type.id)
          : toGoName(member.name),
      );
      // A number beside other types is often an id, which a float could round.
      const value =
        type.kind === "number"
          ? `${file.use("encoding/json")}.Number`
          : printType(type, name + own, here);
      return {
        name: own,
        declared:
          findForm(type, here).form === "collection" ? value : `*${value}`,
        types:
          jsonTypes
            .map((each) => `${file.use(WIRE)}.Is${upperFirst(each)}`)
            .join(" | ") || "0",
        tagValues,
        check: check !== undefined && file.check(here.module, check),
      };
    }),
  };
}

/** A list or a map gets a type of its own, whose methods keep an empty one from becoming null. */
function spellAlias({ type, recursive }: Alias, name: string, here: TypesFile) {
  if (type.kind === "tuple" && !findUniformItem(type))
    return { kind: "tuple", items: spellItems(type, name, here) };
  const aliased = printType(type, name, here);
  const isDefined = recursive ?? ["list", "map", "tuple"].includes(type.kind);
  return {
    aliased,
    isDefined,
    hasMethods: isDefined && findForm(type, here).form !== "pointer",
  };
}

function spellItems(
  { items, required, rest }: Tuple,
  name: string,
  here: TypesFile,
) {
  const spelt = items.map((type, index) => {
    const own = `Item${index + 1}`;
    const { declared } = spellSlot(
      type,
      printType(type, name + own, here),
      index < required,
      here,
    );
    return {
      name: own,
      declared,
      item: index < required ? "required" : "optional",
    };
  });
  if (rest.kind === "never") return spelt;
  return [
    ...spelt,
    {
      name: "Rest",
      declared: `[]${printType(rest, `${name}Item`, here)}`,
      item: "rest",
    },
  ];
}

/** `place` is the name for a tuple, if the type has one in it. */
function printType(type: Type, place: string, here: TypesFile): string {
  switch (type.kind) {
    case "any":
    case "never":
      return printRaw(here);
    case "null":
      return `${here.file.use(WIRE)}.Null`;
    case "constant":
      return chooseScalar(type.type, [], [type.value]) ?? printRaw(here);
    case "reference":
      return here.file.type(type.id);
    case "nullable":
      return `*${printType(type.type, place, here)}`;
    case "list":
      return `[]${printType(type.items, `${place}Item`, here)}`;
    case "map":
      return `map[string]${printType(type.values, `${place}Value`, here)}`;
    case "tuple": {
      const item = findUniformItem(type);
      if (item) return `[]${printType(item, `${place}Item`, here)}`;
      const name = here.claim(here.module, place);
      here.tuples.push({ name, tuple: type });
      return name;
    }
    default:
      return chooseScalar(type.kind, type.limits) ?? printRaw(here);
  }
}

function printRaw({ file }: TypesFile): string {
  return `${file.use("encoding/json")}.RawMessage`;
}

/** A tuple whose items all have one type is a slice. */
function findUniformItem({ items, rest }: Tuple): Type | undefined {
  const all = rest.kind === "never" ? items : [...items, rest];
  const keys = all.map((each) =>
    JSON.stringify({ ...each, limits: undefined }),
  );
  return new Set(keys).size < 2 ? (all[0] ?? rest) : undefined;
}

/** The Go type for a scalar with these limits or constants. Undefined if none can hold the constants. */
function chooseScalar(
  type: ScalarType,
  limits: Limit[] = [],
  constants: JsonText[] = [],
): string | undefined {
  if (type !== "integer")
    return { boolean: "bool", number: "float64", string: "string" }[type];
  const values = constants.map(BigInt);
  if (
    !isUnsigned(limits) &&
    values.every((value) => value >= -INT64 && value < INT64)
  )
    return "int64";
  return values.every((value) => value >= 0 && value < 2n * INT64)
    ? "uint64"
    : undefined;
}

/** Follows aliases to what a type is, and says whether a reference on the way closes a cycle. */
export function resolveType(start: Type, { declarations }: EmitContext) {
  let found: Type | Declaration = start;
  let closesCycle = false;
  while (found.kind === "reference" || found.kind === "alias") {
    closesCycle ||= found.kind === "reference" && found.closesCycle === true;
    found =
      found.kind === "alias"
        ? found.type
        : getDeclaration(found.id, declarations);
  }
  return { found, closesCycle };
}

/** The built-in Go type that a type is, or that it is defined as. */
function findScalar(type: Type, here: TypesFile): string | undefined {
  const { found } = resolveType(type, here);
  if (found.kind === "enum") return chooseScalar(found.type, [], found.values);
  if (found.kind === "constant")
    return chooseScalar(found.type, [], [found.value]);
  const { kind } = found;
  return kind === "boolean" ||
    kind === "integer" ||
    kind === "number" ||
    kind === "string"
    ? chooseScalar(kind, found.limits)
    : undefined;
}

/** Nil means null in a pointer. It can mean absent in a collection, and raw JSON is one. A value has no nil. */
function findForm(type: Type, here: TypesFile) {
  const { found, closesCycle } = resolveType(type, here);
  const isValue =
    ["struct", "union", "null"].includes(found.kind) ||
    (found.kind === "tuple" && !findUniformItem(found)) ||
    findScalar(type, here) !== undefined;
  const form =
    found.kind === "nullable" ? "pointer" : isValue ? "value" : "collection";
  return { form, closesCycle };
}

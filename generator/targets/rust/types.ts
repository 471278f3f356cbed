import { cached } from "../../model/cached.js";
import { createNamer, nameAll } from "../../model/namer.js";
import type { OutputFile } from "../../output-file.js";
import {
  ANY,
  getDeclaration,
  listStructs,
  type Alias,
  type Declaration,
  type Enum,
  type Field,
  type JsonText,
  type Member,
  type Struct,
  type Union,
} from "../../plan/declarations/declarations.js";
import type { EmitContext } from "./context.js";
import { createFile } from "./file.js";
import { createScope, extendName, toSnakeName, toTypeName } from "./names.js";
import {
  holdsIntegers,
  isScalar,
  nameScalar,
  nameVariants,
  needsStruct,
  printOption,
  printType,
  printValue,
  resolveType,
  spellScalar,
  useSupport,
  useWire,
  type Tuple,
  type TypesFile,
} from "./spelling.js";
import { printJsonText, printString } from "./text.js";

// What each of the plan's declarations becomes in Rust.

/** An accessor of such a name would hide a method that every struct has. */
const METHODS =
  "clone default deserialize eq fmt into ne new serialize to_owned";

/** What a request's `_meta` starts with. A client replaces both as it sends the request. */
const REQUEST_META = new Map([
  ["io.modelcontextprotocol/protocolVersion", '"2026-07-28"'],
  ["io.modelcontextprotocol/clientCapabilities", "{}"],
]);

/** A list longer than this gets a line for each item. */
const LONGEST_LIST = 72;

/** `types.rs`: a type for each declaration of a module. */
export function emitTypes(module: string, context: EmitContext): OutputFile {
  const own = [...context.declarations.all.values()].filter(
    (each) => each.module === module,
  );
  const names = new Set(own.map(({ id }) => context.getName(id)));
  const path = `${context.getFolder(module)}/types.rs`;
  const claimConstant = createScope();
  const constants: object[] = [];
  const tuples: { name: string; tuple: Tuple }[] = [];
  const here: TypesFile = {
    ...context,
    file: createFile(path, context, names),
    nameConstant: cached((value: JsonText) => {
      const name = claimConstant(nameScalar(value));
      const { type, literal } = spellScalar(value);
      constants.push({ name, declared: type, literal });
      return `constant::${name}`;
    }),
    nameTuple(tuple, wanted) {
      const name = context.claim(module, wanted);
      tuples.push({ name, tuple });
      return name;
    },
  };
  const declarations: object[] = own.map((each) => ({
    ...each,
    name: context.getName(each.id),
    ...spellDeclaration(each, here),
  }));
  // The loop also reaches the tuples inside a tuple.
  for (const { name, tuple } of tuples) {
    const description = "An array whose items have types of their own.";
    declarations.push({ name, description, ...spellTuple(tuple, name, here) });
  }
  return here.file.render("types", { declarations, constants });
}

function spellDeclaration(declaration: Declaration, here: TypesFile): object {
  const name = here.getName(declaration.id);
  switch (declaration.kind) {
    case "struct":
      return spellStruct(declaration, name, here);
    case "enum":
      return spellEnum(declaration);
    case "union":
      return spellUnion(declaration, name, here);
    case "alias":
      return spellAlias(declaration, name, here);
  }
}

function spellStruct(struct: Struct, name: string, here: TypesFile) {
  const { patterns, others } = struct;
  const held = struct.fields.filter(({ type }) => type.kind !== "never");
  const vary = (wanted: string, attempt: number) =>
    `${wanted.replace(/^r#|_$/g, "")}_${attempt}`;
  // `extra` means the same in every struct, so a key of that name gives way.
  const names = nameAll(held, ({ key }) => key, toSnakeName, {
    taken: ["extra"],
    vary,
  });
  const claimAccessor = createNamer({ taken: METHODS.split(" "), vary });
  const fields = held.map((field) => {
    const own = names.get(field) ?? "";
    // A constant has nothing to be read.
    const fallback = field.constant === undefined ? field.default : undefined;
    return {
      ...field,
      ...spellField(field, own, extendName(name, field.key), here),
      ...(fallback !== undefined && spellDefault(field, fallback, here)),
      accessor: fallback !== undefined && claimAccessor(own),
    };
  });
  const parameters = fields.flatMap(({ parameter }) => parameter ?? []);
  // Keys that match a pattern may have other types than the rest.
  const values = patterns.length > 0 ? ANY : others;
  const derivesDefault = fields.every(({ isDefault }) => isDefault);
  return {
    fields,
    parameters: joinItems(parameters, "    "),
    derivesDefault,
    hasMethods: parameters.length > 0 || fields.some((each) => each.accessor),
    writesDefault: parameters.length === 0 && !derivesDefault,
    extra: values.kind !== "never" && {
      declared: printType({ kind: "map", values }, name, here),
      isWhole: holdsIntegers(values, here),
    },
  };
}

/** The plan's initial value, or else that of a request's `_meta` or of a key in it. */
function findInitial(field: Field, here: TypesFile): JsonText | undefined {
  const { key, type, required, initial } = field;
  const json = REQUEST_META.get(key) ?? (key === "_meta" ? "{}" : undefined);
  if (initial !== undefined || !required || !json) return initial;
  const found = resolveType(type, here);
  const isFilled = (inner: Field) =>
    key === "_meta" && REQUEST_META.has(inner.key) && findInitial(inner, here);
  const fits =
    json === "{}"
      ? found.kind === "struct" &&
        found.fields.every((each) => !each.required || isFilled(each))
      : found.kind === "string";
  return fits ? json : undefined;
}

function spellField(
  field: Field,
  name: string,
  place: string,
  here: TypesFile,
) {
  const { key, type, required, nullable } = field;
  const initial = findInitial(field, here);
  const { file } = here;
  const found = resolveType(type, here);
  const value = printType(type, place, here);
  const isConstant = found.kind === "constant";
  const isTag = isConstant && !required && initial !== undefined;
  const support = (item: string) => `${useSupport(here)}::${item}`;
  const option = (item: string) =>
    `${file.use("std::option", "Option")}::${item}`;

  const decoders = [
    ...(nullable && !required ? ["present"] : []),
    ...(holdsIntegers(type, here) ? ["whole"] : []),
  ];
  const decoder =
    decoders.length > 0
      ? `${useWire(here)}::${decoders.join("_")}`
      : // Without this, serde would take a missing field for null.
        found.kind === "nullable" && option("deserialize");
  const attributes = [
    name.replace(/^r#/, "") !== key && `rename = ${printString(key)}`,
    isTag && `default = "${support("Tag::absent")}"`,
    decoder && !required && "default",
    decoder && `deserialize_with = "${decoder}"`,
    !required &&
      `skip_serializing_if = "${isTag ? support("Tag::is_absent") : option("is_none")}"`,
  ].filter((each) => typeof each === "string");

  const isText = found.kind === "string";
  const isParameter = required && initial === undefined && !isConstant;
  function printInitialiser(): string {
    if (isParameter) return isText ? `${name}: ${name}.into()` : name;
    if (isTag) return `${name}: ${support("Tag::default()")}`;
    const json = isConstant && required ? found.value : initial;
    if (json === undefined)
      return `${name}: ${file.use("std::option::Option", "None")}`;
    const given =
      json === "{}" && field.initial === undefined
        ? `${file.use("std::default", "Default")}::default()`
        : printValue(json, type, here);
    return `${name}: ${required ? given : `${file.use("std::option::Option", "Some")}(${given})`}`;
  }

  const optional = () =>
    isTag ? `${support("Tag")}<${value}>` : printOption(value, here);
  const isDefault = isConstant || (!required && initial === undefined);
  return {
    name,
    value,
    declared: required ? value : optional(),
    attributes: joinItems(attributes, "    "),
    parameter: isParameter
      ? `${name}: ${isText ? `impl ${file.use("std::convert", "Into")}<${value}>` : value}`
      : undefined,
    isDefault,
    initialiser: printInitialiser(),
  };
}

/** How an accessor reads a field, and what it gives for an absent one. */
function spellDefault({ type }: Field, json: JsonText, here: TypesFile) {
  const { kind } = resolveType(type, here);
  if (kind === "string")
    return { reads: "text", fallback: spellScalar(json).literal };
  const fallback = printValue(json, type, here);
  const isCopy = isScalar(kind) || kind === "enum";
  const isDecoded = fallback.includes("decode_default");
  return { reads: isCopy && !isDecoded ? "copy" : "clone", fallback };
}

function spellEnum(declaration: Enum) {
  const names = nameVariants(declaration);
  const variants = declaration.values.map((json) => {
    const { type, literal } = spellScalar(json);
    const suffix = type === "&str" || type === "bool" ? "" : `_${type}`;
    return { name: names.get(json), literal: literal + suffix };
  });
  return { variants, isText: declaration.type === "string" };
}

function spellUnion({ members, tag }: Union, name: string, here: TypesFile) {
  const claim = createScope();
  // Two conversions from one type would conflict, and aliases can hide that.
  const listSource = ({ type }: Member) => {
    const found = resolveType(type, here);
    if (type.kind === "reference" && type.closesCycle) return [];
    if (found.kind === "struct" || found.kind === "enum")
      return type.kind === "reference" && type.id === found.id ? found.id : [];
    return isScalar(found.kind) ? found.kind : [];
  };
  const sources = members.flatMap(listSource);
  return {
    members: members.map((member) => {
      const { type, jsonTypes, tagValues, check } = member;
      const variant = claim(nameMember(member, here));
      const [source] = [listSource(member)].flat();
      const keys = listStructs(type, here.declarations)
        .flatMap(({ fields }) => fields)
        .map(({ key }) => printString(key));
      return {
        name: variant,
        value: printType(type, name + variant, here),
        isUnit: type.kind === "constant" || type.kind === "null",
        isWhole: holdsIntegers(type, here),
        converts:
          source !== undefined &&
          sources.indexOf(source) === sources.lastIndexOf(source),
        jsonTypes:
          jsonTypes
            .map((each) => `${useWire(here)}::${each.toUpperCase()}`)
            .join(" | ") || "0",
        hasTag:
          tag !== undefined &&
          tagValues?.map((json) => printTagTest(tag, json)).join(" || "),
        check: check !== undefined && printString(check),
        keys: check !== undefined && [...new Set(keys)].join(", "),
      };
    }),
  };
}

/** A member is named by its tag if it has just one, or else by its type. */
function nameMember({ name, type, tagValues = [] }: Member, here: TypesFile) {
  const [only, other] = tagValues;
  if (only?.startsWith('"') && other === undefined) return nameScalar(only);
  if (type.kind === "constant") return nameScalar(type.value);
  const isDefinition =
    type.kind === "reference" &&
    getDeclaration(type.id, here.declarations).path.length === 0;
  return isDefinition ? here.getName(type.id) : toTypeName(name);
}

/** A number is compared as a float, so that `1.0` is the tag `1`. */
function printTagTest(tag: string, json: JsonText): string {
  const given = `value[${printString(tag)}]`;
  if (json === "null") return `${given}.is_null()`;
  if (/^[[{]/.test(json))
    return `${given} == wire::decode_default::<serde_json::Value>(${printJsonText(json)})`;
  return `${given} == ${spellScalar(json).literal.replace(/^-?\d+$/, "$&.0")}`;
}

/** An alias cannot lead back to itself, so one that does is a struct around its type. */
function spellAlias({ type, recursive }: Alias, name: string, here: TypesFile) {
  if (type.kind === "tuple" && needsStruct(type))
    return spellTuple(type, name, here);
  return {
    aliased: printType(type, name, here),
    isWhole: recursive && holdsIntegers(type, here),
  };
}

function spellTuple(tuple: Tuple, name: string, here: TypesFile) {
  const items = tuple.items.map((type, index) => {
    const value = printType(type, `${name}Item${index + 1}`, here);
    const isRequired = index < tuple.required;
    return {
      name: `item${index + 1}`,
      declared: isRequired ? value : printOption(value, here),
      presence: isRequired ? "required" : "optional",
    };
  });
  if (tuple.rest.kind !== "never") {
    const declared = printType({ kind: "list", items: tuple.rest }, name, here);
    items.push({ name: "rest", declared, presence: "rest" });
  }
  return { kind: "tuple", items };
}

/** What stands between a pair of brackets, in a line with this indent. */
function joinItems(items: string[], indent: string): string {
  const line = items.join(", ");
  if (line.length <= LONGEST_LIST) return line;
  return `\n${items.map((item) => `${indent}    ${item},\n`).join("")}${indent}`;
}

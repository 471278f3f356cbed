import { cached } from "../../model/cached.js";
import { addDigits, nameAll } from "../../model/namer.js";
import {
  getDeclaration,
  listInnerTypes,
  type Declaration,
  type Enum,
  type JsonText,
  type ScalarType,
  type Type,
} from "../../plan/declarations/declarations.js";
import { INT64, isUnsigned } from "../../plan/declarations/fit.js";
import type { EmitContext } from "./context.js";
import type { RustFile } from "./file.js";
import { toTypeName } from "./names.js";
import { printJsonText, printString } from "./text.js";

// How the plan's types and values are spelt in Rust.

export type Tuple = Extract<Type, { kind: "tuple" }>;

export type TypesFile = EmitContext & {
  file: RustFile;
  /** The path to the unit struct that stands for a constant. */
  nameConstant: (value: JsonText) => string;
  /** Declares a struct for a tuple that no type of Rust's own fits, and gives its name. */
  nameTuple: (tuple: Tuple, wanted: string) => string;
};

/** The standard library implements its traits for tuples up to this length. */
const LONGEST_TUPLE = 12;

/** `place` is the name for a tuple, if the type has one in it. */
export function printType(type: Type, place: string, here: TypesFile): string {
  const { file } = here;
  const value = () => file.use("serde_json", "Value");
  const text = () => file.use("std::string", "String");
  const list = (item: Type) =>
    `${file.use("std::vec", "Vec")}<${printType(item, `${place}Item`, here)}>`;
  switch (type.kind) {
    case "any":
    case "never":
      return value();
    case "null":
      return "()";
    case "boolean":
      return "bool";
    case "string":
      return text();
    case "number":
      return `${useSupport(here)}::Number`;
    case "integer":
      return isUnsigned(type.limits) ? "u64" : "i64";
    case "constant":
      return here.nameConstant(type.value);
    case "reference":
      return type.closesCycle
        ? `${file.use("std::boxed", "Box")}<${file.type(type.id)}>`
        : file.type(type.id);
    case "nullable":
      return printOption(printType(type.type, place, here), here);
    case "list":
      return list(type.items);
    case "map": {
      const values = printType(type.values, `${place}Value`, here);
      return type.values.kind === "any"
        ? `${file.use("serde_json", "Map")}<${text()}, ${values}>`
        : `${file.use("std::collections", "BTreeMap")}<${text()}, ${values}>`;
    }
    case "tuple": {
      if (needsStruct(type)) return here.nameTuple(type, place);
      if (!isFixed(type)) return list(type.items[0] ?? type.rest);
      const items = type.items.map((item, index) =>
        printType(item, `${place}Item${index + 1}`, here),
      );
      return `(${items.join(", ")}${items.length === 1 ? "," : ""})`;
    }
  }
}

export function printOption(inner: string, { file }: TypesFile): string {
  return `${file.use("std::option", "Option")}<${inner}>`;
}

export function useSupport({ file }: TypesFile): string {
  return file.use("super::super", "mcpext");
}

export function useWire({ file }: TypesFile): string {
  return file.use("super::super::mcpext", "wire");
}

function isFixed({ items, required, rest }: Tuple): boolean {
  const hasEnd = rest.kind === "never" && required === items.length;
  return hasEnd && required > 0 && required <= LONGEST_TUPLE;
}

/** A tuple of one length is one of Rust's, and one whose items all have one type is a `Vec`. */
export function needsStruct(tuple: Tuple): boolean {
  const { items, rest } = tuple;
  const keys = (rest.kind === "never" ? items : [...items, rest]).map((each) =>
    JSON.stringify(each),
  );
  return !isFixed(tuple) && new Set(keys).size > 1;
}

/** Follows the aliases that are no types of their own. */
export function resolveType(
  type: Type,
  context: EmitContext,
): Exclude<Type, { kind: "reference" }> | Declaration {
  if (type.kind !== "reference") return type;
  const found = getDeclaration(type.id, context.declarations);
  return found.kind === "alias" && !found.recursive
    ? resolveType(found.type, context)
    : found;
}

/** Whether a type has an integer that no declaration of its own decodes. */
export function holdsIntegers(type: Type, context: EmitContext): boolean {
  const found = resolveType(type, context);
  if ("id" in found) return false;
  return (
    found.kind === "integer" ||
    listInnerTypes(found).some((inner) => holdsIntegers(inner, context))
  );
}

/** A boolean, a number or a string as a literal, with its type. serde_json reads an integer past 64 bits as a float. */
export function spellScalar(json: JsonText): { type: string; literal: string } {
  const value: unknown = JSON.parse(json);
  if (typeof value === "string")
    return { type: "&str", literal: printString(value) };
  if (typeof value !== "number") return { type: "bool", literal: json };
  const whole = /^-?\d+$/.test(json) ? BigInt(json) : undefined;
  if (whole !== undefined && whole >= -INT64 && whole < 2n * INT64)
    return { type: whole < INT64 ? "i64" : "u64", literal: `${whole}` };
  const finite = Math.max(-Number.MAX_VALUE, Math.min(value, Number.MAX_VALUE));
  return { type: "f64", literal: `${finite}`.replace(/^-?\d+$/, "$&.0") };
}

/** The name that a constant wants, as a variant or as a struct. */
export function nameScalar(json: JsonText): string {
  const value: unknown = JSON.parse(json);
  const words =
    typeof value === "string"
      ? value
      : json.replace(/^-/, "minus ").replace(".", " point ");
  const name = toTypeName(words);
  return name === "V" && !/v/i.test(words) ? "Unnamed" : name;
}

/** The variant for each of an enum's values. */
export const nameVariants = cached(({ values }: Enum) =>
  nameAll(values, (json) => json, nameScalar, { vary: addDigits }),
);

/** An expression for a value of a type. */
export function printValue(
  json: JsonText,
  type: Type,
  here: TypesFile,
): string {
  const found = resolveType(type, here);
  if (found.kind === "enum") {
    const variant = nameVariants(found).get(json);
    if (variant) return `${here.file.type(found.id)}::${variant}`;
  }
  if (found.kind === "nullable") {
    const variant = (name: string) =>
      here.file.use("std::option::Option", name);
    return json === "null"
      ? variant("None")
      : `${variant("Some")}(${printValue(json, found.type, here)})`;
  }
  if (found.kind === "list" && json === "[]")
    return `${here.file.use("std::vec", "Vec")}::new()`;
  if (found.kind === "constant")
    return type.kind === "constant"
      ? here.nameConstant(found.value)
      : `${here.file.use("std::default", "Default")}::default()`;
  if (isScalar(found.kind)) {
    const { type: spelt, literal } = spellScalar(json);
    if (found.kind === "string") return `${literal}.to_owned()`;
    if (found.kind === "number") {
      const suffix = /^-?\d{10}/.test(literal) ? `_${spelt}` : "";
      return `${useSupport(here)}::Number::from(${literal}${suffix})`;
    }
    const unsigned = found.kind === "integer" && isUnsigned(found.limits);
    if (spelt === "u64" ? unsigned : spelt !== "f64") return literal;
  }
  return `${useWire(here)}::decode_default(${printJsonText(json)})`;
}

export function isScalar(kind: string): kind is ScalarType {
  return ["boolean", "integer", "number", "string"].includes(kind);
}

import type { Module } from "../../../model/model.js";
import type { Annotations } from "../../../model/shape.js";
import type { OutputFile } from "../../../output-file.js";
import type { EmitContext } from "../context.js";
import { createFile, type PythonFile } from "../file.js";
import { BUILTIN_TYPES, isPythonName } from "../names.js";
import { needsFirst } from "../order.js";
import { docstring, indent, printString } from "../text.js";
import { createInheritance, type Inheritance } from "./bases.js";
import { annotated, deferredAliases, printType } from "./print.js";
import {
  membersOf,
  namedIn,
  type Alias,
  type Class,
  type ClassField,
  type Declaration,
} from "./type.js";

/** A subclass narrows a tag, which is sound as long as nobody assigns to it through the base. */
const ALLOW_NARROWING = "# pyright: reportIncompatibleVariableOverride=false";

/** `types.py`: a pydantic model or an alias for each definition. */
export function emitTypes(module: Module, context: EmitContext): OutputFile {
  const declarations = context.declarations.in(module);
  const inheritanceOf = createInheritance();
  const deferred = deferredAliases(declarations);
  const names = new Set(declarations.map(({ name }) => name));
  // A class starts with a capital, and the schema's own spelling is kept beside it.
  const spellings = module.definitions.filter(
    ({ name }) =>
      isPythonName(name) &&
      !names.has(name) &&
      !BUILTIN_TYPES.has(name) &&
      name !== "annotations",
  );
  const file = createFile(module, "types", context, [
    ...names,
    ...spellings.map(({ name }) => name),
  ]);

  // Python evaluates bases and aliases at once. The types of fields can wait, but read better above.
  const needs = (each: Declaration) =>
    each.kind === "class"
      ? inheritanceOf(each).bases
      : deferred.has(each)
        ? []
        : namedIn(each.type());
  const mentions = (each: Declaration) =>
    each.kind === "class"
      ? [...needs(each), ...each.fields().flatMap(({ type }) => namedIn(type))]
      : namedIn(each.type());
  const ordered = needsFirst(needsFirst(declarations, mentions), needs);

  const narrows = declarations.some((each) => {
    if (each.kind !== "class") return false;
    const { bases, own } = inheritanceOf(each);
    return bases.some((base) =>
      base.fields().some(({ key }) => own.some((field) => field.key === key)),
    );
  });
  const blocks = [
    ...(narrows ? [[ALLOW_NARROWING]] : []),
    ...ordered.map((each) =>
      each.kind === "class"
        ? classLines(each, inheritanceOf(each), file)
        : aliasLines(each, deferred.has(each), file),
    ),
    spellings.map(
      ({ id, name }) =>
        `${name}: ${file.from("typing", "TypeAlias")} = ${file.type(id)}`,
    ),
  ];
  return file.finish(
    `The types of ${module.name}.`,
    blocks.map((lines) => lines.join("\n")).join("\n\n"),
  );
}

function aliasLines(
  alias: Alias,
  isDeferred: boolean,
  file: PythonFile,
): string[] {
  const code = printType(alias.type(), file);
  const declared = (value: string) => [
    `${alias.name}: ${file.from("typing", "TypeAlias")} = ${value}`,
    ...documentation(alias.annotations),
  ];
  if (!isDeferred) return declared(code);
  // Pydantic needs `TypeAliasType`. Pyright refuses a recursive one, depending on which file it reads first.
  const quoted = printString(code);
  return [
    `if ${file.from("typing", "TYPE_CHECKING")}:`,
    ...indent(declared(quoted)),
    "else:",
    ...indent([
      `${alias.name} = ${file.from("typing_extensions", "TypeAliasType")}("${alias.name}", ${quoted})`,
    ]),
  ];
}

function classLines(
  declaration: Class,
  { bases, own }: Inheritance,
  file: PythonFile,
): string[] {
  const heading = [
    ...(bases.length > 0
      ? bases.map(({ module, name }) => file.generated(module, "types", name))
      : [file.runtime("wire", "WireModel")]),
    ...(declaration.closed ? ['extra="forbid"'] : []),
  ];
  const description = documentation(declaration.annotations);
  const fields = own.flatMap((field) => fieldLines(field, file));
  const gap = description.length > 0 && fields.length > 0 ? [""] : [];
  const body = [...description, ...gap, ...fields];
  return [
    `class ${declaration.name}(${heading.join(", ")}):`,
    ...indent(body.length > 0 ? body : ["pass"]),
  ];
}

/** The alias stands in the annotation, where it does not become the name of the constructor's parameter. */
function fieldLines(field: ClassField, file: PythonFile): string[] {
  const { name, key, type, required, nullable } = field;
  const showsNone = membersOf(type).some(
    ({ form }) => form === "None" || form === "Any",
  );
  const code =
    required || showsNone
      ? printType(type, file)
      : type.form === "Nothing"
        ? "None"
        : `${printType(type, file)}${nullable ? "" : " | None"}`;
  const marks = [
    ...(name === key
      ? []
      : [`${file.from("pydantic", "Field")}(alias=${printString(key)})`]),
    ...(nullable && !required ? [file.runtime("wire", "Nullable")] : []),
  ];
  const initial = field.initial ?? (required ? undefined : "None");
  return [
    `${name}: ${annotated(code, marks, file)}${initial ? ` = ${initial}` : ""}`,
    ...documentation(field),
  ];
}

function documentation({
  description,
  deprecated,
  limits = [],
  default: assumed,
  exactDefault,
}: Annotations): string[] {
  const notes = [
    ...limits.map(({ keyword, value, exact }) =>
      value === true ? keyword : `${keyword}: ${exact ?? value}`,
    ),
    ...(assumed === undefined
      ? []
      : [`default: ${exactDefault ?? JSON.stringify(assumed)}`]),
  ];
  return docstring(
    [description, deprecated && "Deprecated.", notes.join(", ")]
      .filter(Boolean)
      .join("\n\n"),
  );
}

import { findReachable } from "../../../model/collections.js";
import type { Module } from "../../../model/model.js";
import type { Annotations } from "../../../model/shape.js";
import type { OutputFile } from "../../../output-file.js";
import {
  findCycleBreakers,
  sortByNeeds,
} from "../../../plan/declarations/cycles.js";
import {
  getDeclaration,
  type Declaration,
  type Docs,
  type Type,
} from "../../../plan/declarations/declarations.js";
import type { Attribute, EmitContext } from "../context.js";
import { createFile, type PythonFile } from "../file.js";
import { BUILTIN_TYPES, isPythonName } from "../names.js";
import { printJson, printString } from "../text.js";
import { annotate, listNamed, printType } from "./annotations.js";
import { createInheritanceFinder, isClosed } from "./bases.js";

/** `types.py`: a pydantic model or an alias for each definition. */
export function emitTypes(module: Module, context: EmitContext): OutputFile {
  const { declarations, typeName, listAttributes } = context;
  const findInheritance = createInheritanceFinder(context);
  const listMentioned = (each: Declaration): Declaration[] =>
    each.kind === "struct"
      ? [
          ...findInheritance(each).bases,
          ...listAttributes(each).flatMap(({ type }) =>
            listNamed(type, declarations),
          ),
        ]
      : listNamed(each, declarations);
  const own = [
    ...findReachable(
      module.definitions.map(({ id }) => getDeclaration(id, declarations)),
      (each) => listMentioned(each).filter((d) => d.module === module.name),
    ),
  ];

  // Pyright needs the deferred aliases to be few, and a union is in more cycles than its members are.
  const aliases = own.filter(({ kind }) => kind !== "struct");
  const deferred = findCycleBreakers(
    [...aliases.filter(({ kind }) => kind === "union"), ...aliases],
    (each) => (each.kind === "struct" ? [] : listMentioned(each)),
  );
  // Python evaluates bases and aliases at once. The types of fields can wait, but read better above.
  const sorted = sortByNeeds(sortByNeeds(own, listMentioned), (each) => {
    if (each.kind === "struct") return findInheritance(each).bases;
    return deferred.has(each) ? [] : listMentioned(each);
  });

  const names = new Set(own.map(({ id }) => typeName(id)));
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
  const written = sorted.map((each) => {
    const common = {
      name: typeName(each.id),
      doc: describe(
        each,
        each.path.length ? undefined : context.lookup(each.id).shape,
      ),
    };
    if (each.kind !== "struct") {
      const annotation = printType(each, file, context);
      return { ...common, annotation, deferred: deferred.has(each) };
    }
    const { bases, own, overrides } = findInheritance(each);
    return {
      ...common,
      isClass: true,
      bases: bases.map(({ id }) => id),
      closed: isClosed(each),
      overrides,
      fields: own.map((field) => spellField(field, file, context)),
    };
  });
  return file.render("types", {
    name: module.name,
    overrides: written.some((each) => "overrides" in each && each.overrides),
    declarations: written,
    spellings,
  });
}

/** The alias stands in the annotation, where it does not become the name of the constructor's parameter. */
function spellField(field: Attribute, file: PythonFile, context: EmitContext) {
  const { name, key, required, nullable, initial } = field;
  const type: Type =
    required || nullable ? field.type : { kind: "nullable", type: field.type };
  const marks = [
    ...(name === key
      ? []
      : [`${file.from("pydantic", "Field")}(alias=${printString(key)})`]),
    ...(nullable && !required ? [file.runtime("wire", "Nullable")] : []),
  ];
  return {
    name,
    annotation: annotate(printType(type, file, context), marks, file),
    value: initial ? printJson(initial) : !required && "None",
    doc: describe(field, {
      limits:
        (field.type.kind === "nullable"
          ? field.type.type
          : field.type
        ).limits?.map(({ keyword, value }) => ({
          keyword,
          value: JSON.parse(value) as string,
        })) ?? [],
      ...(field.default && { default: null, exactDefault: field.default }),
    }),
  };
}

function describe(
  { description, deprecated }: Docs,
  { limits = [], default: assumed, exactDefault }: Annotations = {},
): string {
  const notes = [
    ...limits.map(({ keyword, value, exact }) =>
      value === true ? keyword : `${keyword}: ${exact ?? value}`,
    ),
    ...(assumed === undefined
      ? []
      : [`default: ${exactDefault ?? JSON.stringify(assumed)}`]),
  ];
  return [description, deprecated && "Deprecated.", notes.join(", ")]
    .filter(Boolean)
    .join("\n\n");
}

import type { Report } from "../../../diagnostics/report.js";
import { findReachable } from "../../../model/collections.js";
import type { Module } from "../../../model/model.js";
import type { OutputFile } from "../../../output-file.js";
import {
  findCycleBreakers,
  sortByNeeds,
} from "../../../plan/declarations/cycles.js";
import {
  getDeclaration,
  type Declaration,
  type JsonText,
  type Limit,
  type Type,
} from "../../../plan/declarations/declarations.js";
import type { Attribute, EmitContext } from "../context.js";
import { createFile, type PythonFile } from "../file.js";
import { BUILTIN_TYPES, isPythonName } from "../names.js";
import { printCall, printJson, printString } from "../text.js";
import { annotate, listNamed, printType } from "./annotations.js";
import { createInheritanceFinder, isClosed, toAttributeType } from "./bases.js";
import { isEnforced, spellLimits } from "./limits.js";

/** The runtime makes room for pydantic to build this many models in one recursion. */
const LONGEST_CHAIN = 250;

/** Refuses a definition from which the fields lead through too many models, one after another. */
export function reportLongChains(
  { declarations, lookup }: EmitContext,
  report: Report,
): void {
  const listNext = (each: Declaration) => listNamed(each, declarations);
  const lengths = new Map<Declaration, number>();
  for (const each of sortByNeeds([...declarations.all.values()], listNext)) {
    const length = listNext(each).reduce(
      (most, next) => Math.max(most, lengths.get(next) ?? 0),
      0,
    );
    lengths.set(each, length + 1);
    if (length < LONGEST_CHAIN) continue;
    const { name, at } = lookup(each.definition);
    report.error(
      at,
      `${JSON.stringify(name)} leads through more than ${LONGEST_CHAIN} types that each hold the next, which is more than pydantic can build.`,
      "Break the chain with an untyped field.",
    );
    return;
  }
}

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
    const common = { name: typeName(each.id), doc: describe(each) };
    if (each.kind !== "struct") {
      return {
        ...common,
        annotation: printType(each, file, context, module.name),
        ...(deferred.has(each) && { deferred: printType(each, file, context) }),
      };
    }
    const { bases, own, overrides } = findInheritance(each);
    return {
      ...common,
      isClass: true,
      bases: bases.map(({ id }) => id),
      closed: isClosed(each),
      overrides,
      fields: own.map((field) => spellField(field, file, context, module.name)),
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
function spellField(
  field: Attribute,
  file: PythonFile,
  context: EmitContext,
  home: string,
) {
  const { name, key, required, constant } = field;
  const type = toAttributeType(field);
  // The limits of the type itself join the field's marks, so that one `Annotated` holds both.
  const limited = removeNull(type);
  const { limits: _, ...bare } = limited;
  const outer = type.kind === "nullable" ? { ...type, type: bare } : bare;
  const marks = spellLimits(constant ? bare : limited, file);
  if (name !== key) marks.field.unshift(`alias=${printString(key)}`);
  const presence = findPresenceMark(field);
  if (presence) marks.others.push(file.runtime("wire", presence));
  const value = field.initial ?? field.default ?? (required ? "" : "null");
  return {
    name,
    annotation: annotate(printType(outer, file, context, home), marks, file),
    value: value && printDefault(value, file),
    doc: describe(field),
  };
}

/** What tells the runtime when a field is sent, where its default value alone does not. */
function findPresenceMark(field: Attribute): string | undefined {
  const { required, nullable, initial, constant } = field;
  if (!required && initial) return "OptionalTag";
  if (!required) return nullable ? "Nullable" : undefined;
  return initial && !constant?.startsWith('"') ? "AlwaysSent" : undefined;
}

/** Pydantic turns a default into models, tuples and integers only if it validates it. */
function printDefault(value: JsonText, file: PythonFile): string {
  if (!/^[[{]|^-?[\d.]+e/i.test(value)) return printJson(value);
  return printCall(file.from("pydantic", "Field"), [], {
    default: printJson(value),
    validate_default: "True",
  });
}

/** The description, and what the code does not show. */
function describe(subject: Declaration | Attribute): string {
  const notes = listUnshownLimits(subject).map(
    ({ keyword, value }) => `${keyword}: ${value.replaceAll('"', "")}`,
  );
  if ("path" in subject && subject.default)
    notes.push(`default: ${subject.default}`);
  const { description, deprecated } = subject;
  return [description, deprecated && "Deprecated.", notes.join(", ")]
    .filter(Boolean)
    .join("\n\n");
}

function listUnshownLimits(subject: Declaration | Attribute): Limit[] {
  if ("kind" in subject && subject.kind === "struct")
    return subject.limits ?? [];
  if (!("type" in subject) || typeof subject.type === "string") return [];
  const { limits = [] } = removeNull(subject.type);
  return limits.filter((limit) => !isEnforced(limit));
}

function removeNull(type: Type): Type {
  return type.kind === "nullable" ? type.type : type;
}

import { camelCase, constantCase, pascalCase } from "change-case";
import type { KnownMember } from "../../model/dispatch.js";
import {
  assignIdentifiers,
  toErrorTypeName,
  toTypeName as asTypeName,
  upperFirst,
} from "../../model/identifiers.js";
import type {
  DeclaredError,
  Model,
  Module,
  Notification,
} from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";

// The names of generated exports. They are a public contract.

/** Words that cannot name a type, and the names under which generated files import each other. */
const RESERVED = new Set(
  `abstract any arguments as asserts await bigint boolean break case catch class const continue debugger
  default delete do else enum eval export extends false finally for function globalThis if implements import
  in infer instanceof interface intrinsic keyof let never new null number object package private protected
  public readonly return static string super switch symbol this throw true try type typeof undefined unique
  unknown var void while with yield core types validators`.split(/\s+/),
);

const CASING = { mergeAmbiguousCharacters: true };

function lowerFirst(name: string): string {
  return name.replace(/^./u, (first) => first.toLowerCase());
}

/** A module's name may start with a digit. */
function toIdentifier(name: string): string {
  return /^\d/.test(name) ? `_${name}` : name;
}

/** A value that belongs to a module: `notesPlugin`, `notesClient`, `notesMethods`. */
export function nameModuleValue(
  module: Pick<Module, "name">,
  suffix: string,
): string {
  return toIdentifier(camelCase(module.name, CASING)) + suffix;
}

/** A type that belongs to a module: `NotesHandlers`, `NotesRequest`. */
export function nameModuleType(
  module: Pick<Module, "name">,
  suffix: string,
): string {
  return toIdentifier(pascalCase(module.name, CASING)) + suffix;
}

/** `NOTES_ID` */
export function nameIdConstant(module: Pick<Module, "name">): string {
  return `${toIdentifier(constantCase(module.name))}_ID`;
}

/** Gives the name of each definition's type. The names below are built on it. */
export function nameTypes(model: Model): (id: DefinitionId) => string {
  return assignIdentifiers(model, RESERVED);
}

/** `NoteSchema` */
export function nameValidator(typeName: string): string {
  return `${typeName}Schema`;
}

/** `isPendingNoteResult` */
export function nameGuard(typeName: string): string {
  return `is${upperFirst(typeName)}`;
}

/** `BlockText`, for the member of the open union `Block` whose tag is `text`. Its guard is named after that. */
export function nameMemberType(
  union: string,
  { values: [value] }: KnownMember,
): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return upperFirst(union) + asTypeName(text);
}

/** `isNoteLockedError` */
export function nameErrorGuard(error: DeclaredError): string {
  return nameGuard(toErrorTypeName(error.name));
}

/** `matchGetResult`, for the method whose short name is `get`. */
export function nameMatch(method: Pick<Notification, "name">): string {
  return `match${upperFirst(method.name)}Result`;
}

/** `noteLockedError` */
export function nameErrorConstructor(error: DeclaredError): string {
  return lowerFirst(toErrorTypeName(error.name));
}

/** What a file in `folder` calls another generated file: `types`, `core`, `coreValidators`, `notesTypes`. */
export function nameNamespace(
  module: string,
  file: string,
  folder: string,
): string {
  if (module === folder) return file;
  if (module === "core" && file === "types") return "core";
  return nameModuleValue({ name: module }, upperFirst(file));
}

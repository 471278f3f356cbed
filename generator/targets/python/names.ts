import { pascalCase, snakeCase } from "change-case";
import { cached } from "../../model/cached.js";
import {
  assignIdentifiers,
  toTypeName,
  upperFirst,
} from "../../model/identifiers.js";
import { findModule, listModules } from "../../model/lookup.js";
import type { Model, Module } from "../../model/model.js";
import { createNamer, nameAll } from "../../model/namer.js";
import type {
  DeclarationId,
  Declarations,
} from "../../plan/declarations/declarations.js";

// The names in generated Python. They are a public contract.

const splitWords = (text: string): ReadonlySet<string> =>
  new Set(text.split(/\s+/));

const KEYWORDS = splitWords(
  `False None True and as assert async await break class continue def del elif else except finally
  for from global if import in is lambda nonlocal not or pass raise return try while with yield`,
);

/** The builtins that annotations use. A field or an alias of that name would hide them. */
export const BUILTIN_TYPES = splitWords("bool dict float int list str tuple");

/** Python reads two identifiers as one if they are the same in this normal form. */
function keepIdentifierCharacters(text: string): string {
  return text.normalize("NFKC").replace(/\P{XID_Continue}/gu, "");
}

function startsIdentifier(text: string): boolean {
  return /^\p{XID_Start}/u.test(text);
}

export function isPythonName(text: string): boolean {
  return (
    startsIdentifier(text) &&
    keepIdentifierCharacters(text) === text &&
    !KEYWORDS.has(text)
  );
}

/** Any text as a name in snake case: `noteId` is `note_id`, `from` is `from_`, and `2fa` is `n_2fa`. */
export function toSnakeName(
  text: string,
  reserved?: ReadonlySet<string>,
): string {
  const name = keepIdentifierCharacters(snakeCase(text.normalize("NFKC")));
  if (name === "") return "unnamed";
  // A leading underscore would make it private, and pydantic takes no such field.
  if (!startsIdentifier(name)) return `n_${name}`;
  return KEYWORDS.has(name) || reserved?.has(name) ? `${name}_` : name;
}

/** An identifier as the name of a class or an alias. It starts with a capital, so no field hides it. */
export function toClassName(identifier: string): string {
  const name = upperFirst(
    keepIdentifierCharacters(identifier).replace(/^_+/, ""),
  );
  if (name === "") return "Unnamed";
  if (!startsIdentifier(name)) return `N${name}`;
  return KEYWORDS.has(name) ? `${name}_` : name;
}

/** Any text as a part of a class's name. */
function toClassNamePart(text: string): string {
  return keepIdentifierCharacters(toTypeName(text)).replace(/^_/, "");
}

/** Gives a name to each definition, unique in its module. */
function nameDefinitions(model: Model): (id: DeclarationId) => string {
  const getIdentifier = assignIdentifiers(model);
  const names = new Map(
    listModules(model).flatMap(({ definitions }) => [
      ...nameAll(
        definitions.map(({ id }) => id),
        getIdentifier,
        toClassName,
      ),
    ]),
  );
  return (id) => names.get(id) ?? id;
}

/** Names each definition, and each struct after its place in one. Python writes other types in place. */
export function nameTypes(
  model: Model,
  { all }: Declarations,
): (id: DeclarationId) => string {
  const nameDefinition = nameDefinitions(model);
  const getNamer = cached((module: string) =>
    createNamer({
      taken: findModule(model, module).definitions.map(({ id }) =>
        nameDefinition(id),
      ),
    }),
  );
  const names = new Map<DeclarationId, string>();
  for (const { kind, id, module, definition, path } of all.values()) {
    if (kind !== "struct" || path.length === 0) continue;
    const words = [nameDefinition(definition), ...path.map(toClassNamePart)];
    names.set(id, getNamer(module)(words.join("")));
  }
  return (id) => names.get(id) ?? nameDefinition(id);
}

/** What a model has beside its fields. */
const MODEL_ATTRIBUTES = splitWords(
  `construct copy dict from_orm from_wire json mro register parse_file parse_obj parse_raw schema schema_json self to_wire
  update_forward_refs validate model_computed_fields model_config model_construct model_copy model_dump
  model_dump_json model_extra model_fields model_fields_set model_json_schema model_parametrized_name
  model_post_init model_rebuild model_validate model_validate_json model_validate_strings`,
);

/** The attribute for each key of an object. `namespaces` are the imports that its annotations may use. */
export function nameFields(
  keys: string[],
  namespaces: string[],
): Map<string, string> {
  const reserved = new Set([
    ...MODEL_ATTRIBUTES,
    ...BUILTIN_TYPES,
    ...namespaces,
  ]);
  return nameAll(
    keys,
    (key) => key,
    (key) => toSnakeName(key, reserved),
  );
}

/** A module's package: `server_card`. */
export function toFolderName(module: string): string {
  return toSnakeName(module);
}

/** `NotesClient` */
export function toModuleClassName(
  module: Pick<Module, "name">,
  suffix: string,
): string {
  const prefix = pascalCase(module.name, { mergeAmbiguousCharacters: true });
  return toClassName(prefix + suffix);
}

/** `NOTES_ID` */
export function toModuleConstantName(
  module: Pick<Module, "name">,
  suffix: string,
): string {
  return toSnakeName(`${module.name} ${suffix}`).toUpperCase();
}

/** What another module calls one of a module's files: `core_types`. */
export function toNamespaceName(module: string, file: string): string {
  return toSnakeName(`${module} ${file}`);
}

import { camelCase } from "change-case";
import { listModules } from "./lookup.js";
import type { Definition, Model } from "./model.js";
import { addUnderscores, createNamer } from "./namer.js";
import type { DefinitionId } from "./schema.js";

// Names for code in any language. Each target adds its own reserved words.

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;

const PUNCTUATION: Record<string, string> = {
  "-": "Dash",
  ".": "Dot",
  " ": "Space",
  "/": "Slash",
  ":": "Colon",
  "<": "Of",
  "[": "List",
  ",": "And",
  "|": "Or",
  "+": "Plus",
  "*": "Star",
  "@": "At",
};

export function isIdentifier(name: string): boolean {
  return IDENTIFIER.test(name);
}

/** Any text as a type name: `tool-call` is `ToolCall`, `Page<User>` is `PageUser`, `2fa` is `_2fa`. */
export function toTypeName(text: string): string {
  const name = text
    .split(/[^\p{ID_Continue}$]+|_/u)
    .map(upperFirst)
    .join("");
  if (name === "") return "Unnamed";
  return isIdentifier(name) ? name : `_${name}`;
}

/** A declared error's name as a type name: `NOTE_LOCKED` is `NoteLockedError`. */
export function toErrorTypeName(name: string): string {
  const words = /\p{Ll}/u.test(name) ? name : name.toLowerCase();
  return toTypeName(words).replace(/(?<=.)Error$/, "") + "Error";
}

/**
 * Turns any text into a camel-case name: `open-link` is `openLink`. It is empty if the text
 * has no letter or digit.
 */
export function toCamelName(text: string): string {
  const name = camelCase(text, { mergeAmbiguousCharacters: true }).replace(
    /[^\p{ID_Continue}]/gu,
    "",
  );
  return name === "" || isIdentifier(name) ? name : `_${name}`;
}

/**
 * A definition keeps its name where it is an identifier and not reserved. Others are converted, and
 * where that collides, their punctuation is spelled out: `a-b` is `ADashB`
 * beside `AB`. The order of the definitions in the file plays no part.
 */
function assignModuleIdentifiers(
  definitions: Definition[],
  reserved: ReadonlySet<string> = new Set(),
): Map<DefinitionId, string> {
  const identifiers = new Map<DefinitionId, string>();
  // `note` and `Note` collide, because both would give the longer name `isNote`.
  const claim = createNamer({ vary: addUnderscores, fold: upperFirst });
  const keeps = ({ name }: Definition) =>
    isIdentifier(name) && !reserved.has(name);
  const rank = (definition: Definition) =>
    (definition.origin === "declared" ? 0 : 2) + (keeps(definition) ? 0 : 1);
  const ordered = definitions.toSorted(
    (a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1),
  );
  for (const definition of ordered) {
    const { name } = definition;
    const spellings = keeps(definition) ? [name] : listConversions(name);
    identifiers.set(definition.id, claim(...spellings));
  }
  return identifiers;
}

/** The type names that a text could have, best first. */
function listConversions(text: string): string[] {
  // Bundlers key each definition by the URL that it came from.
  const file = /^https?:\/\/.*\/([^/]+?)(\.json)?$/.exec(text)?.[1];
  const spelledOut = text.replace(/\W/g, (mark) =>
    PUNCTUATION[mark] ? ` ${PUNCTUATION[mark]} ` : mark,
  );
  return (file ? [file, text] : [text, spelledOut]).map(toTypeName);
}

/** Gives each definition of a model an identifier that is unique in its module. */
export function assignIdentifiers(
  model: Model,
  reserved?: ReadonlySet<string>,
): (id: DefinitionId) => string {
  const identifiers = new Map(
    listModules(model).flatMap(({ definitions }) => [
      ...assignModuleIdentifiers(definitions, reserved),
    ]),
  );
  return (id) => identifiers.get(id) ?? id;
}

/** Capitalises a name for use inside a longer one, as `note` is in `isNote`. */
export function upperFirst(name: string): string {
  return name.replace(/^./u, (first) => first.toUpperCase());
}

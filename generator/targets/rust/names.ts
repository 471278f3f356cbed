import { split } from "change-case";
import { upperFirst } from "../../model/identifiers.js";
import { listModules } from "../../model/lookup.js";
import type { Model } from "../../model/model.js";
import {
  addDigits,
  createNamer,
  nameAll,
  type Namer,
} from "../../model/namer.js";
import type { TypeStyle } from "../shared/declaration-names.js";

// The names in generated Rust. They are a public contract.

const splitWords = (text: string) => text.split(/\s+/);

const KEYWORDS = new Set(
  splitWords(`abstract as async await become box break const continue do dyn else enum extern false final fn for gen
  if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type typeof
  unsafe unsized use virtual where while yield`),
);

/** These keywords cannot be written as raw identifiers. */
const PATH_KEYWORDS = new Set(splitWords("crate self super"));

/** A folder of such a name is special to Cargo, or would hide what the generated code names. */
const SPECIAL_FOLDERS = splitWords(
  "benches bool constant examples mcpext serde serde_json src std str target tests wire",
);

/** Rust compares identifiers after normalising them, so two spellings of a letter must not pass for two names. */
function keepLetters(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/[^\p{L}\p{Nd}]|\P{XID_Continue}/gu, "");
}

function listWords(texts: string[]): string[] {
  return texts.flatMap((text) => split(text.normalize("NFKC")));
}

/** An identifier as the name of a type or a variant. One that cannot start with a letter gets a V. */
function toCapitalised(identifier: string): string {
  const name = keepLetters(identifier.split("_").map(upperFirst).join(""));
  if (name === "Self") return "Self_";
  return /^\p{XID_Start}/u.test(name) ? name : `V${name}`;
}

/** Any words as the name of a type or a variant: `tools/call` is `ToolsCall`. */
export function toTypeName(...words: string[]): string {
  return extendName("", ...words);
}

/** A name that starts with another, which stays as it is. */
export function extendName(name: string, ...words: string[]): string {
  const parts = listWords(words).map((word) =>
    upperFirst(word === word.toUpperCase() ? word.toLowerCase() : word),
  );
  return toCapitalised(name + parts.join(""));
}

/** Any words as the name of a field or a function: `noteId` is `note_id`, and `type` is `r#type`. */
export function toSnakeName(...words: string[]): string {
  const name = listWords(words)
    .map((word) => keepLetters(word.toLowerCase()))
    .filter(Boolean)
    .join("_");
  if (name === "") return "unnamed";
  if (PATH_KEYWORDS.has(name)) return `${name}_`;
  if (KEYWORDS.has(name)) return `r#${name}`;
  return /^\p{XID_Start}/u.test(name) ? name : `_${name}`;
}

/** A scope for the names of types or variants. */
export function createScope(taken: Iterable<string> = []): Namer {
  return createNamer({ taken, vary: addDigits });
}

/** Each module's name in Rust, which is also its folder: `server-card` is `server_card`. It may hold only ASCII. */
export function nameModules(model: Model): (module: string) => string {
  const toFolder = (module: string) => {
    const name = toSnakeName(module)
      .replace(/^r#|_$/g, "")
      .replace(/^_/, "ext_")
      .replace(
        /\W/gu,
        (letter) => `u${letter.codePointAt(0)?.toString(16) ?? ""}`,
      );
    const isReserved =
      KEYWORDS.has(name) ||
      PATH_KEYWORDS.has(name) ||
      SPECIAL_FOLDERS.includes(name);
    return isReserved ? `${name}_ext` : name;
  };
  const modules = listModules(model).map(({ name }) => name);
  const names = nameAll(modules, (name) => name, toFolder);
  return (module) => names.get(module) ?? module;
}

export const TYPE_STYLE: TypeStyle = {
  spell: toCapitalised,
  extend: extendName,
  taken: [],
};

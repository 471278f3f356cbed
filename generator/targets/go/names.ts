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

// The names in generated Go. They are a public contract.

const splitWords = (text: string) => text.split(/\s+/);

const INITIALISMS = new Set(
  splitWords(`ACL API ASCII CPU CSP CSS DNS EOF GUID HTML HTTP HTTPS ID IP JSON JSONRPC JWT MCP MIME OS RAM RPC SDK
  SHA SMTP SQL SSE SSH TCP TLS TTL UDP UI UID URI URL UTF8 UUID VM XML`),
);

const KEYWORDS =
  splitWords(`break case chan const continue default defer else fallthrough for func go goto if
  import interface map package range return select struct switch type var`);

/** A package of such a name is special to Go's tools, or is the support code. */
const SPECIAL_PACKAGES = splitWords(
  "documentation init internal main mcpext testdata vendor",
);

/** An import must not hide these: what Go declares itself, and the variables of the templates. */
export const LOCAL_NAMES =
  splitWords(`any append bool byte error false float64 int int64 len make new nil string
  true uint64 accept added client ctx data definition err filter find handlers message narrowed notification opened
  option options outcome params plugin sender server session settings to v value`);

/** `go vet` expects a certain signature of a method with one of these names. */
export const VETTED_METHODS =
  splitWords(`GobDecode GobEncode MarshalJSON MarshalXML ReadByte ReadRune UnmarshalJSON
  UnmarshalXML UnreadByte UnreadRune WriteByte`);

/** An identifier as an exported name. One that cannot start with a capital gets an X. */
function toExported(identifier: string): string {
  const name = upperFirst(
    identifier.replace(/[^\p{L}\p{Nd}_]/gu, "").replace(/^_+/, ""),
  );
  return /^\p{Lu}/u.test(name) ? name : `X${name}`;
}

/** Any words as a part of a name: `noteId` is `NoteID`, and `uris` is `URIs`. */
function joinWords(words: string[]): string {
  return words
    .flatMap(split)
    .map((word) => {
      const upper = word.toUpperCase();
      if (INITIALISMS.has(upper)) return upper;
      if (word.endsWith("s") && INITIALISMS.has(upper.slice(0, -1)))
        return `${upper.slice(0, -1)}s`;
      return upperFirst(word === upper ? word.toLowerCase() : word);
    })
    .join("");
}

/** Any words as an exported name. */
export function toGoName(...words: string[]): string {
  return toExported(joinWords(words));
}

/** A name that starts with another, which stays as it is. */
export function extendName(name: string, ...words: string[]): string {
  return toExported(name + joinWords(words));
}

export function createScope(taken: Iterable<string> = []): Namer {
  return createNamer({ taken, vary: addDigits });
}

/**
 * Names all the items of a scope at once, so that their order plays no part. Items that would share a name
 * keep their own spellings and none gets that name, so that code which used it cannot come to mean another item.
 */
export function nameMembers<Item>(
  items: Item[],
  getSpelling: (item: Item) => string,
  taken: string[],
): Map<Item, string> {
  const counts = new Map<string, number>();
  for (const name of items.map((item) => toGoName(getSpelling(item))))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  const toName = (spelling: string) => {
    const name = toGoName(spelling);
    if (counts.get(name) === 1) return name;
    const own = toExported(spelling.replaceAll("-", "_"));
    return own === name ? `${name}_` : own;
  };
  return nameAll(items, getSpelling, toName, { taken, vary: addDigits });
}

/** Each module's package: `server-card` is `servercard`. An import path may hold only ASCII. */
export function namePackages(model: Model): (module: string) => string {
  const toPackage = (name: string) => {
    const letters = name
      .toLowerCase()
      .replace(/[^\p{L}\p{Nd}]/gu, "")
      .replace(
        /[^a-z\d]/gu,
        (letter) => `u${letter.codePointAt(0)?.toString(16) ?? ""}`,
      );
    const isUsable = ![...KEYWORDS, ...SPECIAL_PACKAGES].includes(letters);
    return (
      (/^\d/.test(letters) ? `ext${letters}` : letters) +
      (isUsable ? "" : "ext")
    );
  };
  const modules = listModules(model).map(({ name }) => name);
  const names = nameAll(modules, (name) => name, toPackage, {
    vary: addDigits,
  });
  return (module) => names.get(module) ?? module;
}

export const TYPE_STYLE: TypeStyle = {
  spell: toExported,
  extend: extendName,
  taken: ["Validate"],
};

import { printParseErrorCode, visit } from "jsonc-parser";
import { Unreadable, type Tree } from "./tree.js";

type Code = ReturnType<typeof printParseErrorCode>;

const EXPECTED: Partial<Record<Code, string>> = {
  PropertyNameExpected: "a key in double quotes",
  ValueExpected: "a value",
  ColonExpected: "a colon",
  CommaExpected: "a comma",
  CloseBraceExpected: 'a closing "}"',
  CloseBracketExpected: 'a closing "]"',
  EndOfFileExpected: "the end of the file",
};

const CAUSES: Partial<Record<Code, [cause: string, fix?: string]>> = {
  UnexpectedEndOfComment: ["this comment is never closed"],
  UnexpectedEndOfString: ["this string does not end on its line"],
  UnexpectedEndOfNumber: ["this number is incomplete"],
  InvalidUnicode: ["this string has a \\u without four hexadecimal digits"],
  InvalidEscapeCharacter: [
    "this string has an unknown escape",
    "Write a backslash as \\\\.",
  ],
  InvalidCharacter: [
    "this string holds a control character",
    "Write a tab as \\t.",
  ],
};

/** Reads JSON, with or without comments and trailing commas. */
export function parseJson(text: string, tree: Tree): void {
  visit(
    text,
    {
      onObjectBegin: (offset) => tree.open({}, offset),
      onArrayBegin: (offset) => tree.open([], offset),
      onObjectEnd: () => tree.close(),
      onArrayEnd: () => tree.close(),
      onObjectProperty: (name, offset) => tree.key(name, offset),
      onLiteralValue: (
        value: null | boolean | number | string,
        offset,
        length,
      ) =>
        typeof value === "number"
          ? tree.number(value, text.slice(offset, offset + length), offset)
          : tree.scalar(value, offset),
      // Later errors mostly result from the first, so only that is reported.
      onError(error, offset, length) {
        const token = text.slice(offset, offset + Math.min(length, 30));
        const [cause, fix] = explain(printParseErrorCode(error), token);
        throw new Unreadable(offset, `Invalid JSON: ${cause}.`, fix);
      },
    },
    { allowTrailingComma: true },
  );
}

function explain(code: Code, token: string): [cause: string, fix?: string] {
  const expected = EXPECTED[code];
  if (expected) {
    const found = token ? `found ${spellInvisible(token)}` : "the file ends";
    return [`expected ${expected}, but ${found}`];
  }
  return (
    CAUSES[code] ?? [
      `unexpected ${spellInvisible(token)}`,
      "Keys and text take straight double quotes, and the only bare words are true, false and null. A YAML file's name must end in .yaml or .yml.",
    ]
  );
}

/** Names the characters that a terminal would not show, such as a no-break space. */
export function spellInvisible(token: string): string {
  return token.replace(/(?! )[\p{C}\p{Z}]/gu, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });
}

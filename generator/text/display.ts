/** Controls, line separators and direction marks: they end comments and literals, move a cursor, or hide text. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Writes each unprintable character as its JSON escape. */
export function makePrintable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) =>
      `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Cuts a text that is longer than `length`, and ends it with an ellipsis. A surrogate pair is never split. */
export function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length).replace(/\p{Cs}$/u, "")}…`;
}

/** Shortens another program's text to one line of a report. */
export function excerpt(text: string, length = 160): string {
  return truncate(text.trim().replace(/\s+/g, " "), length);
}

/** Quotes a value in a message, as JSON. */
export function preview(value: unknown, length = 80): string {
  return truncate(JSON.stringify(value), length);
}

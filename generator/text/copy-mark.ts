import type { JsonValue } from "../model/json.js";

// The `$comment` by which a published schema says that a definition is a copy.
// Published schemas are read back, so its wording is a stored format.

/** `input` is `core`, the identifier of an extension, or the name of a document. */
type Original = { input: string; name: string };

export function printCopyMark({ input, name }: Original): string {
  return `Copied from ${input}: ${name}`;
}

export function parseCopyMark(
  comment: JsonValue | undefined,
): Original | undefined {
  if (typeof comment !== "string") return undefined;
  const [, input, name] = /^Copied from (\S+): (.*)$/s.exec(comment) ?? [];
  return input && name !== undefined ? { input, name } : undefined;
}

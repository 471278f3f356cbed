import { relative } from "node:path";
import type { Formatter } from "../format/formatter.js";
import { findKind } from "../load/disk.js";
import { decode } from "../load/document.js";
import { readContent, type Reader } from "../load/reader.js";
import type { HandlerFile } from "../targets/target.js";
import type { Edit } from "../write/user-file.js";

/** An edit to a handler file, with the wire names of the methods that gain a stub. */
export type HandlerEdit = Edit & { methods: string[] };

/** Finds the stubs that a handler file lacks. Writes nothing. */
export async function findHandlerEdit(
  handlers: HandlerFile,
  reader: Reader,
  format: Formatter,
): Promise<HandlerEdit | undefined> {
  const { file } = handlers;
  const label = relative(reader.cwd, file);
  let before: string | undefined;
  if (findKind(file)) {
    const content = readContent(reader, file);
    if (!content || decode(content, reader.report) === undefined) return;
    // `decode` drops a byte-order mark, and the edit must keep every byte.
    before = Buffer.from(content.bytes).toString();
  }
  const added = await handlers.addStubs({
    text: before,
    label,
    format: (path, text, how) =>
      format(path, text, { ...how, isHandlerFile: true }),
  });
  return (
    added && { file, label, before, after: added.text, methods: added.methods }
  );
}

import type { Report } from "../../../diagnostics/report.js";
import { emitHandlers, nameHandlers } from "./stubs.js";
import type { Service } from "../../../plan/service.js";
import type { HandlerFile, PresentHandlers } from "../../target.js";
import {
  listAllMembers,
  nameFailure,
  findHandlers,
  parseHandlers,
  findSyntaxError,
  listWrittenMembers,
} from "./find.js";
import { insertStubs } from "./insert.js";

/** What an extension's handler file must hold. */
type RequiredHandlers = {
  service: Service;
  file: string;
  /** How the file imports the module's `server.ts`. */
  server: string;
};

/** `insertStubs` takes stubs in this layout, and fits them to the file's own. */
const STUB_LAYOUT = { useTabs: false, tabWidth: 2, endOfLine: "lf" };

/** Adds a stub for each method that has no handler, and reports the handlers whose method has gone. */
export async function addStubs(
  { service, file, server }: RequiredHandlers,
  { text, label, format }: PresentHandlers,
  report: Report,
): ReturnType<HandlerFile["addStubs"]> {
  const methods = service.calls;
  if (text === undefined) {
    if (methods.length === 0) return undefined;
    return {
      text: await format(file, emitHandlers(service, methods, server)),
      methods: methods.map(({ method }) => method),
    };
  }

  const source = parseHandlers(file, text);
  const at = (offset: number) => ({
    file: label,
    ...source.getLineAndColumnAtPos(offset),
  });
  const error = findSyntaxError(source);
  if (error) {
    report.error(
      at(error.offset),
      `This handler file does not parse: ${error.cause}`,
    );
    return undefined;
  }
  const names = nameHandlers(service);
  const handlers = findHandlers(source, names);
  if (!handlers) {
    report.warn(
      at(0),
      `No object here holds the handlers of ${service.name}, so no stub can be added.`,
      `Give their object literal the type ${names.typeName}, or the name ${names.valueName}.`,
    );
    return undefined;
  }

  const written = listWrittenMembers(handlers);
  for (const [name, node] of written) {
    if (methods.some((method) => method.name === name)) continue;
    report.warn(
      at(node.getStart()),
      `The handler "${name}" is an orphan: ${service.name} has no such method.`,
      "Delete it, or move its code to the method that replaces it.",
    );
  }

  if (methods.every(({ name }) => written.has(name))) return undefined;
  // The rest may be spread in from other files.
  const present = listAllMembers(handlers);
  if (!present) {
    report.warn(
      at(handlers.getStart()),
      "The types do not say which handlers this object has, so no stub can be added.",
      "Give each spread or computed key an exact type.",
    );
    return undefined;
  }
  const added = methods.filter(({ name }) => !present.includes(name));
  if (added.length === 0) return undefined;

  const { local, isImported } = nameFailure(source);
  const stubs = parseHandlers(
    file,
    await format(file, emitHandlers(service, added, server, local), {
      overrides: STUB_LAYOUT,
    }),
  );
  return {
    text: insertStubs(text, handlers, stubs, !isImported),
    methods: added.map(({ method }) => method),
  };
}

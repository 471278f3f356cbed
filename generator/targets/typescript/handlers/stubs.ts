import type { Method, Module } from "../../../model/model.js";
import { moduleTypeName, moduleValueName } from "../names.js";
import { render } from "../../../text/template.js";
import { docComment, propertyKey, stringLiteral } from "../text.js";

/** The runtime's error for a stub, which every `server.ts` exports. */
export const FAILURE = "notImplemented";

/** The names by which a handler file holds an extension's handlers. */
export function handlerNames(module: Module) {
  return {
    typeName: moduleTypeName(module, "Handlers"),
    valueName: moduleValueName(module, "Handlers"),
  };
}

/**
 * The text of a handler file with a stub for each of `methods`. `server` is
 * how it imports the module's `server.ts`, and `local` is its name for `FAILURE`.
 */
export function emitHandlers(
  module: Module,
  methods: Method[],
  server: string,
  local = FAILURE,
): string {
  const { typeName, valueName } = handlerNames(module);
  return render("typescript/handlers.ts", {
    valueName,
    // A name that starts with a digit, or in a script without case, is the same for both.
    type:
      typeName === valueName
        ? { local: "Handlers", imported: `${typeName} as Handlers` }
        : { local: typeName, imported: typeName },
    server: stringLiteral(server),
    failure: {
      local,
      imported: local === FAILURE ? local : `${FAILURE} as ${local}`,
    },
    stubs: methods.map(({ description, name, method }) => ({
      comment: docComment(description).replace(/^(?=.)/gm, "  "),
      key: propertyKey(name),
      method: stringLiteral(method),
    })),
  });
}

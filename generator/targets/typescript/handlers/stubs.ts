import type { Operation, Service } from "../../../plan/service.js";
import { nameModuleType, nameModuleValue } from "../names.js";
import { render } from "../../../text/template.js";
import { printDocComment, printKey, printString } from "../text.js";

/** The runtime's error for a stub, which every `server.ts` exports. */
export const FAILURE = "notImplemented";

/** The names by which a handler file holds an extension's handlers. */
export function nameHandlers(service: Service) {
  return {
    typeName: nameModuleType(service, "Handlers"),
    valueName: nameModuleValue(service, "Handlers"),
  };
}

/**
 * The text of a handler file with a stub for each of `methods`. `server` is
 * how it imports the module's `server.ts`, and `local` is its name for `FAILURE`.
 */
export function emitHandlers(
  service: Service,
  methods: Operation[],
  server: string,
  local = FAILURE,
): string {
  const { typeName, valueName } = nameHandlers(service);
  return render(
    "typescript/handlers.ts",
    {
      valueName,
      // A name that starts with a digit, or in a script without case, is the same for both.
      type:
        typeName === valueName
          ? { local: "Handlers", imported: `${typeName} as Handlers` }
          : { local: typeName, imported: typeName },
      server: printString(server),
      failure: {
        local,
        imported: local === FAILURE ? local : `${FAILURE} as ${local}`,
      },
      methods,
    },
    {
      helpers: { key: printKey, string: printString },
      blocks: { doc: printDocComment },
    },
  );
}

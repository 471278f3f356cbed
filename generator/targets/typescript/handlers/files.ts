import { resolve, sep } from "node:path";
import type { Report } from "../../../diagnostics/report.js";
import { filterBySender } from "../../../model/lookup.js";
import type { HandlerFile, ModuleKit } from "../../target.js";
import type { EmitContext } from "../context.js";
import { isServed } from "../hosts.js";
import { specifier } from "../imports.js";

/** A handler file for each extension that has a plugin, unless its kit supplies the handlers. */
export function handlerFiles(
  { handlers, out }: { handlers: string; out: string },
  kits: ModuleKit[],
  context: EmitContext,
  report: Report,
): HandlerFile[] {
  return context.model.modules
    .filter((module) => isServed(module, context))
    .filter(
      ({ name }) =>
        !kits.some((kit) => kit.module === name && kit.suppliesHandlers),
    )
    .map((module) => {
      const file = resolve(handlers, `${module.name}.ts`);
      const server = specifier(
        file.replaceAll(sep, "/"),
        resolve(out, module.name, "server.ts").replaceAll(sep, "/"),
        context,
      );
      const methods = filterBySender(module.methods, "client");
      return {
        file,
        // Only this needs ts-morph, which takes longer to load than a small run.
        async addStubs(present) {
          const { addStubs } = await import("./update.js");
          return addStubs({ module, methods, file, server }, present, report);
        },
      };
    });
}

import { resolve, sep } from "node:path";
import type { Report } from "../../../diagnostics/report.js";
import type { Service } from "../../../plan/service.js";
import type { HandlerFile, ModuleKit } from "../../target.js";
import type { EmitContext } from "../context.js";
import { toSpecifier } from "../file.js";

/** A handler file for each extension that has a plugin, unless its kit supplies the handlers. */
export function listHandlerFiles(
  { handlers, out }: { handlers: string; out: string },
  services: Service[],
  kits: ModuleKit[],
  context: EmitContext,
  report: Report,
): HandlerFile[] {
  return services
    .filter(({ isServed }) => isServed)
    .filter(
      ({ name }) =>
        !kits.some((kit) => kit.module === name && kit.suppliesHandlers),
    )
    .map((service) => {
      const file = resolve(handlers, `${service.name}.ts`);
      const server = toSpecifier(
        file.replaceAll(sep, "/"),
        resolve(out, service.name, "server.ts").replaceAll(sep, "/"),
        context,
      );
      return {
        file,
        // Only this needs ts-morph, which takes longer to load than a small run.
        async addStubs(present) {
          const { addStubs } = await import("./update.js");
          return addStubs({ service, file, server }, present, report);
        },
      };
    });
}

import type { Module } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { EmitContext, OutputFile } from "./context.js";
import { createImports, specifier } from "./imports.js";
import type { FileContext } from "./messages.js";
import { moduleTypeName, moduleValueName } from "./names.js";
import { render } from "../../text/template.js";
import { commentText, stringLiteral } from "./text.js";

/**
 * Renders `server.ts` or `client.ts` from the template of that name. The file passes on
 * the exports of `entry`, a runtime file, and the extension's helpers for `_meta` keys and added fields.
 */
export function emitBinding(
  side: "server" | "client",
  entry: string,
  module: Module,
  context: EmitContext,
  dataFor: (file: FileContext) => object,
): OutputFile {
  const path = `${module.name}/${side}.ts`;
  const imports = createImports(path, context);
  const from = (file: string) =>
    stringLiteral(specifier(path, `${file}.ts`, context));
  const settingsType = (id: DefinitionId | undefined) =>
    id ? imports.type(id) : imports.runtime("extension", "Fields");
  const data = {
    id: commentText(module.id ?? ""),
    value: moduleValueName(module, ""),
    Type: moduleTypeName(module, ""),
    extension: imports.generated(
      module.name,
      "methods",
      moduleValueName(module, "Extension"),
    ),
    serverSettings: settingsType(module.settings.server),
    clientSettings: settingsType(module.settings.client),
    ...dataFor({ ...context, imports }),
  };
  // In a template, {{runtime "FILE" "NAME"}} imports a name and writes it.
  const body = render(`typescript/${side}.ts`, data, {
    runtime: imports.runtime,
  });
  const helpers = [
    ...(module.meta.length > 0 ? ["Meta"] : []),
    ...(module.fields.length > 0 &&
    (side === "client" || context.host === "sdk")
      ? ["Fields"]
      : []),
  ].map((suffix) => moduleValueName(module, suffix));
  const passedOn = [
    `export * from ${from(`runtime/${entry}`)};\n`,
    helpers.length > 0
      ? `export { ${helpers.join(", ")} } from ${from(`${module.name}/methods`)};\n`
      : "",
  ];
  return { path, text: `${imports.print()}${passedOn.join("")}\n${body}` };
}

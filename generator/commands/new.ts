import { join, relative, resolve, sep } from "node:path";
import { refuse } from "../diagnostics/report.js";
import { SCHEMA_FILES, type SourceForm } from "../load/forms.js";
import { SCHEMAS } from "../load/inputs.js";
import { checkName } from "../load/naming.js";
import { renderFiles } from "../scaffold/render.js";
import { nameModuleType } from "../targets/typescript/names.js";
import { diagnoseIdentifier } from "../tools/lint/names.js";
import { fillFolder } from "../write/new-folder.js";

export type NewExtensionOptions = {
  /** The extension's identifier, such as `com.example/notes`. */
  id: string;
  /** A new or empty folder. Default: the part of `id` after the slash. */
  folder?: string;
  /** The form that the schema is written in. Default: `json`. */
  source?: SourceForm;
  cwd?: string;
};

/** Paths are relative to `cwd`. */
export type NewExtensionResult = { folder: string; files: string[] };

/** Writes a starter extension. On bad input it throws an `InputError`, and writes nothing. */
export async function newExtension(
  options: NewExtensionOptions,
): Promise<NewExtensionResult> {
  const { id, source = "json", cwd = "." } = options;
  const invalid = diagnoseIdentifier(id);
  if (invalid) throw refuse(invalid.message, invalid.fix);
  const name = id.slice(id.indexOf("/") + 1);
  const folder = resolve(cwd, options.folder ?? name);
  const label = relative(cwd, folder) || ".";
  const quoteShippedPath = (file: string) =>
    JSON.stringify(relative(folder, join(SCHEMAS, file)).replaceAll(sep, "/"));
  const schema = SCHEMA_FILES[source];
  const paths = [
    "extension.json",
    schema,
    "scenarios.yaml",
    "mcp-extgen.config.json",
  ];
  const data = {
    id,
    schema,
    zod: source === "zod",
    name: checkName(name) && "extension",
    Type: nameModuleType({ name }, ""),
    manifestSchema: quoteShippedPath("extension.schema.json"),
    scenariosSchema: quoteShippedPath("scenarios.schema.json"),
    configSchema: quoteShippedPath("config.schema.json"),
  };
  const files = await renderFiles("new", paths, data, folder);
  await fillFolder(folder, label, files);
  return { folder: label, files: paths.map((file) => join(label, file)) };
}

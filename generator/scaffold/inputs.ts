import { applyEdits, modify, parse } from "jsonc-parser";
import { readFileSync, realpathSync } from "node:fs";
import {
  basename,
  dirname,
  join,
  posix,
  relative,
  resolve,
  sep,
} from "node:path";
import { fileURLToPath } from "node:url";
import { analyse } from "../analyse/analyse.js";
import { createReport } from "../diagnostics/report.js";
import { findFile, findKind, resolvePath } from "../load/disk.js";
import { isModule, isTypeScript } from "../load/forms.js";
import {
  listBuiltIns,
  findInput,
  findInputs,
  findPackageIndex,
  toInputEntry,
  SCHEMAS,
} from "../load/inputs.js";
import { findCommonFolder } from "../load/kit.js";
import { load, openInput } from "../load/load.js";
import { listSchemaEntries } from "../load/manifest.js";
import { createReader, type Reader } from "../load/reader.js";
import type { Input } from "../options.js";
import type { NewFile } from "../write/new-folder.js";

/** An input as a project has it. */
export type ProjectInput = {
  /** Its entry in the project's config file. */
  entry: Input;
  /** For a built-in, its name, then `name:extra` for each of its extras. For another input, the built-ins that it requires. */
  builtIns: string[];
  files: NewFile[];
  /** The installed packages that its schemas are in. */
  packages: Record<string, string>;
};

type Options = { cwd: string; zod: boolean };

/** The manifests that a package carries, which are copied one by one. Any other input stays as it is. */
export function splitPackage(given: Input, cwd: string): Input[] {
  const entry = toInputEntry(given);
  if (!findPackageIndex(entry.input, cwd)) return [given];
  const reader = createReader(cwd, createReport());
  return findInputs(reader, entry.input).map(({ path }) => ({
    ...entry,
    input: path,
  }));
}

/** Copies all that an input is made of into `extensions/NAME`, with the paths between its files unchanged. The input has been loaded once already, without errors. */
export async function copyInput(
  given: Input,
  options: Options,
): Promise<ProjectInput> {
  const { cwd } = options;
  const { input, ...naming } = toInputEntry(given);
  const reader = createReader(cwd, createReport());
  const { path = "", extras = [] } = findInput(reader, input) ?? {};
  const builtIn = listBuiltIns().find(
    (name) => dirname(path) === join(SCHEMAS, name),
  );
  if (builtIn) {
    const entry = [builtIn, ...extras].join(":");
    return {
      entry,
      builtIns: [builtIn, ...extras.map((extra) => `${builtIn}:${extra}`)],
      files: [],
      packages: {},
    };
  }

  const { name, sources, builtIns } = await listSources(given, options);
  const installed = [
    ...(await findNamedPackages(path, reader)),
    ...(await findImportedPackages(sources)),
  ];
  const isForeign = (file: string) =>
    file !== path && installed.some((folder) => file.startsWith(folder + sep));
  const own = sources.filter((file) => !isForeign(file));
  const root = findCommonFolder(own);
  const placed = (file: string) =>
    `extensions/${name}/${relative(root, file).replaceAll(sep, "/")}`;
  const entry = [`./${placed(path)}`, ...extras].join(":");
  return {
    entry: Object.keys(naming).length > 0 ? { input: entry, ...naming } : entry,
    builtIns,
    files: own.map((file) => ({
      path: placed(file),
      content:
        file === path
          ? pointToEditorSchema(file, placed(file))
          : readFileSync(file),
    })),
    packages: Object.fromEntries(installed.map(readPackageVersion)),
  };
}

/** The files that an input needs. Neighbours that were only searched for an `$id` are not among them. */
async function listSources(
  input: Input,
  { cwd, zod }: Options,
): Promise<{ name: string; sources: string[]; builtIns: string[] }> {
  const report = createReport();
  const { core, inputs, files } = await load(
    { inputs: [input], cwd, zod },
    report,
  );
  const sources = new Set(files);
  for (const source of inputs) {
    const open = source.open.bind(source);
    source.open = (uri) => {
      const document = open(uri);
      if (document) sources.add(fileURLToPath(uri));
      return document;
    };
  }
  const { modules } = analyse({ core, inputs }, report);
  for (const { at } of modules.flatMap(({ definitions }) => definitions))
    sources.add(resolve(cwd, at.file));
  // The core and the built-ins that it requires come with the generator.
  const builtIns = listBuiltIns().filter((name) =>
    files.has(join(SCHEMAS, name, "extension.json")),
  );
  const shipped = (await load({ inputs: builtIns, cwd }, createReport())).files;
  const isOwn = (file: string) =>
    findKind(file) === "file" && !shipped.has(file);
  return {
    name: modules[0]?.name ?? "",
    sources: [...sources].filter(isOwn),
    builtIns,
  };
}

/** A manifest's text, with its `$schema` pointing into the project's own `node_modules`. */
function pointToEditorSchema(
  file: string,
  placed: string,
): string | Uint8Array {
  const bytes = readFileSync(file);
  if (!/\.jsonc?$/.test(file)) return bytes;
  const text = new TextDecoder().decode(bytes);
  const { $schema } = parse(text) as { $schema?: unknown };
  if (
    typeof $schema !== "string" ||
    basename($schema) !== "extension.schema.json"
  )
    return bytes;
  const shipped = posix.relative(
    posix.dirname(placed),
    "node_modules/mcp-extgen/schemas/extension.schema.json",
  );
  return applyEdits(text, modify(text, ["$schema"], shipped, {}));
}

/** The folders of the installed packages that a manifest takes its schemas from by name. */
async function findNamedPackages(
  path: string,
  reader: Reader,
): Promise<string[]> {
  const opened = await openInput(reader, path);
  const entries = opened ? listSchemaEntries(opened.manifest) : [];
  return entries.flatMap(({ pin }) => findPackageFolder(path, pin.source));
}

/** The folders of the installed packages that the author's own code imports. */
async function findImportedPackages(files: string[]): Promise<string[]> {
  const code = files.filter((file) => isTypeScript(file) || isModule(file));
  if (code.length === 0) return [];
  const { listImports, isInPackage } =
    await import("../load/typescript/imports.js");
  return code
    .filter((file) => !isInPackage(file))
    .flatMap((file) =>
      listImports(readFileSync(file, "utf8"))
        // Every project has the generator already.
        .filter((specifier) => !specifier.startsWith("mcp-extgen/"))
        .flatMap((specifier) => findPackageFolder(file, specifier)),
    );
}

/** The folder of the package that a specifier in a file leads into, if it leads into one. */
function findPackageFolder(from: string, specifier: string): string[] {
  const name = /^(?:@[^/]+\/)?\w[^/]*/.exec(specifier)?.[0];
  const folder = dirname(from);
  if (!name || findKind(resolvePath(folder, specifier))) return [];
  const manifest = findFile(folder, `${name}/package.json`);
  const real = findKind(manifest) ? realpathSync(manifest) : "";
  // A package that is only linked here is on no registry, so its files are copied.
  return real.split(sep).includes("node_modules") ? [dirname(real)] : [];
}

function readPackageVersion(folder: string): [name: string, version: string] {
  const text = readFileSync(join(folder, "package.json"), "utf8");
  const { name, version } = JSON.parse(text) as {
    name: string;
    version: string;
  };
  return [name, version];
}

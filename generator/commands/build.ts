import { dirname, join, relative, resolve, sep } from "node:path";
import { analyse } from "../analyse/analyse.js";
import { warnOfMissingIdentifiers } from "../analyse/protocol/find-messages.js";
import type { Report } from "../diagnostics/report.js";
import type { Formatter } from "../format/formatter.js";
import { findKind, resolvePath } from "../load/disk.js";
import { decode } from "../load/document.js";
import { isBuiltIn } from "../load/inputs.js";
import { load } from "../load/load.js";
import { readPinnedWithoutSaving } from "../load/pins.js";
import { createReader, readContent, type Reader } from "../load/reader.js";
import type { Source } from "../load/source.js";
import { loadTemplates } from "../load/templates.js";
import { cached } from "../model/cached.js";
import { findClashes } from "../model/clashes.js";
import type { JsonObject } from "../model/json.js";
import { createLookup } from "../model/lookup.js";
import { createView } from "../model/view.js";
import type { OutputOptions } from "../options.js";
import type { OutputFile } from "../output-file.js";
import { planServices } from "../plan/service.js";
import { chooseTargets, openFormatter } from "../targets/choose.js";
import type {
  FileAbove,
  ModuleKit,
  ModuleManifest,
} from "../targets/target.js";
import { nameTypes } from "../targets/typescript/names.js";
import { findHandlerEdit, type HandlerEdit } from "./handler-edits.js";

/** What the output folders of one run share. */
export type Run = {
  report: Report;
  /** Whether Prettier's results are kept between runs. Default: true. */
  cache?: boolean | undefined;
  /** If true, the run must write nothing, not even a download. */
  check?: boolean;
  /** Collects the absolute path of every input that is read or looked for, for a watch. */
  watched?: Set<string> | undefined;
  /** The texts of files that will be written with the output, by absolute path. */
  planned?: Map<string, string>;
  onProgress?: ((step: string) => void) | undefined;
};

/** One output folder in memory, with the edits to its handler files. */
export type Build = {
  folder: string;
  files: OutputFile[];
  edits: HandlerEdit[];
  /** Version ranges by package name. */
  packages: Record<string, string>;
  /** The command that installs the packages of another registry than npm's. */
  install?: string;
};

/** A build whose files are not formatted yet. Each has the formatter of its target. */
type Emitted = Omit<Build, "files"> & {
  files: (OutputFile & { format: Formatter })[];
};

/** Makes one output folder in memory. On bad input it throws an `InputError`. */
export async function build(options: OutputOptions, run: Run): Promise<Build> {
  // These are two functions so that the model is freed before the formatter needs the memory.
  return formatFiles(await emitFiles(options, run), run);
}

async function emitFiles(options: OutputOptions, run: Run): Promise<Emitted> {
  const { report, cache, watched, onProgress } = run;
  const cwd = resolve(options.cwd ?? ".");
  const folder = resolvePath(cwd, options.out);

  // Load.
  onProgress?.("Reading the schemas");
  const loaded = await load(options, report, {
    files: watched,
    ...(run.check && { read: readPinnedWithoutSaving }),
  });
  const reader = createReader(cwd, report, watched);
  const templates = loadTemplates(reader, options.templates ?? []);
  const kits = loaded.inputs.flatMap(findKit);
  report.stopOnErrors();

  // Analyse.
  const model = analyse(loaded, report);
  warnOfMissingIdentifiers(loaded.inputs, model, report);
  for (const { at, message, fix, level } of findClashes(model)) {
    if (level !== "warning") report.error(at, message, fix);
  }
  report.stopOnErrors();

  // Plan.
  const lookup = createLookup(model);
  const input = {
    model,
    lookup,
    services: planServices(model, lookup),
    view: () => createView(model, nameTypes(model)),
    options,
    builtIns: [loaded.core, ...loaded.inputs]
      .filter((source) => isBuiltIn(source, cwd))
      .map(({ manifest }) => manifest.name),
    kits,
    manifests: loaded.inputs.map(describeManifest),
    templates,
    findAbove: cached((name: string) => findAbove(reader, run, folder, name)),
    report,
  };
  const targets = await chooseTargets(options);
  for (const target of targets) target.check?.(input);
  report.stopOnErrors();

  // Emit.
  onProgress?.("Emitting the bindings");
  const result: Emitted = { folder, files: [], edits: [], packages: {} };
  const handlerFiles: string[] = [];
  for (const target of targets) {
    const format =
      options.format === false || !target.formatter
        ? UNFORMATTED
        : await openFormatter(target.formatter, { cwd, cache, watched });
    const emitted = await target.emit(input);
    const support = target.support?.(emitted, input);
    for (const file of [...emitted, ...(support?.files ?? [])]) {
      result.files.push({ ...file, format });
    }
    Object.assign(result.packages, support?.packages);
    if (support?.install) result.install = support.install;

    // Find the stubs that the user's handler files lack.
    if (!options.handlers) continue;
    const folders = {
      out: folder,
      handlers: resolvePath(cwd, options.handlers),
    };
    for (const file of target.handlerFiles?.(folders, input) ?? []) {
      watched?.add(file.file);
      handlerFiles.push(file.file);
      const edit = await findHandlerEdit(
        file,
        createReader(cwd, report),
        format,
      );
      if (edit) result.edits.push(edit);
    }
  }
  report.stopOnErrors();
  // A watch waits for a handler file only after a failure. It would otherwise add stubs while the user types.
  for (const file of handlerFiles) watched?.delete(file);
  return result;
}

async function formatFiles(emitted: Emitted, run: Run): Promise<Build> {
  const files: OutputFile[] = [];
  const queue = emitted.files.entries();
  async function formatNext() {
    for (const [index, { path, text, isFormatted, format }] of queue) {
      run.onProgress?.(
        `Formatting ${path} (${index + 1} of ${emitted.files.length})`,
      );
      const file = join(emitted.folder, path);
      files[index] = { path, text: await format(file, text, { isFormatted }) };
    }
  }
  // oxfmt works on other threads. With all files at once, Prettier would hold all of their trees.
  await Promise.all([formatNext(), formatNext()]);
  return { ...emitted, files };
}

const UNFORMATTED: Formatter = (_file, text) => Promise.resolve(text);

function findKit(source: Source): ModuleKit[] {
  const { kit, manifest } = source;
  return kit
    ? [{ ...kit, module: manifest.name, at: source.locate("/kit") }]
    : [];
}

/** The keys of a manifest that name other files, which a package lacks or has elsewhere. */
const FILE_KEYS = [
  "$schema",
  "schema",
  "patches",
  "requires",
  "scenarios",
  "kit",
];

function describeManifest(source: Source): ModuleManifest {
  const { manifest, scenarios, onlyRequired = false } = source;
  const keys = Object.entries(manifest).filter(
    ([key]) => !FILE_KEYS.includes(key),
  );
  return {
    module: manifest.name,
    keys: Object.fromEntries(keys) as JsonObject,
    requires: (manifest.requires ?? []).map((each) => ({
      module: each.source.manifest.name,
      name: each.name,
    })),
    ...(scenarios && { scenarios: scenarios.written }),
    onlyRequired,
  };
}

function findAbove(
  reader: Reader,
  run: Run,
  output: string,
  name: string,
  folder = output,
): FileAbove | undefined {
  const path = join(folder, name);
  const toOutput = relative(folder, output).replaceAll(sep, "/");
  const planned = run.planned?.get(path);
  if (planned !== undefined) return { file: path, text: planned, toOutput };
  // A watch must notice a nearer file too.
  reader.files.add(path);
  if (findKind(path) !== "file")
    return folder === dirname(folder)
      ? undefined
      : findAbove(reader, run, output, name, dirname(folder));
  const content = readContent(reader, path);
  const text = content && decode(content, reader.report);
  return content && text !== undefined
    ? { file: content.file, text, toOutput }
    : undefined;
}

import { basename, join, relative, resolve } from "node:path";
import {
  createReport,
  refuse,
  type Diagnostic,
} from "../diagnostics/report.js";
import { DEFAULT_LANGUAGE, type LanguageName } from "../languages.js";
import type { Input } from "../options.js";
import { copyInput, splitPackage } from "../scaffold/inputs.js";
import { loadProjectLanguage } from "../scaffold/choose.js";
import { vendorPackages } from "../scaffold/vendor.js";
import { expectEmpty, fillFolder } from "../write/new-folder.js";
import { applyEdit } from "../write/user-file.js";
import { writeFolders } from "../write/write.js";
import { build } from "./build.js";
import { readModel } from "./read-model.js";

export type ScaffoldOptions = {
  /** A new or empty folder. */
  folder: string;
  inputs: Input[];
  /** The language of the project. Default: `typescript`. */
  language?: LanguageName;
  /** Allows Zod modules to run, now and in the project's config file. */
  zod?: boolean;
  cwd?: string;
};

/** Paths are relative to `cwd`. */
export type ScaffoldResult = {
  folder: string;
  files: string[];
  /** The handler files to fill in. */
  handlers: string[];
  /** What to run in the folder to start the server. */
  startCommand: string;
  warnings: Diagnostic[];
};

/** Writes a server project that runs. On bad input it throws an `InputError`, and writes nothing. */
export async function scaffold(
  options: ScaffoldOptions,
): Promise<ScaffoldResult> {
  const cwd = resolve(options.cwd ?? ".");
  const folder = resolve(cwd, options.folder);
  const label = relative(cwd, folder) || ".";
  expectEmpty(folder, label);

  const { zod = false } = options;
  const read = { inputs: options.inputs, cwd, zod };
  const { model } = await readModel(read);
  const report = createReport();
  const language = await loadProjectLanguage(
    options.language ?? DEFAULT_LANGUAGE,
  );
  const { out, handlers: stubs } = language.output;
  const places = {
    out: join(folder, out),
    ...(stubs && { handlers: join(folder, stubs) }),
  };
  const above = language.listFilesAbove?.(folder) ?? [];
  const planned = new Map(
    above.map(({ path, content }) => [join(folder, path), String(content)]),
  );
  const output = await build(
    { ...read, ...language.output, ...places },
    { report, planned },
  );
  if (!language.serves(model, output.packages)) {
    throw refuse(
      "There is no extension to serve.",
      "Name a built-in or a manifest, or give a bare schema its --id.",
    );
  }

  const inputs = await Promise.all(
    options.inputs
      .flatMap((input) => splitPackage(input, cwd))
      .map((input) => copyInput(input, { cwd, zod })),
  );
  const vendored = await vendorPackages(language);
  const project = await language.files(
    {
      folder,
      model,
      inputs,
      zod,
      handled: output.edits.map(({ file }) => basename(file, ".ts")),
      packages: output.packages,
      vendored,
    },
    report,
  );
  const copies = new Map(
    inputs.flatMap(({ files }) => files).map((file) => [file.path, file]),
  );
  const files = [
    ...above,
    ...project,
    ...copies.values(),
    ...Object.values(vendored),
  ];

  // The sample of a built-in may be its handler file, and then needs no stubs.
  const edits = output.edits.filter(
    ({ file }) => !project.some(({ path }) => join(folder, path) === file),
  );

  await fillFolder(folder, label, files, async () => {
    await writeFolders([
      { ...output, label: join(label, out), owner: "generate" },
    ]);
    edits.forEach(applyEdit);
  });
  const stubbed = edits.map(({ file }) => relative(cwd, file));
  const ownHandlers = project
    .filter(({ path }) => language.isHandlerFile?.(path))
    .map(({ path }) => join(label, path));
  return {
    folder: label,
    files: [
      ...files.map(({ path }) => join(label, path)),
      ...output.files.map(({ path }) => join(label, out, path)),
      ...stubbed,
    ],
    handlers: [...stubbed, ...ownHandlers],
    startCommand: language.startCommand,
    warnings: report.diagnostics,
  };
}

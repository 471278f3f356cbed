import { join, resolve } from "node:path";
import { findClashes } from "../analyse/clashes.js";
import type { Report } from "../diagnostics/report.js";
import type { EmitContext, OutputFile } from "../emit/context.js";
import {
  copyRuntime,
  isRuntimeFile,
  needsOf,
  packagesOf,
  relocate,
} from "../emit/copy.js";
import { emitModule, isServed, withNotice } from "../emit/emit.js";
import { emitProtocol } from "../emit/protocol.js";
import { targetWarnings } from "../emit/target.js";
import type { Source } from "../load/source.js";
import { allModules, lookupIn } from "../model/lookup.js";
import type { OutputOptions } from "../options.js";
import type { Cache } from "./cache.js";
import { readModel } from "./read-model.js";

/** What the outputs of one run share. */
export type Run = {
  report: Report;
  cache: Cache;
  /** Collects the absolute path of every file that is read or looked for. */
  sources: Set<string>;
};

/** One output folder, in memory. */
export type Build = {
  folder: string;
  files: OutputFile[];
  /** Version ranges by package name. */
  packages: Record<string, string>;
};

export async function build(options: OutputOptions, run: Run): Promise<Build> {
  const { cwd = process.cwd(), out, runtimeImport } = options;
  const { target = "sdk", importExtension = "js" } = options;
  const emitOptions = {
    target,
    importExtension,
    ...(runtimeImport && { runtimeImport }),
  };
  const folder = resolve(cwd, out);

  const { model, loaded, warnings } = await readModel(options, run.sources);
  const context = { ...emitOptions, model, lookup: lookupIn(model) };
  for (const { at, message, fix } of warnings)
    run.report.warn(at, message, fix);
  reportLimits(context, run.report);
  run.report.stopOnErrors();

  const code: OutputFile[] = [];
  for (const module of allModules(model)) {
    const inputs = [module, model.core, model.resultKinds, emitOptions];
    const emit = () => emitModule(module, context);
    code.push(...(await run.cache(join(folder, module.name), inputs, emit)));
  }
  code.push(emitProtocol(context));

  const kits = runtimeImport ? [] : loaded.inputs.filter(({ kit }) => kit);
  if (!runtimeImport)
    code.push(...copyKitsAndRuntime(kits, code, context, run.report));
  const packages = kits.reduce(
    (all, { kit }) => ({ ...all, ...kit?.dependencies }),
    packagesOf(code),
  );

  const files = code.map(withNotice);
  if (options.format === false) return { folder, files, packages };
  return { folder, files: await formatAll(files, folder, cwd, run), packages };
}

function reportLimits(context: EmitContext, report: Report): void {
  for (const { at, message, fix } of findClashes(context.model)) {
    report.error(at, message, fix);
  }
  for (const module of context.model.modules) {
    if (module.kind === "extension" && !isServed(module, context)) {
      report.warn(
        module.at,
        `${module.name} gets no plugin or client, because the core in use has no resultType.`,
        "They need the core of 2026-07-28 or later.",
      );
    }
  }
  for (const { at, message, fix } of targetWarnings(context)) {
    report.warn(at, message, fix);
  }
}

function copyKitsAndRuntime(
  sources: Source[],
  generated: OutputFile[],
  context: EmitContext,
  report: Report,
): OutputFile[] {
  const kitFiles = sources.flatMap((source) =>
    (source.kit?.files ?? []).map(({ path, text }) => ({
      path: `${source.manifest.name}/kit/${path}`,
      text,
      source,
    })),
  );
  const paths = new Set([...generated, ...kitFiles].map(({ path }) => path));
  const isOutput = (path: string) => paths.has(path) || isRuntimeFile(path);
  const copies = kitFiles.map((file) => {
    const copy = relocate(file, context, isOutput);
    for (const need of copy.needs.filter((path) => !isOutput(path))) {
      report.error(
        file.source.locate("/kit"),
        `${file.path} imports ${need}, which is not in this output.`,
        "A kit needs the inputs that it was written for, under their own names.",
      );
    }
    return copy;
  });
  report.stopOnErrors();
  const needs = [
    ...generated.flatMap(needsOf),
    ...copies.flatMap((copy) => copy.needs),
  ];
  return [...copies, ...copyRuntime(needs, context)];
}

async function formatAll(
  files: OutputFile[],
  folder: string,
  cwd: string,
  run: Run,
): Promise<OutputFile[]> {
  const { forgetStyles, format, styleOf, styleSource } =
    await import("../format/format.js");
  await forgetStyles();
  const formatted: OutputFile[] = [];
  for (const { path, text } of files) {
    const file = join(folder, path);
    const source = await styleSource(file);
    if (source) run.sources.add(source);
    const style = await styleOf(file, cwd);
    const make = () => format(text, style, cwd);
    formatted.push({ path, text: await run.cache(file, [text, style], make) });
  }
  return formatted;
}

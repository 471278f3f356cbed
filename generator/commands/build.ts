import { join, posix, resolve } from "node:path";
import { findClashes } from "../analyse/clashes.js";
import type { Diagnostic, Report } from "../diagnostics/report.js";
import type { EmitContext, OutputFile } from "../emit/context.js";
import {
  copyHandWritten,
  fitKit,
  packagesOf,
  type KitSource,
} from "../emit/copy.js";
import { emitModule, isServed, withNotice } from "../emit/emit.js";
import { emitProtocol } from "../emit/protocol.js";
import { targetWarnings } from "../emit/target.js";
import type { Formatter } from "../format/format.js";
import { decode } from "../load/document.js";
import { createReader, readContent, resolvePath } from "../load/reader.js";
import { allModules, lookupIn } from "../model/lookup.js";
import type { Module } from "../model/model.js";
import type { OutputOptions, UserTemplate } from "../options.js";
import type { Cache } from "./cache.js";
import { handlerEdits, type HandlerEdit } from "./handler-edits.js";
import { readModel } from "./read-model.js";

/** What the outputs of one run share. */
export type Run = {
  report: Report;
  cache: Cache;
  /** Collects the absolute path of every input that is read or looked for. */
  sources: Set<string>;
};

/** One output folder in memory, with the edits to its handler files. */
export type Build = {
  folder: string;
  files: OutputFile[];
  edits: HandlerEdit[];
  /** Version ranges by package name. */
  packages: Record<string, string>;
};

/** Every stage before `write`. */
export async function build(options: OutputOptions, run: Run): Promise<Build> {
  const { report } = run;
  const { target = "sdk", importExtension = "js", runtimeImport } = options;
  const emitOptions = {
    target,
    importExtension,
    ...(runtimeImport && { runtimeImport }),
  };
  const cwd = resolve(options.cwd ?? ".");
  const folder = resolvePath(cwd, options.out);

  const { model, loaded, warnings } = await readModel(options, {
    files: run.sources,
  });
  const context = { ...emitOptions, model, lookup: lookupIn(model) };
  relay(warnings, report);
  reportLimits(context, report);
  report.stopOnErrors();

  const generated: OutputFile[] = [];
  for (const module of allModules(model)) {
    const inputs = [module, model.core, emitOptions, options.reference];
    const emit = async () => [
      ...(await emitModule(module, context)),
      ...(options.reference ? await referencePages(module, context) : []),
    ];
    generated.push(
      ...(await run.cache(join(folder, module.name), inputs, emit)),
    );
  }
  generated.push(emitProtocol(context));
  const kits = loaded.inputs.flatMap((source) => {
    const place = { module: source.manifest.name, at: source.locate("/kit") };
    return source.kit
      ? fitKit({ ...source.kit, ...place }, context, report)
      : [];
  });
  const { code, packages } = withHandWritten(generated, kits, context, report);
  const unformatted = [
    ...code.map(withNotice),
    ...(await renderTemplates(options.templates ?? [], context, cwd, run)),
  ];
  report.stopOnErrors();

  const format = await formatterFor(options, cwd, run);
  const files: OutputFile[] = [];
  for (const { path, text } of unformatted) {
    files.push({ path, text: await format(join(folder, path), text) });
  }
  const edits = options.handlers
    ? await handlerEdits(context, {
        cwd,
        handlers: resolvePath(cwd, options.handlers),
        out: folder,
        kits,
        format,
        report,
      })
    : [];
  return { folder, files, edits, packages };
}

/** Adds diagnostics to a report, which drops those that it already has. */
export function relay(diagnostics: Diagnostic[], report: Report): void {
  for (const { severity, at, message, fix } of diagnostics) {
    report[severity === "error" ? "error" : "warn"](at, message, fix);
  }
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
  relay(targetWarnings(context.model, context.target), report);
}

async function referencePages(
  module: Module,
  context: EmitContext,
): Promise<OutputFile[]> {
  if (module.kind !== "extension") return [];
  const { emitReference } = await import("../emit/reference/reference.js");
  const { createSampler } = await import("../vectors/sampler.js");
  const sampler = createSampler(context.model);
  return [emitReference(module, context, (id) => sampler.minimal(id))];
}

function withHandWritten(
  generated: OutputFile[],
  kits: KitSource[],
  context: EmitContext,
  report: Report,
) {
  if (context.runtimeImport) {
    return { code: generated, packages: packagesOf(generated) };
  }
  const code = [
    ...generated,
    ...copyHandWritten(generated, kits, context, report),
  ];
  const packages = kits.reduce(
    (all, kit) => ({ ...all, ...kit.dependencies }),
    packagesOf(code),
  );
  return { code, packages };
}

async function renderTemplates(
  templates: UserTemplate[],
  context: EmitContext,
  cwd: string,
  { report, sources }: Run,
): Promise<OutputFile[]> {
  if (templates.length === 0) return [];
  const { emitUserTemplate } = await import("../emit/user-template.js");
  const reader = createReader(cwd, report, sources);
  return templates.flatMap(({ template, path }) => {
    const content = readContent(reader, resolvePath(cwd, template));
    const text = content && decode(content, report);
    if (!content || text === undefined) return [];
    return emitUserTemplate(
      { file: content.file, text },
      posix.normalize(path),
      context,
    );
  });
}

async function formatterFor(
  { format }: OutputOptions,
  cwd: string,
  { sources, cache }: Run,
): Promise<Formatter> {
  if (format === false) return (_file, text) => Promise.resolve(text);
  const { createFormatter } = await import("../format/format.js");
  return createFormatter({ cwd, sources, cache });
}

import { isAbsolute, resolve, sep } from "node:path";
import { analyse } from "../analyse/analyse.js";
import {
  createReport,
  InputError,
  refuse,
  relay,
  type Diagnostic,
  type Report,
} from "../diagnostics/report.js";
import type { Both } from "../tools/diff/compare/finding.js";
import type { Version } from "../tools/diff/version.js";
import { isCore } from "../load/forms.js";
import { findInput } from "../load/inputs.js";
import { load, openInput } from "../load/load.js";
import { createReader } from "../load/reader.js";
import { checkOut, type Checkout } from "../load/revision.js";
import { listDefinitions } from "../load/schema-files.js";
import type { Manifest, Source } from "../load/source.js";
import type { Position } from "../model/position.js";

export type VersionOptions = {
  /** An input, `core` for the built-in core, or `REVISION:PATH` in git. */
  old: string;
  new: string;
  /** The identifier of bare schemas. */
  id?: string;
  /** The core that extensions refer to. Default: the built-in one. */
  core?: string;
  /** Allows Zod modules to run, those of a git revision too. Default: false. */
  zod?: boolean;
  /** The folder that relative paths start from. Default: the process's. */
  cwd?: string;
};

/** A version, and how to show the user a position in it. */
export type ReadVersion = Version & { label(at: Position): Position };

/** An input is `bare` if it is a schema with no manifest. */
type LoadedInput = { source: Source; isCore: boolean; bare: boolean };

/** The old or the new version, before it is analysed. */
type Side = LoadedInput & Pick<ReadVersion, "label"> & { report: Report };

/** Stands in for the identifier of a bare extension schema while it is analysed. */
const UNKNOWN_ID = "unknown.invalid/schema";

/** Reads the two versions that `diff` compares, and works out what they are. Throws an `InputError`. */
export async function readVersions(
  options: VersionOptions,
): Promise<Both<ReadVersion> & { warnings: Diagnostic[] }> {
  const cwd = resolve(options.cwd ?? ".");
  const shared = createReport();
  const { core } = await load({ ...options, cwd }, shared);
  shared.stopOnErrors();

  const opened: { checkout: Checkout | undefined; report: Report }[] = [];
  const open = async (given: string): Promise<Side | undefined> => {
    const checkout = checkOut(given, cwd);
    const report = createReport();
    opened.push({ checkout, report });
    const input = await readInput(
      checkout?.input ?? given,
      { ...options, cwd: checkout?.root ?? cwd },
      core,
      report,
    );
    const sound = report.diagnostics.every(
      ({ severity }) => severity !== "error",
    );
    return input && sound
      ? { ...input, report, label: (at) => label(at, checkout) }
      : undefined;
  };
  const listDiagnostics = () => [
    ...shared.diagnostics,
    ...opened.flatMap(({ checkout, report }) =>
      report.diagnostics.map((one) =>
        one.at ? { ...one, at: label(one.at, checkout) } : one,
      ),
    ),
  ];

  try {
    const old = await open(options.old);
    const current = await open(options.new);
    if (!old || !current) throw new InputError(listDiagnostics());
    if (old.isCore !== current.isCore) {
      const [whole, part] = old.isCore
        ? [options.old, options.new]
        : [options.new, options.old];
      throw refuse(
        `${whole} is a core, and ${part} is not.`,
        "Compare two versions of the same thing.",
      );
    }
    const before = analyseSide(old, current, core);
    const after = analyseSide(current, old, core);
    if (!before || !after) throw new InputError(listDiagnostics());
    return { before, after, warnings: listDiagnostics() };
  } finally {
    for (const { checkout } of opened) checkout?.remove();
  }
}

async function readInput(
  input: string,
  {
    cwd,
    id,
    zod = false,
  }: Pick<VersionOptions, "id" | "zod"> & { cwd: string },
  core: Source,
  report: Report,
): Promise<LoadedInput | undefined> {
  const loadAsCore = async (given: { core?: string }, bare: boolean) => {
    const { core: source } = await load({ cwd, zod, ...given }, report);
    return { source, isCore: true, bare };
  };
  if (input === "core") return loadAsCore({}, false);

  const quiet = createReader(cwd, createReport());
  const found = findInput(quiet, input);
  if (!found) {
    relay(quiet.report.diagnostics, report);
    return undefined;
  }
  const bare = (await openInput(quiet, found.path))?.bare ?? false;
  // A bare schema is named after its file. Both versions get one name, so that a different file name is not reported as a change.
  const inputs = [
    { input, ...(bare && { name: "schema" }), ...(bare && id && { id }) },
  ];
  const asInput = createReport();
  const [source] = (await load({ cwd, zod, inputs }, asInput, { core })).inputs;
  if (source && isCore(listDefinitions(source))) {
    return loadAsCore({ core: input }, bare);
  }
  relay(asInput.diagnostics, report);
  return source && { source, isCore: false, bare };
}

function analyseSide(
  side: Side,
  other: Side,
  sharedCore: Source,
): ReadVersion | undefined {
  const core = side.isCore ? undefined : sharedCore;
  const manifest = side.bare
    ? chooseManifest(side.source, other, core)
    : side.source.manifest;
  const version = tryAnalysis(side.source, manifest, core, side.report);
  if (version?.module.id === UNKNOWN_ID) delete version.module.id;
  return version && { ...version, label: side.label };
}

/** Chooses the manifest under which a bare schema is compared with the other version. */
function chooseManifest(
  bare: Source,
  other: Side,
  core: Source | undefined,
): Manifest {
  const countMessages = (manifest: Manifest) => {
    const module = tryAnalysis(bare, manifest, core, createReport())?.module;
    if (!module) return undefined;
    const { methods, notifications, inputRequests } = module;
    return methods.length + notifications.length + inputRequests.length;
  };
  const { id = other.source.manifest.id } = bare.manifest;
  const plain = { name: other.source.manifest.name, ...(id && { id }) };
  if (other.bare) {
    const extension = { id: UNKNOWN_ID, ...plain };
    return core && countMessages(extension) !== 0 ? extension : plain;
  }
  // A bare schema cannot say what a manifest declares, so it borrows the other version's
  // manifest. It does not if it has messages of its own and borrowing would change their number.
  const borrowed = { ...other.source.manifest, ...plain };
  const messages = countMessages(borrowed);
  return messages !== undefined &&
    [0, messages].includes(countMessages(plain) ?? 0)
    ? borrowed
    : plain;
}

/** Analyses a source, as the core if no core is given. Returns undefined if an error was reported. */
function tryAnalysis(
  source: Source,
  manifest: Manifest,
  core: Source | undefined,
  report: Report,
): Version | undefined {
  const input = { ...source, manifest };
  try {
    const model = analyse(
      core ? { core, inputs: [input] } : { core: input, inputs: [] },
      report,
    );
    return { model, module: model.modules[0] ?? model.core };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Names a file of a checkout as `REVISION:PATH`. A file outside the checkout, such as the built-in core, keeps its name. */
function label(at: Position, checkout: Checkout | undefined): Position {
  if (!checkout || isAbsolute(at.file) || at.file.startsWith("..")) return at;
  return {
    ...at,
    file: `${checkout.revision}:${at.file.replaceAll(sep, "/")}`,
  };
}

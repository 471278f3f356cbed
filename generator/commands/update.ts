import { dirname, resolve } from "node:path";
import { readFileSync } from "node:fs";
import {
  createReport,
  InputError,
  relay,
  type Diagnostic,
} from "../diagnostics/report.js";
import type { Diff } from "../tools/diff/change.js";
import { diffModules } from "../tools/diff/diff.js";
import { isUrl } from "../load/download.js";
import {
  findInput,
  findInputs,
  findPath,
  toInputEntry,
} from "../load/inputs.js";
import { openInput } from "../load/load.js";
import type { ManifestFile } from "../load/manifest.js";
import { findMoves, replaceHash, type PinMove } from "../load/pin-moves.js";
import { readPinnedWithoutSaving, readPinned, saveFile } from "../load/pins.js";
import { createReader, showPath, type Reader } from "../load/reader.js";
import type { ReadOptions } from "../options.js";
import { applyEdit, type Edit } from "../write/user-file.js";
import { listReadOptions, readModel } from "./read-model.js";

export type UpdateOptions = ReadOptions & {
  /** Find the pins that would move, and write nothing. */
  check?: boolean;
  /** Sees each manifest's update before any pin moves. */
  review?: (update: PinUpdate) => void;
};

/** The pins of one manifest that move. Paths are relative to `cwd`. */
export type PinUpdate = {
  manifest: string;
  pins: { source: string; from: string; to: string }[];
  /** Absent when the pinned version is gone, or no longer fits the manifest. */
  diff?: Diff;
  /** Earlier downloads that the manifest no longer uses. They are left in place. */
  unused: string[];
};

export type UpdateResult = { updates: PinUpdate[]; warnings: Diagnostic[] };

/** A manifest with pins to move, and the options that read it. */
type OutdatedManifest = {
  manifest: ManifestFile;
  moves: PinMove[];
  options: ReadOptions;
};

/**
 * Moves the pins of the inputs, or else of the config file's, to what their
 * sources hold now. If a new version cannot be read, it throws an `InputError`
 * and writes nothing.
 */
export async function update({
  check,
  review,
  ...options
}: UpdateOptions = {}): Promise<UpdateResult> {
  const reader = createReader(options.cwd, createReport());
  const { report } = reader;
  const outdated = await findOutdated(reader, options);
  report.stopOnErrors();

  const readOthers = check ? readPinnedWithoutSaving : readPinned;
  const updates: PinUpdate[] = [];
  for (const subject of outdated) {
    updates.push(await previewUpdate(reader, subject, outdated, readOthers));
  }
  const edits = outdated.map((subject) => planEdit(reader, subject));
  report.stopOnErrors();
  for (const each of updates) review?.(each);

  if (!check) {
    for (const { manifest, moves } of outdated) {
      for (const { source, after, pointer } of moves) {
        if (isUrl(source))
          saveFile(reader, after.path, after.bytes, manifest.locate(pointer));
      }
    }
    report.stopOnErrors();
    edits.forEach(applyEdit);
  }
  return { updates, warnings: report.diagnostics };
}

async function findOutdated(
  reader: Reader,
  options: ReadOptions,
): Promise<OutdatedManifest[]> {
  const { cwd } = reader;
  const seen = new Set<string>();
  const outdated: OutdatedManifest[] = [];
  for (const run of await listReadOptions(options)) {
    // The paths in a config file start from its folder.
    const from = resolve(run.cwd ?? ".");
    const core = run.core && findPath(reader, run.core, undefined, [], from);
    const inputs = (run.inputs ?? [])
      .flatMap((entry) =>
        findInputs(reader, toInputEntry(entry).input, undefined, from),
      )
      .map(({ path }) => path);
    // The loop appends each input's requirements, so they are visited too.
    const paths = [core, ...inputs];
    for (const path of paths) {
      if (!path || seen.has(path)) continue;
      seen.add(path);
      const manifest = (await openInput(reader, path))?.manifest;
      for (const entry of manifest?.value.requires ?? [])
        paths.push(findInput(reader, entry, undefined, dirname(path))?.path);
      const moves = manifest ? await findMoves(reader, manifest) : [];
      if (!manifest || moves.length === 0) continue;
      // A core's manifest may be given as an input. It has no identifier, and no name but "core".
      const { id, name = "core" } = manifest.value;
      const isCore = path === core || (id === undefined && name === "core");
      const reading = isCore
        ? { core: path }
        : { inputs: [path], ...(core && { core }) };
      outdated.push({
        manifest,
        moves,
        options: { cwd, zod: run.zod === true, ...reading },
      });
    }
  }
  return outdated;
}

async function previewUpdate(
  reader: Reader,
  subject: OutdatedManifest,
  all: OutdatedManifest[],
  readOthers: typeof readPinned,
): Promise<PinUpdate> {
  const { manifest, moves, options } = subject;

  /** Reads the module as it is before or after the move. Both are read with the new core, so that the diff shows none of the core's changes. */
  async function readVersion(side: "before" | "after") {
    const read: typeof readPinned = async (...args) => {
      const [, { path }, , pointer] = args;
      const owner = all.find((other) => other.manifest.path === path);
      const move = owner?.moves.find((each) => each.pointer === pointer);
      return move?.[owner === subject ? side : "after"] ?? readOthers(...args);
    };
    const { model, warnings } = await readModel(options, { read });
    return { model, module: model.modules[0] ?? model.core, warnings };
  }

  const after = await readVersion("after");
  relay(after.warnings, reader.report);
  const before =
    moves.every((move) => move.before) &&
    (await readVersion("before").catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
    }));
  return {
    manifest: showPath(reader, manifest.path),
    pins: moves.map(({ source, from, to }) => ({ source, from, to })),
    ...(before && { diff: diffModules(before, after) }),
    unused: moves.flatMap(({ source, before }) =>
      isUrl(source) && before ? before.file : [],
    ),
  };
}

function planEdit(reader: Reader, { manifest, moves }: OutdatedManifest): Edit {
  const before = readFileSync(manifest.path, "utf8");
  let after = before;
  for (const move of moves) {
    const edited = replaceHash(manifest, after, move);
    if (edited === undefined) {
      reader.report.error(
        manifest.locate(`${move.pointer}/sha256`),
        "This hash is not written in one piece, so it cannot be replaced.",
        `Set it to ${move.to} yourself.`,
      );
    }
    after = edited ?? after;
  }
  return {
    file: manifest.path,
    label: showPath(reader, manifest.path),
    before,
    after,
  };
}

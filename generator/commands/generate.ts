import { join, relative, resolve } from "node:path";
import type { Diagnostic } from "../diagnostics/report.js";
import type { OutputOptions } from "../options.js";
import type { Change } from "../output-file.js";
import { planFolder } from "../write/plan.js";
import { applyEdit } from "../write/user-file.js";
import { writeFolders } from "../write/write.js";
import { buildAll } from "./build-all.js";

/** Without `inputs` and `out`, the config file gives the outputs, and the other options override its own. */
export type GenerateOptions = Partial<OutputOptions> & {
  /** The config file. Default: the nearest `mcp-extgen.config.json` in or above `cwd`. */
  config?: string;
  /** Find what is stale, and write nothing. */
  check?: boolean;
  /** Whether to reuse the texts that Prettier formatted in earlier runs, and keep this run's. Default: true. */
  cache?: boolean;
  /** Called as each step starts, with a few words about it. */
  onProgress?: (step: string) => void;
};

/** What a run did. Paths are relative to `cwd`. */
export type GenerateResult = {
  /** The output folders. */
  folders: string[];
  /** Every file of the output. */
  files: string[];
  /** The files that were stale. They have been rewritten, unless `check` is set. */
  changes: Change[];
  /** The handler files that lacked stubs, with the methods' wire names. The stubs have been added, unless `check` is set. */
  stubs: { path: string; methods: string[] }[];
  /** The packages that the output needs, with their version ranges. The range of `mcp-extgen-runtime` is `file:` and the path of its tarball. */
  packages: Record<string, string>;
  /** The commands that install what the outputs in other languages need. */
  installCommands: string[];
  warnings: Diagnostic[];
};

/**
 * Writes bindings for the core and each input. On bad input it throws an
 * `InputError`, and writes nothing. `watched` collects the paths of the inputs.
 */
export async function generate(
  { check = false, cache, onProgress, ...given }: GenerateOptions = {},
  watched?: Set<string>,
): Promise<GenerateResult> {
  const cwd = resolve(given.cwd ?? ".");
  const { builds, warnings } = await buildAll(
    { ...given, cwd },
    { check, cache, watched, onProgress },
  );

  // Write, or only compare.
  const outputs = builds.map(({ folder, files }) => ({
    folder,
    label: relative(cwd, folder) || ".",
    owner: "generate",
    files,
  }));
  const plans = check ? outputs.map(planFolder) : await writeFolders(outputs);
  // If several outputs share a handler file, the first of them edits it.
  const edits = builds
    .flatMap((each) => each.edits)
    .filter(
      ({ file }, index, all) =>
        index === all.findIndex((edit) => edit.file === file),
    );
  if (!check) edits.forEach(applyEdit);

  return {
    folders: plans.map(({ label }) => label),
    files: plans.flatMap(({ label, files }) =>
      files.map(({ path }) => join(label, path)),
    ),
    changes: plans.flatMap(({ label, changes }) =>
      changes.map(({ path, state }) => ({ path: join(label, path), state })),
    ),
    stubs: edits.map(({ file, methods }) => ({
      path: relative(cwd, file),
      methods,
    })),
    packages: Object.fromEntries(
      builds.flatMap(({ packages }) => Object.entries(packages)),
    ),
    installCommands: [
      ...new Set(builds.flatMap(({ install }) => install ?? [])),
    ],
    warnings,
  };
}

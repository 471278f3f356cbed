import { dirname, join, resolve, sep } from "node:path";
import { createReport, relay, type Report } from "../diagnostics/report.js";
import { checkIdentifier } from "../model/meta-keys.js";
import type { Position } from "../model/position.js";
import type { OutputOptions } from "../options.js";
import { checkFormat } from "./conform.js";
import { findKind, resolvePath } from "./disk.js";
import { findInput, findPath, toInputEntry } from "./inputs.js";
import { checkName } from "./naming.js";
import { createReader, readDocument, type Reader } from "./reader.js";

const CONFIG_FILE = "mcp-extgen.config.json";

/** The entries of an output's `ignore`, with their positions. `lint` checks them later, since only it knows the rule ids. */
export type LintSettings = { ignoredRules?: { id: string; at: Position }[] };

type Output = Partial<Omit<OutputOptions, "cwd">> & { ignore?: string[] };
type Config = Output & { outputs?: Output[] };
type Locate = (key: keyof Output, inner?: string) => Position;

/**
 * The output folders that a config file describes. The list is empty if an error was reported.
 * `files` collects the paths that are read.
 */
export async function loadConfig(
  cwd: string,
  report: Report,
  file?: string,
  files = new Set<string>(),
): Promise<(OutputOptions & LintSettings)[]> {
  const path =
    file === undefined ? findConfig(resolve(cwd), files) : resolve(cwd, file);
  if (path === undefined) {
    report.error(
      undefined,
      `No input was given, and there is no ${CONFIG_FILE} in or above this folder.`,
      "Name the inputs on the command line, or create that file.",
    );
    return [];
  }
  files.add(path);
  const document = readDocument(createReader(cwd, report), path);
  if (!document || !(await checkFormat(document, "config", report))) return [];

  const { outputs: listed, ...top } = document.value as Config;
  const defaults: Output = Object.fromEntries(
    Object.entries(top).filter(([key]) => !/^(?:\$schema$|x-)/.test(key)),
  );
  const reader = createReader(dirname(path), createReport(), files);
  const outputs: (OutputOptions & LintSettings)[] = [];
  for (const [index, own] of (listed ?? [{}]).entries()) {
    const entry = listed ? `/outputs/${index}` : "";
    const locate: Locate = (key, inner = "") =>
      document.locate(`${key in own ? entry : ""}/${key}${inner}`);
    const { out, ignore, ...output } = { ...defaults, ...own };
    checkInputs(reader, output, locate);
    if (out === undefined) {
      reader.report.error(
        document.locate(entry),
        `${listed ? "This output" : "The config file"} needs the key "out".`,
        'Name the output folder, as in "out": "generated".',
      );
      continue;
    }
    const other = outputs.find((other) => overlap(reader.cwd, other.out, out));
    if (other) {
      reader.report.error(
        locate("out"),
        `The output folders ${other.out} and ${out} overlap.`,
        "Give each output a folder of its own, beside the others.",
      );
    }
    const ignoredRules = ignore?.map((id, place) => ({
      id,
      at: locate("ignore", `/${place}`),
    }));
    outputs.push({
      ...output,
      ...(ignoredRules && { ignoredRules }),
      out,
      cwd: reader.cwd,
    });
  }
  const errors = reader.report.diagnostics.filter(
    ({ severity }) => severity === "error",
  );
  relay(errors, report);
  return errors.length > 0 ? [] : outputs;
}

/** Looks upwards for the config file. It stops at the root of a git repository, since a file above that is another project's. */
function findConfig(folder: string, files: Set<string>): string | undefined {
  const path = join(folder, CONFIG_FILE);
  // A watch must notice a nearer file too.
  files.add(path);
  if (findKind(path)) return path;
  const isLast = findKind(join(folder, ".git")) || folder === dirname(folder);
  return isLast ? undefined : findConfig(dirname(folder), files);
}

/** Checks each input's identifier and name. `load` does so too, but cannot point to their positions in the config file. */
function checkInputs(
  reader: Reader,
  { inputs = [], core }: Output,
  locate: Locate,
): void {
  if (core) findPath(reader, core, locate("core"));
  for (const [index, entry] of inputs.entries()) {
    const { input, id, name } = toInputEntry(entry);
    findInput(reader, input, locate("inputs", `/${index}`));
    const errors = {
      id: id !== undefined && checkIdentifier(id),
      name: name !== undefined && checkName(name),
    };
    for (const [key, error] of Object.entries(errors)) {
      if (error)
        reader.report.error(
          locate("inputs", `/${index}/${key}`),
          error.message,
          error.fix,
        );
    }
  }
}

function overlap(folder: string, first: string, second: string): boolean {
  const a = join(resolvePath(folder, first), sep);
  const b = join(resolvePath(folder, second), sep);
  return a.startsWith(b) || b.startsWith(a);
}

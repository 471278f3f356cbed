import { dirname, join, resolve, sep } from "node:path";
import type { Report } from "../diagnostics/report.js";
import type { OutputOptions } from "../options.js";
import { conforms } from "./conform.js";
import { findInput, findPath } from "./inputs.js";
import { createReader, kindOf, readDocument, resolvePath } from "./reader.js";

export const CONFIG_FILE = "mcp-extgen.config.json";

type Output = Partial<Omit<OutputOptions, "cwd">>;
type Config = Output & { $schema?: string; outputs?: Output[] };

/** The output folders that a config file describes. None if a fault was reported. */
export async function loadConfig(
  cwd: string,
  report: Report,
  file?: string,
): Promise<OutputOptions[]> {
  const reader = createReader(cwd, report);
  const path = resolve(cwd, file ?? CONFIG_FILE);
  if (file === undefined && !kindOf(path)) {
    report.error(
      undefined,
      `No input was given, and there is no ${CONFIG_FILE} here.`,
      "Name the inputs on the command line, or create that file.",
    );
    return [];
  }
  const document = readDocument(reader, path);
  if (!document || !(await conforms(document, "config", report))) return [];

  const config = document.value as Config;
  const { outputs: listed, ...defaults } = config;
  delete defaults.$schema;
  const folder = dirname(path);
  const beside = { ...reader, cwd: folder };
  const outputs: OutputOptions[] = [];
  let sound = true;
  for (const [index, own] of (listed ?? [{}]).entries()) {
    const entry = listed ? `/outputs/${index}` : "";
    const locate = (key: keyof Output, rest = "") =>
      document.locate(`${key in own ? entry : ""}/${key}${rest}`);
    const refuse = (...fault: Parameters<Report["error"]>) => {
      report.error(...fault);
      sound = false;
    };
    const { out, ...output } = { ...defaults, ...own };

    // `load` finds these again, but only here can a missing one be given its place.
    for (const [place, input] of (output.inputs ?? []).entries()) {
      const given = typeof input === "string" ? input : input.input;
      if (!findInput(beside, given, locate("inputs", `/${place}`))) {
        sound = false;
      }
    }
    if (output.core && !findPath(beside, output.core, locate("core"))) {
      sound = false;
    }

    if (out === undefined) {
      refuse(
        document.locate(entry),
        `${listed ? "This output" : "The config file"} needs the key "out".`,
        'Name the output folder, as in "out": "generated".',
      );
      continue;
    }
    const other = outputs.find((other) => overlap(folder, other.out, out));
    if (other) {
      refuse(
        locate("out"),
        `The output folders ${other.out} and ${out} overlap.`,
        "Give each output a folder of its own, beside the others.",
      );
    }
    outputs.push({ ...output, out, cwd: folder });
  }
  return sound ? outputs : [];
}

function overlap(folder: string, first: string, second: string): boolean {
  const a = join(resolvePath(folder, first), sep);
  const b = join(resolvePath(folder, second), sep);
  return a.startsWith(b) || b.startsWith(a);
}

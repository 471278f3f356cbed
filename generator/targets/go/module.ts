import { readFileSync } from "node:fs";
import { posix } from "node:path";
import lessThan from "semver/functions/lt.js";
import type { OutputFile } from "../../output-file.js";
import { packageRoot } from "../../own-package.js";
import { getPackage } from "../delivery.js";
import type { TargetInput } from "../target.js";

// The Go module that the output belongs to, which every import path starts with.

const MODULE_LINE =
  /^\s*module\s+(?:\(\s*)?["`]?([^\s"`]+?)["`]?\s*(?:\/\/.*)?$/m;

/** The characters that Go allows in an import path, in parts that neither start nor end with a dot. */
const IMPORT_PATH = /^(?!-)[\w~+-]+(?:[./][\w~+-]+)*$/;

/** The `go.mod` or the `go.sum` that the support code is tested with. */
function readOwn(name: string): string {
  return readFileSync(new URL(`runtimes/go/${name}`, packageRoot), "utf8");
}

/** The import path of the output folder. Undefined if an error was reported. */
export function findRoot({
  options,
  report,
  findAbove,
}: TargetInput): string | undefined {
  const published = getPackage(options);
  const nearest = published ? undefined : findAbove("go.mod");
  const module = published?.name ?? MODULE_LINE.exec(nearest?.text ?? "")?.[1];
  if (module === undefined) {
    report.error(
      nearest && { file: nearest.file, line: 1, column: 1 },
      nearest
        ? "This go.mod has no module line, which the output's import paths start with."
        : `There is no go.mod in or above ${options.out}, so the output has no import path.`,
      'Run "go mod init example.com/NAME" at the root of your project, or pass --package MODULE to make the output a module of its own.',
    );
    return undefined;
  }
  const root = posix.join(module, nearest?.toOutput ?? "");
  if (IMPORT_PATH.test(root)) return root;
  report.error(
    undefined,
    `The output would have the import path ${JSON.stringify(root)}, which Go does not allow.`,
    "Use only ASCII letters, digits and the marks - _ . ~ in the module's name and the folder's.",
  );
  return undefined;
}

/** The files of a module with this path. With all of the support code beside them, `go mod tidy` leaves them as they are. */
export function createModuleFiles(module: string): OutputFile[] {
  const requirements = readOwn("go.mod").replace(/^[^]*?^module .*/m, "");
  return [
    { path: "go.mod", text: `module ${module}${requirements}` },
    { path: "go.sum", text: readOwn("go.sum") },
  ];
}

/** The command that adds the modules which the files import, where the user's `go.mod` lacks one or has it too old. */
export function describeInstall(
  files: OutputFile[],
  { findAbove }: TargetInput,
): string | undefined {
  const listRequired = (text: string) =>
    new Map(
      [...text.matchAll(/^\s*(?:require\s+)?(\S+) (v\d+\.\d+\.\d+)/gm)].map(
        ([, path = "", version = ""]) => [path, version],
      ),
    );
  const present = listRequired(findAbove("go.mod")?.text ?? "");
  const missing = [...listRequired(readOwn("go.mod"))].filter(
    ([path, version]) =>
      lessThan(present.get(path) ?? "0.0.0", version) &&
      files.some(({ text }) => text.includes(`\t"${path}`)),
  );
  if (missing.length === 0) return undefined;
  return `go get ${missing.map((each) => each.join("@")).join(" ")} && go mod tidy`;
}

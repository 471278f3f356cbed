import { posix } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import type { PackageOptions } from "../../options.js";
import type { OutputFile } from "../../output-file.js";
import { isPythonName } from "./names.js";
import { REQUIREMENTS } from "./support.js";
import { printString, printValue } from "./text.js";

// What makes an output folder a project that pip or uv can build and install.

const PROJECT_NAME = /^[a-z]([\w.-]*[a-z\d])?$/i;
const VERSION = /^\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?$/;

/** `notes-mcp` is imported as `notes_mcp`. */
function importName(name: string): string {
  return name.toLowerCase().replace(/[._-]+/g, "_");
}

export function checkPackage(
  { name, version }: PackageOptions,
  report: Report,
): void {
  if (!PROJECT_NAME.test(name) || !isPythonName(importName(name))) {
    report.error(
      undefined,
      `${JSON.stringify(name)} is not a name for a Python package.`,
      'Start with a letter, and use letters, digits, "-" and "_", as in "notes-mcp".',
    );
  }
  if (version !== undefined && !VERSION.test(version)) {
    report.error(
      undefined,
      `${JSON.stringify(version)} is not a version for a Python package.`,
      'Write it as in "1.0.0" or "1.0.0rc1".',
    );
  }
}

/** The files to put beside the others. The output folder is both the project and its package. */
export function packageFiles(
  { name, version = "0.1.0", description, license }: PackageOptions,
  files: OutputFile[],
): OutputFile[] {
  const root = importName(name);
  const packages = files
    .filter(({ path }) => path.endsWith(".py"))
    .map(({ path }) =>
      posix.join(root, posix.dirname(path)).replaceAll("/", "."),
    );
  // TOML writes strings and lists of them as Python does.
  const lines = [
    "[build-system]",
    'requires = ["setuptools>=77"]',
    'build-backend = "setuptools.build_meta"',
    "",
    "[project]",
    `name = "${name}"`,
    `version = "${version}"`,
    ...(description
      ? [`description = ${printString(description.replace(/\s+/g, " "))}`]
      : []),
    ...(license ? [`license = ${printString(license)}`] : []),
    'readme = "README.md"',
    'requires-python = ">=3.11"',
    `dependencies = ${printValue(REQUIREMENTS)}`,
    "",
    "[tool.setuptools]",
    `package-dir = { ${root} = "." }`,
    `packages = ${printValue([...new Set(packages)].sort())}`,
    `package-data = { ${root} = ["py.typed"] }`,
    "",
    "# Not build, which may be the name of an input.",
    "[tool.distutils.build]",
    'build-base = ".build"',
  ];
  return [
    { path: "pyproject.toml", text: `${lines.join("\n")}\n` },
    { path: "py.typed", text: "" },
    {
      path: ".gitignore",
      text: "/.build/\n/dist/*.whl\n/dist/*.tar.gz\n*.egg-info/\n__pycache__/\n",
    },
  ];
}

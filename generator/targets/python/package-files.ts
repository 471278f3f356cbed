import { posix } from "node:path";
import type { Report } from "../../diagnostics/report.js";
import { PACKAGE_INDEX, type PackageOptions } from "../../options.js";
import type { OutputFile } from "../../output-file.js";
import type { Service } from "../../plan/service.js";
import { render } from "../../text/template.js";
import { isPythonName, toFolderName, toModuleClassName } from "./names.js";
import { REQUIREMENTS } from "./support.js";
import { printValue } from "./text.js";

// What makes an output folder a project that pip or uv can build and install.

const PROJECT_NAME = /^[a-z]([\w.-]*[a-z\d])?$/i;
const LICENSE = /^\(*[\w.+-]+\)*( (AND|OR|WITH) \(*[\w.+-]+\)*)*$/i;
const VERSION = /^\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?$/;

/** `notes-mcp` is imported as `notes_mcp`. */
function toImportName(name: string): string {
  return name.toLowerCase().replace(/[._-]+/g, "_");
}

export function checkPackage(
  { name, version, license }: PackageOptions,
  report: Report,
): void {
  if (!PROJECT_NAME.test(name) || !isPythonName(toImportName(name))) {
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
  if (license !== undefined && !LICENSE.test(toSpdx(license))) {
    report.error(
      undefined,
      `${JSON.stringify(license)} is not an SPDX expression, so Python's tools could not build the package.`,
      'Write it as in "Apache-2.0", "MIT OR Apache-2.0" or "UNLICENSED".',
    );
  }
}

/** The files to put beside the others. The output folder is both the project and its package. */
export function emitPackageFiles(
  { name, version = "0.1.0", description, license, repository }: PackageOptions,
  files: OutputFile[],
): OutputFile[] {
  const root = toImportName(name);
  const packages = files
    .filter(({ path }) => path.endsWith(".py"))
    .map(({ path }) =>
      posix.join(root, posix.dirname(path)).replaceAll("/", "."),
    );
  const project = {
    name,
    version,
    description: description?.replace(/\s+/g, " "),
    license: license && toSpdx(license),
    repository: typeof repository === "object" ? repository.url : repository,
    requirements: REQUIREMENTS,
    root,
    packages: [...new Set(packages)].sort(),
    data: ["py.typed", PACKAGE_INDEX, "*/*.json"],
  };
  // TOML writes strings and lists of them as Python does.
  const helpers = { literal: printValue };
  return [
    {
      path: "pyproject.toml",
      text: render("python/pyproject.toml", project, { helpers }),
    },
    { path: "py.typed", text: "" },
    {
      path: ".gitignore",
      text: "/.build/\n/dist/*.whl\n/dist/*.tar.gz\n*.egg-info/\n__pycache__/\n",
    },
  ];
}

/** Python's tools take only SPDX, which has its own spelling for a licence that is not on its list. */
function toSpdx(license: string): string {
  return /^(UNLICEN[SC]ED|proprietary|SEE LICEN[SC]E IN .+)$/i.test(license)
    ? "LicenseRef-Proprietary"
    : license;
}

export function introducePackage(name: string, services: Service[]): string {
  const modules = services.map((service) => ({
    path: `${toImportName(name)}.${toFolderName(service.name)}`,
    isServed: service.isServed,
    Client: toModuleClassName(service, "Client"),
    ClientExtension: toModuleClassName(service, "ClientExtension"),
    Extension: toModuleClassName(service, "Extension"),
  }));
  return render("python/README.md", { name, modules });
}

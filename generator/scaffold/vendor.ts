import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { create } from "tar";
import { refusal } from "../diagnostics/refusal.js";
import { ownPackage, packageRoot } from "../own-package.js";
import type { NewFile } from "../write/new-folder.js";

/** This package as a tarball, so that a project can regenerate on any machine, with no registry that has it. */
export async function packSelf(): Promise<NewFile> {
  const { version, files } = ownPackage();
  if (!existsSync(new URL("dist/cli/main.js", packageRoot))) {
    throw refusal(
      "mcp-extgen is not built, so a project cannot have a copy of it.",
      'Run "npm run build" in its folder.',
    );
  }
  const options = {
    cwd: fileURLToPath(packageRoot),
    prefix: "package",
    gzip: true,
    portable: true,
    noMtime: true,
  };
  const content = await create(options, [
    "package.json",
    "LICENSE",
    ...files,
  ]).concat();
  return { path: `vendor/mcp-extgen-${version}.tgz`, content };
}

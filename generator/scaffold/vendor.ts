import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Header, Pack, ReadEntry } from "tar";
import { refusal } from "../diagnostics/refusal.js";
import { ownPackage, packageRoot } from "../own-package.js";
import type { NewFile } from "../write/new-folder.js";

/** This package as a tarball, so that a project can regenerate on any machine, with no registry that has it. */
export async function packSelf(): Promise<NewFile> {
  const manifest = ownPackage();
  if (!existsSync(new URL("dist/cli/main.js", packageRoot))) {
    throw refusal(
      "mcp-extgen is not built, so a project cannot have a copy of it.",
      'Run "npm run build" in its folder.',
    );
  }
  const pack = new Pack({
    cwd: fileURLToPath(packageRoot),
    prefix: "package",
    gzip: true,
    portable: true,
    noMtime: true,
  });
  // The copy is built already, and npm warns of a dependency that has a `prepare` script.
  pack.add(jsonEntry("package.json", { ...manifest, scripts: undefined }));
  for (const path of ["LICENSE", ...manifest.files]) pack.add(path);
  return {
    path: `vendor/mcp-extgen-${manifest.version}.tgz`,
    content: await pack.end().concat(),
  };
}

function jsonEntry(path: string, value: object): ReadEntry {
  const bytes = Buffer.from(JSON.stringify(value, null, 2));
  const header = new Header({
    path,
    type: "File",
    mode: 0o644,
    size: bytes.length,
  });
  return new ReadEntry(header).end(bytes);
}

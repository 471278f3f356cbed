import { existsSync, readFileSync, Stats } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { Header, Pack, ReadEntry } from "tar";
import { refuse } from "../diagnostics/report.js";
import { ownPackage, packageRoot } from "../own-package.js";
import { carriedRuntime, RUNTIME_PACKAGE } from "../runtime-package.js";
import type { NewFile } from "../write/new-folder.js";
import type { ProjectLanguage } from "./project.js";

/** The generator and the runtime as tarballs, so that a project installs on any machine, with no registry that has them. */
export async function vendorPackages({
  withRuntime,
  vendorFolder = "vendor",
}: Pick<ProjectLanguage, "withRuntime" | "vendorFolder">): Promise<
  Record<string, NewFile>
> {
  const { tarball } = carriedRuntime();
  // The build writes this file last.
  if (!existsSync(tarball)) {
    throw refuse(
      "mcp-extgen is not built, so a project cannot have a copy of it.",
      'Run "npm run build" in its folder.',
    );
  }
  return {
    "mcp-extgen": await packSelf(vendorFolder),
    ...(withRuntime && {
      [RUNTIME_PACKAGE]: {
        path: `${vendorFolder}/${basename(tarball)}`,
        content: readFileSync(tarball),
      },
    }),
  };
}

async function packSelf(folder: string): Promise<NewFile> {
  const manifest = ownPackage();
  const pack = new Pack({
    cwd: fileURLToPath(packageRoot),
    prefix: "package",
    gzip: true,
    portable: true,
    noMtime: true,
    // pnpm installs files as hard links. Of those, tar would write link entries,
    // which npm does not unpack, and at times it would wait for ever.
    filter(_, file) {
      if (file instanceof Stats) file.nlink = 1;
      return true;
    },
  });
  // The copy is built already, and npm warns of a dependency that has a `prepare` script.
  pack.add(
    createJsonEntry("package.json", { ...manifest, scripts: undefined }),
  );
  for (const path of ["LICENSE", ...manifest.files]) pack.add(path);
  return {
    path: `${folder}/mcp-extgen-${manifest.version}.tgz`,
    content: await pack.end().concat(),
  };
}

function createJsonEntry(path: string, value: object): ReadEntry {
  const bytes = Buffer.from(JSON.stringify(value, null, 2));
  const header = new Header({
    path,
    type: "File",
    mode: 0o644,
    size: bytes.length,
  });
  return new ReadEntry(header).end(bytes);
}

// The last step of `npm run build`. It writes the tarball of mcp-extgen-runtime into dist/. Its files lie as in an output folder that holds every built-in. The types among them are also written into dist/types/.
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { create } from "tar";
import { createReport } from "../generator/diagnostics/report.js";
import { listBuiltIns, SCHEMAS } from "../generator/load/inputs.js";
import { readKit } from "../generator/load/kit.js";
import type { ManifestFile } from "../generator/load/manifest.js";
import { createReader } from "../generator/load/reader.js";
import type { OutputFile } from "../generator/output-file.js";
import {
  ownPackage,
  packageRoot,
  SHIPPED_TYPES,
} from "../generator/own-package.js";
import {
  carriedRuntime,
  RUNTIME_PACKAGE,
  versionModules,
} from "../generator/runtime-package.js";
import {
  mapExports,
  isHostPackage,
} from "../generator/targets/typescript/package-files.js";
import {
  listPackages,
  placeImports,
} from "../generator/targets/typescript/specifiers.js";
import { computeSha256 } from "../generator/text/sha256.js";

const root = fileURLToPath(packageRoot);
const { version, license, engines } = ownPackage();

const kits = listBuiltIns().flatMap(collectKit);
const sources = [
  ...listFiles(join(root, "runtimes/typescript/runtime"), "runtime"),
  ...["core", ...listBuiltIns()].flatMap((name) =>
    listFiles(join(root, "generated", name), name),
  ),
  ...kits.flatMap(({ files }) => files),
  ...versionModules().map((name) => ({
    path: `${name}.ts`,
    text: "export {};\n",
  })),
].map((file) => placeImports(file, { host: "sdk", importExtension: "js" }));

// A project may have any version of a library whose kit it does not use, and npm would
// refuse to install beside it. `generate` names the versions for the kits that are used.
const peers = Object.entries(
  kits.reduce(
    (all, { dependencies }) => ({ ...all, ...dependencies }),
    listPackages(sources),
  ),
).map(([name, range]) => [name, isHostPackage(name) ? range : "*"] as const);

const build = computeSha256(JSON.stringify([sources, peers])).slice(0, 16);
const manifest = {
  name: RUNTIME_PACKAGE,
  version,
  build,
  description: "What the code that mcp-extgen generates runs on",
  license,
  type: "module",
  engines,
  // A bundler would warn of an import that it may ignore.
  sideEffects: versionModules().map((name) => `./${name}.js`),
  exports: mapExports("."),
  peerDependencies: Object.fromEntries(peers),
  peerDependenciesMeta: Object.fromEntries(
    peers.map(([name]) => [name, { optional: true }]),
  ),
};

// Inside the repository, the compiler finds the packages that the declarations are inferred from.
mkdirSync(join(root, ".scratch"), { recursive: true });
const staging = mkdtempSync(join(root, ".scratch", "runtime-"));
try {
  const compiled = join(staging, "package");
  const config = {
    extends: join(root, "tsconfig.build.json"),
    compilerOptions: { rootDir: "source", outDir: "package" },
    include: ["source"],
  };
  write(join(staging, "tsconfig.json"), JSON.stringify(config));
  for (const { path, text } of sources)
    write(join(staging, "source", path), text);
  const tsc = join(root, "node_modules/typescript-7/bin/tsc");
  execFileSync(process.execPath, [tsc, "--noCheck"], {
    cwd: staging,
    stdio: "inherit",
  });
  write(join(compiled, "package.json"), JSON.stringify(manifest, null, 2));
  copyFileSync(join(root, "LICENSE"), join(compiled, "LICENSE"));

  for (const name of ["core", ...listBuiltIns()]) {
    // They keep their folders, since they import each other.
    const file = join(name, "types.d.ts");
    write(
      join(SHIPPED_TYPES, file),
      readFileSync(join(compiled, file), "utf8"),
    );
  }

  const { tarball, record } = carriedRuntime();
  write(record, JSON.stringify({ version, build }));
  create(
    {
      file: tarball,
      cwd: staging,
      sync: true,
      gzip: true,
      portable: true,
      noMtime: true,
    },
    listPaths(compiled).map((path) => `package/${path}`),
  );
} finally {
  rmSync(staging, { recursive: true, force: true });
}

/** A built-in's kit with all of its extras, where an output folder has it. */
function collectKit(name: string) {
  const path = join(SCHEMAS, name, "extension.json");
  const value = JSON.parse(readFileSync(path, "utf8")) as ManifestFile["value"];
  if (!value.kit) return [];
  const report = createReport();
  const { files, dependencies } = readKit(
    createReader(root, report),
    { path, value, locate: () => ({ file: path, line: 1, column: 1 }) },
    value.kit,
    Object.keys(value.kit.extras ?? {}),
  );
  report.stopOnErrors();
  return {
    // The package also serves those who choose no extra, so it keeps what an extra removes.
    dependencies: {
      ...(value.kit.dependencies as typeof dependencies),
      ...dependencies,
    },
    files: files.map((file) => ({ ...file, path: `${name}/kit/${file.path}` })),
  };
}

function listFiles(folder: string, place: string): OutputFile[] {
  return listPaths(folder).map((path) => ({
    path: `${place}/${path}`,
    text: readFileSync(join(folder, path), "utf8"),
  }));
}

/** Sorted, so that the same sources give the same tarball. */
function listPaths(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .map((path) => path.replaceAll(sep, "/"))
    .sort();
}

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

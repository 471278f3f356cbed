import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { ownPackage } from "../own-package.js";
import {
  carriedRuntime,
  RUNTIME_PACKAGE,
  type RuntimeBuild,
} from "../runtime-package.js";
import { quotePath } from "./terminal.js";

const LISTS = [
  "dependencies",
  "devDependencies",
  "peerDependencies",
  "optionalDependencies",
] as const;

type PackageJson = Partial<
  RuntimeBuild & Record<(typeof LISTS)[number], Record<string, string>>
>;

/** Lists the packages, as `name@range`, that none of the folders both declares and has installed in a version that fits. */
export function findMissingPackages(
  packages: Record<string, string>,
  folders: string[],
): string[] {
  const projects = folders.map(listUpwards).map((upwards) => ({
    upwards,
    declared: listDeclared(upwards),
  }));
  return Object.entries(packages)
    .filter(
      ([name, range]) =>
        !projects.some(
          ({ upwards, declared }) =>
            declared.includes(name) && isInstalled(upwards, name, range),
        ),
    )
    .map(([name, range]) => `${name}@${range}`);
}

/** Gives the command that installs the missing packages. It means the same in sh and in cmd.exe. */
export function describeInstall(missing: string[]): string {
  const install = usesPnpm() ? "pnpm add" : "npm install";
  const others = missing
    .filter((each) => !each.startsWith(`${RUNTIME_PACKAGE}@`))
    .map((each) => `"${each}"`);
  if (others.length === missing.length) return [install, ...others].join(" ");

  // npm records the path of a tarball, and a path inside node_modules would not exist in a fresh clone.
  // So `npm pack` first copies the tarball into the project.
  const { tarball } = carriedRuntime();
  // npm installs into the nearest folder that has a package.json.
  const root = findNearestWith(["package.json"]) ?? ".";
  const vendor = join(root, "vendor");
  const folder = relative(".", existsSync(vendor) ? vendor : root);
  const destination = folder && ` --pack-destination ${quotePath(folder)}`;
  const copy = `npm pack --silent${destination} ${quotePath(relative(".", tarball))}`;
  const copied = quotePath(join(folder, basename(tarball)));
  return [copy, "&&", install, ...others, copied].join(" ");
}

/** A folder and each one above it, the nearest first. */
function listUpwards(start: string): string[] {
  const folder = resolve(start);
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...listUpwards(parent)];
}

/** The nearest folder, from the working folder upwards, that has one of the files. */
function findNearestWith(names: string[]): string | undefined {
  return listUpwards(".").find((folder) =>
    names.some((name) => existsSync(join(folder, name))),
  );
}

/** The nearest lockfile decides, since a workspace keeps it at its root. */
function usesPnpm(): boolean {
  const root = findNearestWith(["pnpm-lock.yaml", "package-lock.json"]);
  return root !== undefined && existsSync(join(root, "pnpm-lock.yaml"));
}

/** A package that only came with another, as esbuild does with tsx, may be gone from a production install. */
function listDeclared(folders: string[]): string[] {
  return folders.flatMap((folder) => {
    const manifest = readPackageJson(join(folder, "package.json"));
    return LISTS.flatMap((list) => Object.keys(manifest?.[list] ?? {}));
  });
}

function isInstalled(folders: string[], name: string, range: string): boolean {
  const installed = folders
    .map((folder) =>
      readPackageJson(join(folder, "node_modules", name, "package.json")),
    )
    .find((each) => each?.version !== undefined);
  if (installed?.version === undefined) return false;
  if (name === RUNTIME_PACKAGE) {
    return (
      satisfies(installed.version, `>${ownPackage().version}`) ||
      installed.build === readPackageJson(carriedRuntime().record)?.build
    );
  }
  // Any version of Node's types will do, since they follow the project's own Node. A tag or a URL cannot be compared.
  if (name === "@types/node" || !validRange(range)) return true;
  return satisfies(installed.version, range);
}

function readPackageJson(file: string): PackageJson | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as PackageJson;
  } catch {
    return undefined;
  }
}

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
  return Object.entries(packages)
    .filter(
      ([name, range]) =>
        !folders
          .map((folder) => resolve(folder))
          .some(
            (folder) =>
              isDeclared(folder, name) && isInstalled(folder, name, range),
          ),
    )
    .map(([name, range]) => `${name}@${range}`);
}

/** Gives the command that installs the missing packages. It means the same in sh and in cmd.exe. */
export function describeInstall(missing: string[]): string {
  const install = usesPnpm(resolve(".")) ? "pnpm add" : "npm install";
  const others = missing
    .filter((each) => !each.startsWith(`${RUNTIME_PACKAGE}@`))
    .map((each) => `"${each}"`);
  if (others.length === missing.length) return [install, ...others].join(" ");

  // npm records the path of a tarball, and a path inside node_modules would not exist in a fresh clone.
  // So `npm pack` first copies the tarball into the project.
  const { tarball } = carriedRuntime();
  const root = findProject(resolve(".")) ?? ".";
  const vendor = join(root, "vendor");
  const folder = relative(".", existsSync(vendor) ? vendor : root);
  const destination = folder && ` --pack-destination ${quotePath(folder)}`;
  const copy = `npm pack --silent${destination} ${quotePath(relative(".", tarball))}`;
  const copied = quotePath(join(folder, basename(tarball)));
  return [copy, "&&", install, ...others, copied].join(" ");
}

/** Looks upwards for the folder that npm would install into. */
function findProject(folder: string): string | undefined {
  if (existsSync(join(folder, "package.json"))) return folder;
  return folder === dirname(folder) ? undefined : findProject(dirname(folder));
}

/** Looks upwards for the nearest lockfile, since a workspace keeps it at its root. */
function usesPnpm(folder: string): boolean {
  if (existsSync(join(folder, "pnpm-lock.yaml"))) return true;
  const isLast =
    existsSync(join(folder, "package-lock.json")) || folder === dirname(folder);
  return !isLast && usesPnpm(dirname(folder));
}

/** A package that only came with another, as esbuild does with tsx, may be gone from a production install. */
function isDeclared(folder: string, name: string): boolean {
  const manifest = readPackageJson(join(folder, "package.json")) ?? {};
  return (
    LISTS.some((list) => manifest[list]?.[name] !== undefined) ||
    (folder !== dirname(folder) && isDeclared(dirname(folder), name))
  );
}

function isInstalled(folder: string, name: string, range: string): boolean {
  const installed = readPackageJson(
    join(folder, "node_modules", name, "package.json"),
  );
  if (installed?.version === undefined) {
    return (
      folder !== dirname(folder) && isInstalled(dirname(folder), name, range)
    );
  }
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

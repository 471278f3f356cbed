import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { ownPackage } from "../own-package.js";
import {
  carriedRuntime,
  RUNTIME_PACKAGE,
  type RuntimeBuild,
} from "../runtime-package.js";
import { quotePath } from "./terminal.js";

/** Lists the packages, as `name@range`, that none of the folders has installed in a version that fits. */
export function findMissingPackages(
  packages: Record<string, string>,
  folders: string[],
): string[] {
  return Object.entries(packages)
    .filter(
      ([name, range]) =>
        !folders.some((folder) => isInstalled(resolve(folder), name, range)),
    )
    .map(([name, range]) => `${name}@${range}`);
}

/** Gives the shell command that installs the missing packages. */
export function describeInstall(missing: string[]): string {
  const words = missing.map((each) => {
    if (!each.startsWith(`${RUNTIME_PACKAGE}@`)) return `"${each}"`;
    // npm records the path of a tarball, and a path inside node_modules would not exist in a fresh clone.
    // So `npm pack` first copies the tarball into the project.
    const tarball = quotePath(relative(".", carriedRuntime().tarball));
    return existsSync("vendor")
      ? `"./vendor/$(npm pack --silent --pack-destination vendor ${tarball})"`
      : `"./$(npm pack --silent ${tarball})"`;
  });
  return `${usesPnpm(resolve(".")) ? "pnpm add" : "npm install"} ${words.join(" ")}`;
}

/** Looks upwards for the nearest lockfile, since a workspace keeps it at its root. */
function usesPnpm(folder: string): boolean {
  if (existsSync(join(folder, "pnpm-lock.yaml"))) return true;
  const isLast =
    existsSync(join(folder, "package-lock.json")) || folder === dirname(folder);
  return !isLast && usesPnpm(dirname(folder));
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

function readPackageJson(file: string): Partial<RuntimeBuild> | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as Partial<RuntimeBuild>;
  } catch {
    return undefined;
  }
}

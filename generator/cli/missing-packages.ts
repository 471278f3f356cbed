import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";

/** The packages, as `name@range`, that none of the folders has installed in a version that fits. */
export function missingPackages(
  packages: Record<string, string>,
  folders: string[],
): string[] {
  return Object.entries(packages)
    .filter(
      ([name, range]) =>
        !folders.some((folder) => has(resolve(folder), name, range)),
    )
    .map(([name, range]) => `${name}@${range}`);
}

function has(folder: string, name: string, range: string): boolean {
  const version = versionIn(join(folder, "node_modules", name));
  if (version === undefined) {
    return folder !== dirname(folder) && has(dirname(folder), name, range);
  }
  // Node's types follow the project's own Node, and a tag or a URL names no version.
  if (name === "@types/node" || !validRange(range)) return true;
  return satisfies(version, range);
}

function versionIn(folder: string): string | undefined {
  try {
    const text = readFileSync(join(folder, "package.json"), "utf8");
    return (JSON.parse(text) as { version?: string }).version;
  } catch {
    return undefined;
  }
}

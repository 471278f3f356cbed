import { createHash, type Hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ownPackage, packageRoot, testedRange } from "../own-package.js";
import { carriedRuntime } from "../runtime-package.js";

let known: string | undefined;

/**
 * Hashes the generator itself: its code, templates and runtime, and the
 * versions of its libraries. Its own version number would not do, since two builds from git share one.
 */
export function computeFingerprint(): string {
  if (known) return known;
  const { dependencies, devDependencies } = ownPackage();
  const versions = Object.keys(dependencies).map(readInstalledVersion);
  // A result names the packages to install, and those names depend on these two values.
  const inHints = [carriedRuntime().tarball, testedRange("@types/node")];
  const hash = createHash("sha256").update(
    JSON.stringify([versions, devDependencies, ...inHints]),
  );
  for (const url of [
    new URL("..", import.meta.url),
    new URL("templates", packageRoot),
    new URL("runtimes", packageRoot),
  ]) {
    addFolder(hash, fileURLToPath(url));
  }
  return (known = hash.digest("hex"));
}

function addFolder(hash: Hash, folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".")) continue;
    if (entry.isDirectory()) addFolder(hash, path);
    else if (/\.(?:js|hbs|py|go|mod|rs|toml|(?<!\.d\.)ts)$/.test(path)) {
      // The size and the time stand for the content, which would be slow to read on every run.
      const { size, ctimeMs } = statSync(path);
      hash.update(`${entry.name} ${size} ${ctimeMs}\n`);
    }
  }
}

function readInstalledVersion(name: string): unknown {
  const file = createRequire(import.meta.url)
    .resolve.paths(name)
    ?.map((folder) => join(folder, name, "package.json"))
    .find((path) => existsSync(path));
  return (
    file &&
    (JSON.parse(readFileSync(file, "utf8")) as { version: unknown }).version
  );
}

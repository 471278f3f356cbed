import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The root of this package. The sources and their build in `dist` lie equally deep in it. */
export const packageRoot = new URL("../", import.meta.url);

/** The types of the core and of each built-in, which a schema imports from `mcp-extgen/types/NAME`. `npm run build` writes them. */
export const SHIPPED_TYPES = fileURLToPath(new URL("dist/types", packageRoot));

type PackageJson = {
  version: string;
  license: string;
  engines: Record<string, string>;
  files: string[];
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
};

export function ownPackage(): PackageJson {
  const text = readFileSync(new URL("package.json", packageRoot), "utf8");
  return JSON.parse(text) as PackageJson;
}

/** The versions of a package that the output is tested with. Node's types are those of the Node that is running. */
export function testedRange(name: string): string | undefined {
  const major = Number.parseInt(process.versions.node);
  // Some odd versions of Node have no types of their own.
  if (name === "@types/node") return `^${major - (major % 2)}`;
  return new Map(Object.entries(ownPackage().devDependencies)).get(name);
}

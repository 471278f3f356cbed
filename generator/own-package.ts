import { readFileSync } from "node:fs";

/** The root of this package. The sources and their build in `dist` lie equally deep in it. */
export const packageRoot = new URL("../", import.meta.url);

type PackageJson = {
  version: string;
  files: string[];
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
};

export function ownPackage(): PackageJson {
  const text = readFileSync(new URL("package.json", packageRoot), "utf8");
  return JSON.parse(text) as PackageJson;
}

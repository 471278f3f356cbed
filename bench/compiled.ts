import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { resolveInRepository } from "./processes.js";

/**
 * Compiles a script of this folder with the project's code that it imports, and
 * returns its URL. Users run compiled code, as the peers do, and tsx would slow
 * it down by adding a call to every closure.
 */
export async function compileScript(name: string): Promise<string> {
  // The folder is as deep as this one, so that paths from `import.meta.url` still hold.
  const outfile = resolveInRepository(`.scratch/bench-${name}.mjs`);
  await build({
    entryPoints: [resolveInRepository(`bench/${name}.ts`)],
    outfile,
    bundle: true,
    packages: "external",
    external: [resolveInRepository("test/*")],
    platform: "node",
    format: "esm",
  });
  return pathToFileURL(outfile).href;
}

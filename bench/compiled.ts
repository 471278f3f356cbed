import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { resolveInRepository } from "./processes.js";

/**
 * The URL of a file of this folder, compiled with all of ours that it imports. Users run
 * the runtime compiled, as the peers are. tsx would add a call to every closure that it makes.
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

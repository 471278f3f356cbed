import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";

/** The licence of each package that went into a bundle. `root` is the folder that it was built in. */
export function listLicences({ inputs }: Metafile, root: string): string {
  const packages = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const licences = [...new Set(packages)].sort().flatMap((folder) =>
    readdirSync(join(root, folder))
      .filter((file) => /^(licen[cs]e|notice)/i.test(file))
      .map(
        (file) =>
          `${folder.replace(/^.*node_modules\//, "")}\n\n${readFileSync(join(root, folder, file), "utf8")}`,
      ),
  );
  return licences.join("\n\n");
}

// A step of `npm run build`. It bundles the mock's server with the runtime and the SDK, so that `mock` runs with nothing
// installed. As a dependency, the SDK would be hoisted into users' projects and hide that they lack their own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { listLicences } from "./licences.js";
import { packageRoot } from "../generator/own-package.js";

const root = fileURLToPath(packageRoot);
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["runtimes/typescript/mock/serve.ts"],
  outfile: "dist/mock-server.js",
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  // Unminified, the bundle would name the paths of the machine that built it.
  minify: true,
  keepNames: true,
  metafile: true,
  banner: {
    js: "// The licences of the packages in this bundle are in mock-server.LICENSES.txt.",
  },
});

writeFileSync(
  join(root, "dist/mock-server.LICENSES.txt"),
  listLicences(metafile, root),
);

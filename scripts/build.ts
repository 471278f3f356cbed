// `npm run build`. It compiles the generator into dist/, and then adds what the package carries.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { packageRoot } from "../generator/own-package.js";

rmSync(new URL("dist", packageRoot), { recursive: true, force: true });
execFileSync(
  process.execPath,
  [
    "node_modules/typescript-7/bin/tsc",
    "-p",
    "tsconfig.build.json",
    "--noCheck",
  ],
  { cwd: packageRoot, stdio: "inherit" },
);
await import("./build-core.js");
await import("./build-command.js");
await import("./build-mock.js");
await import("./build-runtime.js");

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./folders.js";
import { run } from "./processes.js";

/** Type-checks a scratch folder under the flags that output must pass. Returns the compiler's complaints, or "". */
export async function compile(folder: string, compilerOptions: object = {}) {
  const config = {
    extends: join(repository, "tsconfig.json"),
    compilerOptions,
    include: ["**/*.ts"],
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const tsc = join(repository, "node_modules/typescript/bin/tsc");
  const { status, stdout, stderr } = await run(process.execPath, [tsc], {
    cwd: folder,
  });
  return status === 0 ? "" : stdout + stderr || `tsc ended with ${status}`;
}

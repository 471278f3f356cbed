import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./folders.js";
import { run } from "./processes.js";

/**
 * Type-checks a scratch folder under the flags that output must pass. Returns the compiler's complaints, or "".
 * TypeScript 7 takes a tenth of the time. test/release/matrix.test.ts and `npm run typecheck` hold the output to 6 as well.
 */
export async function compile(
  folder: string,
  compilerOptions: object = {},
  compiler: "typescript" | "typescript-7" = "typescript-7",
) {
  const config = {
    extends: join(repository, "tsconfig.json"),
    // Tests and the manual's examples write `process.env.PORT`.
    compilerOptions: {
      noPropertyAccessFromIndexSignature: false,
      declaration: false,
      ...compilerOptions,
    },
    include: ["**/*.ts"],
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const tsc = join(repository, "node_modules", compiler, "bin/tsc");
  // Each thread of TypeScript 7 checks the libraries' types again, and other tests keep the cores busy.
  const args = compiler === "typescript-7" ? [tsc, "--singleThreaded"] : [tsc];
  const { status, stdout, stderr } = await run(process.execPath, args, {
    cwd: folder,
  });
  return status === 0 ? "" : stdout + stderr || `tsc ended with ${status}`;
}

import { join } from "node:path";
import { build } from "esbuild";
import { expect } from "vitest";
import { repository, writeFiles } from "../../../support/folders.js";
import { run } from "../../../support/processes.js";

export default {
  async prepare(folder) {
    const programs = ["server.ts", "client.ts"];
    writeFiles(folder, {
      "tsconfig.json": {
        extends: join(repository, "tsconfig.json"),
        compilerOptions: { declaration: false },
        include: programs,
      },
    });
    const compiler = join(repository, "node_modules/typescript-7/bin/tsc");
    const checked = await run(process.execPath, [compiler], { cwd: folder });
    expect(checked).toMatchObject({ stdout: "", status: 0 });
    // The test starts many servers on stdio, and a bundle starts sooner than its sources.
    await build({
      entryPoints: programs,
      absWorkingDir: folder,
      outdir: ".",
      outExtension: { ".js": ".mjs" },
      bundle: true,
      platform: "node",
      format: "esm",
      packages: "external",
    });
    return {
      server: [process.execPath, "server.mjs"],
      client: [process.execPath, "client.mjs"],
    };
  },
};

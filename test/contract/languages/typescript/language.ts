import { join } from "node:path";
import { expect } from "vitest";
import { repository, writeFiles } from "../../../support/folders.js";
import { bundleProgram, run } from "../../../support/processes.js";

export default {
  async prepare(folder) {
    writeFiles(folder, {
      "tsconfig.json": {
        extends: join(repository, "tsconfig.json"),
        compilerOptions: { declaration: false },
        include: ["server.ts", "client.ts"],
      },
    });
    const compiler = join(repository, "node_modules/typescript-7/bin/tsc");
    const checked = await run(process.execPath, [compiler], { cwd: folder });
    expect(checked).toMatchObject({ stdout: "", status: 0 });
    const bundle = (file) => [
      process.execPath,
      ...bundleProgram(join(folder, file)),
    ];
    return { server: bundle("server.ts"), client: bundle("client.ts") };
  },
};

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { describeShared, shared } from "../support/availability.js";
import { compile } from "../support/compile.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { shop } from "./sample.js";

const OLD = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
const core = (revision) => shared("published/core", revision, "schema.json");

describeShared("the published revisions", () => {
  test("compile side by side from one config file, with no resultType before 2026-07-28", async () => {
    const outputs = [...OLD, "2026-07-28"].map((out) => ({
      out,
      core: core(out),
    }));
    const cwd = scratch({
      ...shop(),
      "mcp-extgen.config.json": { inputs: ["shop"], format: false, outputs },
    });
    const { warnings } = await generate({ cwd });

    expect(await compile(cwd)).toBe("");
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining("shop gets no server or client"),
    ]);
    expect(readdirSync(join(cwd, "2026-07-28/shop"))).toContain("server.ts");
    for (const revision of OLD) {
      const files = readFiles(join(cwd, revision));
      expect(files).not.toHaveProperty(["shop/server.ts"]);
      expect(files["core/types.ts"] + files["shop/types.ts"]).not.toContain(
        "resultType",
      );
    }
  });

  test("refuse an extension that needs resultType, before 2026-07-28", async () => {
    const inputs = [join(repository, "schemas/notes")];
    await expect(
      generate({
        cwd: scratch(),
        inputs,
        core: core("2025-11-25"),
        out: "out",
      }),
    ).rejects.toThrow(/resultType/);
  });
});

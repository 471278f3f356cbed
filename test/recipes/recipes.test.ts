import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { blocksIn, filesIn, readDoc } from "../support/docs.js";
import { scratch } from "../support/folders.js";
import { cliArgs, run } from "../support/processes.js";

const BIN = "node_modules/.bin/mcp-extgen";

test.each(["From TypeScript", "From Zod 4"])(
  "the recipe %s lints clean, compiles and serves a call",
  async (heading) => {
    const recipe =
      readDoc("recipes.md", heading) + readDoc("recipes.md", "Serve it");
    const cwd = scratch({
      ...filesIn(recipe),
      "package.json": { type: "module" },
      [BIN]: `#!/bin/sh\nexec node "${cliArgs.join('" "')}" "$@"\n`,
    });
    chmodSync(join(cwd, BIN), 0o755);
    // The repository has the packages that the recipes install.
    const script = blocksIn(recipe, "sh")
      .join("")
      .replace(/^npm install .*/gm, "");
    const env = { npm_config_offline: "true", npm_config_yes: "false" };

    expect(await run("sh", ["-ec", script], { cwd, env })).toEqual({
      status: 0,
      stderr: "",
      stdout: expect.stringMatching(
        /^No problems found\.\nWrote .*\n3 continued\n$/,
      ),
    });
    expect(await compile(cwd)).toBe("");

    const validators = await import(join(cwd, "generated/words/validators.ts"));
    const accepts = (name, value) =>
      !validators[`${name}Schema`]["~standard"].validate(value).issues;
    const result = { resultType: "complete", words: 0, longest: null };
    expect({
      newField: accepts("CountParams", { text: "a", added: true }),
      emptyText: accepts("CountParams", { text: "" }),
      noText: accepts("CountParams", {}),
      none: accepts("CountResult", result),
      fraction: accepts("CountResult", { ...result, words: 0.5 }),
    }).toEqual({
      newField: true,
      emptyText: false,
      noText: false,
      none: true,
      fraction: false,
    });
  },
);

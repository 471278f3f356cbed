import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { compile } from "../support/compile.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";

// `npm run goldens` rewrites generated/ and each case's expected/.

const cases = join(import.meta.dirname, "cases");
const names = readdirSync(cases);
const inputs = names.map((name) => join(cases, name));
const cwd = scratch();

test("generated/ is what the config file gives", async () => {
  const { changes, files } = await generate({ cwd: repository, check: true });
  expect(changes).toEqual([]);
  const present = Object.keys(readFiles(join(repository, "generated")));
  expect(present.filter((path) => !path.startsWith("."))).toEqual(
    files.map((path) => path.slice("generated/".length)).sort(),
  );
});

describe("the small cases", () => {
  beforeAll(() => generate({ cwd, inputs, out: "js", reference: true }));

  test.each(names)("%s gives the expected files", (name) => {
    const files = readFiles(join(cwd, "js", name));
    const expected = join(cases, name, "expected");
    if (process.env.UPDATE_GOLDENS) {
      rmSync(expected, { recursive: true, force: true });
      writeFiles(expected, files);
    }
    expect(files).toEqual(readFiles(expected));
  });

  test.each(names)("%s has validators that judge its samples", async (name) => {
    const validators = await import(join(cwd, "js", name, "validators.ts"));
    const samples = JSON.parse(
      readFileSync(join(cases, name, "samples.json"), "utf8"),
    );
    for (const [definition, { valid, invalid }] of Object.entries(samples)) {
      const { validate } = validators[`${definition}Schema`]["~standard"];
      const accepted = [...valid, ...invalid].filter(
        (value) => !validate(value).issues,
      );
      expect(accepted, definition).toEqual(valid);
    }
  });

  describe("beside every built-in, unformatted and with each import ending", () => {
    beforeAll(async () => {
      for (const importExtension of ["js", "ts", "none"]) {
        await generate({
          cwd,
          inputs: [...inputs, ...listBuiltIns()],
          out: `plain/${importExtension}`,
          importExtension,
          format: false,
        });
      }
    });

    test.each([
      ["nodenext", "js", {}],
      ["nodenext", "plain/js", {}],
      ["nodenext", "plain/ts", { allowImportingTsExtensions: true }],
      ["bundler", "plain/none", { module: "preserve" }],
    ])("compile under %s in %s", async (_, folder, options) => {
      expect(await compile(join(cwd, folder), options)).toBe("");
    });

    test.each(["js", "plain/ts", "plain/none"])(
      "serve a call from %s",
      async (folder) => {
        const script = join(import.meta.dirname, "fixtures/call.ts");
        const { stdout, stderr } = await run(process.execPath, [
          ...typescriptArgs(script),
          join(cwd, folder),
        ]);
        expect(stderr).toBe("");
        expect(JSON.parse(stdout)).toMatchObject([
          { resultType: "complete", titles: ["By Ada"], ttlMs: 0 },
          { resultType: "com.example/declared.queued", place: 2 },
        ]);
      },
    );
  });
});

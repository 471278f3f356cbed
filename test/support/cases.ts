// Runs folders that hold a schema and an `expect.json`. Each is a small input that once went wrong.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { lines } from "../load/loading.js";
import { compile } from "./compile.js";
import { readFiles, scratch } from "./folders.js";

/**
 * Tests each folder inside `folder`. All of them share one run of the generator and one of the compiler.
 *
 * | Key of `expect.json` | Meaning |
 * | --- | --- |
 * | `args` | `--zod` and `--id`. Each case gets an identifier of its own, since they share a run. |
 * | `definition`, `valid`, `invalid` | The values that this definition's validator must accept and reject. |
 * | `warnings` | A part of each warning that the case must give, in order. Default: none. |
 * | `error` | A part of the error with which the case must be refused. |
 * | `stable` | A second run must write the same bytes. |
 */
export function testCases(folder: string) {
  const cases = readdirSync(folder).map((name) => {
    const text = readFileSync(join(folder, name, "expect.json"), "utf8");
    return { name, args: [], ...JSON.parse(text) };
  });
  const accepted = cases.filter(({ error }) => !error);
  const cwd = scratch();

  /** A manifest for each case says how it is read, since `--zod` holds for a whole run. */
  const manifests = scratch(
    Object.fromEntries(
      cases.map(({ name, args }) => {
        const files = readdirSync(join(folder, name));
        const file = files.find((file) => file.startsWith("schema."));
        const path = join(folder, name, file);
        const manifest = {
          name,
          ...(args.includes("--id") && { id: `com.example/${name}` }),
          schema: args.includes("--zod") ? { zod: path } : path,
        };
        return [`${name}/extension.json`, manifest];
      }),
    ),
  );
  const run = (chosen, out) =>
    generate({
      cwd,
      inputs: chosen.map(({ name }) => relative(cwd, join(manifests, name))),
      out,
      zod: true,
      runtimeImport: "#runtime",
      format: false,
      cache: false,
    });

  describe("the cases", () => {
    let warnings;
    beforeAll(async () => {
      warnings = lines((await run(accepted, "out")).warnings);
    });

    test.each(accepted)("$name", async (expected) => {
      const { name, definition, valid = [], invalid = [] } = expected;
      const validators = await import(join(cwd, "out", name, "validators.ts"));
      const { validate } = validators[`${definition}Schema`]["~standard"];
      const values = [...valid, ...invalid];
      expect(values.filter((value) => !validate(value).issues)).toEqual(valid);
      expect(warnings.filter((line) => line.includes(`/${name}/`))).toEqual(
        (expected.warnings ?? []).map((part) => expect.stringContaining(part)),
      );
      if (!expected.stable) return;
      await run([expected], `again-${name}`);
      expect(readFiles(join(cwd, `again-${name}`, name))).toEqual(
        readFiles(join(cwd, "out", name)),
      );
    });

    test.each(cases.filter(({ error }) => error))("$name", (expected) =>
      expect(run([expected], "refused")).rejects.toThrow(expected.error),
    );

    test("compile", async () => {
      expect(await compile(cwd)).toBe("");
    });
  });
}

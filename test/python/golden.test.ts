import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { listModules, createLookup } from "../../generator/model/lookup.js";
import { toFolderName } from "../../generator/targets/python/names.js";
import { createContext } from "../../generator/targets/python/context.js";
import { nameTypes } from "../../generator/targets/typescript/names.js";
import { createSampler } from "../../generator/values/sampler.js";
import { describeShared, shared } from "../support/availability.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { checkPython, describePython, runPython } from "../support/python.js";
import { disagreements } from "./judge.js";

// `npm run goldens` rewrites expected/.

const cases = join(repository, "test/golden/cases");
const pinned = ["notes", ...readdirSync(cases)];
const inputs = [
  join(repository, "schemas/notes"),
  ...readdirSync(cases).map((name) => join(cases, name)),
  ...listBuiltIns(),
];
const cwd = scratch({
  "bindings/use_types.py": readFileSync(
    join(import.meta.dirname, "programs/use_types.py"),
  ),
});

beforeAll(() => generate({ cwd, inputs, out: "bindings", language: "python" }));

test.each(pinned)("%s gives the expected Python", (name) => {
  const files = readFiles(join(cwd, "bindings", name));
  const expected = join(import.meta.dirname, "expected", name);
  if (process.env.UPDATE_GOLDENS) {
    rmSync(expected, { recursive: true, force: true });
    writeFiles(expected, files);
  }
  expect(files).toEqual(readFiles(expected));
});

describePython("the Python for every built-in and small case", () => {
  test("passes Ruff, mypy and pyright", async () => {
    expect(await checkPython(join(cwd, "bindings"))).toBe("");
  });

  test("has types that work as documented", async () => {
    expect(
      await runPython(["-m", "bindings.use_types"], { cwd }),
    ).toMatchObject({ status: 0, stderr: "" });
  });

  test("validates without loading pydantic or the SDK", async () => {
    const script =
      "import sys; sys.modules.update(pydantic=None, mcp=None); from bindings.tasks.validators import validate; print(validate('Task', 1)[0])";
    const { stdout } = await runPython(["-c", script], { cwd });
    expect(stdout).toBe("it must be an object\n");
  });

  test("agrees with TypeScript on the vectors of every definition", async () => {
    await generate({ cwd, inputs, out: "ts", format: false });
    const { model } = await readModel({ inputs });
    const python = createContext({ model, lookup: createLookup(model) });
    const [sampler, typeName] = [createSampler(model), nameTypes(model)];
    const groups = [];
    for (const module of listModules(model)) {
      const validators = await import(
        join(cwd, "ts", module.name, "validators.ts")
      );
      for (const { id, name } of module.definitions) {
        groups.push({
          folder: toFolderName(module.name),
          definition: name,
          typeName: python.typeName(id),
          values: sampler.cases(id).cases.map(({ value }) => value),
          validator: validators[`${typeName(id)}Schema`],
        });
      }
    }
    const { found, valid, invalid } = await disagreements(cwd, groups);
    expect(found).toEqual([]);
    expect(Math.min(valid, invalid)).toBeGreaterThan(2000);
  });

  describeShared("the official examples", () => {
    const published = shared("published/core/2026-07-28");

    test.each([
      ["the built-in core", {}],
      ["the published core", { core: join(published, "schema.json") }],
    ])("come back unchanged from the models of %s", async (_, options) => {
      const cwd = scratch();
      await generate({
        cwd,
        ...options,
        out: "bindings",
        language: "python",
        format: false,
      });
      await generate({ cwd, ...options, out: "ts", format: false });
      const validators = await import(join(cwd, "ts/core/validators.ts"));
      const groups = readdirSync(join(published, "examples")).map((name) => ({
        folder: "core",
        definition: name,
        typeName: name,
        values: Object.values(readFiles(join(published, "examples", name))).map(
          (text) => JSON.parse(text),
        ),
        validator: validators[`${name}Schema`],
      }));
      const { found, valid } = await disagreements(cwd, groups);
      expect(found).toEqual([]);
      expect(valid).toBeGreaterThan(100);
    });
  });
});

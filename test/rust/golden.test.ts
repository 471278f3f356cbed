import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { verify } from "../../generator/commands/verify.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { createLookup, listModules } from "../../generator/model/lookup.js";
import { createContext } from "../../generator/targets/rust/context.js";
import { nameTypes } from "../../generator/targets/typescript/names.js";
import { createSampler } from "../../generator/values/sampler.js";
import { describeShared, shared } from "../support/availability.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import {
  addCrate,
  addLockfile,
  BUILD_TIMEOUT,
  buildProgram,
  checkRust,
  CLIPPY,
  describeRust,
  runCargo,
} from "../support/rust.js";
import { buildJudge, compareWithRust } from "./judge.js";

// `npm run goldens` rewrites expected/.

vi.setConfig({ testTimeout: BUILD_TIMEOUT });

const cases = join(repository, "test/golden/cases");
const inputs = [
  join(repository, "schemas/notes"),
  ...readdirSync(cases).map((name) => join(cases, name)),
  join(repository, "test/go/fixtures/values.json"),
  join(import.meta.dirname, "fixtures/awkward.json"),
  ...listBuiltIns(),
];
const AS_MODULE = { out: "src/generated", language: "rust" };
const cwd = scratch();

beforeAll(() => generate({ cwd, inputs, ...AS_MODULE }));

test.each(["notes", "awkward", ...readdirSync(cases)])(
  "%s gives the expected Rust",
  (name) => {
    const files = readFiles(join(cwd, "src/generated", name));
    const expected = join(import.meta.dirname, "expected", name);
    if (process.env.UPDATE_GOLDENS) {
      rmSync(expected, { recursive: true, force: true });
      writeFiles(expected, files);
    }
    expect(files).toEqual(readFiles(expected));
  },
);

test("the output has no unsafe code, and unwraps nothing", () => {
  const found = Object.entries(readFiles(join(cwd, "src/generated"))).filter(
    ([, text]) => /\bunsafe (\{|fn|impl)|\.unwrap\(\)/.test(text),
  );
  expect(found.map(([path]) => path)).toEqual([]);
});

/** Generates TypeScript too, and builds a judge of each definition. One of the core is asked for by its name. */
async function openJudge(cwd, options) {
  await generate({ cwd, ...options, out: "ts", format: false });
  const { model } = await readModel(options);
  const rust = createContext({ model, lookup: createLookup(model) });
  const typeName = nameTypes(model);
  const subjects = [];
  for (const module of listModules(model)) {
    const validators = await import(
      join(cwd, "ts", module.name, "validators.ts")
    );
    for (const { id, name } of module.definitions) {
      subjects.push({
        id,
        key: module === model.core ? name : id,
        folder: rust.getFolder(module.name),
        definition: name,
        typeName: rust.getName(id),
        validator: validators[`${typeName(id)}Schema`],
      });
    }
  }
  return { model, subjects, judge: await buildJudge(cwd, subjects) };
}

let opened;
const openWholeJudge = () => (opened ??= openJudge(cwd, { inputs }));

async function openPublishedJudge(core) {
  const cwd = scratch();
  await generate({ cwd, core, ...AS_MODULE });
  return openJudge(cwd, { core });
}

describeRust("the Rust for every built-in and small case", () => {
  test("is a crate that passes rustfmt, Clippy, its doctests and the rules for values", async () => {
    const out = scratch();
    const options = { out: ".", language: "rust", package: "bindings" };
    await generate({ cwd: out, inputs, ...options });
    cpSync(
      join(import.meta.dirname, "programs/values.rs"),
      join(out, "tests/values.rs"),
    );
    expect(await checkRust(addLockfile(out))).toBe("");
    const tested = await runCargo(["test", "--test", "values"], out, CLIPPY);
    expect(tested).toMatch(/ok\. [1-9]\d* passed/);
    expect(await runCargo(["test", "--doc"], out, CLIPPY)).toMatch(/ 0 failed/);
  });

  test("agrees with TypeScript on every vector, so that verify finds nothing", async () => {
    const { model, subjects, judge } = await openWholeJudge();
    const sampler = createSampler(model);
    const { found, valid, invalid } = await compareWithRust(
      judge,
      subjects.map((subject) => ({
        ...subject,
        values: sampler.cases(subject.id).cases.map(({ value }) => value),
      })),
    );
    expect(found).toEqual([]);
    expect(Math.min(valid, invalid)).toBeGreaterThan(2000);

    const verified = await verify({ cwd, command: [judge] });
    expect(verified.findings).toEqual([]);
    expect(verified.cases).toBeGreaterThan(1000);
  });

  describeShared("the official examples", () => {
    const published = shared("published/core/2026-07-28");

    test.each([
      ["the built-in core", openWholeJudge],
      ["the published core", openPublishedJudge],
    ])("come back unchanged from the types of %s", async (_, open) => {
      const { subjects, judge } = await open(join(published, "schema.json"));
      const groups = readdirSync(join(published, "examples")).map((name) => ({
        ...subjects.find(({ key }) => key === name),
        values: Object.values(readFiles(join(published, "examples", name))).map(
          (text) => JSON.parse(text),
        ),
      }));
      const { found, valid } = await compareWithRust(judge, groups);
      expect(found).toEqual([]);
      // Of the 129, one lacks the cache hints that its result kind requires.
      expect(valid).toBe(128);
    });
  });
});

describeRust("beside the generated Rust", () => {
  test("the support code passes rustfmt and Clippy", async () => {
    const own = join(repository, "runtimes/rust");
    expect(await checkRust(own, ["--locked"])).toBe("");
  });

  test("the adapter shows what the SDK's own types get wrong", async () => {
    const cwd = addCrate(scratch());
    const adapter = join(repository, "examples/adapters/rust-sdk/src");
    cpSync(adapter, join(cwd, "src"), { recursive: true });
    const command = [await buildProgram(cwd)];
    const { findings } = await verify({ cwd, command });
    const found = findings.map(({ kind }) => kind);
    expect(found).toContain("changes-value");
    expect(found).toContain("accepts-invalid");
  });
});

import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { createServer, tools } from "../../examples/tasks/tools.js";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { verify } from "../../generator/commands/verify.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { createLookup, listModules } from "../../generator/model/lookup.js";
import { createContext } from "../../generator/targets/go/context.js";
import { nameTypes } from "../../generator/targets/typescript/names.js";
import { createSampler } from "../../generator/values/sampler.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import {
  createFetchHandler,
  serveHttp,
} from "../../runtimes/typescript/runtime/sdk/server.js";
import { describeShared, shared } from "../support/availability.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import {
  addGoModule,
  checkGo,
  describeGo,
  describeStaticcheck,
  runGo,
} from "../support/go.js";
import { buildJudge, compareWithGo } from "./judge.js";

// `npm run goldens` rewrites expected/.

const cases = join(repository, "test/golden/cases");
const pinned = ["notes", ...readdirSync(cases)];
const inputs = [
  join(repository, "schemas/notes"),
  ...readdirSync(cases).map((name) => join(cases, name)),
  ...listBuiltIns(),
];
const cwd = addGoModule(scratch());

beforeAll(async () => {
  const values = join(import.meta.dirname, "fixtures/values.json");
  const options = { cwd, out: "generated", language: "go" };
  await generate({ ...options, inputs: [...inputs, values] });
  for (const name of ["values_test.go", "tasks_test.go"]) {
    const path = `programs/${name}`;
    cpSync(join(import.meta.dirname, path), join(cwd, path));
  }
});

test.each(pinned)("%s gives the expected Go", (name) => {
  const files = readFiles(join(cwd, "generated", name));
  const expected = join(import.meta.dirname, "expected", name);
  if (process.env.UPDATE_GOLDENS) {
    rmSync(expected, { recursive: true, force: true });
    writeFiles(expected, files);
  }
  expect(files).toEqual(readFiles(expected));
});

/** Generates TypeScript too, and builds a judge of each definition. One of the core is asked for by its name. */
async function openJudge(cwd, options) {
  await generate({ cwd, ...options, out: "ts", format: false });
  const { model } = await readModel(options);
  const go = createContext({ model, lookup: createLookup(model) }, "");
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
        folder: go.getPackage(module.name),
        schema: go.getSchemaName(module.name),
        definition: name,
        typeName: go.getName(id),
        validator: validators[`${typeName(id)}Schema`],
      });
    }
  }
  return { model, subjects, judge: await buildJudge(cwd, subjects) };
}

describeGo("the Go for every built-in and small case", () => {
  describeStaticcheck("with its linters", () => {
    test("passes gofmt, go vet and staticcheck", async () => {
      expect(await checkGo(cwd)).toBe("");
    });
  });

  test("follows the rules for values, and waits for the tasks of our server", async () => {
    const tasks = durableTasks({ tools, store: sqliteStore(":memory:") });
    const server = await serveHttp(
      createFetchHandler(createServer, { plugins: [tasks] }),
    );
    onTestFinished(() => server.close());
    const env = { TASKS_URL: server.url.href };
    expect(await runGo(["test", "./programs"], cwd, env)).toMatch(/^ok/);
  });

  test("has types that do not import the SDK", async () => {
    const imported = await runGo(["list", "-deps", "./generated/tasks"], cwd);
    expect(imported).toContain("example.com/app/generated/core");
    expect(imported).not.toContain("go-sdk");
  });

  test("agrees with TypeScript on every vector, so that verify finds nothing", async () => {
    const { model, subjects, judge } = await openJudge(cwd, { inputs });
    const sampler = createSampler(model);
    const { found, valid, invalid } = await compareWithGo(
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
      ["the built-in core", {}],
      ["the published core", { core: join(published, "schema.json") }],
    ])("come back unchanged from the types of %s", async (_, options) => {
      const cwd = addGoModule(scratch());
      await generate({ cwd, ...options, out: "generated", language: "go" });
      const { subjects, judge } = await openJudge(cwd, options);
      const groups = readdirSync(join(published, "examples")).map((name) => ({
        ...subjects.find(({ key }) => key === name),
        values: Object.values(readFiles(join(published, "examples", name))).map(
          (text) => JSON.parse(text),
        ),
      }));
      const { found, valid } = await compareWithGo(judge, groups);
      expect(found).toEqual([]);
      expect(valid).toBeGreaterThan(100);
    });
  });
});

import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { scaffold } from "../../generator/commands/scaffold.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { object } from "../validators/build.js";

const contract = join(repository, "test/contract/extensions/contract");
const cwd = scratch({
  "door/extension.json": {
    id: "com.example/door",
    schema: "schema.json",
    methods: { "com.example/door.open": { results: ["Opened"] } },
    errors: {
      locked: { code: 1, description: "The door\nis locked.\n\nKnock first." },
      jammed: { code: 2, data: "Jam" },
      gone: { code: 3 },
    },
  },
  "door/schema.json": {
    $defs: {
      Opened: object({}),
      Jam: { ...object({}), description: "The door is jammed." },
    },
  },
  "flags.json": { $defs: { Opened: { type: "boolean" } } },
  "node_modules/newer/mcp-extensions.json": { version: 2 },
});
const quickly = { cwd, format: false, cache: false };
const readPackage = (name) => readFiles(join(cwd, "node_modules", name));

beforeAll(async () => {
  await generate({
    ...quickly,
    inputs: [contract],
    out: "node_modules/@example/contract",
    package: "@example/contract",
  });
  await generate({
    ...quickly,
    inputs: ["door", "flags.json"],
    out: "node_modules/two",
    package: { name: "two", repository: "https://example.com/two.git" },
  });
});

test("a package gives the bindings and the scenarios that its source gives", async () => {
  const read = async (input, out) => {
    await generate({ ...quickly, inputs: [input], out, runtimeImport: "#r" });
    const { model } = await readModel({ cwd, inputs: [input] });
    const scenarios = model.modules[0].scenarios.map(({ name }) => name);
    return { files: readFiles(join(cwd, out)), scenarios };
  };
  const fromSource = await read(contract, "a");
  expect(fromSource.scenarios).not.toEqual([]);
  expect(await read("@example/contract", "b")).toEqual(fromSource);
  const found = await diff({ cwd, old: contract, new: "@example/contract" });
  expect(found.changes).toEqual([]);
});

test.each([
  ["two", ["door", "flags"]],
  ["./node_modules/two", ["door", "flags"]],
  ["two/door", ["door"]],
])("%s stands for %j", async (input, names) => {
  const { model } = await readModel({ cwd, inputs: [input] });
  expect(model.modules.map(({ name }) => name)).toEqual(names);
});

test.each([
  ["two", "Name one of two/door, two/flags."],
  ["newer", "This package has a newer format"],
])("diff refuses the package %s", async (name, message) => {
  await expect(diff({ cwd, old: "door", new: name })).rejects.toThrow(message);
});

test("a scaffold copies each input of a package", async () => {
  await scaffold({
    cwd,
    folder: "server",
    inputs: ["two"],
    language: "python",
  });
  expect(Object.keys(readFiles(join(cwd, "server/extensions"))).sort()).toEqual(
    [
      "door/extension.json",
      "door/schema.json",
      "flags/extension.json",
      "flags/schema.json",
    ],
  );
});

test("a package has a root, a repository and optional peers", () => {
  const files = readPackage("two");
  expect(JSON.parse(files["package.json"])).toMatchObject({
    exports: { ".": { default: "./dist/index.js" } },
    repository: { type: "git", url: "https://example.com/two.git" },
    peerDependenciesMeta: {
      "@modelcontextprotocol/client": { optional: true },
      "@modelcontextprotocol/server": { optional: true },
    },
  });
  expect(files["index.ts"].match(/\bOpenedSchema\b/g)).toHaveLength(1);
  expect(files["README.md"]).toMatch(
    /^<!--.*\n\n# two\n\n```sh\nnpm install two\n/,
  );
  expect(files["README.md"]).toContain(
    'import { doorPlugin } from "two/door/server";',
  );
});

test("an error's default message is the start of its description", () => {
  const server = readPackage("two")["door/server.ts"];
  for (const message of ["The door is locked.", "The door is jammed.", "gone"])
    expect(server).toContain(`message = ${JSON.stringify(message)}`);
});

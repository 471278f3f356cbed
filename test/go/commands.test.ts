import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { watch } from "../../generator/commands/watch.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { addGoModule, describeGo, runGo } from "../support/go.js";
import { cliArgs } from "../support/processes.js";

const card = (field) => ({
  "card.json": {
    $defs: {
      Card: { type: "object", properties: { [field]: { type: "string" } } },
    },
  },
});
const options = { inputs: ["card.json"], out: "out", language: "go" };
const NOTES = join(repository, "schemas/notes");

test("a missing go.mod gets a message that says what to run", async () => {
  const cwd = scratch(card("title"));
  await expect(generate({ cwd, ...options })).rejects.toThrow(
    /There is no go.mod in or above out[^]*go mod init/,
  );
  expect(Object.keys(readFiles(cwd))).toEqual(["card.json"]);
});

test.each([
  "module example.com/app\n",
  "\ufeff// A comment.\r\nmodule example.com/app // Another.\r\n\r\ngo 1.25\r\n",
  'module "example.com/app"\n',
  "module (\n\texample.com/app\n)\n",
])("the import path comes from the go.mod %j", async (text) => {
  const cwd = scratch({ ...card("title"), "go.mod": text });
  const { installCommands } = await generate({ cwd, ...options, out: "a/b" });
  expect(readFileSync(join(cwd, "a/b/card/types.go"), "utf8")).toContain(
    '"example.com/app/a/b/mcpext/wire"',
  );
  expect(installCommands).toEqual([
    expect.stringMatching(/^go get \S+regexp2\S+ \S+jsonschema\S+ && go mod/),
  ]);
});

test("a check finds what is stale, also when the module is renamed", async () => {
  const cwd = addGoModule(scratch(card("title")));
  const check = async () =>
    (await generate({ cwd, ...options, check: true })).changes;
  expect((await generate({ cwd, ...options })).installCommands).toEqual([]);
  expect(await check()).toEqual([]);
  writeFiles(cwd, card("name"));
  expect(await check()).toEqual([
    { path: "out/card/types.go", state: "changed" },
    { path: "out/card/validate.go", state: "changed" },
  ]);
  writeFiles(cwd, { ...card("title"), "go.mod": "module example.com/other" });
  expect(await check()).toContainEqual({
    path: "out/card/types.go",
    state: "changed",
  });
});

test("a key that is spelt much like another never takes its name", async () => {
  const properties = {
    user_id: { type: "string" },
    userId: { type: "string" },
  };
  const $defs = { Card: { type: "object", properties } };
  const cwd = addGoModule(scratch({ "card.json": { $defs } }));
  await generate({ cwd, ...options });
  const text = readFileSync(join(cwd, "out/card/types.go"), "utf8");
  expect(text.match(/\bUser\w+/g)).toEqual(["User_id", "UserId"]);
});

test("a watch follows the schema", async () => {
  const cwd = addGoModule(scratch(card("title")));
  const stop = new AbortController();
  const watching = watch({
    cwd,
    ...options,
    signal: stop.signal,
    onResult() {},
    onError() {},
  });
  const hasField = (name) =>
    vi.waitFor(
      () =>
        expect(readFileSync(join(cwd, "out/card/types.go"), "utf8")).toContain(
          name,
        ),
      60_000,
    );
  await hasField("Title ");
  writeFiles(cwd, card("homeUrl"));
  await hasField("HomeURL ");
  stop.abort();
  await watching;
});

describeGo("with Go's own tools", () => {
  test("a go:generate line works", async () => {
    const command = [process.execPath, ...cliArgs].map((word) => `"${word}"`);
    const cwd = addGoModule(
      scratch({
        ...card("title"),
        "api/api.go": `package api\n\n//go:generate ${command.join(" ")} generate ../card.json --language go --out out\n`,
      }),
    );
    await runGo(["generate", "./..."], cwd);
    expect(await runGo(["list", "-deps", "./api/out/card"], cwd)).toContain(
      "example.com/app/api/out/mcpext/wire",
    );
  });

  test("--package writes a module that is tidy and builds", async () => {
    const cwd = scratch();
    const name = "example.com/notes-go/v2";
    await generate({ cwd, ...options, inputs: [NOTES], package: name });
    const out = join(cwd, "out");
    expect(await runGo(["build", "./..."], out)).toBe("");
    expect(await runGo(["mod", "tidy", "-diff"], out)).toBe("");
    expect(readFileSync(join(out, "README.md"), "utf8")).toContain(
      `"${name}/notes/notesmcp"`,
    );
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { watch } from "../../generator/commands/watch.js";
import { scratch, writeFiles } from "../support/folders.js";
import { run } from "../support/processes.js";
import {
  describePython,
  findPythonTool,
  runPython,
} from "../support/python.js";

const card = (field) => ({
  "card.json": {
    $defs: {
      Card: { type: "object", properties: { [field]: { type: "string" } } },
    },
  },
});
const options = {
  inputs: ["card.json"],
  out: "out",
  language: "python",
  format: false,
};

test("the config key chooses Python, and a check finds what is stale", async () => {
  const cwd = scratch({ ...card("title"), "mcp-extgen.config.json": options });
  expect((await generate({ cwd })).installCommands[0]).toContain(
    "jsonschema-rs>=0.68,<1",
    "mcp>=2.4.1,<2.5",
  );
  expect((await generate({ cwd, check: true })).changes).toEqual([]);
  writeFiles(cwd, card("name"));
  expect((await generate({ cwd, check: true })).changes).toEqual([
    { path: "out/card/types.py", state: "changed" },
    { path: "out/card/validators.py", state: "changed" },
  ]);
});

test("a watch follows the schema", async () => {
  const cwd = scratch(card("title"));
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
        expect(readFileSync(join(cwd, "out/card/types.py"), "utf8")).toContain(
          name,
        ),
      60_000,
    );
  await hasField("title");
  writeFiles(cwd, card("newName"));
  await hasField("new_name");
  stop.abort();
  await watching;
});

test.each([
  [{ target: "h3-mcp" }, "h3-mcp is a host for TypeScript"],
  [
    { package: { name: "a", license: "Apache 2" } },
    "is not an SPDX expression",
  ],
  [{ package: "@example/notes" }, "is not a name for a Python package"],
  [
    { package: { name: "notes", version: "1.0.0-x" } },
    "is not a version for a Python package",
  ],
])("refuses %j", async (more, message) => {
  await expect(
    generate({ cwd: scratch(card("title")), ...options, ...more }),
  ).rejects.toThrow(message);
});

describePython("a Python package", () => {
  test("is built, installed and imported by its name", async () => {
    const cwd = scratch(card("title"));
    const published = {
      name: "card-mcp",
      description: 'A "card".',
      license: "UNLICENSED",
      repository: "https://example.com/card.git",
    };
    await generate({ cwd, ...options, package: published });
    const install = [
      "pip",
      "install",
      "--quiet",
      "--no-deps",
      "--no-build-isolation",
      "--offline",
    ];
    const where = [
      "--python",
      findPythonTool("python"),
      "--target",
      "site",
      "./out",
    ];
    expect(
      await run(findPythonTool("uv"), [...install, ...where], { cwd }),
    ).toMatchObject({ status: 0 });
    const script =
      "from card_mcp.card.types import Card; print(Card(title='a').to_wire())";
    const site = join(cwd, "site");
    expect((await runPython(["-c", script], { cwd: site })).stdout).toBe(
      "{'title': 'a'}\n",
    );
    expect(readFileSync(join(site, "card_mcp/py.typed"), "utf8")).toBe("");
    const { model } = await readModel({ cwd: site, inputs: ["card_mcp"] });
    expect(model.modules[0].definitions[0].name).toBe("Card");
  });
});

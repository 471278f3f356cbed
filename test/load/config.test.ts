import { join } from "node:path";
import { expect, test } from "vitest";
import { createReport } from "../../generator/diagnostics/report.js";
import { loadConfig } from "../../generator/load/config.js";
import { scratch } from "../support/folders.js";
import { lines } from "./loading.js";

async function read(files, file?) {
  const cwd = scratch({ "s.json": {}, ...files });
  const report = createReport();
  const outputs = await loadConfig(cwd, report, file);
  return { cwd, outputs, said: lines(report.diagnostics) };
}

const readConfig = (config) =>
  read({ "mcp-extgen.config.json": JSON.stringify(config) });

test("a config file is one output", async () => {
  const options = {
    inputs: ["tasks", { input: "s.json", id: "a/b", name: "c" }],
    core: "s.json",
    out: "out",
    target: "h3-mcp",
    importExtension: "ts",
    format: false,
    runtimeImport: "#runtime",
    handlers: "handlers",
    reference: true,
    templates: [{ template: "t.hbs", path: "t.go" }],
  };
  const { cwd, outputs } = await readConfig({
    $schema: "x",
    "x-note": 1,
    ...options,
  });
  expect(outputs).toEqual([{ ...options, cwd }]);
});

test("the keys at the top are the defaults of each output", async () => {
  const { cwd, outputs } = await readConfig({
    inputs: ["s.json"],
    format: false,
    outputs: [{ out: "v1" }, { out: "v10", inputs: [], format: true }],
  });
  expect(outputs).toEqual([
    { out: "v1", inputs: ["s.json"], format: false, cwd },
    { out: "v10", inputs: [], format: true, cwd },
  ]);
});

test("paths start from the folder of a config file elsewhere", async () => {
  const { cwd, outputs } = await read(
    { "sub/c.yaml": "out: out\ninputs: [../s.json]" },
    "sub/c.yaml",
  );
  expect(outputs).toEqual([
    { out: "out", inputs: ["../s.json"], cwd: join(cwd, "sub") },
  ]);
});

test.each([
  [{}, '1:1: error: The config file needs the key "out".'],
  [[], "1:1: error: The config file must be an object, not []."],
  [
    { out: "o", input: [] },
    '1:12: error: The config file has an unknown key, "input". Did you mean "inputs"?',
  ],
  [
    { out: "o", target: "h3" },
    '1:12: error: "target" must be one of sdk, h3-mcp, not "h3".',
  ],
  [
    { out: "o", inputs: "tasks" },
    '1:12: error: "inputs" must be a list, not "tasks". Write ["tasks"].',
  ],
  [{ out: "o", inputs: ["gone.json"] }, "1:22: error: Cannot read gone.json"],
  [
    { out: "o", inputs: [{ input: "s.json", id: "x" }] },
    '1:40: error: "x" is not an extension identifier',
  ],
  [
    { out: "o", inputs: [{ input: "s.json", name: ".." }] },
    '1:40: error: ".." cannot name an output folder',
  ],
  [
    { core: "gone", outputs: [{ out: "a" }, { out: "b" }] },
    "1:2: error: Cannot read gone",
  ],
  [
    { outputs: [{ out: "a" }, {}] },
    '1:25: error: This output needs the key "out".',
  ],
  [
    { outputs: [{ out: "a" }, { out: "./a/b" }] },
    "1:26: error: The output folders a and ./a/b overlap.",
  ],
])("the config %j is refused at the place", async (config, message) => {
  const { outputs, said } = await readConfig(config);
  expect(outputs).toEqual([]);
  expect(said).toEqual([
    expect.stringContaining(`mcp-extgen.config.json:${message}`),
  ]);
});

test("a missing config file is named", async () => {
  expect((await read({ ".git/HEAD": "" })).said).toEqual([
    expect.stringContaining("there is no mcp-extgen.config.json"),
  ]);
  expect((await read({}, "c.json")).said).toEqual([
    expect.stringContaining("Cannot read c.json"),
  ]);
});

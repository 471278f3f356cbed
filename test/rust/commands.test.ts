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
import {
  addLockfile,
  BUILD_TIMEOUT,
  checkRust,
  describeRust,
  runCargo,
} from "../support/rust.js";

vi.setConfig({ testTimeout: BUILD_TIMEOUT });

const card = (field) => ({
  "card.json": {
    $defs: {
      Card: { type: "object", properties: { [field]: { type: "string" } } },
    },
  },
});
const options = { inputs: ["card.json"], out: "out", language: "rust" };
const NOTES = join(repository, "schemas/notes");

test("the crates that Cargo.toml lacks are named, and the SDK only for an extension", async () => {
  const cwd = scratch({
    ...card("title"),
    "Cargo.toml": `[dependencies]\r\nserde.workspace = true\r\nserde_json = "1"\r\n`,
  });
  const listCommands = async (inputs) =>
    (await generate({ cwd, ...options, inputs })).installCommands.join();
  expect(await listCommands(["card.json"])).toMatch(
    /^cargo add serde_json@1 --features serde_json\/float_roundtrip\S* && cargo add jsonschema@\S+ --no-default-features$/,
  );
  expect(Object.keys(readFiles(cwd)).join()).not.toContain("sdk");
  expect(await listCommands([NOTES])).toContain("rmcp@");
  const own = readFileSync(join(repository, "runtimes/rust/Cargo.toml"));
  writeFiles(cwd, { "Cargo.toml": own });
  expect(await listCommands([NOTES])).toBe("");
});

test("a check finds what is stale", async () => {
  const cwd = scratch(card("title"));
  const check = async () =>
    (await generate({ cwd, ...options, check: true })).changes;
  await generate({ cwd, ...options });
  expect(await check()).toEqual([]);
  writeFiles(cwd, card("name"));
  expect(await check()).toEqual([
    { path: "out/card/types.rs", state: "changed" },
    { path: "out/card/validate.rs", state: "changed" },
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
        expect(readFileSync(join(cwd, "out/card/types.rs"), "utf8")).toContain(
          `pub ${name}:`,
        ),
      60_000,
    );
  await hasField("title");
  writeFiles(cwd, card("homeURL"));
  await hasField("home_url");
  stop.abort();
  await watching;
});

test.each([
  [{ name: "@scope/notes" }, "cannot be the name of this crate"],
  [{ name: "serde-json" }, "cannot be the name of this crate"],
  [{ name: "type" }, "cannot be the name of this crate"],
  [{ name: "notes", version: "1.0" }, "is not a version for a crate"],
])("the package %j is refused", async (given, message) => {
  const cwd = scratch(card("title"));
  await expect(generate({ cwd, ...options, package: given })).rejects.toThrow(
    message,
  );
  expect(Object.keys(readFiles(cwd))).toEqual(["card.json"]);
});

test("a pattern that Rust would match otherwise is refused by name", async () => {
  const cwd = scratch({ "card.json": { type: "string", pattern: "\\1(a)" } });
  await expect(generate({ cwd, ...options })).rejects.toThrow(
    "a backreference to a group that is not before it, which Rust cannot match",
  );
});

test.each([
  ["rust", "out/awkward/types.rs", /pub fn (\w+)\(&self\)/g, ["halves"]],
  ["go", "out/awkward/types.go", /Unfit\) Get(\w+)\(/g, []],
])(
  "a default that its type cannot hold gets a warning and no accessor in %s",
  async (language, file, accessor, own) => {
    const fixture = join(import.meta.dirname, "fixtures/awkward.json");
    // The fixture's own defaults become test vectors, and serde_json cannot parse this one.
    const schema = readFileSync(fixture, "utf8").replace(
      '"default": [1e30] }',
      '$&, "halves": { "type": "array", "default": ["\\ud83d"] }',
    );
    const cwd = scratch({
      "go.mod": "module example.com/m\n",
      "awkward.json": schema,
    });
    const inputs = ["./awkward.json"];
    const { warnings } = await generate({ cwd, ...options, inputs, language });
    const unfit = ["more", "lists", ...own];
    expect(
      warnings.flatMap(
        ({ message }) => /default of "(\w+)" in Unfit/.exec(message)?.[1] ?? [],
      ),
    ).toEqual(unfit);
    const accessors = [...readFiles(cwd)[file].matchAll(accessor)].map(
      ([, name]) => name.toLowerCase(),
    );
    expect(accessors).toEqual(expect.arrayContaining(["most", "floats"]));
    expect(accessors.filter((name) => unfit.includes(name))).toEqual([]);
  },
);

describeRust("with Cargo", () => {
  test("a crate without the feature rmcp needs no SDK and no async runtime", async () => {
    const cwd = scratch();
    await generate({ cwd, ...options, inputs: [NOTES], package: "notes-mcp" });
    const out = addLockfile(join(cwd, "out"));
    const bare = "--no-default-features";
    expect(await runCargo(["tree", bare], out)).not.toMatch(/rmcp|tokio/);
    expect(await checkRust(out, [bare])).toBe("");
    expect(readFileSync(join(out, "README.md"), "utf8")).toContain(
      "use notes_mcp::notes;",
    );
  });
});

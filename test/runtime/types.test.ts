import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";
import { samples } from "./samples.js";

const fixture = (name) =>
  readFileSync(join(import.meta.dirname, "fixtures", name), "utf8");

test("a missing handler, a misspelt field, wrong params and an unhandled kind do not compile", async () => {
  const folder = scratch(
    Object.fromEntries(
      ["types.ts", "designs-usage.ts"].map((name) => [name, fixture(name)]),
    ),
  );
  cpSync(samples, join(folder, "out"), { recursive: true });
  expect(await compile(folder)).toBe("");
});

test.each([
  ["server", "client"],
  ["client", "server"],
])("a %s does not need the SDK's %s package", async (side, other) => {
  const { metafile } = await build({
    entryPoints: [join(samples, `archive/${side}.ts`)],
    bundle: true,
    packages: "external",
    format: "esm",
    metafile: true,
    write: false,
  });
  const sources = Object.keys(metafile.inputs).map((path) =>
    readFileSync(path, "utf8"),
  );
  expect(sources.join()).toContain(`"@modelcontextprotocol/${side}"`);
  expect(sources.join()).not.toContain(`"@modelcontextprotocol/${other}`);
});

test("an extension compiles whose own names are those of the runtime's", async () => {
  const manifest = (name) => ({
    id: `com.example/${name}`,
    schema: "./schema.json",
    methods: { [`com.example/${name}.get`]: {} },
    errors: { CreateDeclared: { code: 1 } },
  });
  const names = ["create", "create-sdk", "sdk", "generated"];
  const cwd = scratch({
    "schema.json": { $defs: {} },
    ...Object.fromEntries(
      names.map((name) => [`${name}.json`, manifest(name)]),
    ),
  });
  const inputs = names.map((name) => `./${name}.json`);
  await generate({ cwd, inputs, out: "out", format: false });
  expect(await compile(cwd)).toBe("");
});

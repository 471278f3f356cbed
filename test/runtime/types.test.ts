import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { generateSamples } from "./samples.js";

const usage = readFileSync(
  join(import.meta.dirname, "fixtures/types.ts"),
  "utf8",
);
const { folder } = await generateSamples({}, { "usage.ts": usage });

test("a missing handler, a misspelt field, wrong params and an unhandled kind do not compile", async () => {
  expect(await compile(folder)).toBe("");
});

test.each([
  ["server", "client"],
  ["client", "server"],
])("a %s does not need the SDK's %s package", async (side, other) => {
  const { metafile } = await build({
    entryPoints: [join(folder, `out/archive/${side}.ts`)],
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

import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { repository, scratch } from "../support/folders.js";
import {
  listFileKeys,
  listFlags,
  listLibraryExports,
  listModelKeys,
  listOutputExports,
} from "./offered.js";

// The flags and keys of commit 2c73027, and those of its exports that the manual shows, are still offered. Additions pass.

const fixtures = join(import.meta.dirname, "fixtures");
const released = JSON.parse(readFileSync(join(fixtures, "offer.json"), "utf8"));

test.each([
  ["commands and flags", "flags of ", listFlags],
  ["config, manifest and accepted keys", /^keys of .*schema/, listFileKeys],
  ["keys of inspect --json", "keys of inspect", listModelKeys],
  ["library exports", "library ", listLibraryExports],
  ...["sdk", "h3-mcp"].map((host) => [
    `generated and kit exports on ${host}`,
    new RegExp(`^${host} `),
    (checkout) => listOutputExports(checkout, host, scratch()),
  ]),
])("the released %s are all there", async (_name, pattern, read) => {
  const today = await read(repository);
  const headings = Object.keys(released).filter((each) => each.match(pattern));
  const lost = headings.flatMap((heading) =>
    released[heading]
      .filter((name) => !today[heading]?.includes(name))
      .map((name) => `${heading}: ${name}`),
  );
  expect(headings).not.toEqual([]);
  expect(lost).toEqual([]);
});

test("a program written against the released library compiles", () => {
  const file = join(fixtures, "program.ts");
  const program = ts.createProgram([file], {
    strict: true,
    exactOptionalPropertyTypes: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    types: ["node"],
    paths: { "mcp-extgen": [join(repository, "generator/index.ts")] },
  });
  const complaints = program
    .getSemanticDiagnostics(program.getSourceFile(file))
    .map(({ messageText }) =>
      ts.flattenDiagnosticMessageText(messageText, "\n"),
    );
  expect(complaints).toEqual([]);
});

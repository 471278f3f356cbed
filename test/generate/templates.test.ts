import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { describeWith } from "../support/availability.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { run } from "../support/processes.js";
import { card, shop } from "./sample.js";

async function render(text, path = "list.txt") {
  const cwd = scratch({ ...shop(["buyNow"]), ...card, "list.hbs": text });
  const templates = [{ template: "list.hbs", path }];
  await generate({
    cwd,
    inputs: ["shop", "card.json"],
    out: "out",
    format: false,
    templates,
  });
  return readFiles(join(cwd, "out"));
}

test("a template sees the model, with helpers and no HTML escaping", async () => {
  const files = await render(
    '\uFEFF{{version}}\r\n{{#each modules}}{{#if (eq kind "extension")}}{{#each methods}}{{constantCase member}} = {{json method}}{{/each}}{{/if}}{{/each}}',
  );
  expect(files["list.txt"]).toBe('1\nBUY_NOW = "com.example/shop.buyNow"');
});

test("a path with {name} is rendered once for each input", async () => {
  expect(await render("{{module.kind}}", "./go/{name}.go")).toMatchObject({
    "go/shop.go": "extension",
    "go/card.go": "document",
  });
});

test.each([
  [
    "\n  {{core.nmae}}",
    "a",
    /list.hbs:2:5: error: There is no key or helper "nmae"/,
  ],
  [
    "{{shout version}}",
    "a",
    /list.hbs:1:3: error: There is no key or helper "shout"/,
  ],
  [
    "\n\n{{#each}",
    "a",
    /list.hbs:3:1: error: The template has an error: Expecting/,
  ],
  ["{{#if core}}{{/each}}", "a", /list.hbs:1:4: .*if doesn't match each/],
  ["", "../a", /"..\/a" is not a path inside out/],
  ["", "{name}/types.ts", /Two files would be written to out\/shop\/types.ts/],
])("refuses the template %j at %s", async (text, path, message) => {
  await expect(render(text, path)).rejects.toThrow(message);
});

const hasCompiler = spawnSync("cc", ["--version"]).status === 0;

describeWith("a C compiler", hasCompiler, "the example for C", () => {
  test("gives a table that a program can read", async () => {
    const root = scratch({
      "examples/c/main.c": `#include <stdio.h>
        #include "out/c/notes.h"
        int main(void) {
          puts(NOTES_ID);
          for (int row = 0; notes_results[row].method; row++)
            printf("%s %s\\n", notes_results[row].kind, notes_results[row].definition);
        }`,
    });
    for (const folder of ["examples/c", "schemas/notes"]) {
      cpSync(join(repository, folder), join(root, folder), { recursive: true });
    }
    const cwd = join(root, "examples/c");
    await generate({ cwd, format: false });
    expect(await run("cc", ["-Wall", "main.c"], { cwd })).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect((await run(join(cwd, "a.out"), [])).stdout.split("\n")).toEqual([
      "com.example/notes",
      "complete GetNoteResult",
      "com.example/notes.pending PendingNoteResult",
      "complete SaveNoteResult",
      "",
    ]);
  });
});

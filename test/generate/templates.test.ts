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

const hasGo = spawnSync("go", ["version"]).status === 0;

describeWith("Go", hasGo, "the Go example", () => {
  test("gives tables that Go runs", async () => {
    const root = scratch({
      "examples/go/go.mod": "module example\n",
      // It imports nothing of the standard library, which a fresh machine would first compile.
      "examples/go/main.go": `package main
        import "example/out/go/notes"
        func main() {
          const name = "com.example/notes.get"
          method, kinds := notes.Methods[name], notes.ResultKinds[name]
          println(len(method.Senders), method.Senders[0], method.Params, method.Cacheable)
          println(kinds["complete"], kinds["com.example/notes.pending"])
        }`,
    });
    for (const folder of ["examples/go", "schemas/notes"]) {
      cpSync(join(repository, folder), join(root, folder), { recursive: true });
    }
    const cwd = join(root, "examples/go");
    await generate({ cwd, format: false });
    expect(await run("go", ["run", "."], { cwd })).toMatchObject({
      status: 0,
      stderr: "1 client GetNoteParams true\nGetNoteResult PendingNoteResult\n",
    });
  });
});

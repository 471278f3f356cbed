import { readdirSync } from "node:fs";
import { join, posix } from "node:path";
import * as prettier from "prettier";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { card, shop } from "./sample.js";

const quick = { out: "out", format: false };
const list = (...path) =>
  readdirSync(join(...path)).filter((name) => !name.startsWith("."));

/** Each relative import of the files, as the path that it leads to. */
function listImports(files) {
  return Object.entries(files).flatMap(([path, text]) =>
    ts
      .preProcessFile(path.endsWith(".ts") ? text : "")
      .importedFiles.filter(({ fileName }) => /^[.#]/.test(fileName))
      .map(({ fileName }) =>
        posix.join(posix.dirname(path), fileName.replace(/js$/, "ts")),
      ),
  );
}

test("an extension gets six files, a document two, and the core four", async () => {
  const cwd = scratch({ ...shop(), ...card });
  await generate({ ...quick, cwd, inputs: ["shop", "card.json"] });
  const shared = ["guards.ts", "methods.ts", "types.ts", "validators.ts"];
  expect(list(cwd, "out")).toEqual([
    "card",
    "core",
    "protocol.ts",
    "runtime",
    "shop",
  ]);
  expect(list(cwd, "out/core")).toEqual(shared);
  expect(list(cwd, "out/shop")).toEqual(
    [...shared, "client.ts", "server.ts"].sort(),
  );
  expect(list(cwd, "out/card")).toEqual(["types.ts", "validators.ts"]);
});

test.each([["shop"], ["card.json"], ["tasks"]])(
  "the runtime that comes with %s is exactly what is imported",
  async (input) => {
    const cwd = scratch({ ...shop(), ...card });
    await generate({ ...quick, cwd, inputs: [input] });
    const files = readFiles(join(cwd, "out"));
    const inRuntime = (paths) =>
      new Set(paths.filter((path) => path.startsWith("runtime/")));
    // Only the user's own tests import this one.
    const forTests =
      "runtime/sdk/server.ts" in files ? ["runtime/sdk/testing.ts"] : [];
    expect(inRuntime(Object.keys(files))).toEqual(
      inRuntime([...listImports(files), ...forTests]),
    );
    expect(listImports(files).filter((path) => !(path in files))).toEqual([]);
  },
);

test("only an output that serves needs the SDK", async () => {
  const cwd = scratch({ ...shop(), ...card });
  const needs = async (input) =>
    Object.keys((await generate({ ...quick, cwd, inputs: [input] })).packages);
  expect(await needs("card.json")).toEqual([]);
  expect(await needs("shop")).toEqual(
    expect.arrayContaining([
      "@modelcontextprotocol/client",
      "@modelcontextprotocol/server",
    ]),
  );
});

test("the output is the same from any folder, and a module's is the same beside others", async () => {
  const cwd = scratch({ ...shop(), ...card });
  await generate({ ...quick, cwd, inputs: ["shop"], out: "a" });
  await generate({
    ...quick,
    cwd: join(cwd, "shop"),
    inputs: ["tasks", ".", "../card.json"],
    out: "../b",
  });
  for (const module of ["core", "shop"]) {
    expect(readFiles(join(cwd, "b", module))).toEqual(
      readFiles(join(cwd, "a", module)),
    );
  }
});

test("an input that is dropped takes its folder and its runtime with it", async () => {
  const cwd = scratch({ ...shop(), ...card });
  await generate({ ...quick, cwd, inputs: ["shop", "card.json"] });
  await generate({ ...quick, cwd, inputs: ["card.json"] });
  await generate({ ...quick, cwd, inputs: ["card.json"], out: "fresh" });
  expect(readFiles(join(cwd, "out"))).toEqual(readFiles(join(cwd, "fresh")));
});

test("two extensions may define one method, which only h3-mcp cannot serve", async () => {
  const cwd = scratch({
    ...shop(),
    "twin.json": { id: "com.example/twin", schema: "shop/schema.json" },
  });
  const options = { ...quick, cwd, inputs: ["shop", "twin.json"] };
  expect((await generate(options)).warnings).toEqual([]);
  const { warnings } = await generate({ ...options, target: "h3-mcp" });
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining("cannot share the method com.example/shop.buy"),
  ]);
});

test("an extension with a method of the core is refused", async () => {
  const cwd = scratch(shop(["buy"], { methods: { "tools/list": {} } }));
  await expect(generate({ ...quick, cwd, inputs: ["shop"] })).rejects.toThrow(
    /error: .*"tools\/list", which belongs to the core/,
  );
});

describe("a kit", () => {
  const kitted = (source) =>
    scratch({
      ...shop(["buy"], {
        kit: { files: ["kit"], dependencies: { left: "^1" } },
      }),
      "shop/kit/main.ts": source,
      "shop/kit/deep/part.ts": "export {};",
      "shop/kit/table.sql": "select 1;",
    });

  test("is copied with its imports rewritten, and names its packages", async () => {
    const cwd = kitted(
      [
        "import type {\n  A,\n} from '#generated/shop/types.js';",
        'export * from "#runtime/server/errors.js";',
        'import "./deep/part.js";',
        'await import("./deep/part.js");',
        'const text = `from "./deep/part.js"`;',
      ].join("\n"),
    );
    const { packages } = await generate({
      ...quick,
      cwd,
      inputs: ["shop"],
      importExtension: "ts",
    });
    expect(packages.left).toBe("^1");
    expect(readFiles(join(cwd, "out/shop/kit"))).toMatchObject({
      "table.sql": "select 1;",
      "main.ts": [
        "// Generated by mcp-extgen. Do not edit.\n",
        "import type {\n  A,\n} from '../types.ts';",
        'export * from "../../runtime/server/errors.ts";',
        'import "./deep/part.ts";',
        'await import("./deep/part.ts");',
        'const text = `from "./deep/part.js"`;',
      ].join("\n"),
    });
  });

  test("is refused if it imports what the output lacks", async () => {
    const cwd = kitted('import "#generated/other/types.js";');
    await expect(generate({ ...quick, cwd, inputs: ["shop"] })).rejects.toThrow(
      /extension.json:\d+:3: error: shop\/kit\/main.ts imports #generated\/other\/types.js/,
    );
  });

  test("loses the files that build on the plugin under another target, which then needs handlers", async () => {
    const cwd = kitted('import "./plugin.js";');
    writeFiles(cwd, {
      "shop/kit/plugin.ts":
        'import { shopPlugin } from "#generated/shop/server.js";',
    });
    const { warnings, stubs } = await generate({
      ...quick,
      cwd,
      inputs: ["shop"],
      target: "h3-mcp",
      handlers: "src",
    });
    expect(Object.keys(readFiles(join(cwd, "out/shop/kit")))).toEqual([
      "deep/part.ts",
      "table.sql",
    ]);
    expect(warnings).toMatchObject([
      { message: expect.stringContaining("without the server half") },
    ]);
    expect(stubs).toMatchObject([{ path: "src/shop.ts" }]);
  });

  test("is not copied under runtimeImport, and nor is the runtime", async () => {
    const cwd = kitted("export {};");
    const { files } = await generate({
      ...quick,
      cwd,
      inputs: ["shop"],
      runtimeImport: "#runtime",
    });
    expect(files.filter((path) => /kit|runtime/.test(path))).toEqual([]);
  });
});

describe("formatting", () => {
  test("follows the user's Prettier configuration for each file", async () => {
    const cwd = scratch({
      ...shop(),
      ".editorconfig": "[*]\nindent_style = tab",
      ".prettierrc": {
        singleQuote: true,
        overrides: [{ files: "out/shop/*", options: { semi: false } }],
      },
    });
    await generate({ cwd, inputs: ["shop"], out: "out", reference: true });
    const files = readFiles(join(cwd, "out"));
    expect(files["shop/types.ts"]).toMatch(
      /^\tmethod\??: 'com.example\/shop.buy'$/m,
    );
    expect(files["core/types.ts"]).toMatch(/';$/m);
    for (const [path, text] of Object.entries(files).filter(
      ([path]) => !path.startsWith("."),
    )) {
      const filepath = join(cwd, "out", path);
      const options = await prettier.resolveConfig(filepath, {
        editorconfig: true,
      });
      expect(await prettier.format(text, { ...options, filepath }), path).toBe(
        text,
      );
    }
  });

  test.each([
    [
      ".prettierrc.json",
      '{ "semi": ',
      /^.prettierrc.json:1:1: error: Prettier cannot use/,
    ],
    [
      ".prettierrc",
      { tabWidth: "wide" },
      /^.prettierrc:1:1: .*Invalid tabWidth/,
    ],
    [
      ".prettierrc",
      { plugins: ["./absent.js"] },
      /^.prettierrc:1:1: .*absent.js/,
    ],
    ["prettier.config.mjs", "export default {", /^prettier.config.mjs:1:1: /],
  ])(
    "refuses a %s of %j, and writes nothing",
    async (name, content, message) => {
      const cwd = scratch({ [name]: content });
      await expect(generate({ cwd, out: "out" })).rejects.toThrow(message);
      expect(readdirSync(cwd)).toEqual([name]);
    },
  );
});

describe("a config file", () => {
  const outputs = [{ out: "a" }, { out: "b", inputs: ["card.json"] }];

  test("has paths from its own folder, and yields to the options", async () => {
    const cwd = scratch();
    writeFiles(join(cwd, "app"), {
      ...card,
      "own.json": { format: false, outputs },
    });
    const result = await generate({
      cwd,
      config: "app/own.json",
      importExtension: "ts",
    });
    expect(result.folders).toEqual(["app/a", "app/b"]);
    expect(readFiles(cwd)["app/b/card/validators.ts"]).toContain(
      '"./types.ts"',
    );
  });

  test("writes no output if a later one has a file in its way", async () => {
    const cwd = scratch({
      ...card,
      "b/protocol.ts": "mine",
      "mcp-extgen.config.json": { format: false, outputs },
    });
    const before = readFiles(cwd);
    await expect(generate({ cwd })).rejects.toThrow(
      "b/protocol.ts is in the way",
    );
    expect(readFiles(cwd)).toEqual(before);
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { generate } from "../../generator/index.js";
import { ownPackage } from "../../generator/own-package.js";
import { carriedRuntime } from "../../generator/runtime-package.js";
import { compile } from "../support/compile.js";
import { readFiles, repository, writeFiles } from "../support/folders.js";
import {
  npmInstall,
  readOutput,
  createOutsideFolder,
} from "../support/packed.js";
import { run, typescriptArgs } from "../support/processes.js";
import { callBoth, HELLO, notes } from "../package/samples.js";

/** publint and attw cannot list the subpaths of a pattern, so attw is told some. */
async function expectClean(tarball, subpaths) {
  const tool = (name, ...args) =>
    run(join(repository, "node_modules/.bin", name), args);
  expect(await tool("publint", "run", tarball, "--strict")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("All good"),
  });
  expect(
    await tool(
      "attw",
      tarball,
      "--profile",
      "esm-only",
      "--entrypoints",
      ...subpaths,
    ),
  ).toMatchObject({ status: 0, stdout: expect.stringContaining(subpaths[0]) });
}

test("publint and attw are clean on the runtime package", () =>
  expectClean(carriedRuntime().tarball, ["core/types", "tasks/kit/server"]));

describe("two outputs that are packages", () => {
  const cwd = createOutsideFolder({
    ...HELLO,
    "hello/extension.json": {
      ...HELLO["hello/extension.json"],
      kit: { files: ["./kit"] },
    },
    "hello/kit/page.html": "<p>Hello</p>",
    "mcp-extgen.config.json": {
      // What `new` and `scaffold` choose must not reach a stranger.
      runtime: "package",
      importExtension: "ts",
      format: false,
      outputs: [
        { inputs: [notes], out: "a", package: "notes-mcp", reference: true },
        {
          inputs: ["hello"],
          out: "b",
          package: { name: "@example/hello", version: "2.1.0", license: "MIT" },
        },
      ],
    },
  });
  const tarballs = [
    join(cwd, "a/notes-mcp-0.1.0.tgz"),
    join(cwd, "b/example-hello-2.1.0.tgz"),
  ];
  const stranger = createOutsideFolder({ "package.json": { type: "module" } });

  beforeAll(async () => {
    await generate({ cwd });
    for (const folder of ["a", "b"]) {
      await npmInstall(join(cwd, folder));
      await readOutput("npm", ["pack"], { cwd: join(cwd, folder) });
    }
    const halves = ["client", "server"].map(
      (half) =>
        `@modelcontextprotocol/${half}@${ownPackage().devDependencies[`@modelcontextprotocol/${half}`]}`,
    );
    await npmInstall(stranger, ...tarballs, ...halves);
  }, 600_000);

  test("are clean under publint and attw", () =>
    expectClean(tarballs[0], [
      "notes/server",
      "notes/client.js",
      "protocol",
      ".",
    ]));

  test("are up to date after being packed", async () => {
    expect((await generate({ cwd, check: true })).changes).toEqual([]);
  });

  test("hold the reference page and a kit's other files, and name nothing of ours", () => {
    const files = readFiles(join(stranger, "node_modules/notes-mcp"));
    expect(files["README.md"]).toContain(
      readFileSync(join(cwd, "a/notes/reference.md"), "utf8").replace(
        /^<!--.*/,
        "",
      ),
    );
    expect(
      Object.keys(JSON.parse(files["package.json"]).peerDependencies),
    ).toEqual(["@modelcontextprotocol/client", "@modelcontextprotocol/server"]);
    expect(Object.values(files).join()).not.toContain("mcp-extgen-runtime");
    expect(
      readFiles(join(stranger, "node_modules/@example/hello")),
    ).toMatchObject({
      "dist/hello/kit/page.html": "<p>Hello</p>",
    });
  });

  test("work on one server and one client, for a stranger", async () => {
    writeFiles(stranger, {
      "main.ts": callBoth(
        (path) => `notes-mcp/${path}`,
        (path) => `@example/hello/${path}`,
      ),
    });
    const typeRoots = [join(repository, "node_modules/@types")];
    expect(await compile(stranger, { typeRoots })).toBe("");
    expect(
      await readOutput(process.execPath, typescriptArgs("main.ts"), {
        cwd: stranger,
      }),
    ).toBe("Milk. Hello, Ada! -32602\n");
  });
});

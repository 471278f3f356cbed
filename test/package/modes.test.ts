import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findMissingPackages } from "../../generator/cli/missing-packages.js";
import { generate } from "../../generator/index.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { versionModules } from "../../generator/runtime-package.js";
import { compile } from "../support/compile.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";
import { installRuntime } from "../support/runtime-package.js";
import { callBoth, HELLO, notes } from "./samples.js";

const quick = { out: "out", format: false, cache: false };
const packaged = { ...quick, runtime: "package" };
const listFolders = (files) => [
  ...new Set(files.flatMap((path) => /^out\/([^/]+)\//.exec(path)?.[1] ?? [])),
];

describe("an output over the runtime package", () => {
  const patched = {
    id: "io.modelcontextprotocol/oauth-client-credentials",
    schema: join(repository, "schemas/oauth-client-credentials/schema.json"),
    patches: [{ op: "add", path: "/description", value: "Ours." }],
  };
  const kitted = {
    "kitted/extension.json": {
      id: "com.example/kitted",
      schema: "../hello.json",
      requires: ["tasks"],
      kit: { files: ["./kit.ts"] },
    },
    "kitted/kit.ts": `export { taskTool } from "#generated/tasks/kit/server.js";
export { toError } from "#runtime/server/errors.js";
export { KITTED_ID } from "#generated/kitted/methods.js";`,
  };

  test.each([
    ["no built-in", { inputs: [notes, ...listBuiltIns()] }, ["notes"]],
    [
      "its own kit, and no built-in that it requires",
      { inputs: ["kitted"] },
      ["kitted"],
    ],
    [
      "a patched built-in",
      { inputs: ["patched.json", "ui"] },
      ["oauth-client-credentials"],
    ],
    [
      "the built-ins over another core",
      { inputs: ["skills"], core: "core" },
      ["core", "skills"],
    ],
  ])("holds %s, and compiles", async (_, options, folders) => {
    const core = Object.entries(readFiles(join(repository, "schemas/core")));
    const cwd = scratch({
      ...HELLO,
      ...kitted,
      ...Object.fromEntries(core.map(([path, text]) => [`core/${path}`, text])),
      "patched.json": patched,
    });
    installRuntime(cwd);
    const { files } = await generate({ ...packaged, ...options, cwd });
    expect(listFolders(files)).toEqual(folders);
    expect(await compile(join(cwd, "out"))).toBe("");
  });

  test("holds the built-ins for another host", async () => {
    const options = { inputs: ["tasks"], target: "h3-mcp", cwd: scratch() };
    const { files } = await generate({ ...packaged, ...options });
    expect(listFolders(files)).toEqual(["tasks"]);
  });

  test.each([notes, ...listBuiltIns(), "tasks:postgres", "tasks:temporal"])(
    "needs what a copy of %s needs, and the runtime as a file",
    async (input) => {
      const options = { inputs: [input], cwd: scratch(), check: true };
      const copy = await generate({ ...quick, ...options });
      expect((await generate({ ...packaged, ...options })).packages).toEqual({
        ...copy.packages,
        "mcp-extgen-runtime": expect.stringMatching(/^file:.*\.tgz$/),
      });
    },
  );

  test("cannot also take the runtime from a prefix", async () => {
    await expect(
      generate({ ...packaged, runtimeImport: "#runtime", cwd: scratch() }),
    ).rejects.toThrow('"runtimeImport" cannot be used with "runtime"');
  });
});

test("one key moves an output between the modes, and the user's files stay", async () => {
  const own = {
    "out/runtime/mine.ts": "mine",
    "out/tasks/kit/mine.ts": "mine",
  };
  const cwd = scratch(own);
  const filesWith = async (runtime) => {
    const config = { inputs: [notes, "tasks"], out: "out", format: false };
    writeFiles(cwd, { "mcp-extgen.config.json": { ...config, runtime } });
    await generate({ cwd });
    return readFiles(join(cwd, "out"));
  };
  const copy = await filesWith(undefined);
  const left = Object.keys(await filesWith("package"));
  expect(left.filter((path) => !path.startsWith("notes/"))).toEqual([
    ".mcp-extgen-files",
    "protocol.ts",
    "runtime/mine.ts",
    "tasks/kit/mine.ts",
  ]);
  expect(await filesWith("copy")).toEqual(copy);
});

test.each([
  ["copy", "package"],
  ["package", "copy"],
])(
  "a %s serves a plugin of the other mode, to one client",
  async (host, other) => {
    const cwd = scratch({
      ...HELLO,
      "main.ts": callBoth(
        (path) => `./a/${path}.js`,
        (path) => `./b/${path}.js`,
      ),
    });
    installRuntime(cwd);
    await generate({ ...quick, cwd, out: "a", runtime: host, inputs: [notes] });
    await generate({
      ...quick,
      cwd,
      out: "b",
      runtime: other,
      inputs: ["hello"],
    });
    expect(await compile(cwd)).toBe("");
    expect(
      await run(process.execPath, typescriptArgs("main.ts"), { cwd }),
    ).toEqual({
      status: 0,
      stdout: "Milk. Hello, Ada! -32602\n",
      stderr: "",
    });
  },
);

describe("a runtime that is too old", () => {
  test("stops each file that would run it, by a name that says what to install", async () => {
    const cwd = scratch();
    const installed = installRuntime(cwd);
    const { files } = await generate({ ...packaged, cwd, inputs: [notes] });
    const needed = versionModules().at(-1);
    // An older runtime lacks other files too, and those must not be what the error names.
    for (const path of [`${needed}.js`, `${needed}.d.ts`, "runtime"])
      rmSync(join(installed, path), { recursive: true });
    const running = files.filter((path) => !path.endsWith("types.ts"));
    writeFiles(cwd, {
      "load.js": `for (const file of ${JSON.stringify(running)})
        await import("./" + file).catch((error) => console.log(error.message));`,
    });
    const { stdout } = await run(process.execPath, typescriptArgs("load.js"), {
      cwd,
    });
    expect(stdout.trim().split("\n")).toEqual(
      running.map(() =>
        expect.stringContaining(`mcp-extgen-runtime/${needed}`),
      ),
    );
    expect(await compile(cwd)).toContain(`mcp-extgen-runtime/${needed}`);
  });

  test("is one of an earlier minor version", () => {
    const needed = versionModules("1.2.0").at(-1);
    expect(needed).toBe("install-version-1.2-or-later");
    expect(
      ["1.1.9", "1.2.3", "1.10.0"].map((each) =>
        versionModules(each).includes(needed),
      ),
    ).toEqual([false, true, true]);
  });

  test.each([
    [{}, 0],
    [{ build: "another" }, 1],
    [{ version: "0.0.1", build: "another" }, 1],
    [{ version: "99.0.0", build: "another" }, 0],
  ])(
    "with %j changed in the installed one, generate asks for %i",
    (changed, count) => {
      const dependencies = { "mcp-extgen-runtime": "file:a.tgz" };
      const cwd = scratch({ "package.json": { dependencies } });
      const installed = installRuntime(cwd);
      const manifest = JSON.parse(
        readFileSync(join(installed, "package.json"), "utf8"),
      );
      writeFiles(installed, { "package.json": { ...manifest, ...changed } });
      expect(findMissingPackages(dependencies, [cwd])).toHaveLength(count);
    },
  );
});

test.each([
  [{ package: "My Notes" }, '"My Notes" is not a name for an npm package'],
  [{ package: { name: "a", version: "1.0" } }, '"1.0" is not a version'],
  [{ package: { name: "a", version: "01.0.0" } }, "is not a version"],
  [{ package: { name: "a", version: "v1.0.0" } }, "is not a version"],
  [
    { package: "a", runtimeImport: "#runtime" },
    'cannot be used with "package"',
  ],
  [
    { package: "a", inputs: [{ input: notes, name: "dist" }] },
    'compiled into "dist"',
  ],
  [{ package: "a", out: "." }, "package.json is in the way"],
])("%j is refused", async (options, message) => {
  const cwd = scratch({ "package.json": "{}" });
  await expect(
    generate({ cwd, out: "out", format: false, ...options }),
  ).rejects.toThrow(message);
  expect(readFiles(cwd)).toEqual({ "package.json": "{}" });
});

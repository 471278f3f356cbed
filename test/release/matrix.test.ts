import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { generate, scaffold } from "../../generator/index.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { compile } from "../support/compile.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { createOutsideFolder } from "../support/packed.js";
import { run } from "../support/processes.js";
import { installRuntime } from "../support/runtime-package.js";
import { notes } from "../package/samples.js";

// Generated files may not be edited, so they must fit the projects that people have.

const cases = join(repository, "test/golden/cases");
const inputs = [
  notes,
  ...readdirSync(cases).map((name) => join(cases, name)),
  ...listBuiltIns(),
  "tasks:postgres",
  "tasks:temporal",
];

const SETTINGS = {
  strictest: {
    noPropertyAccessFromIndexSignature: true,
    allowUnreachableCode: false,
    allowUnusedLabels: false,
    isolatedModules: true,
  },
  "strict: false": {
    strict: false,
    exactOptionalPropertyTypes: false,
    noUncheckedIndexedAccess: false,
  },
  "ES2022 with declarations": {
    target: "es2022",
    lib: ["es2022"],
    declaration: true,
  },
};

describe.each(["copy", "package"])("with the runtime as a %s", (runtime) => {
  const cwd = scratch();
  const builtIn = (path) =>
    runtime === "copy" ? `./out/${path}.js` : `mcp-extgen-runtime/${path}`;
  const bundle = (contents, options) =>
    build({
      stdin: { contents, resolveDir: cwd },
      bundle: true,
      minify: true,
      format: "esm",
      metafile: true,
      logLevel: "silent",
      ...options,
    });

  beforeAll(async () => {
    if (runtime === "package") installRuntime(cwd);
    await generate({ cwd, inputs, runtime, out: "out", format: false });
    writeFiles(cwd, {
      // The types that these infer must have names that a declaration can use.
      "use.ts": `
        import { notesPlugin, notImplemented } from "./out/notes/server.js";
        import { durableTasks } from "${builtIn("tasks/kit/server")}";
        const fail = () => { throw notImplemented("notes"); };
        export const plugins = [
          notesPlugin({ settings: { version: 1 }, handlers: { get: fail, save: fail } }),
          durableTasks({ tools: [] }),
        ];`,
    });
  });

  test.each(Object.entries(SETTINGS))(
    "it compiles under %s",
    async (_, options) => {
      expect(await compile(cwd, options)).toBe("");
    },
  );

  test("it compiles with TypeScript 6", async () => {
    const module = runtime === "copy" ? "nodenext" : "preserve";
    expect(await compile(cwd, { module }, "typescript")).toBe("");
  });

  test.each([
    ["a browser", { platform: "browser" }],
    [
      "an edge runtime",
      {
        platform: "neutral",
        conditions: ["workerd", "worker", "browser"],
        mainFields: ["module", "main"],
      },
    ],
  ])(
    "a plugin and its client bundle for %s, and answer",
    async (name, options) => {
      const outfile = join(cwd, `${name}.mjs`);
      const { warnings, metafile } = await bundle(
        `import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
      import { McpServer } from "@modelcontextprotocol/server";
      import { notesClient } from "./out/notes/client.js";
      import { createFetchHandler, notesPlugin } from "./out/notes/server.js";
      const info = { name: "edge", version: "1" };
      const get = ({ id }) => ({ note: { id, text: "Milk." } });
      const plugin = notesPlugin({ settings: { version: 1 }, handlers: { get, save: get } });
      const handler = createFetchHandler(() => new McpServer(info), { plugins: [plugin] });
      const client = new Client(info, { versionNegotiation: { mode: "auto" } });
      const fetch = (url, init) => handler.fetch(new Request(url, init));
      await client.connect(new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch }));
      console.log((await notesClient(client).get({ id: "a" })).note.text);
      await client.close();`,
        { ...options, outfile },
      );
      expect(warnings).toEqual([]);
      expect(Object.values(metafile.outputs)[0].imports).toEqual([]);
      expect(await run(process.execPath, [outfile])).toMatchObject({
        status: 0,
        stdout: "Milk.\n",
      });
    },
  );

  test("durableTasks bundles with the PostgreSQL store, and loads with no package beside it", async () => {
    const outfile = join(createOutsideFolder(), "server.mjs");
    const { metafile } = await bundle(
      `export { durableTasks, sqliteStore } from "${builtIn("tasks/kit/server")}";
      export { postgresStore } from "${builtIn("tasks/kit/postgres")}";`,
      {
        platform: "node",
        outfile,
        // pg is CommonJS.
        banner: {
          js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);',
        },
      },
    );
    expect(Object.keys(metafile.inputs).join()).not.toContain("libsql");
    const script = `const { sqliteStore } = await import("${pathToFileURL(outfile)}");
      await sqliteStore(":memory:").catch((error) => console.log(error.message));`;
    const { stdout } = await run(process.execPath, [
      "--input-type=module",
      "--eval",
      script,
    ]);
    expect(stdout).toMatch(/^Cannot open the task store .*'libsql'/);
  });
});

describe("a scaffolded project", () => {
  const cwd = scratch();
  const project = join(cwd, "server");
  beforeAll(async () => {
    installRuntime(cwd);
    await scaffold({
      cwd,
      folder: "server",
      inputs: [notes, ...listBuiltIns()],
    });
  });

  test("imports each of its files by its real name, as Node's type stripping needs", async () => {
    const endings = Object.entries(readFiles(project))
      .filter(([path]) => path.endsWith(".ts"))
      .flatMap(([, text]) => [...text.matchAll(/from "\.[^"]*?(\.\w+)?"/g)])
      .map(([, ending]) => ending);
    expect([...new Set(endings)]).toEqual([".ts"]);
    expect(await compile(project, { allowImportingTsExtensions: true })).toBe(
      "",
    );
  });

  test("passes its tests with no loader", async ({ skip }) => {
    skip(!process.features.typescript, "This Node does not strip types.");
    expect(
      await run(process.execPath, ["--test", "test/server.test.ts"], {
        cwd: project,
      }),
    ).toMatchObject({ status: 0 });
  });
});

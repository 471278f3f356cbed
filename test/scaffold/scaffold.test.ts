import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { servePreview } from "../../examples/dashboard/preview/serve.js";
import {
  generate,
  lint,
  newExtension,
  scaffold,
} from "../../generator/index.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { fillFolder } from "../../generator/write/new-folder.js";
import { createFetchHandler } from "../../runtimes/typescript/runtime/sdk/http.js";
import { describeBrowser } from "../support/browser.js";
import { compile } from "../support/compile.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { run, runCli, typescriptArgs } from "../support/processes.js";
import { installRuntime } from "../support/runtime-package.js";
import { awkward, awkwardInputs } from "./awkward.js";

const json = (...path: string[]) =>
  JSON.parse(readFileSync(join(...path), "utf8"));

describe("new", () => {
  it.each([
    "com.example/hello",
    "org.example/2d.map_tiles",
    "com.example/core",
  ])("writes %s so that it lints clean and generates", async (id) => {
    const root = scratch();
    const cwd = join(root, (await newExtension({ id, cwd: root })).folder);
    expect(await lint({ cwd })).toMatchObject({ findings: [], warnings: [] });
    expect((await generate({ cwd, format: false })).files).toContainEqual(
      expect.stringMatching(/^generated\/(?!runtime).*\/server.ts$/),
    );
    for (const file of ["extension.json", "mcp-extgen.config.json"])
      expect(json(cwd, json(cwd, file).$schema)).toHaveProperty("properties");
  });

  it("gives at most 400 lines to review", async () => {
    const cwd = scratch();
    await newExtension({ id: "com.example/hello", folder: ".", cwd });
    await generate({ cwd });
    const text = Object.values(readFiles(join(cwd, "generated"))).join("");
    expect(text).toContain("helloPlugin");
    expect(text.split("\n").length).toBeLessThanOrEqual(400);
  });

  it("takes a folder that holds only .git for an empty one", async () => {
    const cwd = scratch({ ".git/HEAD": "" });
    await newExtension({ id: "com.example/hello", folder: ".", cwd });
    expect(readdirSync(cwd)).toHaveLength(4);
  });

  it("writes into the current folder, and says so", async () => {
    const { stdout } = await runCli(["new", "com.example/a", "."], {
      cwd: scratch(),
    });
    expect(stdout).toMatch(
      /npx mcp-extgen scaffold server --with \.\nWrote 3 files to this folder\.\n$/,
    );
  });

  it("exits 2 for a malformed identifier, and writes nothing", async () => {
    const cwd = scratch();
    expect(await runCli(["new", "../hello"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("not an extension identifier"),
    });
    expect(readdirSync(cwd)).toEqual([]);
  });
});

describe("a project", () => {
  const cwd = scratch(awkward);
  const folderOf = (input: string) => input.replace(":", "-");
  const extraPackages = {
    "enterprise-managed-authorization": ["jose"],
    events: [],
    "oauth-client-credentials": ["jose"],
    "server-card": ["eventsource-parser", "ipaddr.js"],
    skills: ["mime"],
    tasks: ["libsql", "zod"],
    "tasks:postgres": ["libsql", "pg", "zod"],
    ui: ["@modelcontextprotocol/ext-apps"],
  };

  let warnings;

  beforeAll(async () => {
    installRuntime(cwd);
    for (const input of Object.keys(extraPackages))
      await scaffold({ cwd, folder: folderOf(input), inputs: [input] });
    ({ warnings } = await scaffold({
      cwd,
      folder: "awkward",
      inputs: awkwardInputs,
    }));
    rmSync(join(cwd, "specs"), { recursive: true });
  });

  it("compiles for each built-in alone, and for awkward extensions", async () => {
    expect(Object.keys(extraPackages)).toEqual(
      expect.arrayContaining(listBuiltIns()),
    );
    expect(await compile(cwd, { allowImportingTsExtensions: true })).toBe("");
  });

  it("reaches every stub of awkward extensions, and says what it left out", async () => {
    const project = join(cwd, "awkward");
    const { scripts } = json(project, "package.json");
    const { status, stdout } = await run("sh", ["-c", scripts.test], {
      cwd: project,
    });
    expect(status).toBe(0);
    expect(stdout).toMatch(/pass 2\n. fail 0\n.*todo 6\n/s);
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining("does not serve kitted yet"),
      expect.stringContaining("No sample of Impossible"),
    ]);
    expect(await generate({ cwd: project, check: true })).toMatchObject({
      changes: [],
      stubs: [],
    });
  });

  describeBrowser("with a page", (newPage) => {
    it("shows the time in the preview host, and asks again on a click", async () => {
      const { createPlugins, createServer } = await import(
        join(cwd, "ui/src/server.ts")
      );
      const { url, close } = await servePreview(
        createFetchHandler(createServer, { plugins: createPlugins() }),
      );
      onTestFinished(close);
      const page = await newPage();
      await page.goto(url.origin);
      const view = page.frameLocator("iframe").frameLocator("iframe");
      const time = view.getByText("GMT");
      await time.evaluate((shown) => shown.replaceChildren());
      await view.getByRole("button").click();
      expect(Date.parse(await time.innerText())).toBeLessThanOrEqual(
        Date.now(),
      );
    });
  });

  it("counts its tasks before it has been built", async () => {
    const args = ["--silent", "run", "tasks", "--", "count"];
    const { stdout } = await run("npm", args, { cwd: join(cwd, "tasks") });
    expect(stdout).toMatch(/^total +0$/m);
  });

  it("has a copy of the generator with no script for npm to run", async () => {
    const { devDependencies } = json(cwd, "skills/package.json");
    const file = join(
      cwd,
      "skills",
      devDependencies["mcp-extgen"].replace("file:", ""),
    );
    const into = scratch();
    await extract({ file, cwd: into }, ["package/package.json"]);
    const { scripts: _, ...built } = json(repository, "package.json");
    expect(json(into, "package/package.json")).toEqual(built);
  });

  it.each(Object.entries(extraPackages))(
    "%s passes its tests, and needs only %j more",
    async (input, packages) => {
      const project = join(cwd, folderOf(input));
      const { dependencies, scripts } = json(project, "package.json");
      expect(
        Object.keys(dependencies).filter(
          (name) =>
            !/^(mcp-extgen-runtime|@modelcontextprotocol\/(client|server))$/.test(
              name,
            ),
        ),
      ).toEqual(packages);
      expect(
        await run("sh", ["-c", scripts.test], { cwd: project }),
      ).toMatchObject({ status: 0 });
    },
  );

  it.each([
    [
      "oauth-client-credentials",
      "main",
      { OAUTH_ISSUER: "" },
      "Set OAUTH_ISSUER",
    ],
    [
      "oauth-client-credentials",
      "client",
      { OAUTH_ISSUER: "" },
      "Set OAUTH_ISSUER",
    ],
    ["tasks:postgres", "main", { DATABASE_URL: "" }, "Set DATABASE_URL"],
    ["skills", "main", { PORT: "http" }, "PORT must be a number"],
    [
      "skills",
      "main",
      { HOST: "192.0.2.1", ALLOWED_HOSTS: " , " },
      "ALLOWED_HOSTS",
    ],
  ])(
    "for %s ends its %s with one line, given %j",
    async (input, file, env, message) => {
      const options = {
        cwd: join(cwd, folderOf(input)),
        env: { PORT: "0", ...env },
      };
      const { status, stderr } = await run(
        process.execPath,
        typescriptArgs(`src/${file}.ts`),
        options,
      );
      expect(status).toBe(1);
      expect(stderr.split("\n")).toEqual([
        expect.stringContaining(message),
        "",
      ]);
    },
  );
});

describe("a user's extension", () => {
  it("is copied with all that it refers to, and nothing that lies beside it", async () => {
    const cwd = scratch({
      "specs/shop/extension.yaml":
        "id: com.example/shop\nschema: ./schema.json\nsettings: { server: Settings }\nmethods: { shop/buy: { params: Order, results: [Receipt], when: open } }",
      "specs/shop/schema.json": {
        $defs: {
          Settings: {
            type: "object",
            properties: { open: { type: "boolean" } },
          },
          Order: {
            type: "object",
            properties: { price: { $ref: "../money.json" } },
            required: ["price"],
          },
          Receipt: {
            type: "object",
            properties: { id: { $ref: "urn:example:id" } },
          },
        },
      },
      "specs/money.json": { type: "number", minimum: 1 },
      "specs/shop/id.json": { $id: "urn:example:id", type: "string" },
      "specs/shop/secrets.json": { token: "hunter2" },
    });
    await scaffold({ cwd, folder: "my café", inputs: ["specs/shop"] });
    const project = join(cwd, "my café");

    expect(Object.keys(readFiles(join(project, "extensions/shop")))).toEqual([
      "money.json",
      "shop/extension.yaml",
      "shop/id.json",
      "shop/schema.json",
    ]);
    expect(json(project, "package.json")).toMatchObject({ name: "my-cafe" });
    expect(readFileSync(join(project, "src/server.ts"), "utf8")).toContain(
      "settings: { open: true }",
    );
    expect(await generate({ cwd: project, check: true })).toMatchObject({
      changes: [],
      stubs: [],
    });
  });

  it("may be a bare schema in an installed package, or a manifest over one", async () => {
    const cwd = scratch({
      "node_modules/shop/package.json": { name: "shop", version: "1.2.3" },
      "node_modules/shop/schema.json": {
        $defs: { Settings: { type: "object" } },
      },
      "extension.json": {
        id: "com.example/a",
        schema: "shop/schema.json",
        settings: { server: "Settings" },
      },
    });
    await scaffold({
      cwd,
      folder: "server",
      inputs: [".", { input: "shop/schema.json", id: "com.example/b" }],
    });
    expect(json(cwd, "server/package.json").devDependencies.shop).toBe("1.2.3");
    expect(json(cwd, "server/mcp-extgen.config.json").inputs).toEqual([
      "./extensions/a/extension.json",
      { input: "./extensions/b/schema.json", id: "com.example/b" },
    ]);
  });
});

describe("nothing is written", () => {
  it.each([
    [
      "into a folder that is not empty",
      { folder: ".", inputs: ["tasks"] },
      "is not empty: it holds",
    ],
    [
      "for a mistyped built-in",
      { folder: "a/b", inputs: ["task"] },
      'Did you mean "tasks"',
    ],
    [
      "with no extension to serve",
      { folder: "a", inputs: ["plain.json"] },
      "no extension to serve",
    ],
  ])("%s", async (_, options, message) => {
    const cwd = scratch({ "plain.json": { type: "string" } });
    await expect(scaffold({ cwd, ...options })).rejects.toThrow(message);
    expect(readdirSync(cwd)).toEqual(["plain.json"]);
  });

  it.each([".", "new/deep"])(
    "when a write to %s fails halfway",
    async (folder) => {
      const cwd = scratch({ ".git/HEAD": "" });
      const files = [
        { path: "a", content: "" },
        { path: "a/b", content: "" },
      ];
      await expect(
        fillFolder(join(cwd, folder), folder, files),
      ).rejects.toThrow("Cannot write");
      expect(readdirSync(cwd)).toEqual([".git"]);
    },
  );
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  generate,
  lint,
  newExtension,
  scaffold,
} from "../../generator/index.js";
import { fillFolder } from "../../generator/write/new-folder.js";
import { readFiles, scratch } from "../support/folders.js";
import { runCli } from "../support/processes.js";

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
    expect(readdirSync(cwd)).toHaveLength(5);
  });

  it("writes into the current folder, and says so", async () => {
    const { stdout } = await runCli(["new", "com.example/a", "."], {
      cwd: scratch(),
    });
    expect(stdout).toMatch(
      /npx mcp-extgen scaffold server --with \.\nWrote 4 files to this folder\.\n$/,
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

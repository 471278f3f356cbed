import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { servePreview } from "../../examples/dashboard/preview/serve.js";
import { generate, scaffold } from "../../generator/index.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { createFetchHandler } from "../../runtimes/typescript/runtime/sdk/http.js";
import { describeBrowser } from "../support/browser.js";
import { compile } from "../support/compile.js";
import { repository, scratch } from "../support/folders.js";
import { run, typescriptArgs } from "../support/processes.js";
import { installRuntime } from "../support/runtime-package.js";
import { awkward, awkwardInputs } from "../scaffold/awkward.js";

const json = (...path: string[]) =>
  JSON.parse(readFileSync(join(...path), "utf8"));

describe("a project", () => {
  const cwd = scratch(awkward);
  const nameFolder = (input: string) => input.replace(":", "-");
  const extraPackages = {
    "enterprise-managed-authorization": ["jose"],
    events: [],
    "oauth-client-credentials": ["jose"],
    "server-card": ["eventsource-parser", "ipaddr.js"],
    skills: ["mime"],
    tasks: ["libsql", "zod"],
    "tasks:postgres": ["libsql", "pg", "zod"],
    ui: ["@modelcontextprotocol/ext-apps", "htmlparser2", "zod"],
  };

  let warnings;

  beforeAll(async () => {
    installRuntime(cwd);
    for (const input of Object.keys(extraPackages))
      await scaffold({ cwd, folder: nameFolder(input), inputs: [input] });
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
      const time = view.locator("#time", { hasText: "UTC" });
      await time.evaluate((shown) => shown.replaceChildren());
      await view.getByRole("button").click();
      expect(await time.innerText()).toMatch(/^\d\d:\d\d:\d\d in UTC$/);
    });
  });

  it("counts its tasks before it has been built", async () => {
    const tasks = (...args) =>
      run("npm", ["--silent", "run", "tasks", "--", ...args], {
        cwd: join(cwd, "tasks"),
      });
    await tasks("migrate", "--create");
    const { stdout } = await tasks("count");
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
      const project = join(cwd, nameFolder(input));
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
        cwd: join(cwd, nameFolder(input)),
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

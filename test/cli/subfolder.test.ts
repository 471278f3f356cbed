import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { quotePath } from "../../generator/cli/terminal.js";
import { generate, lint, update } from "../../generator/index.js";
import { scratch } from "../support/folders.js";
import { createOutsideFolder, readOutput } from "../support/packed.js";
import { runCli } from "../support/processes.js";

const PROJECT = {
  "mcp-extgen.config.json": { inputs: ["./a"], out: "out", format: false },
  "a/extension.json": { id: "com.example/a", schema: "schema.json" },
  "a/schema.json": { $defs: { Unused: { type: "string" } } },
  "src/deep/.keep": "",
};

test("from a subfolder, the config file is found, and its paths start from its own folder", async () => {
  const root = scratch(PROJECT);
  const cwd = join(root, "src/deep");
  expect((await generate({ cwd })).folders).toEqual(["../../out"]);
  expect(existsSync(join(root, "out/a/types.ts"))).toBe(true);
  expect(await lint({ cwd })).toEqual(await lint({ cwd: root }));
});

test("update moves a pin from a subfolder", async () => {
  const schema = { source: "schema.json", sha256: "" };
  const root = scratch({
    ...PROJECT,
    "a/extension.json": { id: "com.example/a", schema },
  });
  await update({ cwd: join(root, "src/deep") });
  expect(readFileSync(join(root, "a/extension.json"), "utf8")).toMatch(
    /"[0-9a-f]{64}"/,
  );
});

test("the search for the config file does not leave a git repository", async () => {
  const root = scratch({ ...PROJECT, "src/.git": "gitdir: elsewhere" });
  await expect(generate({ cwd: join(root, "src/deep") })).rejects.toThrow(
    "there is no mcp-extgen.config.json in or above this folder",
  );
});

test.each([
  ["my app", "./", {}],
  ["my app/src/deep", "../../", {}],
  ["my app/src", "../vendor/", { "my app/vendor/.keep": "" }],
])(
  "in %s, the command for the runtime copies it to %s, with no syntax that cmd.exe lacks",
  async (folder, place, files) => {
    const root = createOutsideFolder({
      "my app/package.json": {},
      "my app/src/deep/.keep": "",
      ...files,
    });
    const cwd = join(root, folder);
    const args = ["generate", "ui", "--out", "out", "--runtime", "package"];
    const { stdout } = await runCli([...args, "--no-format"], { cwd });
    const [, copy, install] = /^The output needs: (.*) && (.*)/m.exec(stdout);
    expect(copy + install).not.toMatch(/[$`]/);
    await readOutput("sh", ["-c", copy], { cwd });
    const tarball = readdirSync(join(cwd, place)).find((name) =>
      name.endsWith(".tgz"),
    );
    expect(install.split(" ").at(-1)).toBe(place + tarball);
  },
);

test.each([
  ["linux", "'./my $app'"],
  ["win32", '"./my $app"'],
])("on %s, a path is quoted as %s", (platform, quoted) => {
  const stub = vi.spyOn(process, "platform", "get").mockReturnValue(platform);
  onTestFinished(() => stub.mockRestore());
  expect(quotePath("my $app")).toBe(quoted);
});

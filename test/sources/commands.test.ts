import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { generate } from "../../generator/commands/generate.js";
import { lint } from "../../generator/commands/lint.js";
import { newExtension } from "../../generator/commands/new.js";
import { update } from "../../generator/commands/update.js";
import { copyInput } from "../../generator/scaffold/inputs.js";
import { lines } from "../load/loading.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";
import { runCli } from "../support/processes.js";
import { start } from "../watch/watching.js";

const ID = "com.example/rec";

/** One extension in each form, with the type of its labels in a file that it imports. */
const FORMS = {
  typescript: (type) => ({
    "rec/extension.json": { id: ID, schema: "./schema.ts" },
    "rec/schema.ts": `import type { Label } from "../shared/label.js";
      export interface TagRequest { method: "${ID}.tag"; params: { labels: Record<string, Label> } }
      export interface TagResult { ok: boolean }`,
    "shared/label.ts": `export type Label = ${type}`,
  }),
  zod: (type) => ({
    "rec/extension.json": { id: ID, schema: { zod: "./schema.ts" } },
    "rec/schema.ts": `import { z } from "zod";
      import { Label } from "../shared/label.js";
      export const TagRequestSchema = z.object({
        method: z.literal("${ID}.tag"),
        params: z.object({ labels: z.record(z.string(), Label) }),
      });
      export const TagResultSchema = z.object({ ok: z.boolean() });`,
    "shared/label.ts": `import { z } from "zod"; export const Label = z.${type}()`,
  }),
};

describe.each(Object.entries(FORMS))("a source in %s", (form, filesWith) => {
  const zod = form === "zod";
  const config = {
    "mcp-extgen.config.json": {
      inputs: ["rec"],
      out: "out",
      format: false,
      zod,
    },
  };

  test("keeps a record's value type, and the cache sees a change in an import", async () => {
    const cwd = scratch({ ...filesWith("string"), ...config });
    await generate({ cwd });
    const { TagParamsSchema } = await import(
      join(cwd, "out/rec/validators.ts")
    );
    const issues = (a) =>
      TagParamsSchema["~standard"].validate({ labels: { a } }).issues;
    expect(issues("x")).toBeUndefined();
    expect(issues(1)).toHaveLength(1);

    writeFiles(cwd, filesWith("number"));
    expect((await generate({ cwd, check: true })).changes).not.toEqual([]);
  });

  test("is watched with what it imports, even before that exists", async () => {
    const { "shared/label.ts": label, ...rest } = filesWith("boolean");
    const { cwd, fails, writes } = start({ ...rest, ...config });
    await fails("label.js");
    writeFiles(cwd, { "shared/label.ts": label });
    await writes("rec/types.ts", "TagResult");
    writeFiles(cwd, {
      "shared/label.ts": filesWith("number")["shared/label.ts"],
    });
    await writes("rec/types.ts", "number");
  });

  test("is read from git by diff, with what it imports", async () => {
    const cwd = scratch({
      ...filesWith("string"),
      ".gitignore": "node_modules",
    });
    const git = (...args) =>
      execFileSync("git", args, { cwd, stdio: "ignore" });
    git("init");
    git("add", ".");
    git(
      "-c",
      "user.name=a",
      "-c",
      "user.email=a@example.com",
      "commit",
      "-m",
      "One",
    );
    writeFiles(cwd, filesWith("number"));
    const { changes, failed } = await diff({
      cwd,
      old: "HEAD:rec/schema.ts",
      new: "rec/schema.ts",
      zod,
    });
    expect(failed).toBe(true);
    expect(changes.map(({ at }) => at.file)).toContain("shared/label.ts");
  });

  test("is copied into a scaffolded project with what it imports", async () => {
    const cwd = scratch(filesWith("string"));
    const { files, packages } = await copyInput("rec", { cwd, zod });
    expect(files.map(({ path }) => path).sort()).toEqual(
      Object.keys(filesWith("string")).map((path) => `extensions/rec/${path}`),
    );
    expect(Object.keys(packages)).toEqual(zod ? ["zod"] : []);
  });
});

test("the command runs a Zod module only with --zod", async () => {
  const cwd = scratch(FORMS.zod("string"));
  expect(await runCli(["inspect", "rec"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--zod"),
  });
  expect(await runCli(["inspect", "rec", "--zod"], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`${ID}.tag`),
  });
});

test("a TypeScript file can be pinned by its URL", async () => {
  const server = createServer((_request, response) =>
    response.end("export type Size = number"),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const source = `http://127.0.0.1:${server.address().port}/schema.ts`;
  const cwd = scratch({
    "extension.json": { name: "far", schema: { source, sha256: "" } },
  });
  await update({ cwd, inputs: ["."] });
  await generate({ cwd, inputs: ["."], out: "out", format: false });
  expect(readFiles(cwd)["out/far/types.ts"]).toContain("Size = number");
});

test.each(["typescript", "zod", "yaml"])(
  "new --source %s lints clean, and means what the JSON starter means",
  async (source) => {
    const cwd = scratch();
    await newExtension({ cwd, id: ID, folder: "json" });
    await newExtension({ cwd, id: ID, folder: source, source });
    expect(await lint({ cwd: join(cwd, source) })).toEqual({
      findings: [],
      warnings: [],
    });
    const { changes } = await diff({
      cwd,
      old: "json",
      new: source,
      zod: true,
    });
    // Zod also bounds an integer to those that JavaScript holds exactly.
    expect(changes.map(({ message }) => message)).toEqual(
      source === "zod" ? [expect.stringContaining("9007199254740991")] : [],
    );
  },
);

test("generate says why a bare schema with methods gets no server", async () => {
  const request = (method) => ({
    $defs: {
      GetRequest: {
        properties: { method: { const: method } },
        required: ["method"],
      },
    },
  });
  const cwd = scratch({
    "own.json": request(`${ID}.get`),
    "core.json": request("tools/list"),
    "http.json": request("GET"),
    "meant/extension.json": { name: "meant", schema: "../own.json" },
  });
  const { warnings } = await generate({
    cwd,
    inputs: [
      "own.json",
      { input: "core.json", name: "copy" },
      "http.json",
      "meant",
    ],
    out: "out",
    format: false,
  });
  expect(lines(warnings)).toEqual([
    expect.stringMatching(/^own.json:3:5: .*"GetRequest".* no server .* --id/),
  ]);
});

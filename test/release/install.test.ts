import { cpSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { compile } from "../support/compile.js";
import { listCodeBlocks, extractFiles, readDoc } from "../support/docs.js";
import { readFiles, repository, writeFiles } from "../support/folders.js";
import {
  installPacked,
  npmInstall,
  readOutput,
  createOutsideFolder,
  runPnpm,
  packTarball,
} from "../support/packed.js";
import { run, typescriptArgs } from "../support/processes.js";

const notes = join(repository, "schemas/notes");
const findInstalled = (project) => join(project, "node_modules/mcp-extgen");

function git(cwd, ...args) {
  const settings = [
    "user.name=Test",
    "user.email=test@example.com",
    "commit.gpgSign=false",
  ];
  return readOutput(
    "git",
    [...settings.flatMap((each) => ["-c", each]), ...args],
    {
      cwd,
    },
  );
}

async function commit(cwd) {
  await git(cwd, "add", "--all");
  await git(cwd, "commit", "--message", "Change");
}

let cwd;
const cli = (...args) =>
  run(join(cwd, "node_modules/.bin/mcp-extgen"), args, { cwd });
beforeAll(async () => {
  cwd = await installPacked();
});

test("the package holds the built-ins and the manual, and no source, sample or test", async () => {
  const paths = Object.keys(readFiles(findInstalled(cwd)));
  const folders = (pattern) => [
    ...new Set(paths.flatMap((path) => pattern.exec(path)?.[1] ?? [])),
  ];
  expect(folders(/^([^/]+)\//)).toEqual([
    "dist",
    "docs",
    "kits",
    "runtimes",
    "schemas",
    "templates",
  ]);
  expect(folders(/^schemas\/([^/]+)\//)).toEqual(
    [...listBuiltIns(), "core"].sort(),
  );
  expect(paths).toEqual(
    expect.arrayContaining(["LICENSE", "README.md", "CHANGELOG.md"]),
  );
});

/** The URL of a commit that holds the work tree. */
async function gitUrl() {
  const source = dirname(await packTarball());
  await git(source, "init");
  await commit(source);
  const hash = await git(source, "rev-parse", "HEAD");
  return `git+${pathToFileURL(source).href}#${hash.trim()}`;
}

test(
  "a git URL installs the very same files",
  { timeout: 600_000 },
  async () => {
    const project = createOutsideFolder({ "package.json": { private: true } });
    await npmInstall(project, await gitUrl());
    // The command's bundle names its chunks by where node_modules lies, which here is behind a link.
    const unbundled = (folder) =>
      Object.entries(readFiles(findInstalled(folder))).filter(
        ([path]) => !/^dist\/cli\/(main|.*-\w{8})\.js$/.test(path),
      );
    expect(unbundled(project)).toEqual(unbundled(cwd));
    const args = [
      "--no",
      "--",
      "mcp-extgen",
      "generate",
      "tasks",
      "--out",
      "out",
    ];
    expect(await readOutput("npx", args, { cwd: project })).toMatch(
      /^Wrote \d+ files/m,
    );
  },
);

test(
  "pnpm installs the tarball, and the project that it scaffolds",
  { timeout: 600_000 },
  async () => {
    const home = createOutsideFolder({ "package.json": { private: true } });
    await runPnpm(home, "add", "--save-dev", await packTarball());
    const project = createOutsideFolder();
    await runPnpm(
      home,
      "exec",
      "mcp-extgen",
      "scaffold",
      project,
      "--with",
      notes,
      "tasks",
      "ui",
    );
    await runPnpm(project, "install");
    await runPnpm(project, "run", "typecheck");
    expect(await runPnpm(project, "run", "generate", "--check")).toContain(
      "up to date",
    );
    expect(await runPnpm(project, "test")).toMatch(/ fail 0\n/);
  },
);

test("the command that generate prints installs the runtime, also for a fresh clone", async () => {
  const project = createOutsideFolder({
    "package.json": { private: true, type: "module" },
  });
  const asked = async () => {
    const args = ["generate", notes, "--out", "out", "--runtime", "package"];
    const printed = await readOutput(
      join(cwd, "node_modules/.bin/mcp-extgen"),
      args,
      { cwd: project },
    );
    return /^The output needs: (.*)/m.exec(printed)?.[1];
  };
  const env = { npm_config_prefer_offline: "true", npm_config_audit: "false" };
  await readOutput("sh", ["-c", await asked()], { cwd: project, env });
  expect(await asked()).toBeUndefined();
  const { dependencies } = JSON.parse(
    readFileSync(join(project, "package.json"), "utf8"),
  );
  expect(dependencies["mcp-extgen-runtime"]).toMatch(/^file:[^/]+\.tgz$/);
  rmSync(join(project, "node_modules"), { recursive: true });
  await readOutput("npm", ["ci"], { cwd: project, env });
  await readOutput(process.execPath, typescriptArgs("out/notes/server.ts"), {
    cwd: project,
  });
});

describe("every command works", () => {
  beforeAll(() => {
    const pinned = {
      id: "com.example/notes",
      schema: { source: join(notes, "schema.json"), sha256: "" },
    };
    writeFiles(cwd, { "pinned.yaml": pinned });
  });
  const server = [
    process.execPath,
    ...typescriptArgs(join(repository, "test/probe/notes-stdio.ts")),
  ];

  test.each(
    [
      [["new", "com.example/hello"], /^Wrote 4 files to hello\.$/],
      [["lint", "hello"], /^No problems found\.$/],
      [["inspect", "hello", "--json"], /^\}$/],
      [
        ["generate", "hello", ...listBuiltIns(), "--out", "out", "--reference"],
        /^Wrote \d+ files to out\.$/,
      ],
      [
        ["scaffold", "server", "--with", "hello"],
        /^Wrote \d+ files to server\.$/,
      ],
      [["diff", "hello", "server/extensions/hello"], /^No changes\.$/],
      [["update", "pinned.yaml"], /^Moved 1 pin\.$/],
      [["vectors", "hello", "--out", "vectors"], /^Wrote 1 file to vectors\.$/],
      [
        ["probe", notes, "--timeout", "60", "--", ...server],
        /^[1-9]\d* passed, 0 failed, \d+ skipped\.$/,
      ],
      [
        [
          "probe",
          "tasks",
          "--timeout",
          "60",
          "--",
          "node_modules/.bin/mcp-extgen",
          "mock",
          "tasks",
          "--stdio",
        ],
        /^[1-9]\d* passed, 0 failed, \d+ skipped\.$/,
      ],
    ].map(([args, lastLine]) => [args[0], args, lastLine]),
  )("%s", async (_, args, lastLine) => {
    const { status, stdout, stderr } = await cli(...args);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout.trimEnd().split("\n").at(-1)).toMatch(lastLine);
  });
});

test("an editor finds the types that the manual's schema imports, and generate reads them", async () => {
  const files = extractFiles(readDoc("schemas.md", "TypeScript"));
  const folder = join(cwd, "importing");
  writeFiles(folder, files);
  for (const module of ["nodenext", "preserve"]) {
    const options = { module, types: [], skipLibCheck: false };
    expect(await compile(folder, options, "typescript")).toBe("");
  }
  writeFiles(folder, {
    "wrong.ts": `import type { ListJobsResult } from "./jobs/schema.js";
      export const result: ListJobsResult = { resultType: "complete", jobs: [] };`,
  });
  expect(await compile(folder, { types: [] })).toContain("ttlMs, cacheScope");

  const args = ["importing/jobs", "--out", "importing/out", "--no-format"];
  expect(await cli("generate", ...args)).toMatchObject({ status: 0 });
  const output = readFiles(join(folder, "out/jobs"));
  expect(output["types.ts"]).toMatch(/jobs: tasks\w*\.Task\[]/);
  expect(output["methods.ts"]).toContain("cacheable: true");
});

describe("the library", () => {
  const page = readDoc("commands.md", "The library");
  const named = (heading, pattern) =>
    [...readDoc("commands.md", heading).matchAll(pattern)].map(
      ([, name]) => name,
    );
  const functions = named("Functions", /^\| `(\w+)`/gm);

  test("exports what its page names, and loads no dependency until a call", async () => {
    const alone = createOutsideFolder();
    cpSync(findInstalled(cwd), findInstalled(alone), {
      recursive: true,
      filter: (path) => path !== join(findInstalled(cwd), "node_modules"),
    });
    const script =
      'console.log(Object.keys(await import("mcp-extgen")).join())';
    const names = await readOutput(
      process.execPath,
      ["--input-type=module", "--eval", script],
      { cwd: alone },
    );
    expect(names.trim().split(",")).toEqual(
      [...functions, "InputError"].sort(),
    );
  });

  test("has types that need no other package's, and its example runs", async () => {
    const types = [
      ...named("Types", /`([A-Z]\w+)`/g),
      ...functions
        .map((name) => name[0].toUpperCase() + name.slice(1))
        .flatMap((name) => [`${name}Options`, `${name}Result`]),
    ].filter((name) => name !== "WatchResult");
    const folder = join(cwd, "library");
    writeFiles(folder, {
      ...extractFiles(page),
      "types.ts": `import { generate } from "mcp-extgen";
        export type { ${types.join()} } from "mcp-extgen";
        // @ts-expect-error There is no such target.
        await generate({ target: "express" });`,
    });
    expect(await compile(folder, { types: [], skipLibCheck: false })).toBe("");
    const printed = await readOutput(
      process.execPath,
      typescriptArgs("check.ts"),
      {
        cwd: folder,
      },
    );
    expect(printed).toContain("missing generated/tasks/types.ts\n");
  });
});

describe("the workflow for pull requests", () => {
  const page = readDoc("diff.md", "Checking pull requests");
  const { steps } = parse(listCodeBlocks(page, "yaml")[0]).jobs.check;
  const [install, ...checks] = steps.flatMap((step) => step.run ?? []);
  const project = createOutsideFolder({
    ".gitignore": "node_modules",
    "package.json": { private: true },
    "mcp-extgen.config.json": {
      inputs: ["extensions/notes"],
      out: "generated",
      format: false,
    },
  });
  const env = { npm_config_prefer_offline: "true", npm_config_audit: "false" };
  const shell = (script) => run("bash", ["-ec", script], { cwd: project, env });
  const generate = () =>
    readOutput("npx", ["--no", "--", "mcp-extgen", "generate"], {
      cwd: project,
    });

  beforeAll(async () => {
    cpSync(notes, join(project, "extensions/notes"), { recursive: true });
    const [addTarball] = listCodeBlocks(page, "sh")[0].split("\n");
    cpSync(await packTarball(), join(project, addTarball.split(" ").at(-1)));
    expect(
      await shell(`${addTarball} --package-lock-only\n${install}`),
    ).toMatchObject({ status: 0 });
    await generate();
    await git(project, "init", "--initial-branch=main");
    await commit(project);
  });

  /** Runs the checks on a change as GitHub does: on its merge into the base. */
  async function pullRequest(change) {
    await git(project, "checkout", "-B", "topic", "main");
    await change();
    await commit(project);
    await git(project, "checkout", "--detach", "main");
    await git(project, "merge", "--no-ff", "--no-edit", "topic");
    const [stale, breaking] = await Promise.all(checks.slice(0, 2).map(shell));
    return { stale, breaking };
  }

  function setLongestId(maxLength) {
    const path = "extensions/notes/schema.json";
    const schema = JSON.parse(readFileSync(join(project, path), "utf8"));
    schema.$defs.NoteId.maxLength = maxLength;
    writeFiles(project, { [path]: schema });
  }

  test("passes a new extension, and a change that breaks no one", async () => {
    const results = await pullRequest(() => {
      cpSync(notes, join(project, "extensions/added"), { recursive: true });
      setLongestId(128);
      return generate();
    });
    expect(results).toMatchObject({
      stale: { status: 0 },
      breaking: { status: 0, stdout: expect.stringMatching(/^::warning /) },
    });
  });

  test("fails for stale code, and marks a breaking change on its line", async () => {
    const { stale, breaking } = await pullRequest(() => setLongestId(8));
    expect(stale).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("generated/notes/validators.ts"),
    });
    expect(breaking.status).not.toBe(0);
    expect(breaking.stdout).toMatch(
      /^::error file=extensions\/notes\/schema\.json,line=\d+,/,
    );
    // GitHub's own program is stood in for by one that prints the comment.
    const posted = await shell(`
      gh() { echo "$1 $2 $3"; cat "\${@: -1}"; }
      RUNNER_TEMP=node_modules GITHUB_STEP_SUMMARY=/dev/null PULL_REQUEST=7
      ${checks[2]}`);
    expect(posted.stdout).toMatch(
      /^pr comment 7\n[^]*## `com.example\/notes.get`\n\n- \[ \] /,
    );
  });
});

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { formatGithub } from "../../generator/tools/diff/github.js";
import { formatMarkdown } from "../../generator/tools/diff/markdown.js";
import { scratch, writeFiles } from "../support/folders.js";
import { runCli } from "../support/processes.js";
import { ID, message, object, sample } from "./versions.js";

const schema = (params) => ({ $defs: sample(params) });
const OLD = schema(object({ a: { type: "string" } }));
const NEW = schema(object({ a: { type: "string" } }, ["a"]));
const FILES = { old: "old.json", new: "new.json" };
const folder = (others = {}) =>
  scratch({ "old.json": OLD, "new.json": NEW, ...others });

describe("inputs", () => {
  test("bare schemas get methods and directions without an identifier", async () => {
    expect(await diff({ ...FILES, cwd: folder() })).toMatchObject({
      failed: true,
      warnings: [],
      changes: [
        {
          methods: ["sample/get"],
          breaks: ["client"],
          at: { file: "new.json", line: 12 },
        },
      ],
    });
  });

  test("bare schemas with no message are documents", async () => {
    const cwd = scratch({
      "old.json": { enum: [1] },
      "new.json": { enum: [1, 2] },
    });
    expect(await diff({ ...FILES, cwd })).toMatchObject({
      failed: false,
      warnings: [],
      changes: [{ level: "caution", definition: "Root" }],
    });
  });

  test("a bare schema is read under the other version's manifest, unless that would hide a method", async () => {
    const manifest = {
      id: ID,
      schema: "./old.json",
      errors: { Full: { code: 1 } },
    };
    const cwd = folder({
      "extension.json": manifest,
      "more.json": {
        ...manifest,
        errors: {},
        methods: { "sample/ping": { results: ["GetResult"] } },
      },
    });
    expect((await diff({ old: "old.json", new: ".", cwd })).changes).toEqual(
      [],
    );
    expect(
      (await diff({ old: "more.json", new: "old.json", cwd })).changes,
    ).toMatchObject([{ rule: "method-removed" }]);
  });

  test.each([
    [{ old: "core", new: "tasks" }, /core is a core, and tasks is not/],
    [
      { old: "gone.json", new: "broken.json" },
      /Cannot read gone.json.*\n.*broken.json:1:2/,
    ],
  ])("%j is refused", async (inputs, cause) => {
    await expect(
      diff({ ...inputs, cwd: folder({ "broken.json": "{" }) }),
    ).rejects.toThrow(cause);
  });
});

describe("a git revision", () => {
  const cwd = scratch({
    "my ext/extension.json": {
      id: ID,
      schema: ["./schema.json", "a-package/more.json"],
    },
    "my ext/schema.json": schema({
      $ref: "../shared/params.json#/$defs/Params",
    }),
    "shared/params.json": { $defs: { Params: object({ a: true }) } },
    "broken.json": "{",
    "node_modules/a-package/more.json": {
      $defs: { DoneNotification: message("notifications/done") },
    },
    ".gitignore": "node_modules",
  });
  const git = (...args: string[]) =>
    execFileSync(
      "git",
      ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args],
      { cwd, encoding: "utf8" },
    );
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git("commit", "--quiet", "--no-gpg-sign", "--message=First");
  writeFiles(cwd, { "shared/params.json": { $defs: { Params: object({}) } } });

  test.each([
    ["", "main:my ext", "my ext"],
    ["", "HEAD~0:./my ext/extension.json", "my ext"],
    ["shared", "main:my ext/", "../my ext"],
    ["shared", "main:../my ext", "../my ext"],
    ["my ext", "main:.", "."],
    ["my ext", "main:extension.json", "."],
  ])(
    "from the folder %j, %j is read with the files that it refers to",
    async (inner, old, current) => {
      const { changes } = await diff({
        old,
        new: current,
        cwd: join(cwd, inner),
      });
      const file = `${old.split(":")[0]}:shared/params.json`;
      expect(changes).toMatchObject([
        { rule: "field-removed", oldAt: { file } },
      ]);
      expect(git("status", "--short")).toBe(" M shared/params.json\n");
    },
  );

  test.each([
    ["nowhere:shared", 'git has no revision "nowhere"'],
    ["--all:shared", 'git has no revision "--all"'],
    ["$(echo main):shared", 'git has no revision "$(echo main)"'],
    ["main:nothing", "main has no file or folder nothing"],
    ["main:../outside", "main has no file or folder ../outside"],
    ["main:broken.json", "main:broken.json:1:2"],
  ])("%s is refused", async (old, cause) => {
    await expect(diff({ old, new: "my ext", cwd })).rejects.toThrow(cause);
  });

  test("a built-in with an extra is not taken for one", async () => {
    await expect(
      diff({ old: "tasks:nothing", new: "tasks", cwd }),
    ).rejects.toThrow('no extra named "nothing"');
  });
});

describe("accepted changes", () => {
  const entry = {
    rule: "field-made-required",
    definition: "GetParams",
    reason: "Every client sends it.",
  };
  const run = (file) =>
    diff({
      ...FILES,
      accept: "accepted.json",
      cwd: folder({ "accepted.json": file }),
    });

  test("an accepted change keeps its level, gains its reason and does not fail", async () => {
    const result = await run({ version: 1, accepted: [entry] });
    expect(result).toMatchObject({
      failed: false,
      warnings: [],
      changes: [{ level: "breaking", accepted: entry.reason }],
    });
    expect(result.remedy).toBeUndefined();
  });

  test("an entry that version 0.1.0 needed for a replaced constant still accepts it", async () => {
    const printSchema = (value) =>
      JSON.stringify({ $defs: { Mode: { const: value } } });
    const accepted = [
      { rule: "enum-value-removed", definition: "Mode", reason: "Agreed." },
    ];
    const cwd = scratch({
      "old.json": printSchema("a"),
      "new.json": printSchema("b"),
      "accepted.json": JSON.stringify({ version: 1, accepted }),
    });
    expect(
      await diff({
        cwd,
        old: "old.json",
        new: "new.json",
        accept: "accepted.json",
      }),
    ).toMatchObject({
      failed: false,
      warnings: [],
      changes: [{ rule: "value-changed", accepted: "Agreed." }],
    });
  });

  test("an entry that matches nothing is reported where it stands", async () => {
    expect(
      await run({ version: 1, accepted: [{ ...entry, pointer: "/b" }] }),
    ).toMatchObject({
      failed: true,
      warnings: [
        {
          message: "This entry matches no change.",
          at: { file: "accepted.json", line: 4 },
        },
      ],
    });
  });

  test.each([
    [{ version: 2, accepted: [] }, "newer format"],
    [
      { version: 1, accepted: [{ rule: entry.rule }] },
      'needs the key "reason"',
    ],
    [{ version: 1, accepted: [{ ...entry, reason: " " }] }, "Say why"],
    [
      { version: 1, accepted: [{ ...entry, rule: "feld-removed" }] },
      'Did you mean "field-removed"?',
    ],
  ])("%j is refused", async (file, cause) => {
    await expect(run(file)).rejects.toThrow(cause);
  });
});

describe("a schema's text stays text", () => {
  const name = "a`<b>,100%\n::error::x";
  const changed = () =>
    diff({
      ...FILES,
      cwd: folder({
        "old.json": schema(object({})),
        "new.json": schema(object({ [name]: true })),
      }),
    });

  test("in annotations", async () => {
    expect(
      formatGithub(await changed(), { cwd: "/work/inner", workspace: "/work" }),
    ).toBe(
      "::notice file=inner/new.json,line=9,col=9,title=field-added in GetParams.a`<b>%2C100%25%0A%3A%3Aerror%3A%3Ax" +
        '::The optional field "a`<b>,100%25\\n::error::x" was added.%0AAffects sample/get.\n',
    );
  });

  test("in Markdown", async () => {
    expect(formatMarkdown(await changed())).toContain(
      "- [ ] The optional field a\\`&lt;b\\>,100%\\\\n::error::x was added. (`field-added`)\n  - In GetParams.a\\`&lt;b\\>,100% ::error::x.\n",
    );
  });
});

describe("the command line", () => {
  test.each([
    [
      "text",
      /^breaking: The field "a" is now required. \[field-made-required\]\n {2}in GetParams.a \(new.json:12:13\)\n {2}affects sample\/get; breaks old clients\n {2}only the old GetParams accepts {}\n\n.*"com.example\/sample-v2".*\n1 breaking.\n$/,
    ],
    [
      "json",
      /^\{\n {2}"version": 1,\n {2}"changes": \[[^]*"pointer": "\/a"[^]*"validIn": "old"/,
    ],
    [
      "markdown",
      /^# Migration notes\n[^]*## `sample\/get`\n\n- \[ \] \*\*Breaking:[^]*Update old clients.\n {2}- Only the old `GetParams` accepts `{}`\n$/,
    ],
    [
      "github",
      /^::error file=.*new.json,line=12,col=13,.*Only the old GetParams accepts {}/,
    ],
  ])(
    "prints %s, and exits with 1 for a breaking change",
    async (format, output) => {
      const args = [
        "diff",
        "old.json",
        "new.json",
        "--id",
        ID,
        "--format",
        format,
      ];
      expect(await runCli(args, { cwd: folder() })).toEqual({
        status: 1,
        stdout: expect.stringMatching(output),
        stderr: "",
      });
    },
  );

  test("exits with 0 for a safe change", async () => {
    expect(
      await runCli(["diff", "new.json", "old.json"], { cwd: folder() }),
    ).toMatchObject({ status: 0 });
  });
});

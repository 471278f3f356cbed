import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { inspect } from "../../generator/commands/inspect.js";
import { update } from "../../generator/commands/update.js";
import {
  readFiles,
  repository,
  scratch,
  writeFiles,
} from "../support/folders.js";
import { runCli } from "../support/processes.js";
import { ID } from "./loading.js";
import { sha256, startOrigin } from "./origin.js";

const schemaWith = (required) =>
  JSON.stringify({
    $defs: {
      PingRequest: {
        properties: {
          method: { const: `${ID}.ping` },
          params: { properties: { to: { type: "string" } }, required },
        },
      },
      PingResult: { type: "object" },
    },
  });
const OLD = schemaWith([]);
const NEW = schemaWith(["to"]);
const nameCopy = (text) => `pinned-${sha256(text).slice(0, 12)}.json`;
const manifest = (source, hash, keys = {}) =>
  JSON.stringify({ id: ID, schema: { source, sha256: hash }, ...keys });
const BREAKING = { changes: [{ level: "breaking", pointer: "/to" }] };

/** A folder that pins the old version of a URL which now serves the new. */
async function outdated(keys = {}) {
  const origin = await startOrigin(NEW);
  const cwd = scratch({
    "extension.json": manifest(origin.url, sha256(OLD), keys),
    [nameCopy(OLD)]: OLD,
  });
  return { origin, cwd, inputs: ["."], before: readFiles(cwd) };
}

test("the diff is shown before the pin moves, and the new version then works offline", async () => {
  const { origin, cwd, inputs, before } = await outdated();
  const seen = [];
  await update({
    cwd,
    inputs,
    review: ({ diff }) => seen.push({ diff, files: readFiles(cwd) }),
  });
  expect(seen).toMatchObject([{ diff: BREAKING }]);
  expect(seen[0].files).toEqual(before);
  expect(readFiles(cwd)).toEqual({
    ...before,
    "extension.json": manifest(origin.url, sha256(NEW)),
    [nameCopy(NEW)]: NEW,
  });
  await inspect({ cwd, inputs });
  expect(origin.requests).toBe(1);
  expect((await update({ cwd, inputs })).updates).toEqual([]);
});

test.each([
  [
    "extension.json",
    (url, hash) =>
      `\uFEFF// was ${sha256(OLD)}\r\n{"id":  "${ID}", "x-a": "",\r\n\t"schema": [{"sha256": /* "" */ "${hash}", "source": "${url}"},],}`,
  ],
  [
    "extension.yaml",
    (url, hash) =>
      `# '' é\nid: ${ID}\nschema:\n    source: ${url}\n    sha256:   '${hash}' # keep\n\n`,
  ],
])("only the hash changes in %s", async (name, text) => {
  const { url } = await startOrigin(NEW);
  for (const hash of [sha256(OLD), ""]) {
    const cwd = scratch({ [name]: text(url, hash) });
    await update({ cwd, inputs: ["."] });
    expect(readFiles(cwd)[name]).toBe(text(url, sha256(NEW)));
  }
});

test.each([
  ["is not JSON", "<html>", {}, "schema.json:1:1: error: Invalid JSON"],
  [
    "fails a patch's test",
    NEW,
    {
      patches: [
        {
          op: "test",
          path: "/$defs/PingRequest/properties/params/required",
          value: [],
        },
      ],
    },
    'This "test" fails',
  ],
  [
    "cannot be downloaded",
    (response) => response.writeHead(500).end(),
    {},
    "answered 500",
  ],
])(
  "nothing is written when the new version %s",
  async (_, answer, keys, cause) => {
    const { origin, cwd, inputs, before } = await outdated(keys);
    origin.answer = answer;
    await expect(update({ cwd, inputs })).rejects.toThrow(cause);
    expect(readFiles(cwd)).toEqual(before);
  },
);

test("a pin moves without a diff when the patches fit only the new version", async () => {
  const patches = [
    { op: "remove", path: "/$defs/PingRequest/properties/params/required/0" },
  ];
  const { cwd, inputs } = await outdated({ patches });
  const { updates } = await update({ cwd, inputs });
  expect(updates).toMatchObject([{ pins: [{ to: sha256(NEW) }] }]);
  expect(updates[0].diff).toBeUndefined();
});

test("a URL with no hash is refused", async () => {
  const { url } = await startOrigin(NEW);
  const cwd = scratch({ "extension.json": { id: ID, schema: url } });
  await expect(update({ cwd, inputs: ["."] })).rejects.toThrow(
    "needs its sha256",
  );
});

test("the pinned version of a local file is found in git", async () => {
  const cwd = scratch({
    "extension.json": manifest("s.json", sha256(OLD)),
    "s.json": OLD,
  });
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args],
      { cwd },
    );
  git("init", "--quiet");
  for (const text of [OLD, `${NEW} `]) {
    writeFiles(cwd, { "s.json": text });
    git("add", ".");
    git("commit", "--quiet", "--message=Change");
  }
  writeFiles(cwd, { "s.json": NEW });
  const { updates } = await update({ cwd, inputs: ["."] });
  expect(updates).toMatchObject([
    { diff: BREAKING, pins: [{ to: sha256(NEW) }], unused: [] },
  ]);
});

test("the config file's core and inputs move together", async () => {
  const core = readFiles(`${repository}/schemas/core`);
  const schema = JSON.parse(core["extension.json"]).schema.map(
    (source, index) => (index ? source : { source, sha256: "" }),
  );
  const cwd = scratch({
    ...core,
    "extension.json": { schema },
    "ext/extension.json": manifest("s.json", ""),
    "ext/s.json": NEW,
    "mcp-extgen.config.json": {
      core: ".",
      inputs: ["ext", "tasks"],
      outputs: [{ out: "a" }, { out: "b" }],
    },
  });
  const { updates } = await update({ cwd });
  expect(updates.map((each) => each.manifest)).toEqual([
    "extension.json",
    "ext/extension.json",
  ]);
  const { model } = await inspect({ cwd, core: ".", inputs: ["ext"] });
  expect(model.modules[0].methods).toHaveLength(1);
});

test("the command prints the diff, and with --check exits 1 and writes nothing", async () => {
  const { cwd, before } = await outdated();
  const checked = await runCli(["update", ".", "--check"], { cwd });
  expect(checked).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/breaking:.*1 pin would move\.\n$/s),
  });
  expect(readFiles(cwd)).toEqual(before);
  const moved = await runCli(["update", "."], { cwd });
  expect(moved).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(
      /breaking:.*no longer used.*Moved 1 pin\.\n$/s,
    ),
  });
});

test("a check saves no download", async () => {
  const { url } = await startOrigin(OLD);
  const schema = [
    { source: url, sha256: sha256(OLD) },
    { source: "more.json", sha256: "" },
  ];
  const cwd = scratch({
    "current/extension.json": manifest(url, sha256(OLD)),
    "moving/extension.json": { id: ID, schema },
    "moving/more.json": { $defs: { More: { type: "string" } } },
  });
  const before = readFiles(cwd);
  await generate({
    cwd,
    inputs: ["current"],
    out: "out",
    check: true,
    cache: false,
    format: false,
  });
  const { updates } = await update({ cwd, inputs: ["moving"], check: true });
  expect(updates).toHaveLength(1);
  expect(readFiles(cwd)).toEqual(before);
});

test("the pins of a required input move too", async () => {
  const { cwd } = await outdated();
  writeFiles(cwd, {
    "user/extension.json": {
      id: "org.example/user",
      schema: "s.json",
      requires: [".."],
    },
    "user/s.json": { $defs: {} },
  });
  const { updates } = await update({ cwd, inputs: ["user"] });
  expect(updates).toMatchObject([
    { manifest: "extension.json", diff: BREAKING },
  ]);
});

import {
  existsSync,
  readdirSync,
  statSync,
  symlinkSync,
  rmSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { FILE_LIST, printFileList } from "../../generator/write/file-list.js";
import { planFolder } from "../../generator/write/plan.js";
import { writeFolders } from "../../generator/write/write.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";

const printList = (paths) =>
  printFileList({ owner: "generate", crlf: false, paths });

const output = (cwd, files) => ({
  folder: join(cwd, "out"),
  label: "out",
  owner: "generate",
  files: Object.entries(files).map(([path, text]) => ({ path, text })),
});

const plan = (cwd, files) => planFolder(output(cwd, files));

async function write(cwd, files) {
  await writeFolders([output(cwd, files)]);
  const { [FILE_LIST]: list, ...written } = readFiles(join(cwd, "out"));
  expect(list).toBe(printList(Object.keys(files)));
  return written;
}

test("a plan names each missing, changed and left-over file, and writes nothing", async () => {
  const cwd = scratch();
  await write(cwd, { same: "1", edited: "1", old: "1" });
  const before = readFiles(cwd);
  expect(plan(cwd, { same: "1", edited: "2", added: "1" }).changes).toEqual([
    { path: "old", state: "left-over" },
    { path: "edited", state: "changed" },
    { path: "added", state: "missing" },
  ]);
  expect(readFiles(cwd)).toEqual(before);
});

test("a run with nothing to do touches no file and no folder", async () => {
  const cwd = scratch();
  const times = () =>
    ["", FILE_LIST, "a/b"].map(
      (path) => statSync(join(cwd, "out", path), { bigint: true }).ctimeNs,
    );
  await write(cwd, { "a/b": "1" });
  const before = times();
  await write(cwd, { "a/b": "1" });
  expect(times()).toEqual(before);
});

test("left-overs go, with the folders that they leave empty, and the user's files stay", async () => {
  const cwd = scratch();
  await write(cwd, { "a/deep/x": "1", "b/x": "1", keep: "1" });
  writeFiles(cwd, { "out/b/mine": "mine" });
  expect(await write(cwd, { keep: "1" })).toEqual({
    "b/mine": "mine",
    keep: "1",
  });
  expect(existsSync(join(cwd, "out/a"))).toBe(false);
});

test("a file of ours may become a folder", async () => {
  const cwd = scratch();
  await write(cwd, { a: "1" });
  expect(await write(cwd, { "a/b": "2" })).toEqual({ "a/b": "2" });
});

test("a checkout with CRLF line ends is not stale", () => {
  const cwd = scratch({
    "out/a": "1\r\n2\r\n",
    [`out/${FILE_LIST}`]: printList(["a"]).replaceAll("\n", "\r\n"),
  });
  expect(plan(cwd, { a: "1\n2\n" }).changes).toEqual([]);
});

test("a folder that lost its list is taken back where nothing differs", async () => {
  expect(await write(scratch({ "out/a": "1" }), { a: "1" })).toEqual({
    a: "1",
  });
});

test.each([
  ["a file of the user's", { "out/a/b": "mine" }, /out\/a\/b is in the way/],
  ["a file where a folder goes", { "out/a": "mine" }, /out\/a is in the way/],
  [
    "a folder where a file goes",
    { "out/a/b/c": "" },
    /out\/a\/b is in the way/,
  ],
  ["a file as the output folder", { out: "mine" }, /folder out is a file/],
  [
    "a damaged list",
    { [`out/${FILE_LIST}`]: "a/b" },
    /files:1:1: error: This is not/,
  ],
  [
    "a newer list",
    { [`out/${FILE_LIST}`]: printList([]).replace("format 1", "format 2") },
    /A newer mcp-extgen/,
  ],
])("refuses %s", async (_, present, message) => {
  const cwd = scratch(present);
  const before = readdirSync(cwd, { recursive: true });
  await expect(write(cwd, { "a/b": "1" })).rejects.toThrow(message);
  expect(readdirSync(cwd, { recursive: true })).toEqual(before);
});

test.each([
  [{ "A/x": "", "a/x": "" }, /Two files would be written to out\/a\/x/],
  [{ a: "", "a/x": "" }, /both a file and a folder/],
])("refuses the output %j", (files, message) => {
  expect(() => plan(scratch(), files)).toThrow(message);
});

describe.each([
  "../mine",
  "a/../../mine",
  "/mine",
  "..\\mine",
  "C:mine",
  FILE_LIST,
])("the path %s", (path) => {
  test("is refused in the output", () => {
    expect(() => plan(scratch(), { [path]: "" })).toThrow(/not a path inside/);
  });
  test("is refused in the list", () => {
    const cwd = scratch({ [`out/${FILE_LIST}`]: printList([path]) });
    expect(() => plan(cwd, {})).toThrow(/:2:1: .* not a path inside/);
  });
});

describe.each([
  ["a folder", "a", "../elsewhere"],
  ["a file", "a/x", "../../elsewhere/x"],
])("a link in place of %s of ours", (_, path, target) => {
  async function linked() {
    const cwd = scratch({ "elsewhere/x": "mine" });
    await write(cwd, { "a/x": "1" });
    rmSync(join(cwd, "out", path), { recursive: true });
    symlinkSync(target, join(cwd, "out", path));
    return cwd;
  }
  test("is not written through", async () => {
    await expect(write(await linked(), { "a/x": "2" })).rejects.toThrow(
      /it is a link/,
    );
  });
  test("is not deleted through", async () => {
    const cwd = await linked();
    await write(cwd, {});
    expect(readFiles(join(cwd, "elsewhere"))).toEqual({ x: "mine" });
  });
});

test("the output folder itself may be a link", async () => {
  const cwd = scratch({ "real/mine": "mine" });
  symlinkSync("real", join(cwd, "out"));
  await writeFolders([output(cwd, { a: "1" })]);
  expect(readdirSync(join(cwd, "real"))).toEqual([FILE_LIST, "a", "mine"]);
});

test.each([
  ["version 0.1.0", ".mcp-extgen-staging"],
  [
    "a run whose process id now belongs to another program",
    `.mcp-extgen-staging-${process.pid}-old`,
  ],
])("the staging folder of %s is removed", async (_, name) => {
  const cwd = scratch({ [`out/${name}/part`]: "" });
  utimesSync(join(cwd, "out", name), 0, 0);
  expect(await write(cwd, { a: "1" })).toEqual({ a: "1" });
});

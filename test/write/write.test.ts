import {
  existsSync,
  readdirSync,
  statSync,
  symlinkSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { applyPlan } from "../../generator/write/apply.js";
import { LEDGER, printLedger } from "../../generator/write/ledger.js";
import { planFolder } from "../../generator/write/plan.js";
import { readFiles, scratch, writeFiles } from "../support/folders.js";

function plan(cwd, files) {
  const list = Object.entries(files).map(([path, text]) => ({ path, text }));
  return planFolder(join(cwd, "out"), list, cwd);
}

function write(cwd, files) {
  applyPlan(plan(cwd, files));
  const { [LEDGER]: ledger, ...written } = readFiles(join(cwd, "out"));
  expect(ledger).toBe(printLedger(Object.keys(files)));
  return written;
}

test("a plan names each missing, changed and left-over file, and writes nothing", () => {
  const cwd = scratch();
  write(cwd, { same: "1", edited: "1", old: "1" });
  const before = readFiles(cwd);
  expect(plan(cwd, { same: "1", edited: "2", added: "1" }).changes).toEqual([
    { path: "old", state: "left-over" },
    { path: "edited", state: "changed" },
    { path: "added", state: "missing" },
  ]);
  expect(readFiles(cwd)).toEqual(before);
});

test("a run with nothing to do touches no file and no folder", () => {
  const cwd = scratch();
  const times = () =>
    ["", LEDGER, "a/b"].map(
      (path) => statSync(join(cwd, "out", path), { bigint: true }).ctimeNs,
    );
  write(cwd, { "a/b": "1" });
  const before = times();
  write(cwd, { "a/b": "1" });
  expect(times()).toEqual(before);
});

test("left-overs go, with the folders that they leave empty, and the user's files stay", () => {
  const cwd = scratch();
  write(cwd, { "a/deep/x": "1", "b/x": "1", keep: "1" });
  writeFiles(cwd, { "out/b/mine": "mine" });
  expect(write(cwd, { keep: "1" })).toEqual({ "b/mine": "mine", keep: "1" });
  expect(existsSync(join(cwd, "out/a"))).toBe(false);
});

test("a file of ours may become a folder", () => {
  const cwd = scratch();
  write(cwd, { a: "1" });
  expect(write(cwd, { "a/b": "2" })).toEqual({ "a/b": "2" });
});

test("a checkout with CRLF line ends is not stale", () => {
  const cwd = scratch({
    "out/a": "1\r\n2\r\n",
    [`out/${LEDGER}`]: printLedger(["a"]).replaceAll("\n", "\r\n"),
  });
  expect(plan(cwd, { a: "1\n2\n" }).changes).toEqual([]);
});

test("a folder that lost its ledger is taken back where nothing differs", () => {
  expect(write(scratch({ "out/a": "1" }), { a: "1" })).toEqual({ a: "1" });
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
    "a damaged ledger",
    { [`out/${LEDGER}`]: "a/b" },
    /files:1:1: error: This is not/,
  ],
  [
    "a newer ledger",
    { [`out/${LEDGER}`]: printLedger([]).replace("format 1", "format 2") },
    /A newer mcp-extgen/,
  ],
])("refuses %s", (_, present, message) => {
  expect(() => plan(scratch(present), { "a/b": "1" })).toThrow(message);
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
  LEDGER,
])("the path %s", (path) => {
  test("is refused in the output", () => {
    expect(() => plan(scratch(), { [path]: "" })).toThrow(/not a path inside/);
  });
  test("is refused in the ledger", () => {
    const cwd = scratch({ [`out/${LEDGER}`]: printLedger([path]) });
    expect(() => plan(cwd, {})).toThrow(/:2:1: .* not a path inside/);
  });
});

describe.each([
  ["a folder", "a", "../elsewhere"],
  ["a file", "a/x", "../../elsewhere/x"],
])("a link in place of %s of ours", (_, path, target) => {
  function linked() {
    const cwd = scratch({ "elsewhere/x": "mine" });
    write(cwd, { "a/x": "1" });
    rmSync(join(cwd, "out", path), { recursive: true });
    symlinkSync(target, join(cwd, "out", path));
    return cwd;
  }
  test("is not written through", () => {
    expect(() => plan(linked(), { "a/x": "2" })).toThrow(/it is a link/);
  });
  test("is not deleted through", () => {
    const cwd = linked();
    write(cwd, {});
    expect(readFiles(join(cwd, "elsewhere"))).toEqual({ x: "mine" });
  });
});

test("the output folder itself may be a link", () => {
  const cwd = scratch({ "real/mine": "mine" });
  symlinkSync("real", join(cwd, "out"));
  applyPlan(plan(cwd, { a: "1" }));
  expect(readdirSync(join(cwd, "real"))).toEqual([LEDGER, "a", "mine"]);
});

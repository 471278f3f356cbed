import { join } from "node:path";
import { expect, test } from "vitest";
import {
  isGetNoteResult,
  isPendingNoteResult,
  matchGetResult,
} from "#generated/notes/guards.js";
import { generate } from "../../generator/commands/generate.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";

const PENDING = "com.example/notes.pending";
const found = { note: null, ttlMs: 0, cacheScope: "private" };
const complete = { ...found, resultType: "complete" };

test.each([
  [complete, true, false],
  [{ resultType: PENDING, noteId: "a" }, false, true],
  [{ resultType: "complete", created: true }, false, false],
  [{ ...found, resultType: PENDING }, false, false],
  [{ ...complete, resultType: "task" }, false, false],
  [found, false, false],
  [Object.assign(new Error("no"), complete), false, false],
  [Object.assign(Promise.resolve(), complete), false, false],
  [Object.assign([], complete), false, false],
  [null, false, false],
])("guards test the kind of %j, and then its shape", (value, ...expected) => {
  expect([isGetNoteResult(value), isPendingNoteResult(value)]).toEqual(
    expected,
  );
});

const cases = { complete: () => "done", [PENDING]: ({ noteId }) => noteId };

test("a match decides by the kind alone, and takes an absent one as complete", () => {
  expect(matchGetResult({ resultType: PENDING, noteId: 1 }, cases)).toBe(1);
  expect(matchGetResult({}, cases)).toBe("done");
});

test("a match throws on a kind that has no case, even one that every object inherits", () => {
  expect(() => matchGetResult({ resultType: "toString" }, cases)).toThrow(
    'result kind "toString"',
  );
});

test("guards tell apart the results of two methods, and pass over the protocol's _meta", async () => {
  const cwd = scratch({
    "two.ts": `
      export interface NamesRequest { method: "com.example/two.names" }
      export interface NamesResult { names: string[] }
      export interface SizeRequest { method: "com.example/two.size" }
      /** @additionalProperties false */
      export interface SizeResult { size: number }`,
    "use.ts": `
      import { isNamesResult, isSizeResult } from "./out/two/guards.js";
      import type { NamesResult, SizeResult } from "./out/two/types.js";
      export const count = (r: NamesResult | SizeResult): number => isNamesResult(r) ? r.names.length : r.size;
      export const sizes = (values: unknown[]): SizeResult[] => values.filter(isSizeResult);`,
  });
  const inputs = [{ input: "two.ts", id: "com.example/two" }];
  await generate({ cwd, inputs, out: "out", format: false, cache: false });
  expect(await compile(cwd)).toBe("");

  const { count, sizes } = await import(join(cwd, "use.ts"));
  const names = { resultType: "complete", names: ["a"] };
  const size = { resultType: "complete", size: 3, _meta: {} };
  expect([names, size].map(count)).toEqual([1, 3]);
  expect(sizes([names, size, { ...size, other: 1 }, 3])).toEqual([size]);
});

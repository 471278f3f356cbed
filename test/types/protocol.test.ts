import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { describeShared, shared } from "../support/availability.js";
import { compile } from "../support/compile.js";
import { readFiles, repository, scratch } from "../support/folders.js";

/** Compiles only when both types are the same. */
const SAME = `declare function same<A, B>(
  ...proof: [A, B] extends [B, A] ? [] : [never]
): void;`;

test("mistakes with the notes types are compile errors", async () => {
  const cwd = scratch({
    "use.ts": `
      import type { CallToolResult, Result } from "@modelcontextprotocol/server";
      import type * as core from "./out/core/types.js";
      import { matchGetResult } from "./out/notes/guards.js";
      import type { GetNoteResult, SaveNoteResult } from "./out/notes/types.js";
      import type { ParamsOf, ResultOf } from "./out/protocol.js";
      declare function use<T>(value: T): void;

      const hints = { resultType: "complete", ttlMs: 0, cacheScope: "private" } as const;
      use<GetNoteResult>({ ...hints, note: { id: "a", text: "", tags: [] } });
      use<GetNoteResult>({ ...hints, note: null, _meta: { "com.example/trace": 1 } });
      // @ts-expect-error A misspelt field, although the base result is open.
      use<GetNoteResult>({ ...hints, note: null, notes: [] });
      // @ts-expect-error A misspelt field in a nested object.
      use<GetNoteResult>({ ...hints, note: { id: "a", text: "", tag: [] } });
      // @ts-expect-error Another result's kind.
      use<GetNoteResult>({ ...hints, note: null, resultType: "com.example/notes.pending" });
      // @ts-expect-error Wrong params.
      use<ParamsOf<"com.example/notes.get">>({ id: 1 });

      declare const result: ResultOf<"com.example/notes.get">;
      matchGetResult(result, {
        complete: ({ note }) => note,
        "com.example/notes.pending": ({ noteId }) => noteId,
      });
      // @ts-expect-error An unhandled result kind.
      matchGetResult(result, { complete: ({ note }) => note });
      // @ts-expect-error A field that only one kind has.
      use(result.note);

      declare const saved: SaveNoteResult;
      declare const called: Omit<core.CallToolResult, "structuredContent">;
      use<Result>(result);
      use<Result>(saved);
      use<CallToolResult>(called);
    `,
  });
  const inputs = [join(repository, "schemas/notes")];
  await generate({ cwd, inputs, out: "out", format: false });
  expect(await compile(cwd)).toBe("");
});

describeShared("the published Tasks schema", () => {
  const published = (path) => shared("published", path, "schema.json");
  const namesIn = (path) =>
    Object.keys(JSON.parse(readFileSync(published(path), "utf8")).$defs);
  const declared = (text) =>
    [...text.matchAll(/^export type (\w+)/gm)].map(([, name]) => name);

  const cores = {
    published: published("core/2026-07-28"),
    "built-in": undefined,
  };
  const use = `
    import type { Result } from "@modelcontextprotocol/server";
    import type { ResultOf } from "./out/protocol.js";
    ${SAME}
    declare function use<T>(value: T): void;

    same<ResultOf<"tools/call">["resultType"], "complete" | "input_required" | "task">();

    declare const task: ResultOf<"tasks/get">;
    use<Result>(task);
    if (task.status === "completed") use<object>(task.result);
    if (task.status === "failed") use<number>(task.error.code);
    if (task.status === "input_required") use<object>(task.inputRequests);
    // @ts-expect-error Only a completed task has a result.
    if (task.status === "working") use(task.result);
    // @ts-expect-error A misspelt field.
    use(task.taskID);
  `;
  const outputs = {};
  let cwd;

  beforeAll(async () => {
    cwd = scratch({ "published/use.ts": use, "built-in/use.ts": use });
    for (const [name, core] of Object.entries(cores)) {
      const inputs = [shared("examples/published-tasks")];
      const out = `${name}/out`;
      await generate({ cwd, inputs, out, core, format: false });
      outputs[name] = readFiles(join(cwd, out));
    }
  });

  test("compiles on both cores, with three kinds of tool result and tasks that narrow on status", async () => {
    expect(await compile(cwd)).toBe("");
  });

  test.each(Object.keys(cores))(
    "repeats none of the definitions that it copies, on the %s core",
    (name) => {
      const ofCore = namesIn("core/2026-07-28");
      const copies = namesIn("tasks/current").filter((one) =>
        ofCore.includes(one),
      );
      const own = namesIn("tasks/current").filter(
        (one) => !ofCore.includes(one),
      );
      const types = declared(outputs[name]["tasks/types.ts"]);
      expect(copies).toHaveLength(56);
      expect(types.filter((one) => copies.includes(one))).toEqual([]);
      expect(types).toEqual(expect.arrayContaining(own));
    },
  );

  test.each(Object.keys(cores))(
    "has no numbered duplicate, interface, enum or any, on the %s core",
    (name) => {
      const text =
        outputs[name]["core/types.ts"] + outputs[name]["tasks/types.ts"];
      const code = text.replace(/\/\*\*[^]*?\*\//g, "");
      expect(declared(code)).toEqual(
        expect.arrayContaining(namesIn("core/2026-07-28")),
      );
      expect(declared(code).filter((one) => /[\d_]$/.test(one))).toEqual([]);
      expect(code).not.toMatch(/^export (?!type )|\bany\b/m);
    },
  );
});

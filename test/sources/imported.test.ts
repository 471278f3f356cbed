// Types that a TypeScript source imports from the SDK, the core or a required input.
import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { copyInput } from "../../generator/scaffold/inputs.js";
import { lines, loadFrom } from "../load/loading.js";
import { scratch, writeFiles } from "../support/folders.js";
import { createEvaluator } from "../support/model.js";
import { core, readSource, ref } from "./reading.js";

/** Reads `schema.ts` as the extension `sample`. */
async function readExtension(text, manifest = {}) {
  const cwd = scratch({
    "extension.json": {
      id: "com.example/sample",
      schema: "schema.ts",
      ...manifest,
    },
    "schema.ts": text,
  });
  const { model, warnings } = await readModel({ cwd, inputs: ["."] });
  expect(lines(warnings)).toEqual([]);
  const accepted = (name, values) =>
    values.filter(createEvaluator(model, `sample#${name}`));
  const module = model.modules.find(({ name }) => name === "sample");
  return { cwd, module, accepted };
}

test("the SDK's types and a vendored specification's are left to the core", async () => {
  const { defs, said } = await readSource(
    `import type { Tool as T, Icon } from "@modelcontextprotocol/server";
     import type { Cursor, Dropped } from "./spec.js";
     export type { Role, Role as Speaker } from "./spec.js";
     export interface Found extends Icon { tools: Record<string, T>; next: Cursor; old: Dropped }
     export type Named = Pick<T, "name">;`,
    {
      "spec.ts": `export type ClientRequest = {}; export type ServerCapabilities = {};
        export type Cursor = string; export type Role = "user"; export type Dropped = 1;`,
    },
  );
  expect(said).toEqual([]);
  expect(Object.keys(defs)).toEqual(["Found", "Named", "Dropped", "Speaker"]);
  expect(defs.Speaker).toEqual(core("Role"));
  expect(defs.Named.properties).toEqual({ name: { type: "string" } });
  expect(defs.Found.allOf).toEqual([core("Icon")]);
  expect(defs.Found.properties).toEqual({
    tools: { type: "object", additionalProperties: core("Tool") },
    next: core("Cursor"),
    old: ref("Dropped"),
  });
});

test.each(["server", "sdk/types.js"])(
  "a type of @modelcontextprotocol/%s does not require what only the wire has",
  async (from) => {
    const { module, accepted } = await readExtension(`
      import type { CallToolRequest, CallToolResult, ListToolsResult } from "@modelcontextprotocol/${from}";
      export interface Log { asked?: CallToolRequest; got?: CallToolResult; listed?: ListToolsResult }
      export interface RunRequest { method: "com.example/sample.run" }
      export type RunResult = CallToolResult;`);
    const good = [
      { got: { content: [] } },
      { got: { content: [], resultType: "complete" } },
      { asked: { method: "tools/call", params: { name: "a" } } },
      { listed: { tools: [] } },
    ];
    const bad = [
      { got: {} },
      { got: { content: [{ type: "text" }] } },
      { asked: { method: "tools/call", params: {} } },
      { listed: { tools: [{}] } },
    ];
    expect(accepted("Log", [...good, ...bad])).toEqual(good);
    expect(module.methods.map(({ name }) => name)).toEqual(["run"]);
    // As a method's own result, it is on the wire.
    const results = good.slice(0, 2).map(({ got }) => got);
    expect(accepted("RunResult", results)).toEqual([results[1]]);
  },
);

test("a type that extends one of the SDK's keeps the fields that the core lacks", async () => {
  const { accepted } = await readExtension(`
    import type { Tool } from "@modelcontextprotocol/server";
    export interface GetRequest { method: "com.example/sample.get" }
    export interface GetResult { tool: Mine }
    export interface Mine extends Tool { a?: string }`);
  const tool = { name: "t", inputSchema: { type: "object" } };
  const values = [{}, 5].map((execution) => ({ ...tool, execution }));
  expect(accepted("Mine", values)).toEqual([values[0]]);
});

const ON_TASKS = `
  import type { CacheableResult } from "mcp-extgen/types/core";
  import type { Task } from "mcp-extgen/types/tasks";
  export interface ListRequest { method: "com.example/sample.list" }
  export interface ListResult extends CacheableResult { tasks: Task[] }
  export type Kept = Pick<Task, "status" | "ttlMs">;
  export type Limit = NonNullable<Task["ttlMs"]>;`;

test("the core and a built-in are imported from this package, even where it is not installed", async () => {
  const { cwd, module, accepted } = await readExtension(ON_TASKS, {
    requires: ["tasks"],
  });
  expect(module.methods).toMatchObject([{ cacheable: true }]);
  expect(module.definitions.map(({ name }) => name)).not.toContain("Task");
  // A generated type cannot say that a number is whole, but its schema does.
  const kept = [1, null, 0.5].map((ttlMs) => ({ status: "working", ttlMs }));
  expect(accepted("Kept", kept)).toEqual(kept.slice(0, 2));
  expect(accepted("Limit", [1, null, 0.5])).toEqual([1]);

  const { files, packages } = await copyInput(".", { cwd, zod: false });
  expect([files.length, packages]).toEqual([2, {}]);
});

test("a built-in that is imported must be required", async () => {
  await expect(readExtension(ON_TASKS)).rejects.toThrow(
    /schema\.ts:\d+:\d+: error: .* "tasks", which this input does not require/,
  );
});

test("a required input's types are imported from its source or from its output", async () => {
  const cwd = scratch({
    "notes/extension.json": { id: "com.example/notes", schema: "schema.ts" },
    "notes/schema.ts": 'export type { Own as Note } from "./note.js"',
    "notes/note.ts": "export interface Own { /** @integer */ id: number }",
    "pins/extension.json": {
      id: "com.example/pins",
      schema: "schema.ts",
      requires: ["../notes"],
    },
    "pins/notes/types.ts": "export type Note = 1",
  });
  await generate({ cwd, inputs: ["notes"], out: "out", format: false });
  writeFiles(cwd, {
    "pins/schema.ts": `export type Pins = [
      import("../notes/schema.js").Note,
      import("../notes/note.js").Own,
      import("../out/notes/types.js").Note,
      import("../out/core/types.js").Tool,
      import("./notes/types.js").Note,
    ]`,
  });
  const { document, said } = await loadFrom(cwd, [join(cwd, "pins")]);
  const note = { $ref: "mcp:notes#/$defs/Note" };
  expect(said).toEqual([]);
  expect(document.value.$defs.Pins.prefixItems).toEqual([
    ...[note, note, note],
    core("Tool"),
    ref("Note"),
  ]);
});

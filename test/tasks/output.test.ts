import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { compile } from "../support/compile.js";
import { readFiles, scratch } from "../support/folders.js";

const usage = `
import { z } from "zod";
import { typedTools, withTasks } from "./out/tasks/kit/client.js";
import { postgresStore } from "./out/tasks/kit/postgres.js";
import { durableTasks, taskTool } from "./out/tasks/kit/server.js";

const tool = taskTool(
  "typed",
  {
    inputSchema: z.object({ n: z.number() }),
    asTask: ({ n }) => n > 1,
    prepare: ({ n }) => ({ twice: 2 * n }),
  },
  async ({ n }, task) => {
    const answer = await task.elicit("q", { message: "?", requestedSchema: z.object({ ok: z.boolean() }) });
    const ok: boolean = answer.action === "accept" && answer.content.ok;
    // @ts-expect-error The argument is a number.
    n.trim();
    // @ts-expect-error Nothing else was prepared.
    task.prepared.thrice;
    // @ts-expect-error The user may have declined.
    answer.content.ok;
    return { content: [{ type: "text", text: \`\${ok} \${task.prepared.twice}\` }] };
  },
);
// @ts-expect-error That is no tool result.
taskTool("untyped", {}, () => ({ content: "text" }));

const config = {
  inputSchema: z.object({ year: z.number(), unit: z.string().default("EUR") }),
  outputSchema: z.object({ total: z.number(), trend: z.enum(["up", "down"]) }),
};
const report = taskTool(
  "report",
  { ...config, page: { uri: "ui://a/b", html: "<p>", csp: {} } },
  async ({ year, unit }) =>
    year < 0
      ? { isError: true, content: [{ type: "text", text: unit.trim() }] }
      : { structuredContent: { total: 1, trend: "up" } },
);
// @ts-expect-error The total is a number.
taskTool("a", config, () => ({ structuredContent: { total: "1", trend: "up" } }));
// @ts-expect-error It is a number beside content too.
taskTool("a", config, async () => ({ content: [], structuredContent: { total: "1", trend: "up" } }));
// @ts-expect-error Only an error may leave out structuredContent.
taskTool("a", config, () => ({ content: [] }));
const tools = [tool, report];
durableTasks({ tools, store: postgresStore("postgres:") });

declare const client: Parameters<typeof withTasks>[0];
const server = typedTools<typeof tools>(withTasks(client));
export async function readTotal(): Promise<number> {
  // @ts-expect-error The year is a number.
  await server.call("report", { year: "2026" });
  // @ts-expect-error There is no such tool.
  await server.call("other", {});
  const result = await server.call("report", { year: 2026 });
  return result.isError ? 0 : result.structuredContent.total;
}
`;

async function output(input, files = {}) {
  const cwd = scratch(files);
  const { packages } = await generate({
    cwd,
    inputs: [input],
    out: "out",
    format: false,
  });
  return { cwd, packages: Object.keys(packages) };
}

test("the kit with its extra compiles, and types a tool from its schemas", async () => {
  const { cwd, packages } = await output("tasks:postgres", {
    "usage.ts": usage,
  });
  expect(packages).toEqual(expect.arrayContaining(["libsql", "pg"]));
  expect(await compile(cwd)).toBe("");
});

test("without the extra, nothing needs PostgreSQL", async () => {
  const { cwd, packages } = await output("tasks");
  expect(packages.filter((name) => /libsql|pg/.test(name))).toEqual(["libsql"]);
  expect(Object.values(readFiles(cwd)).join()).not.toMatch(/from "pg/);
});

test("on Temporal or another host, nothing needs libsql", async () => {
  const { cwd, packages } = await output("tasks:temporal");
  expect(packages).toContain("@temporalio/client");
  expect(packages).not.toContain("libsql");
  expect(Object.values(readFiles(cwd)).join()).not.toMatch(/from "libsql/);
  const onH3 = await generate({
    cwd: scratch(),
    inputs: ["tasks"],
    out: "out",
    target: "h3-mcp",
    format: false,
  });
  expect(onH3.packages).not.toHaveProperty("libsql");
});

test("the client needs only the SDK's client, and nothing of Node", async () => {
  const { cwd } = await output("tasks");
  const { metafile } = await build({
    entryPoints: [join(cwd, "out/tasks/kit/client.ts")],
    bundle: true,
    write: false,
    metafile: true,
    packages: "external",
  });
  const imports = Object.values(metafile.outputs).flatMap((file) =>
    file.imports.map(({ path }) => path),
  );
  expect(new Set(imports)).toEqual(new Set(["@modelcontextprotocol/client"]));
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/index.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { compile } from "../support/compile.js";
import { readFiles, repository, scratch } from "../support/folders.js";
import { run } from "../support/processes.js";

const MAIN = `
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { notesClient } from "./out/notes/client.js";
import { createFetchHandler, notesPlugin, serveHttp } from "./out/notes/server.js";
import { withTasks } from "./out/tasks/kit/client.js";
import { durableTasks, taskTool } from "./out/tasks/kit/server.js";

async function main() {
  const info = { name: "a", version: "1" };
  const notes = notesPlugin({
    settings: { version: 1 },
    handlers: { get: () => ({ note: null }), save: () => ({ created: true }) },
  });
  const brew = taskTool("brew", { inputSchema: z.object({}) }, () => ({
    content: [{ type: "text", text: "tea" }],
  }));
  const tasks = durableTasks({ tools: [brew] });
  const server = await serveHttp(
    createFetchHandler(() => new McpServer(info), { plugins: [notes, tasks] }),
  );
  const client = new Client(info, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(server.url));
  const { created } = await notesClient(client).save({ note: { id: "a", text: "" } });
  const { content } = await withTasks(client).callTool({ name: "brew", arguments: {} });
  console.log(typeof require, created, JSON.stringify(content));
  await client.close();
  await server.close();
}
void main();
`;

test("compiled to CommonJS, every file loads, and a server answers a client", async () => {
  const cwd = scratch({
    "package.json": { type: "commonjs" },
    "main.ts": MAIN,
  });
  const inputs = [join(repository, "schemas/notes"), ...listBuiltIns()];
  await generate({ cwd, inputs, out: "out", format: false });
  const options = {
    verbatimModuleSyntax: false,
    noEmit: false,
    rootDir: ".",
    outDir: "dist",
  };
  expect(await compile(cwd, options)).toBe("");

  const files = readFiles(join(cwd, "dist"));
  expect(files["out/notes/server.js"]).toContain('require("');
  const script = Object.keys(files).map((path) => `require("./dist/${path}");`);
  expect(
    await run(process.execPath, ["--eval", script.join("")], { cwd }),
  ).toEqual({
    status: 0,
    stdout: 'function true [{"type":"text","text":"tea"}]\n',
    stderr: "",
  });
});

import { join } from "node:path";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { EventsExtension } from "@modelcontextprotocol/server/ext/events";
import {
  InMemoryTaskStore,
  TasksExtension,
} from "@modelcontextprotocol/server/ext/tasks";
import { loadSkills } from "@modelcontextprotocol/server/ext/skills/node";
import {
  registerAppResource,
  registerAppTool,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { notesInMemory } from "../../examples/notes/server.js";
import { createServer, tools } from "../../examples/tasks/tools.js";
import { probe } from "../../generator/commands/probe.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import { createFetchHandler } from "../../runtimes/typescript/runtime/sdk/http.js";
import { serveHttp } from "../../runtimes/typescript/runtime/sdk/node.js";
import { repository, scratch } from "../support/folders.js";
import { listPassed, listChecks } from "./outcomes.js";

const info = { name: "test", version: "1.0.0" };

async function runProbe(handler, options) {
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  return probe({ url: url.href, timeoutMs: 60_000, ...options });
}

const each = (subjects, names) =>
  subjects.flatMap((subject) => names.map((name) => `${subject} ${name}`));
const FULLY = ["result-kind", "result-shape", "bad-params", "undeclared"];

const taskCalls = (params) => [
  { method: "tools/call", params },
  { method: "tasks/get" },
  { method: "tasks/update" },
  { method: "tasks/cancel" },
];
const TASK_CHECKS = [
  ...each(["tools/call"], ["result-kind", "result-shape", "undeclared"]),
  ...each(["tasks/get", "tasks/update", "tasks/cancel"], FULLY),
];

describe("a probe over HTTP", () => {
  test("passes the notes example", async () => {
    const handler = createFetchHandler(() => new McpServer(info), {
      plugins: [notesInMemory()],
    });
    const report = await runProbe(handler, {
      inputs: [join(repository, "schemas/notes")],
      calls: [{ method: "com.example/notes.save" }],
    });
    expect(listChecks("failed", report)).toEqual([]);
    expect(listPassed(report)).toEqual(
      expect.arrayContaining([
        ...each(["com.example/notes.get", "com.example/notes.save"], FULLY),
        ...each(
          ["subscriptions/listen"],
          ["subscription", "bad-params", "undeclared"],
        ),
        "notifications/com.example/notes.changed notifications",
      ]),
    );
  });

  test("passes the Tasks example", async () => {
    const plugin = durableTasks({
      tools,
      store: sqliteStore(join(scratch(), "tasks.db")),
    });
    const report = await runProbe(
      createFetchHandler(createServer, { plugins: [plugin] }),
      {
        inputs: ["tasks"],
        calls: taskCalls({ name: "slow_compute", arguments: { seconds: 0 } }),
      },
    );
    expect(listChecks("failed", report)).toEqual([]);
    expect(listPassed(report)).toEqual(expect.arrayContaining(TASK_CHECKS));
  });

  test("passes the SDK's own Events server, which does not offer listChanged", async () => {
    const extensions = [new EventsExtension()];
    const handler = createMcpHandler(() => new McpServer(info, { extensions }));
    const report = await runProbe(handler, { inputs: ["events"] });
    expect(listChecks("failed", report)).toEqual([]);
  });

  test("finds only that the SDK's own Tasks server takes any inputResponses for an object, and ignores taskIds", async () => {
    const store = new InMemoryTaskStore();
    onTestFinished(() => store.close());
    const tasks = new TasksExtension(store);
    const handler = createMcpHandler(() => {
      const server = new McpServer(info, { extensions: [tasks] });
      server.registerTool("work", {}, (context) => tasks.create(context));
      return server;
    });
    const report = await runProbe(handler, {
      inputs: ["tasks"],
      calls: taskCalls({ name: "work" }),
    });
    expect(listChecks("failed", report)).toEqual([
      'tasks/update bad-params: Params that break "type" at /inputResponses got a result, not -32602.',
      expect.stringContaining("The server ignores the extension's filter"),
    ]);
    expect(listPassed(report)).toEqual(
      expect.arrayContaining(
        TASK_CHECKS.filter((name) => name !== "tasks/update bad-params"),
      ),
    );
  });

  test.each([
    [["model"], []],
    [
      "model",
      [expect.stringMatching(/^ui meta: On the tool "show".* must be array/)],
    ],
  ])(
    "holds a server on ext-apps' helpers to its _meta.ui, with the visibility %j",
    async (visibility, failures) => {
      const uri = "ui://test/page.html";
      const handler = createMcpHandler(() => {
        const server = new McpServer(info);
        registerAppResource(server, "page", uri, {}, () => ({ contents: [] }));
        registerAppTool(
          server,
          "show",
          { _meta: { ui: { resourceUri: uri, visibility } } },
          () => ({ content: [] }),
        );
        return server;
      });
      const bodies = [];
      const fetch = async (request) => (
        bodies.push(await request.clone().text()),
        handler.fetch(request)
      );
      const report = await runProbe({ fetch }, { inputs: ["ui"] });
      expect(listChecks("failed", report)).toEqual(failures);
      expect(listPassed(report).includes("ui meta")).toBe(
        failures.length === 0,
      );
      for (const body of bodies)
        expect(body).toContain(`"mimeTypes":["${RESOURCE_MIME_TYPE}"]`);
    },
  );

  test("passes the SDK's own Skills server", async () => {
    const skills = await loadSkills(
      scratch({
        "tea/SKILL.md":
          "---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n",
      }),
    );
    const handler = createMcpHandler(
      () => new McpServer(info, { extensions: [skills] }),
    );
    const report = await runProbe(handler, {
      inputs: ["skills"],
      calls: [
        { method: "skills/get", params: { uri: "skill://tea/SKILL.md" } },
        { method: "resources/directory/read", params: { uri: "skill://tea" } },
      ],
    });
    expect(listChecks("failed", report)).toEqual([]);
    const methods = ["skills/list", "skills/get", "resources/directory/read"];
    expect(listPassed(report)).toEqual(
      expect.arrayContaining(each(methods, [...FULLY, "cache-hints"])),
    );
  });
});

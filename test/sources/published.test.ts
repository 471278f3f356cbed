// Sources that others wrote.
import { join } from "node:path";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { loadSkills } from "@modelcontextprotocol/server/ext/skills/node";
import {
  InMemoryTaskStore,
  TasksExtension,
} from "@modelcontextprotocol/server/ext/tasks";
import { expect, onTestFinished, test } from "vitest";
import { serveHttp } from "#generated/tasks/server.js";
import { generate } from "../../generator/commands/generate.js";
import { lines } from "../load/loading.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";

const INFO = { name: "sdk", version: "1" };

async function generateBindings(manifest) {
  const cwd = scratch({ "extension.json": manifest });
  const { warnings } = await generate({
    cwd,
    inputs: ["."],
    out: "out",
    zod: true,
    format: false,
  });
  expect(await compile(cwd)).toBe("");
  const bindings = await import(join(cwd, "out", manifest.name, "client.ts"));
  return { bindings, warnings };
}

async function connectTo(makeServer, capabilities = {}) {
  const { url, close } = await serveHttp(createMcpHandler(makeServer));
  onTestFinished(close);
  const client = new Client(INFO, {
    capabilities,
    versionNegotiation: { mode: "auto" },
  });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => client.close());
  return client;
}

test("the SDK's Zod module of Tasks gives a client for the SDK's server", async () => {
  const nameHeader = { nameHeader: "taskId" };
  const { bindings, warnings } = await generateBindings({
    id: "io.modelcontextprotocol/tasks",
    name: "tasks",
    schema: { zod: "@modelcontextprotocol/core/ext/tasks" },
    methods: {
      "tasks/get": nameHeader,
      "tasks/update": nameHeader,
      "tasks/cancel": nameHeader,
    },
    extends: { "tools/call": { results: ["CreateTaskResult"] } },
  });
  expect(warnings).toEqual([]);
  const store = new InMemoryTaskStore();
  onTestFinished(() => store.close());
  const extension = new TasksExtension(store);
  const client = await connectTo(() => {
    const server = new McpServer(INFO, { extensions: [extension] });
    server.registerTool("job", {}, (context) => extension.create(context));
    return server;
  });
  const tasks = bindings.tasksClient(client);
  const start = async () =>
    (await bindings.tasksCall(client, "tools/call", { name: "job" })).taskId;

  const taskId = await start();
  expect(await tasks.get({ taskId })).toMatchObject({ status: "working" });
  await store.handle(taskId).complete({ content: [] });
  expect(await tasks.get({ taskId })).toMatchObject({
    status: "completed",
    result: { content: [] },
  });

  const other = await start();
  await tasks.update({ taskId: other, inputResponses: {} });
  await tasks.cancel({ taskId: other });
  expect(await tasks.get({ taskId: other })).toMatchObject({
    status: "cancelled",
  });
  await expect(tasks.get({ taskId: 1 })).rejects.toThrow(/taskId/);
});

test("the SDK's Zod module of Skills gives a client for the SDK's server", async () => {
  const { bindings, warnings } = await generateBindings({
    id: "io.modelcontextprotocol/skills",
    name: "skills",
    schema: { zod: "@modelcontextprotocol/core/ext/skills" },
    settings: { server: "SkillsCapability" },
    methods: {
      "skills/list": { params: "ListSkillsRequestParams" },
      "skills/get": { params: "GetSkillRequestParams" },
      "resources/directory/read": {
        name: "readDirectory",
        params: "ReadResourceDirectoryRequestParams",
      },
    },
  });
  expect(lines(warnings)).toEqual([
    expect.stringMatching(
      /ext\/skills\/index\.mjs:\d\d+:\d+: warning: This refinement is not run/,
    ),
  ]);
  const catalog = await loadSkills(
    scratch({
      "greet/SKILL.md":
        "---\nname: greet\ndescription: Says hello.\n---\nHello.\n",
    }),
  );
  const client = await connectTo(
    () => new McpServer(INFO, { extensions: [catalog] }),
  );
  const skills = bindings.skillsClient(client);

  expect(bindings.skillsSupport(client)).toEqual({ directoryRead: true });
  const {
    skills: [listed],
  } = await skills.list({});
  expect(listed.frontmatter.name).toBe("greet");
  expect((await skills.get({ uri: listed.uri })).skill).toEqual(listed);
  const { resources } = await skills.readDirectory({ uri: "skill://greet" });
  expect(resources.map(({ uri }) => uri)).toEqual([listed.uri]);
});

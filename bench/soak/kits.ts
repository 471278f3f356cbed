import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { equal, ok } from "node:assert/strict";
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import { connectWithClientCredentials } from "../../kits/authorization/client-credentials.js";
import { createGuard } from "../../kits/authorization/server.js";
import { discoverServerCards } from "../../kits/server-card/client.js";
import { serverCardRoute } from "../../kits/server-card/server.js";
import { withSkills } from "../../kits/skills/client.js";
import { skillsFolder } from "../../kits/skills/server.js";
import { withTasks } from "../../kits/tasks/client.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import { apps, appTool } from "../../kits/ui/server.js";
import { resolveInRepository } from "../processes.js";

/** Where a server listens, its authorization server, and an empty folder. */
export type Setting = { url: string; issuer: string; folder: string };

/** One kit at work. `connect` gives the function that makes one call and checks its answer. */
type Workload = {
  serve(setting: Setting): Promise<unknown>;
  connect(setting: Setting): Promise<Call> | Call;
};
type Call = (index: number) => Promise<void>;

const INFO = { name: "com.example/soak", version: "1", description: "Soak." };
const PAGE = { uri: "ui://soak/page", html: "<p>done" } as const;
const JOB = { name: "job" };
const finishJob = (): { content: [{ type: "text"; text: string }] } => ({
  content: [{ type: "text", text: "done" }],
});
const assertDone = (result: object) =>
  ok(JSON.stringify(result).includes("done"));

// All calls share one signal, as they do in a program that passes its shutdown
// signal to each.
const { signal } = new AbortController();
setMaxListeners(100, signal);

function createJobServer(): McpServer {
  const server = new McpServer(INFO);
  server.registerTool(JOB.name, {}, finishJob);
  return server;
}

const readPort = (url: string) => ({ port: Number(new URL(url).port) });
const createHandler = (
  ...plugins: Parameters<typeof createFetchHandler>[1]["plugins"]
) => createFetchHandler(() => new McpServer(INFO), { plugins });

async function connectClient(url: string): Promise<Client> {
  const client = new Client(INFO, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  return client;
}

const createJobCall = (client: Client) => async () =>
  assertDone(await client.callTool(JOB, { signal }));

export const WORKLOADS = {
  "The SDK alone": {
    serve: ({ url }) =>
      serveHttp(createMcpHandler(createJobServer), readPort(url)),
    connect: async ({ url }) => createJobCall(await connectClient(url)),
  },
  Tasks: {
    serve({ url, folder }) {
      const tasks = durableTasks({
        tools: [taskTool(JOB.name, {}, finishJob)],
        store: sqliteStore(join(folder, "tasks.db")),
      });
      return serveHttp(createHandler(tasks), readPort(url));
    },
    async connect({ url }) {
      const tasks = withTasks(await connectClient(url));
      return async () => assertDone(await tasks.callTool(JOB, { signal }));
    },
  },
  Skills: {
    serve: ({ url }) =>
      serveHttp(
        createHandler(skillsFolder(resolveInRepository("examples/skills"))),
        readPort(url),
      ),
    async connect({ url }) {
      const skills = withSkills(await connectClient(url), { server: "soak" });
      let [skill] = await skills.list();
      return async (index) => {
        if (index % 2) [skill] = await skills.list({ signal });
        else ok((await skill?.load({ signal }))?.verified);
      };
    },
  },
  Apps: {
    serve: ({ url }) =>
      serveHttp(
        createHandler(
          apps({ tools: [appTool(JOB.name, { page: PAGE }, finishJob)] }),
        ),
        readPort(url),
      ),
    async connect({ url }) {
      const client = await connectClient(url);
      return async (index) =>
        assertDone(
          index % 2
            ? await client.callTool(JOB, { signal })
            : await client.readResource({ uri: PAGE.uri }, { signal }),
        );
    },
  },
  Authorization: {
    serve({ url, issuer }) {
      const guard = createGuard({ issuer, resource: url, scopes: ["mcp"] });
      const handler = createFetchHandler(createJobServer, { plugins: [] });
      return serveHttp(guard.protect(handler), {
        ...readPort(url),
        routes: [guard.route],
      });
    },
    connect: async ({ url, issuer }) =>
      createJobCall(
        await connectWithClientCredentials(url, {
          info: INFO,
          issuer,
          clientId: "alice",
          clientSecret: "alice-secret",
          scope: "mcp",
        }),
      ),
  },
  "Server Card": {
    async serve({ url }) {
      const handler = createHandler();
      return serveHttp(handler, {
        ...readPort(url),
        routes: [await serverCardRoute(handler)],
      });
    },
    connect:
      ({ url }) =>
      async () =>
        equal(
          (await discoverServerCards(url, { signal, timeout: 60_000 })).cards
            .length,
          1,
        ),
  },
} satisfies Record<string, Workload>;

import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createFetchHandler, serveHttp } from "#runtime/sdk/server.js";
import { generate } from "../../generator/commands/generate.js";
import { connectWithClientCredentials } from "../../kits/authorization/client-credentials.js";
import { connectWithEnterpriseIdentity } from "../../kits/authorization/enterprise-identity.js";
import { withSkills } from "../../kits/skills/client.js";
import { skillsFolder } from "../../kits/skills/server.js";
import { withTasks } from "../../kits/tasks/client.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import {
  APP_MIME_TYPE,
  apps,
  appTool,
  rendersApps,
} from "../../kits/ui/server.js";
import { manifest } from "../skills/served.js";
import { scratch } from "../support/folders.js";
import { describePython, runPython } from "../support/python.js";

// Every kit has the first revision of its extension. Here each meets a peer that has revision "2".

const INFO = { name: "test", version: "1" };
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const toNewer = (name, settings = {}) => ({
  extensions: {
    [`io.modelcontextprotocol/${name}`]: { revision: "2", ...settings },
  },
});

const RESUME_IN_PYTHON = `
import sys
import anyio
from mcp import Client
from bindings.tasks.client import ExtensionError
from bindings.tasks.kit.client import WaitForTasks

async def main():
    tasks = WaitForTasks()
    async with Client(sys.argv[1], extensions=[tasks]) as client:
        try:
            await tasks.resume(client.session, "a")
        except ExtensionError as error:
            print(error.reason, error)

anyio.run(main)
`;

async function serve(factory, plugins = []) {
  const { url, close } = await serveHttp(
    createFetchHandler(factory, { plugins }),
  );
  onTestFinished(close);
  return url;
}

async function connect(url, capabilities = {}) {
  const client = new Client(INFO, {
    versionNegotiation: { mode: "auto" },
    capabilities,
  });
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(url));
  return client;
}

describe("a kit's client with a newer server", () => {
  const unsupported = {
    reason: "unsupported",
    message: expect.stringContaining(
      'the server has revision "2", and the client has the first revision',
    ),
  };
  /** Its tool answers with the extensions that the call declares. */
  const serveNewer = (name) =>
    serve(() => {
      const server = new McpServer(INFO, { capabilities: toNewer(name) });
      server.registerTool("declared", {}, ({ mcpReq: { envelope } }) =>
        text(
          Object.keys(
            envelope["io.modelcontextprotocol/clientCapabilities"].extensions ??
              {},
          ),
        ),
      );
      return server;
    });

  test("Skills neither lists nor gets", async () => {
    const skills = withSkills(await connect(await serveNewer("skills")), {
      server: "newer",
    });
    await expect(skills.list()).rejects.toMatchObject(unsupported);
    await expect(skills.get("skill://a/SKILL.md")).rejects.toMatchObject(
      unsupported,
    );
  });

  test("Tasks calls a tool without declaring itself, and resumes no task", async () => {
    const tasks = withTasks(await connect(await serveNewer("tasks")));
    expect(await tasks.callTool({ name: "declared" })).toMatchObject(text(""));
    await expect(
      tasks.resume({ taskId: "a", tool: "declared" }),
    ).rejects.toMatchObject(unsupported);
  });

  describePython("in Python", () => {
    test("Tasks resumes no task", async () => {
      const cwd = scratch({ "client.py": RESUME_IN_PYTHON });
      await generate({
        cwd,
        inputs: ["tasks"],
        out: "bindings",
        language: "python",
        format: false,
      });
      const { href } = await serveNewer("tasks");
      const { stdout, stderr } = await runPython(["client.py", href], { cwd });
      expect(stdout, stderr).toMatch(
        /^unsupported .*revision "2".*the first revision/,
      );
    });
  });

  test.for([
    ["oauth-client-credentials", connectWithClientCredentials],
    ["enterprise-managed-authorization", connectWithEnterpriseIdentity],
  ])("%s does not stay connected", async ([name, connectWith]) => {
    const url = await serveNewer(name);
    const registration = {
      issuer: url.origin,
      clientId: "a",
      clientSecret: "b",
    };
    const identityProvider = { ...registration, idToken: "c" };
    await expect(
      connectWith(url, { info: INFO, ...registration, identityProvider }),
    ).rejects.toMatchObject(unsupported);
  });
});

describe("a kit's server with a newer client", () => {
  const refused = {
    code: -32021,
    message: expect.stringMatching(
      /declares revision "2" .* the server has the first revision/,
    ),
  };
  const start = async (plugin, capabilities) =>
    connect(await serve(() => new McpServer(INFO), [plugin]), capabilities);

  test("Skills refuses its methods", async () => {
    const folder = scratch({ "a/SKILL.md": manifest("a") });
    const client = await start(skillsFolder(folder), toNewer("skills"));
    await expect(
      client.request({ method: "skills/list" }, z.looseObject({})),
    ).rejects.toMatchObject(refused);
  });

  test("Tasks runs a tool directly, and refuses one that needs a task", async () => {
    const tools = [
      taskTool("either", {}, () => text("done")),
      taskTool("long", { requiresTasks: true }, () => text("done")),
    ];
    const client = await start(
      durableTasks({ tools, store: sqliteStore(":memory:") }),
      toNewer("tasks"),
    );
    expect(await client.callTool({ name: "either" })).toMatchObject(
      text("done"),
    );
    await expect(client.callTool({ name: "long" })).rejects.toMatchObject(
      refused,
    );
  });

  test("Apps takes it for a client that shows no page", async () => {
    const tool = appTool("shows", {}, (_, context) =>
      text(rendersApps(context)),
    );
    const client = await start(
      apps({ tools: [tool] }),
      toNewer("ui", { mimeTypes: [APP_MIME_TYPE] }),
    );
    expect(await client.callTool({ name: "shows" })).toMatchObject(text(false));
  });
});

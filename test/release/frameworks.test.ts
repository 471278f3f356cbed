import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import {
  afterAll,
  beforeAll,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from "vitest";
import { startAuthorizationServer } from "../authorization/authorization-server.js";
import { readDoc } from "../support/docs.js";
import { writeFiles } from "../support/folders.js";
import {
  createOutsideFolder,
  npmInstall,
  packTarball,
  readOutput,
} from "../support/packed.js";
import { findFreePort } from "../support/postgres.js";
import { follow } from "./follow.js";

const timeout = 600_000;
const GUIDE = "add-to-your-server.md";
const STEPS = [
  "Coming from SDK 1.x",
  "1. Generate the code",
  "2. Write a task, a page and a skill",
  "3. Check tokens",
  "4. Make the endpoint",
];
const env = { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: undefined };

/** The server that the user has before the guide. */
const OLD_SERVER = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";

export function createServer() {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  server.tool("greet", { name: z.string() }, ({ name }) => ({
    content: [{ type: "text", text: \`Hello, \${name}!\` }],
  }));
  return server;
}
`;

const NODE_PROJECT = {
  "tsconfig.json": {
    compilerOptions: {
      strict: true,
      module: "nodenext",
      target: "es2023",
      types: ["node"],
      skipLibCheck: true,
      rootDir: "src",
      outDir: "dist",
    },
  },
};

/** What matters of the project that create-next-app makes. */
const NEXT_PROJECT = {
  "tsconfig.json": {
    compilerOptions: {
      target: "ES2017",
      lib: ["dom", "dom.iterable", "esnext"],
      strict: true,
      skipLibCheck: true,
      noEmit: true,
      module: "esnext",
      moduleResolution: "bundler",
      isolatedModules: true,
      jsx: "react-jsx",
    },
    include: ["next-env.d.ts", "**/*.ts", "**/*.tsx", "**/*.mts"],
    exclude: ["node_modules"],
  },
  "src/app/route.ts": 'export const GET = () => new Response("The shop");\n',
};

let issuer;
beforeAll(async () => {
  issuer = await startAuthorizationServer();
  await packTarball();
}, timeout);
afterAll(() => issuer.close());

/** A project of the user's, with the packed package and a framework installed. */
async function createProject(files, manifest, packages) {
  const cwd = createOutsideFolder({
    ...files,
    "package.json": { private: true, ...manifest },
    "src/server.ts": OLD_SERVER,
  });
  const types = ["typescript@6.0", "@types/node@20"];
  await npmInstall(cwd, await packTarball(), ...types, ...packages);
  const port = String(await findFreePort());
  const url = new URL(`http://127.0.0.1:${port}/mcp`);

  /** Follows some sections of the guide, with this test's addresses in place of the examples'. */
  function followSections(headings, adapt = (text) => text) {
    const text = headings
      .map((heading) => readDoc(GUIDE, heading))
      .join("")
      .replaceAll("https://auth.example.com", issuer.issuer)
      .replaceAll("https://shop.example.com/mcp", url.href);
    return follow({ name: GUIDE, text: adapt(text) }, cwd);
  }

  /** Resolves once the application's own page is served, with a function that stops it. */
  async function start(command, ...args) {
    const child = spawn(command, args, {
      cwd,
      env: { ...process.env, ...env, PORT: port },
      stdio: ["ignore", "ignore", "inherit"],
      // npm and Next.js start processes of their own, so the whole group is signalled.
      detached: true,
    });
    const exited = once(child, "exit");
    let hasStopped = false;
    const stop = (signal = "SIGKILL") => {
      if (!hasStopped) process.kill(-child.pid, signal);
      hasStopped = true;
      return exited;
    };
    onTestFinished(() => void stop());
    const readHome = async () => (await fetch(url.origin)).text();
    await vi.waitFor(async () => expect(await readHome()).toBe("The shop"), {
      timeout: 120_000,
      interval: 100,
    });
    return stop;
  }
  return { cwd, url, followSections, start };
}

/** The official client, with none of the generated code. */
async function connect(url, options) {
  const tasks = new TasksClientExtension();
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: "auto" }, extensions: [tasks] },
  );
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(url, options));
  return { client, tasks };
}

/** It follows the 401 to the guard's metadata, and from there to the issuer. */
const signIn = (name) => ({
  authProvider: new ClientCredentialsProvider({
    clientId: name,
    clientSecret: `${name}-secret`,
    scope: "mcp",
    expectedIssuer: issuer.issuer,
  }),
});

async function startReport({ tasks }) {
  const call = { name: "report", arguments: { year: 2026 } };
  return (await tasks.callTool(call)).task.taskId;
}

async function collect({ tasks }, taskId) {
  const { result } = await tasks.waitFor(taskId, { pollIntervalMs: 100 });
  return result.structuredContent.summary;
}

/** Uses the server's own tool and all that the guide adds, as one user and beside another. */
async function expectEverything(url, asUser, asOther) {
  expect((await fetch(url, { method: "POST" })).status).toBe(401);
  const user = await connect(url, asUser);
  const { client } = user;
  expect(
    await client.callTool({ name: "greet", arguments: { name: "Ann" } }),
  ).toMatchObject({ content: [{ text: "Hello, Ann!" }] });

  const taskId = await startReport(user);
  expect(await collect(user, taskId)).toBe("Sales rose in 2026.");
  const other = await connect(url, asOther);
  await expect(other.tasks.get(taskId)).rejects.toMatchObject({ code: -32602 });

  const { tools } = await client.listTools();
  const { _meta } = tools.find(({ name }) => name === "report");
  const { contents } = await client.readResource({ uri: _meta.ui.resourceUri });
  expect(contents[0].text).toMatch(/id="summary".*<script.*#summary/s);

  const skills = new SkillsClient(client);
  const [skill] = (await skills.list()).skills;
  expect((await skills.read(skill, skill.uri)).text).toContain("tool report");
}

describe("a user adds to the server that they have", { timeout }, () => {
  test.each([
    ["Express", ["express@5", "@types/express@5"]],
    ["Hono", ["hono@4", "@hono/node-server@2"]],
  ])("in %s", async (framework, packages) => {
    const { cwd, url, followSections, start } = await createProject(
      NODE_PROJECT,
      { type: "module" },
      packages,
    );
    const buildAndStart = async () => {
      await readOutput("npx", ["tsc"], { cwd });
      return start(process.execPath, "dist/main.js");
    };
    await followSections([...STEPS, framework]);
    const stop = await buildAndStart();
    await expectEverything(url, signIn("alice"), signIn("bob"));
    expect((await fetch(new URL("/readyz", url))).status).toBe(200);

    // A task that is running at SIGTERM is finished first.
    const taskId = await startReport(await connect(url, signIn("alice")));
    expect(await stop("SIGTERM")).toEqual([0, null]);
    const stopAgain = await start(process.execPath, "dist/main.js");
    const { tasks } = await connect(url, signIn("alice"));
    expect(await tasks.get(taskId)).toMatchObject({ status: "completed" });
    await stopAgain();

    writeFiles(cwd, {
      "src/users.ts": `export const findUser = async (headers: Headers) =>
        headers.has("x-key") ? { id: headers.get("x-key") } : undefined;`,
    });
    await followSections(["Your own authentication"]);
    await buildAndStart();
    const withKey = (key) => ({ requestInit: { headers: { "x-key": key } } });
    await expectEverything(url, withKey("ann"), withKey("ben"));
  });

  test("in Next.js", async () => {
    const listening = "--hostname 127.0.0.1";
    const scripts = {
      dev: `next dev ${listening}`,
      build: "next build",
      start: `next start ${listening}`,
    };
    const { cwd, url, followSections, start } = await createProject(
      NEXT_PROJECT,
      { scripts },
      ["next@16.5", "react@19", "react-dom@19", "@types/react@19"],
    );
    await followSections([...STEPS, "Next.js"], (text) =>
      text.replaceAll(/(from "\..*)\.js"/g, '$1"'),
    );

    await readOutput("npm", ["run", "build"], { cwd, env });
    expect(existsSync(join(cwd, "mcp-tasks.db"))).toBe(false);
    const stop = await start("npm", "start");
    await expectEverything(url, signIn("alice"), signIn("bob"));
    expect(existsSync(join(cwd, "mcp-tasks.db"))).toBe(true);
    await stop();

    const edit = (path, before, after) => {
      const text = readFileSync(join(cwd, path), "utf8");
      expect(text).toContain(before);
      writeFiles(cwd, { [path]: text.replace(before, after) });
    };
    // With room for one task, the others wait in the queue, where an earlier copy of the module could claim them.
    edit("src/mcp.ts", "tools: [report]", "tools: [report], maxRunning: 1");
    await start("npm", "run", "dev");
    const user = await connect(url, signIn("alice"));
    expect(await collect(user, await startReport(user))).toContain("rose");
    edit("src/tools.ts", "rose", "fell");
    await vi.waitFor(
      async () =>
        expect(await collect(user, await startReport(user))).toContain("fell"),
      { timeout: 60_000 },
    );
    const taskIds = await Promise.all(
      Array.from({ length: 10 }, () => startReport(user)),
    );
    for (const taskId of taskIds)
      expect(await collect(user, taskId)).toContain("fell");
  });
});

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { McpServer } from "@modelcontextprotocol/server";
import {
  afterAll,
  beforeAll,
  describe,
  expect,
  onTestFinished,
  test,
} from "vitest";
import { notesInMemory } from "../../examples/notes/server.js";
import { createServer, tools } from "../../examples/tasks/tools.js";
import {
  notesClient,
  notesDeclaration,
  notesListen,
} from "../../generated/notes/client.js";
import { generate } from "../../generator/commands/generate.js";
import { probe } from "../../generator/commands/probe.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import {
  createFetchHandler,
  serveHttp,
} from "../../runtimes/typescript/runtime/sdk/server.js";
import { listPassed, listChecks } from "../probe/outcomes.js";
import { repository, scratch, writeFiles } from "../support/folders.js";
import { run, bundleProgram } from "../support/processes.js";
import {
  describePython,
  findPythonTool,
  runPython,
} from "../support/python.js";
import { startServerProcess } from "../support/servers.js";

const NOTES = join(repository, "schemas/notes");
const fixture = (name) => join(repository, "test/runtime/fixtures", name);
const info = { name: "test", version: "1.0.0" };

/** Its method has a name that the SDK's `Extension` uses, and its params are awkward as arguments. */
const early = {
  "early/extension.json": {
    id: "com.example/early",
    schema: "./schema.json",
    legacy: "experimental",
    methods: {
      "com.example/early.settings": { params: "Asked", results: ["Said"] },
    },
  },
  "early/schema.json": {
    $defs: {
      Asked: {
        type: "object",
        properties: {
          note: { type: ["string", "null"] },
          self: { type: "string" },
          cast: { type: "string" },
          types: { type: "string" },
        },
      },
      Said: { type: "object", properties: { said: { type: "array" } } },
    },
  },
};

const cwd = scratch(early);
let warnings;

beforeAll(async () => {
  const designs = ["channel", "paywall", "secrets", "upload"];
  ({ warnings } = await generate({
    cwd,
    inputs: [
      NOTES,
      "./early",
      ...["door", "ticker", "rival", "relay"].map((name) =>
        join(import.meta.dirname, "fixtures", name),
      ),
      fixture("archive"),
      ...designs.map((name) => fixture(`designs/${name}`)),
    ],
    out: "bindings",
    language: "python",
    format: false,
    cache: false,
  }));
  cpSync(join(import.meta.dirname, "programs"), cwd, { recursive: true });
  cpSync(join(repository, "examples/notes/server.py"), join(cwd, "server.py"));
});

async function pytest(file, env) {
  const args = ["-m", "pytest", "-q", "--tb=short", "--show-capture=no", file];
  const { status, stdout, stderr } = await runPython(args, { cwd, env });
  expect(status, stdout + stderr).toBe(0);
}

async function serve(factory, plugin) {
  const handler = createFetchHandler(factory, { plugins: [plugin] });
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  return url.href;
}

/** What each of eight callers of a notes server sees, in either language. */
const seenBy = (language) =>
  Array.from({ length: 8 }, (_, n) => `${language}-${n}`).map((id) => ({
    agreed: [id],
    missing: null,
    created: true,
    read: { id, text: "héllo" },
    pending: id,
    heard: ["héllo", "later"],
    refused: [-32602, { path: ["id"] }],
  }));

test("generate names each thing that the Python SDK cannot carry", () => {
  expect(
    warnings
      .map(({ message }) => message)
      .filter((text) => text.includes("Python"))
      .sort(),
  ).toEqual(
    [
      '"com.example/archive" cannot add the result kind "com.example/archive.queued" to prompts/get.',
      '"com.example/upload" cannot send or answer the input request com.example/upload.',
    ].map((limit) => `On the Python SDK, ${limit}`),
  );
});

describePython("Python servers and clients", () => {
  test("keep their contract with each other", () => pytest("test_bindings.py"));

  test("pass each message through the same stages", () =>
    pytest("test_stages.py"));

  test("have each feature of the manifest", () => pytest("test_features.py"));

  test("run on the standalone fastmcp", () => pytest("test_fastmcp.py"));

  describe("the Python client", () => {
    async function callNotes(...server) {
      const ran = await runPython(["notes_client.py", ...server], { cwd });
      expect(ran.status, ran.stderr).toBe(0);
      return JSON.parse(ran.stdout);
    }

    test("uses the TypeScript notes server over HTTP", async () => {
      const url = await serve(() => new McpServer(info), notesInMemory());
      expect(await callNotes(url)).toEqual(seenBy("py"));
    });

    test("uses the TypeScript notes server over stdio", async () => {
      const file = join(repository, "test/probe/notes-stdio.ts");
      const command = [process.execPath, ...bundleProgram(file)];
      expect(await callNotes(...command)).toEqual(seenBy("py"));
    });

    test("waits for the tools of the durable Tasks server", async () => {
      const tasks = durableTasks({ tools, store: sqliteStore(":memory:") });
      await pytest("test_tasks.py", {
        TASKS_URL: await serve(createServer, tasks),
      });
    });
  });

  describe("the Python notes server", () => {
    const command = [findPythonTool("python"), join(cwd, "server.py")];
    let server;
    beforeAll(async () => {
      server = await startServerProcess([...command, "0"]);
    });
    afterAll(() => server?.stop());

    const transports = {
      HTTP: () => new StreamableHTTPClientTransport(new URL(server.url)),
      stdio: () =>
        new StdioClientTransport({ command: command[0], args: [command[1]] }),
    };

    async function connect(transport, options) {
      const client = new Client(info, options);
      await client.connect(transports[transport]());
      onTestFinished(() => client.close());
      return client;
    }

    async function caller(client, id) {
      const notes = notesClient(client);
      const subscription = await notesListen(client, { noteIds: [id] });
      const missing = await notes.get({ id });
      const { created } = await notes.save({ note: { id, text: "héllo" } });
      const read = await notes.get({ id });
      await notes.save({ note: { id, text: "later", tags: ["draft"] } });
      const pending = await notes.get({ id });
      const heard = [];
      for await (const { params } of subscription) {
        if (heard.push(params.note.text) === 2) break;
      }
      const { code, data } = await notes
        .get({ id: "" })
        .catch((error) => error);
      return {
        agreed: subscription.filter.noteIds,
        missing: missing.note,
        created,
        read: read.note,
        pending: pending.noteId,
        heard,
        refused: [code, data],
      };
    }

    test("passes mypy", async () => {
      const cache = ["--cache-dir", findPythonTool("../.mypy_cache")];
      const args = ["--strict", ...cache, "server.py"];
      const { stdout } = await run(findPythonTool("mypy"), args, { cwd });
      expect(stdout).toContain("Success");
    });

    test("fails mypy once it publishes without matches_subscription", async () => {
      const source = readFileSync(join(cwd, "server.py"), "utf8");
      writeFiles(cwd, {
        "unmatched.py": source.replace("def matches_", "def other_"),
      });
      const cache = ["--cache-dir", findPythonTool("../.mypy_cache")];
      const args = ["--strict", ...cache, "unmatched.py"];
      const { stdout } = await run(findPythonTool("mypy"), args, { cwd });
      expect(stdout).toMatch(/Invalid self argument .* "publish_changed"/);
    });

    test.each(["HTTP", "stdio"])(
      "serves the TypeScript client over %s",
      async (transport) => {
        const versionNegotiation = { mode: "auto" };
        const client = await connect(transport, { versionNegotiation });
        const expected = seenBy("ts");
        const seen = expected.map(({ pending }) => caller(client, pending));
        expect(await Promise.all(seen)).toEqual(expected);
      },
    );

    test("serves a TypeScript client that opens with initialize", async () => {
      const extensions = [notesDeclaration()];
      const notes = notesClient(await connect("HTTP", { extensions }));
      expect(await notes.get({ id: "none" })).toMatchObject({ note: null });
      const report = await probe({
        inputs: [NOTES],
        url: server.url,
        legacy: true,
        timeoutMs: 60_000,
      });
      expect(listChecks("failed", report)).toEqual([]);
      expect(listPassed(report)).toContain(
        "com.example/notes.get result-shape",
      );
    });

    test.each(["HTTP", "stdio"])("passes probe over %s", async (transport) => {
      const report = await probe({
        inputs: [NOTES],
        ...(transport === "HTTP" ? { url: server.url } : { command }),
        calls: [{ method: "com.example/notes.save" }],
        timeoutMs: 60_000,
      });
      expect(listChecks("failed", report)).toEqual([]);
      expect(listPassed(report)).toEqual(
        expect.arrayContaining([
          "com.example/notes.get cache-hints",
          "com.example/notes.get undeclared",
          "com.example/notes.save bad-params",
          "com.example/notes.save result-shape",
        ]),
      );
    });
  });
});

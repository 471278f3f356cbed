import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { notesInMemory } from "../../examples/notes/server.js";
import { createServer, tools } from "../../examples/tasks/tools.js";
import { probe } from "../../generator/commands/probe.js";
import { skillsFolder } from "../../kits/skills/server.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import {
  createFetchHandler,
  serveHttp,
} from "../../runtimes/typescript/runtime/sdk/server.js";
import { repository } from "../support/folders.js";
import { listPassed, listChecks } from "./outcomes.js";

const NOTES = "com.example/notes";
const TASKS = "io.modelcontextprotocol/tasks";
const GET = `${NOTES}.get`;
const notes = join(repository, "schemas/notes");
const draft = { id: "a", text: "", tags: ["draft"] };
const COMPUTE = { name: "slow_compute", arguments: { seconds: 0 } };

async function runProbe(handler, options) {
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  return probe({ url: url.href, legacy: true, timeoutMs: 60_000, ...options });
}

test.each([false, true])(
  "a legacy probe passes the kits, with legacySessions: %s",
  async (sessions) => {
    const handler = createFetchHandler(createServer, {
      plugins: [
        notesInMemory(),
        skillsFolder(join(repository, "examples/skills")),
        durableTasks({ tools, store: sqliteStore(":memory:") }),
      ],
      legacySessions: sessions && { max: 4 },
    });
    const { url, close } = await serveHttp(handler);
    onTestFinished(close);
    // The second run finds room only if the first has ended its sessions.
    for (let run = 0; run < 2; run++) {
      const report = await probe({
        url: url.href,
        legacy: true,
        timeoutMs: 60_000,
        inputs: [notes, "skills", "tasks"],
        calls: [
          { method: "tools/call", params: COMPUTE },
          { method: `${NOTES}.save`, params: { note: draft } },
          { method: GET, params: { id: "b" } },
          { method: GET, params: { id: "a" } },
          { method: "tasks/get" },
        ],
      });
      expect(listChecks("failed", report)).toEqual([]);
      expect(listPassed(report)).toEqual(
        expect.arrayContaining([
          `${NOTES} advertised`,
          `${GET} cache-hints`,
          `${GET} answers`,
          `${GET} undeclared`,
          "skills/list result-shape",
          "tools/call result-kind",
          `${TASKS} legacy`,
          "tasks/get legacy",
        ]),
      );
    }
  },
);

test("a legacy probe passes a server on stdio", async () => {
  const report = await probe({
    inputs: [notes],
    legacy: true,
    timeoutMs: 60_000,
    cwd: repository,
    command: [process.execPath, "--import", "tsx", "test/probe/notes-stdio.ts"],
  });
  expect(listChecks("failed", report)).toEqual([]);
  expect(listChecks("passed", report)).toContain(
    `${GET} undeclared: Refused with -32021.`,
  );
});

test("a legacy probe fails a server that refuses initialize", async () => {
  const handler = createFetchHandler(
    () => new McpServer({ name: "a", version: "1" }),
    { plugins: [notesInMemory()], legacy: "reject" },
  );
  expect(
    listChecks("failed", await runProbe(handler, { inputs: [notes] })),
  ).toEqual([expect.stringMatching(/^initialize answers: Got error -32022/)]);
});

test.each([
  [{ note: null, resultType: "complete" }, {}, [`${GET} result-kind`]],
  [
    { resultType: `${NOTES}.pending`, noteId: "a" },
    {},
    [`${GET} result-kind`, `${GET} undeclared`],
  ],
  [{ note: null, ttlMs: 0, cacheScope: "private" }, {}, [`${GET} cache-hints`]],
  [{ note: 1 }, {}, [`${GET} result-shape`]],
  [{ note: null }, { "mcp-session-id": "s" }, [`${GET} undeclared`]],
])(
  "a legacy probe fails a server that answers %j with %j",
  async (answer, headers, spoilt) => {
    const fetch = async (request) => {
      const { id, method, params } = await request.json().catch(() => ({}));
      if (id === undefined) return new Response(null, { status: 202 });
      const extensions = { [NOTES]: { version: 1 }, [TASKS]: {} };
      const result = {
        initialize: {
          protocolVersion: "2025-06-18",
          capabilities: { extensions },
        },
        [GET]:
          typeof params.id === "string" &&
          /^.{1,64}$/.test(params.id) &&
          answer,
        "tools/call": { resultType: "task" },
        "tasks/get": {},
      }[method];
      const reply = result
        ? { result }
        : { error: { code: -32602, message: "" } };
      return Response.json({ jsonrpc: "2.0", id, ...reply }, { headers });
    };
    const report = await runProbe(
      { fetch },
      {
        inputs: [notes, "tasks"],
        calls: [
          { method: "tools/call", params: COMPUTE },
          { method: "tasks/get" },
        ],
      },
    );
    expect(
      listChecks("failed", report).map((line) => line.split(":")[0]),
    ).toEqual([
      "tools/call result-kind",
      ...spoilt,
      `${TASKS} legacy`,
      "tasks/get legacy",
    ]);
  },
);

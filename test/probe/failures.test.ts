import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { probe } from "../../generator/commands/probe.js";
import { repository, scratch } from "../support/folders.js";
import { startBareServer, makeError, task } from "./bare-server.js";
import { listPassed, listChecks } from "./outcomes.js";

const notes = join(repository, "schemas/notes");
const GET = "com.example/notes.get";
const SAVE = "com.example/notes.save";
const startTask = {
  method: "tools/call",
  params: { name: "café", arguments: { where: { region: " eu" } } },
};

async function runProbe(spoil?, options = {}) {
  const { url, requests } = await startBareServer(spoil);
  const report = await probe({
    inputs: [notes, "tasks"],
    url,
    calls: [startTask],
    ...options,
  });
  return { ...report, requests };
}

const editing =
  (name, edit) =>
  ({ method }, { result }) =>
    method === name && result ? { result: { ...result, ...edit } } : undefined;
const replacing =
  (name, code, answer) =>
  ({ method }, { error }) =>
    method === name && error?.code === code ? answer : undefined;
const raw =
  (name, status, headers, body) =>
  ({ method }, sound, response) => {
    if (method !== name) return undefined;
    response.writeHead(status, headers).end(body(sound));
    return null;
  };
const advertising = (extensions) =>
  editing("server/discover", {
    capabilities: {
      extensions: { "io.modelcontextprotocol/tasks": {}, ...extensions },
    },
  });
const EVENTS = { "Content-Type": "text/event-stream" };

describe("a probe", () => {
  test("finds nothing wrong with a sound server", async () => {
    const report = await runProbe();
    expect(listChecks("failed", report)).toEqual([]);
    expect(listPassed(report)).toEqual(
      expect.arrayContaining([
        "tools/call undeclared",
        `${GET} cache-hints`,
        `${SAVE} undeclared`,
        "com.example/notes meta",
      ]),
    );
  });

  test.each([
    [
      "no resultType",
      editing(GET, { resultType: undefined }),
      `${GET} result-kind: The result has no resultType.`,
    ],
    [
      "an unknown kind",
      editing(GET, { resultType: "later" }),
      `${GET} result-kind: resultType is "later", not "complete" or "com.example/notes.pending".`,
    ],
    [
      "no ttlMs",
      editing(GET, { ttlMs: undefined }),
      `${GET} cache-hints: ttlMs is missing.`,
    ],
    [
      "a wrong cacheScope",
      editing(GET, { cacheScope: "shared" }),
      `${GET} cache-hints: cacheScope is "shared", not "private" or "public".`,
    ],
    [
      "a malformed result",
      editing(GET, { note: undefined }),
      `${GET} result-shape: Not a valid GetNoteResult: it must have the field "note".`,
    ],
    [
      "a task sent to an undeclared client",
      editing("tools/call", task),
      'tools/call undeclared: A "task" result reached a client that did not declare io.modelcontextprotocol/tasks.',
    ],
    [
      "a wrong code for an undeclared client",
      replacing(SAVE, -32021, makeError(-32003)),
      `${SAVE} undeclared: Expected -32021, got error -32003 (No).`,
    ],
    [
      "an undeclared client served",
      replacing(GET, -32021, { result: {} }),
      `${GET} undeclared: Expected -32021, got a result.`,
    ],
    [
      "a -32021 error that does not say what to declare",
      replacing(GET, -32021, makeError(-32021)),
      `${GET} undeclared: Refused with -32021, but data.requiredCapabilities.extensions lacks "com.example/notes".`,
    ],
    [
      "a -32021 error under HTTP 200",
      raw(SAVE, 200, { "Content-Type": "application/json" }, JSON.stringify),
      `${SAVE} undeclared: Refused with -32021, but with HTTP status 200, not 400.`,
    ],
    [
      "a wrong code for bad params",
      replacing(SAVE, -32602, makeError(-32603)),
      `${SAVE} bad-params: Params that are empty got error -32603 (No), not -32602.`,
    ],
    [
      "a bound that is not enforced",
      ({ params }) => (params.id === "" ? { result: {} } : undefined),
      `${GET} bad-params: Params that break "minLength" at /id got a result, not -32602.`,
    ],
    [
      "a crash on valid params",
      ({ method }, { result }) => method === GET && result && makeError(-32603),
      `${GET} answers: Made-up params got error -32603 (No).`,
    ],
    [
      "an extension that is not advertised",
      advertising({}),
      "com.example/notes advertised: It is not in capabilities.extensions, so its other checks were not run.",
    ],
    [
      "wrong settings",
      advertising({ "com.example/notes": { version: 0 } }),
      "com.example/notes settings: Not a valid NotesSettings: /version must be at least 1.",
    ],
    [
      "wrong _meta on a tool",
      editing("tools/list", {
        tools: [{ name: "a", _meta: { "com.example/notes": 1 } }],
      }),
      'com.example/notes meta: On the tool "a". Not a valid NotesToolMeta: it must be object.',
    ],
    [
      "a list that fails",
      ({ method }) => method === "tools/list" && makeError(-32603),
      "com.example/notes meta: tools/list failed. Got error -32603 (No).",
    ],
    [
      "a crash on initialize",
      ({ method }) => method === "initialize" && makeError(-32603),
      "io.modelcontextprotocol/tasks legacy: initialize failed. Got error -32603 (No).",
    ],
    [
      "a header that the manifest does not name",
      ({ method }, { result }) => method === GET && result && makeError(-32020),
      expect.stringMatching(
        /get answers: .* -32020 .* "nameHeader" of com.example\/notes.get in the manifest/,
      ),
    ],
    [
      "an older protocol",
      () => makeError(-32601),
      "server/discover answers: Got error -32601 (No). The server must speak 2026-07-28.",
    ],
    [
      "another request's id",
      () => ({ id: "1", result: {} }),
      expect.stringContaining("lacks the request's id 1"),
    ],
    [
      "a web page",
      raw(
        "server/discover",
        404,
        { "Content-Type": "text/html" },
        () => "<p>\nGone",
      ),
      "server/discover answers: HTTP 404 (text/html) is not a JSON-RPC response: <p> Gone",
    ],
    [
      "a demand for credentials",
      raw("server/discover", 401, {}, () => ""),
      "server/discover answers: HTTP 401. Send credentials with --header.",
    ],
    [
      "a redirect",
      raw("server/discover", 307, { Location: "/other" }, () => ""),
      "server/discover answers: HTTP 307 redirects to /other.",
    ],
    [
      "a stream without a response",
      raw("server/discover", 200, EVENTS, () => ": hello\n\n"),
      "server/discover answers: The event stream ended without a response.",
    ],
  ])("reports %s, and nothing else", async (_, spoil, line) => {
    expect(listChecks("failed", await runProbe(spoil))).toEqual([line]);
  });

  test.each([
    ["never answers", () => null],
    [
      "opens a stream and falls silent",
      (_request, _sound, response) => (
        response.writeHead(200, EVENTS).write(":\n\n"),
        null
      ),
    ],
  ])("gives up on a server that %s", async (_, spoil) => {
    const report = await runProbe(spoil, { timeoutMs: 200 });
    expect(listChecks("failed", report)).toEqual([
      "server/discover answers: No answer came within 0.2 s.",
    ]);
    expect(listChecks("skipped", report)).toHaveLength(2);
  });

  test("reads a response that follows a notification on a stream that stays open", async () => {
    const report = await runProbe(({ method }, sound, response) => {
      if (method !== GET || !sound.result) return undefined;
      const progress = { jsonrpc: "2.0", method: "notifications/progress" };
      response.writeHead(200, EVENTS);
      for (const message of [progress, sound])
        response.write(`data: ${JSON.stringify(message)}\r\n\r\n`);
      return null;
    });
    expect(listPassed(report)).toContain(`${GET} result-shape`);
  });

  test("sends no valid call to a method that is neither cacheable nor named, and says so", async () => {
    const { requests, checks } = await runProbe(undefined, { calls: [] });
    const sent = requests
      .filter(
        ({ method }) =>
          ![
            GET,
            "server/discover",
            "initialize",
            "tools/list",
            "subscriptions/listen",
          ].includes(method),
      )
      .map(({ method, params }) => `${method} ${Object.keys(params)}`);
    expect([...new Set(sent)].sort()).toEqual([
      `${SAVE} _meta`,
      "tasks/cancel _meta",
      "tasks/get _meta",
      "tasks/update _meta",
    ]);
    expect(listChecks("skipped", { checks })).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^tools\/call undeclared: It needs a call/),
        expect.stringMatching(/notes.save answers: It may change something/),
      ]),
    );
  });

  test("sends nothing to a method that empty params could set off", async () => {
    const cwd = scratch({
      "extension.json": {
        id: "com.example/notes",
        schema: "./schema.json",
        methods: { "com.example/notes.purge": { params: "Purge" } },
      },
      "schema.json": {
        $defs: {
          Purge: { type: "object", properties: { days: { type: "integer" } } },
        },
      },
    });
    const { requests, checks } = await runProbe(undefined, {
      cwd,
      inputs: ["."],
      calls: [],
    });
    expect(requests.map(({ method }) => method)).toEqual(["server/discover"]);
    expect(listChecks("skipped", { checks })).toContainEqual(
      expect.stringMatching(/purge bad-params: It needs a valid call/),
    );
  });

  test("does not pass the undeclared check on a call that never draws a task", async () => {
    const report = await runProbe(
      editing("tools/call", { resultType: "complete", content: [] }),
    );
    expect(listChecks("skipped", report)).toContainEqual(
      expect.stringMatching(/^tools\/call undeclared: .* proves nothing/),
    );
  });

  test("sends the headers that the specification asks for, and the user's", async () => {
    const { requests } = await runProbe(undefined, {
      headers: { Authorization: "Bearer test" },
      calls: [startTask, { method: "tasks/get" }],
    });
    const findHeaders = (name) =>
      requests.find(({ method }) => method === name).headers;
    expect(findHeaders("tools/call")).toMatchObject({
      accept: "application/json, text/event-stream",
      authorization: "Bearer test",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": "=?base64?Y2Fmw6k=?=",
      "mcp-param-region": "=?base64?IGV1?=",
    });
    expect(findHeaders("tasks/get")["mcp-name"]).toBe(task.taskId);
  });

  test("fails a crash in a request that only prepares a check", async () => {
    const spoil = ({ method }) => method === "tools/list" && makeError(-32603);
    const report = await runProbe(spoil, { inputs: ["tasks"] });
    expect(listChecks("failed", report)).toEqual([
      "tools/list answers: Got error -32603 (No).",
    ]);
  });

  test.each([-32603, -32601, -32000])(
    "fails error %i for a client that need not declare",
    async (code) => {
      const cwd = scratch({
        "extension.json": {
          id: "com.example/notes",
          schema: join(notes, "schema.json"),
          clientMustDeclare: false,
        },
      });
      const report = await runProbe(replacing(GET, -32021, makeError(code)), {
        inputs: [cwd],
        calls: [],
      });
      expect(listChecks("failed", report)).toContain(
        `${GET} undeclared: A client that need not declare the extension got error ${code} (No).`,
      );
    },
  );

  test("holds a server to what a manifest alone says", async () => {
    const cwd = scratch({
      "extension.json": {
        id: "com.example/notes",
        schema: join(notes, "schema.json"),
        clientMustDeclare: false,
        capabilities: ["resources"],
        settings: { server: "Settings" },
        methods: { [SAVE]: { when: "writable" } },
        patches: [
          {
            op: "add",
            path: "/$defs/Settings",
            value: { properties: { writable: { type: "boolean" } } },
          },
        ],
      },
    });
    const report = await runProbe(undefined, { inputs: [cwd], calls: [] });
    expect(listChecks("failed", report)).toEqual([
      'com.example/notes capabilities: The server must also advertise "resources".',
      `${GET} undeclared: Refused with -32021, though a client need not declare the extension.`,
    ]);
    expect(listChecks("skipped", report)).toContain(
      `${SAVE} answers: The server's "writable" setting is off.`,
    );
  });

  test.each([
    [{ calls: [{ method: "tasks/gett" }] }, 'Did you mean "tasks/get"?'],
    [{ calls: [{ method: GET, params: { id: 7 } }] }, "/id must be string"],
    [{ calls: [{ method: "subscriptions/listen" }] }, "stays open"],
    [{ command: ["node"] }, "needs one server"],
    [{ url: undefined }, "needs one server"],
    [{ url: "localhost:3000" }, "must start with http"],
    [
      { headers: { Authorization: "a\nb" } },
      'The header "Authorization" has a character',
    ],
    [{ timeoutMs: NaN }, "time-out"],
    [{ inputs: ["server-card"] }, "is a document"],
  ])("refuses %j before it sends anything", async (options, message) => {
    const { url, requests } = await startBareServer();
    await expect(
      probe({ inputs: [notes, "tasks"], url, ...options }),
    ).rejects.toThrow(message);
    expect(requests).toEqual([]);
  });
});

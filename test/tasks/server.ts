import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { createFetchHandler, serveHttp } from "#generated/tasks/server.js";
import { durableTasks, taskTool } from "../../kits/tasks/server.js";
import { sqlite } from "./stores.js";

export const TASKS = "io.modelcontextprotocol/tasks";
export const declaring = { elicitation: {}, extensions: { [TASKS]: {} } };
export const text = (text) => ({ content: [{ type: "text", text }] });
export const form = (message) => ({
  message,
  requestedSchema: z.object({ word: z.string() }),
});
export const word = (word) => ({ action: "accept", content: { word } });
export const eventually = (check) =>
  vi.waitFor(check, { timeout: 60_000, interval: 10 });

/** A promise that the test settles. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

/** The config of a tool that may run again. */
export const idempotent = { annotations: { idempotentHint: true } };

export const ask = taskTool("ask", {}, async (_, task) =>
  text((await task.elicit("q", form("?"))).content.word),
);

/** A tool whose runs last until the test ends them, whatever their signals say. */
export function held(config = {}) {
  const runs = [];
  const tool = taskTool("held", config, (_, task) => {
    const { open, opened } = gate();
    runs.push({ ...task, finish: (words) => open(text(words)) });
    return opened;
  });
  const run = (index) =>
    eventually(() => (expect(runs[index]).toBeDefined(), runs[index]));
  return { tool, runs, run };
}

/** Serves tools until the test ends. A request's `x-auth` header stands for what a verifier made of its token. */
export async function serve(
  tools,
  {
    kind = sqlite,
    place,
    port,
    store,
    drainMs,
    plugins = [],
    around = (_, serve) => serve(),
    ...options
  } = {},
) {
  place ??= await kind.emptyPlace();
  const errors = [];
  const contexts = [];
  const requests = [];
  const tasks = durableTasks({
    tools,
    store: store ?? kind.open(place),
    pollIntervalMs: 20,
    ...options,
  });
  const handler = createFetchHandler(
    () => new McpServer({ name: "test", version: "1" }),
    {
      plugins: [tasks, ...plugins],
      onerror: (error, context) => (errors.push(error), contexts.push(context)),
    },
  );
  const fetch = (request) => {
    requests.push(request.headers);
    const auth = request.headers.get("x-auth");
    const extra = auth ? { authInfo: JSON.parse(auth) } : {};
    if (extra.authInfo?.resource)
      extra.authInfo.resource = new URL(extra.authInfo.resource);
    return around(extra.authInfo, () => handler.fetch(request, extra));
  };
  const { url, close } = await serveHttp(
    { ...handler, fetch },
    { port, drainMs },
  );
  onTestFinished(close);
  await handler.ready;
  const count = (method) =>
    requests.filter((headers) => headers.get("mcp-method") === method).length;
  return { url, close, place, errors, contexts, requests, count, ...wire(url) };
}

/** A client with no SDK in it. */
export function wire(url, { capabilities = declaring, auth } = {}) {
  async function rpc(method, params) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": capabilities,
    };
    const name = params.name ?? params.taskId;
    const response = await fetch(url, {
      method: "POST",
      headers: {
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": method,
        ...(name && {
          "mcp-name": `=?base64?${Buffer.from(name).toString("base64")}?=`,
        }),
        ...(auth && { "x-auth": JSON.stringify(auth) }),
      },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method,
        params: { ...params, _meta: { ...params._meta, ..._meta } },
      }),
    });
    const { status, headers } = response;
    if (status === 403)
      return {
        refused: { status, challenge: headers.get("www-authenticate") },
      };
    const { result, error } = await response.json();
    delete result?._meta;
    return result ?? { refused: error };
  }
  const call = (name, args = {}, retry = {}) =>
    rpc("tools/call", { name, arguments: args, ...retry });
  const get = (taskId) => rpc("tasks/get", { taskId });
  return {
    rpc,
    call,
    get,
    start: async (name, args?) => (await call(name, args)).taskId,
    update: (taskId, inputResponses) =>
      rpc("tasks/update", { taskId, inputResponses }),
    cancel: (taskId) => rpc("tasks/cancel", { taskId }),
    /** Polls until the task matches. */
    until: (taskId, expected) =>
      eventually(async () => {
        const task = await get(taskId);
        expect(task).toMatchObject(expected);
        return task;
      }),
  };
}

export async function connect(url, { auth, ...options } = {}) {
  const client = new Client(
    { name: "test", version: "1" },
    {
      versionNegotiation: { mode: "auto" },
      capabilities: { elicitation: {} },
      ...options,
    },
  );
  const headers = auth ? { "x-auth": JSON.stringify(auth) } : {};
  await client.connect(
    new StreamableHTTPClientTransport(url, { requestInit: { headers } }),
  );
  onTestFinished(() => client.close());
  return client;
}

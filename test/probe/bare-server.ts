import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const NOTES = "com.example/notes";
const TASKS = "io.modelcontextprotocol/tasks";
const complete = { resultType: "complete" };
const cached = { ...complete, ttlMs: 0, cacheScope: "private" };
const time = "2026-07-28T12:00:00Z";

export const task = {
  resultType: "task",
  taskId: "t1",
  status: "working",
  createdAt: time,
  lastUpdatedAt: time,
  ttlMs: null,
};

export const makeError = (code, data?) => ({
  error: { code, message: "No", data },
});

const isId = (id) =>
  typeof id === "string" && id.length > 0 && [...id].length <= 64;

/** What a sound server with notes and Tasks answers, written without an SDK so that tests can spoil it. */
function answer({ method, params }) {
  if (method === "initialize") return { result: { capabilities: {} } };
  const declared =
    params._meta["io.modelcontextprotocol/clientCapabilities"].extensions ?? {};
  const needs = method.startsWith("tasks/")
    ? TASKS
    : method.startsWith(NOTES) && NOTES;
  if (needs && !declared[needs]) {
    return makeError(-32021, {
      requiredCapabilities: { extensions: { [needs]: {} } },
    });
  }
  if (method === "server/discover") {
    const extensions = { [NOTES]: { version: 1 }, [TASKS]: {} };
    return {
      result: {
        ...cached,
        supportedVersions: ["2026-07-28"],
        capabilities: { tools: {}, extensions },
      },
    };
  }
  if (method === "tools/list") {
    const where = {
      properties: { region: { type: "string", "x-mcp-header": "Region" } },
    };
    const inputSchema = { type: "object", properties: { where } };
    const tool = {
      name: "café",
      inputSchema,
      _meta: { [NOTES]: { version: 1 } },
    };
    return {
      result: {
        ...cached,
        ...(params.cursor ? { tools: [tool] } : { tools: [], nextCursor: "2" }),
      },
    };
  }
  if (method === "tools/call")
    return { result: declared[TASKS] ? task : { ...complete, content: [] } };
  if (method === "tasks/get" && params.taskId === task.taskId)
    return { result: { ...task, ...complete } };
  if (method === `${NOTES}.get` && isId(params.id))
    return { result: { ...cached, note: null } };
  return makeError(-32602);
}

/** Serves until the test ends. `spoil` may give another answer, or use the HTTP response itself and give null. */
export async function startBareServer(spoil = () => undefined) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { ...(await json(incoming)), headers: incoming.headers };
    requests.push(request);
    const sound = { jsonrpc: "2.0", id: request.id, ...answer(request) };
    const spoilt = spoil(request, sound, response);
    if (spoilt === null) return;
    const body = spoilt ? { jsonrpc: "2.0", id: request.id, ...spoilt } : sound;
    response.writeHead(body.error?.code === -32021 ? 400 : 200, {
      "Content-Type": "application/json",
    });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, requests };
}

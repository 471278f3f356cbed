import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { rpcError } from "#generated/tasks/server.js";
import { taskTool } from "../../kits/tasks/server.js";
import { eventually, form, serve, text, wire } from "./server.js";
import { describeStores } from "./stores.js";

const seed = Number(process.env.SEED ?? 1);
const fail = () => {
  throw new Error("private");
};
const throwing = (object, key) =>
  Object.defineProperty(object, key, { get: fail, enumerable: true });
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

/** Values that break `String`, `JSON.stringify`, `instanceof` or a property read. */
const odd = {
  bare: () => Object.create(null),
  symbol: () => Symbol("odd"),
  bigint: () => 1n,
  nothing: () => undefined,
  null: () => null,
  text: () => "nul \0 lone \ud800",
  function: () => () => {},
  cycle: () => {
    const cycle = {};
    return Object.assign(cycle, { cycle });
  },
  deep: () => nested(3000),
  deeper: () => nested(20_000),
  toString: () => ({ toString: fail }),
  toJSON: () => ({ toJSON: fail }),
  message: () => throwing(new Error(), "message"),
  codedMessage: () => throwing({ code: -32602 }, "message"),
  code: () => throwing(new Error("private"), "code"),
  data: () => throwing({ code: -32602, message: "No" }, "data"),
  revoked: () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    return (revoke(), proxy);
  },
};
const raise = (value) => {
  throw value;
};

/** What a tool may do with such a value. */
const uses = {
  throw: raise,
  errorData: (data) => raise({ code: -32602, message: "No", data }),
  rpcError: (data) => raise(rpcError(7, "No", data)),
  cause: (cause) => raise(new Error("private", { cause })),
  return: (value) => value,
  structured: (value) => ({ structuredContent: { value } }),
  meta: (value) => ({ ...text(""), _meta: { value } }),
  kind: (value) => ({ ...text(""), resultType: value }),
  status: (value, task) => (task.status(value), text("")),
  key: (value, task) => task.elicit(value, form("?")),
  question: (value, task) =>
    task.sample("q", { messages: [], maxTokens: 1, metadata: { value } }),
};

const cases = fc.record({
  value: fc.constantFrom(...Object.keys(odd)),
  use: fc.constantFrom(...Object.keys(uses)),
  place: fc.constantFrom("run", "run", "run", "prepare"),
});

describeStores("whatever a tool throws or returns", (kind) => {
  test("each request gets one answer, and each task runs and ends once", async () => {
    const runs = new Map();
    const act = (place, args, task) =>
      args.place === place ? uses[args.use](odd[args.value](), task) : text("");
    const tool = taskTool(
      "odd",
      {
        inputSchema: z.looseObject({}),
        prepare: (args, call) => act("prepare", args, { status() {}, ...call }),
      },
      (args, task) => {
        runs.set(task.taskId, (runs.get(task.taskId) ?? 0) + 1);
        return act("run", args, task);
      },
    );
    const { url } = await serve([tool], { kind, leaseMs: 1000 });
    const capabilities = { elicitation: {}, sampling: {} };
    const extensions = { "io.modelcontextprotocol/tasks": {} };
    const direct = wire(url, { capabilities });
    const client = wire(url, { capabilities: { ...capabilities, extensions } });

    // `wire` fails unless the body is exactly one JSON-RPC answer.
    async function check(args) {
      const answers = [
        await direct.call("odd", args),
        await client.call("odd", args),
      ];
      const { taskId } = answers[1];
      if (taskId) {
        const task = await eventually(async () => {
          const task = await client.get(taskId);
          expect(task.status).not.toBe("working");
          return task;
        });
        expect(task.taskId).toBe(taskId);
        expect(task.error?.data?.reason).toBeUndefined();
        await client.cancel(taskId);
        if (task.status !== "input_required")
          expect(await client.get(taskId)).toEqual(task);
        expect(runs.get(taskId)).toBe(1);
        answers.push(task);
      }
      expect(JSON.stringify(answers)).not.toContain("private");
    }
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.noBias(cases), { minLength: 10, maxLength: 10 }),
        async (together) => void (await Promise.all(together.map(check))),
      ),
      { seed, numRuns: Number(process.env.RUNS ?? 15), endOnFailure: true },
    );
  });
});

test("whatever stands for a taskId is refused as invalid params", async () => {
  const server = await serve([]);
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {
      extensions: { "io.modelcontextprotocol/tasks": {} },
    },
  };
  const taskIds = fc.oneof(
    fc.constantFrom({ toString: 1 }, [{ toString: 1, valueOf: 1 }], "\ud800"),
    fc.jsonValue(),
  );
  const methods = fc.constantFrom("tasks/get", "tasks/update", "tasks/cancel");
  const names = fc.constantFrom({}, { "mcp-name": "x" });
  await fc.assert(
    fc.asyncProperty(taskIds, methods, names, async (taskId, method, name) => {
      const params = { taskId, inputResponses: {}, _meta };
      const response = await fetch(server.url, {
        method: "POST",
        headers: {
          accept: "application/json, text/event-stream",
          "content-type": "application/json",
          "mcp-protocol-version": "2026-07-28",
          "mcp-method": method,
          ...name,
        },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      });
      expect(response.status).toBeLessThan(500);
      expect([-32602, -32020]).toContain((await response.json()).error.code);
    }),
    { seed },
  );
});

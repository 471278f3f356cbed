import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { withTasks } from "../../kits/tasks/client.js";
import { temporalTasks, workflowTool } from "../../kits/tasks/temporal.js";
import { describeWith } from "../support/availability.js";
import {
  connectToTemporal,
  hasTemporal,
  temporalNeed,
} from "../support/temporal.js";
import {
  connect,
  declaring,
  eventually,
  form,
  gate,
  text,
  wire,
  word,
} from "./server.js";
import { tool, useTemporal } from "./temporal/server.js";

const NOT_FOUND = { refused: { code: -32602 } };
const asking = { status: "input_required" };
const completed = (words) => ({ status: "completed", result: text(words) });
const failed = (error) => ({ status: "failed", error });
const INTERNAL = { code: -32603, message: "Internal error" };
const INTERRUPTED = { code: -32603, data: { reason: "interrupted" } };
const token = (clientId, scopes = []) => ({
  token: "s3cret",
  clientId,
  scopes,
});
const plain = { capabilities: { elicitation: {} } };
const HOUR = 3_600_000;

describe("an invalid option", () => {
  const options = { client: {}, taskQueue: "q", tools: [] };
  const preparing = tool("echo", { prepare: () => 1 });
  test.each([
    ["name of a workflow", () => workflowTool("a", { workflow: () => {} })],
    ["cannot have attempts", () => tool("a", { attempts: 2 })],
    ["needs the taskQueue", () => temporalTasks({ ...options, taskQueue: "" })],
    [
      "echo has prepare",
      () => temporalTasks({ ...options, tools: [preparing] }),
    ],
    [
      "maxPerCaller of temporalTasks",
      () => temporalTasks({ ...options, maxPerCaller: 0 }),
    ],
  ])("is refused at once: %s", (message, make) => {
    expect(make).toThrow(message);
  });
});

describeWith(temporalNeed, hasTemporal, "tasks on Temporal", () => {
  const { temporal, serve, work, newQueue, recorded } = useTemporal({
    durable: true,
  });
  const workflow = (taskId) => temporal().client.workflow.getHandle(taskId);
  const closed = (taskId) =>
    workflow(taskId)
      .result()
      .catch(() => {});

  /** Calls `gated` directly, and waits until its workflow is halfway. */
  async function callGated(url) {
    const leaving = new AbortController();
    const halfway = gate();
    const ending = (await connect(url))
      .callTool(
        { name: "gated" },
        {
          signal: leaving.signal,
          timeout: HOUR,
          onprogress: ({ message }) => message && halfway.open(message),
        },
      )
      .catch((error) => error);
    return {
      taskId: await halfway.opened,
      ending,
      leave: () => leaving.abort(),
    };
  }

  describe("a call", () => {
    test("starts the workflow with parsed arguments, and another instance has its result", async () => {
      const inputSchema = z.object({ n: z.number().default(3) });
      const tools = [tool("echo", { inputSchema })];
      const [one, other] = [await serve(tools), await serve(tools)];
      const auth = token("ann");
      const taskId = await wire(one.url, { auth }).start("echo");
      const { result } = await wire(other.url, { auth }).until(taskId, {
        status: "completed",
      });
      const caller = { clientId: "ann", scopes: [] };
      const expected = { args: { n: 3 }, rest: [], taskId, caller };
      expect(result.structuredContent).toEqual(expected);
      expect(JSON.parse(result.content[0].text)).toEqual(expected);
      const { memo } = await workflow(taskId).describe();
      expect(JSON.stringify(memo)).not.toContain("s3cret");
    });

    test("can take the rounds of prepare on different instances", async () => {
      const prepare = async (_, call) =>
        (await call.elicit("p", form("?"))).content;
      const tools = [tool("echo", { prepare })];
      const secret = "x".repeat(32);
      const [one, other] = [
        await serve(tools, { secret }),
        await serve(tools, { secret }),
      ];
      const { requestState } = await one.call("echo");
      const inputResponses = { p: word("tea") };
      const { taskId } = await other.call(
        "echo",
        {},
        { requestState, inputResponses },
      );
      await one.until(taskId, {
        result: { structuredContent: { rest: [{ word: "tea" }] } },
      });
    });

    test("may use a queue and a memo of its own", async () => {
      const workflowOptions = { taskQueue: "shared", memo: { team: "tea" } };
      const server = await serve([tool("echo", { workflowOptions })], {
        taskQueue: newQueue(),
      });
      const taskId = await server.start("echo");
      await server.until(taskId, { status: "completed" });
      expect((await workflow(taskId).describe()).memo.team).toBe("tea");
    });

    test("goes through the client's codec, memo and all", async () => {
      const flip = async (payloads) =>
        payloads.map((payload) => ({
          ...payload,
          data: payload.data?.map((byte) => ~byte),
        }));
      const dataConverter = { payloadCodecs: [{ encode: flip, decode: flip }] };
      const client = connectToTemporal(temporal().address, { dataConverter });
      onTestFinished(() => client.connection.close());
      const taskQueue = newQueue();
      await work(taskQueue, { dataConverter });
      const server = await serve([tool("ask")], { client, taskQueue });
      const taskId = await server.start("ask");
      await server.until(taskId, asking);
      await server.update(taskId, { q: word("tea") });
      await server.until(taskId, completed("tea"));
    });

    test("is refused past the size limit, whether that is ours or Temporal's", async () => {
      const tooLarge = {
        refused: { code: -32602, data: { reason: "too_large" } },
      };
      const tools = [tool("give", { scopeChallenge: () => undefined })];
      const server = await serve(tools);
      const call = (to, length) =>
        to.call("give", { value: text("x".repeat(length)) });
      const { taskId } = await call(server, 1_570_000);
      await server.until(taskId, { status: "completed" });
      expect(await call(server, 1_580_000)).toMatchObject(tooLarge);
      const lax = await serve([tool("give")], { maxBytes: 4_000_000 });
      expect(await call(lax, 2_200_000)).toMatchObject(tooLarge);
    });

    test("is refused while its caller has too many tasks, and leaves the others room", async () => {
      const { url } = await serve([tool("stubborn")], { maxPerCaller: 2 });
      const [ann, bob] = ["busy", "idle"].map((id) =>
        wire(url, { auth: token(id) }),
      );
      const calls = await Promise.all([1, 2].map(() => ann.call("stubborn")));
      const prefix = calls[0].taskId.slice(0, -36);
      await eventually(async () => {
        const query = `WorkflowId STARTS_WITH "${prefix}"`;
        expect((await temporal().client.workflow.count(query)).count).toBe(2);
      });
      expect(await ann.call("stubborn")).toMatchObject({
        refused: { data: { reason: "limit", limit: 2 } },
      });
      expect(await bob.call("stubborn")).toMatchObject({ status: "working" });
      await ann.cancel(calls[0].taskId);
      await eventually(async () =>
        expect(await ann.start("stubborn")).toBeDefined(),
      );
    });
  });

  describe("a task", () => {
    test("is for its owner alone, with the scopes that its arguments need", async () => {
      const scopeChallenge = ({ request, authInfo }) => {
        const { scope } = request.params.arguments;
        return authInfo.scopes.includes(scope)
          ? undefined
          : { scopes: [scope] };
      };
      const { url } = await serve([tool("ask", { scopeChallenge })]);
      const ann = wire(url, { auth: token("ann", ["tea"]) });
      const taskId = await ann.start("ask", { scope: "tea" });
      await ann.until(taskId, asking);
      for (const [auth, expected] of [
        [token("bob", ["tea"]), NOT_FOUND],
        [token("ann"), { refused: { status: 403 } }],
      ]) {
        const other = wire(url, { auth });
        expect(await other.get(taskId)).toMatchObject(expected);
        expect(await other.update(taskId, { q: word("no") })).toMatchObject(
          expected,
        );
        expect(await other.cancel(taskId)).toMatchObject(expected);
      }
      expect(await ann.get(taskId)).toMatchObject(asking);
    });

    test("is never another workflow of the namespace, nor another server's task", async () => {
      const server = await serve([tool("stubborn")]);
      const neighbour = await serve([tool("stubborn")], {
        taskQueue: newQueue(),
      });
      const theirs = await neighbour.start("stubborn");
      const lookalike = theirs.slice(0, -36) + crypto.randomUUID();
      for (const workflowId of ["payroll", lookalike])
        await temporal().client.workflow.start("stubborn", {
          workflowId,
          taskQueue: "shared",
        });
      for (const taskId of ["payroll", lookalike, theirs]) {
        expect(await server.get(taskId)).toMatchObject(NOT_FOUND);
        expect(await server.cancel(taskId)).toMatchObject(NOT_FOUND);
        const { raw } = await workflow(taskId).describe();
        expect(raw.workflowExtendedInfo.cancelRequested).toBeFalsy();
      }
      expect(await server.get("x".repeat(2000))).toMatchObject(NOT_FOUND);
    });

    test("stays cancelled while its workflow cleans up and returns a result", async () => {
      const server = await serve([tool("stubborn")]);
      const taskId = await server.start("stubborn");
      await server.until(taskId, { statusMessage: "Waiting" });
      await server.cancel(taskId);
      expect(await server.get(taskId)).toMatchObject({ status: "cancelled" });
      expect(await workflow(taskId).result()).toEqual(text("done anyway"));
      expect(recorded(taskId)).toEqual(["cleaned up"]);
      expect(await server.get(taskId)).toMatchObject({ status: "cancelled" });
    });

    test("keeps its result through a late cancellation, and the removal of its tool", async () => {
      const server = await serve([tool("give")]);
      const taskId = await server.start("give", { value: text("tea") });
      const task = await server.until(taskId, completed("tea"));
      await server.cancel(taskId);
      expect(await (await serve([])).get(taskId)).toEqual(task);
    });

    test("ends its workflow when it expires", async () => {
      const server = await serve([tool("stubborn", { ttlMs: 1000 })]);
      const taskId = await server.start("stubborn");
      await closed(taskId);
      expect((await workflow(taskId).describe()).status.name).toBe("TIMED_OUT");
      expect(await server.get(taskId)).toMatchObject(NOT_FOUND);
    });

    test("promises no more than the namespace's retention once it has ended", async () => {
      const ttlMs = Number.MAX_SAFE_INTEGER;
      const server = await serve([tool("ask", { ttlMs })]);
      const taskId = await server.start("ask");
      await server.until(taskId, { ...asking, ttlMs });
      await server.update(taskId, { q: word("tea") });
      const task = await server.until(taskId, completed("tea"));
      const expiry = Date.parse(task.createdAt) + task.ttlMs;
      expect(expiry).toBe(Date.parse(task.lastUpdatedAt) + 24 * HOUR);
    });

    test("cuts a status that would not fit in a memo", async () => {
      const server = await serve([tool("longStatus")]);
      await server.until(await server.start("longStatus"), {
        statusMessage: "x".repeat(4096),
      });
    });

    test("is read from the memos of version 1, and not from later ones", async () => {
      const { taskId, memo, task } = JSON.parse(
        readFileSync(
          new URL("fixtures/temporal-1.json", import.meta.url),
          "utf8",
        ),
      );
      const { taskQueue } = memo.mcpTask;
      const server = await serve([], { taskQueue });
      const { client } = temporal();
      const handle = await client.workflow.start("idle", {
        workflowId: taskId,
        taskQueue: "shared",
        memo,
      });
      expect(await server.until(taskId, asking)).toMatchObject(task);

      await handle.terminate();
      memo.mcpTaskState.version = 2;
      await client.workflow.start("idle", {
        workflowId: taskId,
        taskQueue: "shared",
        memo,
      });
      expect(await server.get(taskId)).toEqual({ refused: INTERNAL });
      expect(server.errors).toEqual([expect.stringContaining("later release")]);
    });
  });

  describe("a failure", () => {
    test.each([
      ["rpcError", { code: 7, message: "No tea", data: { left: 0 } }],
      ["timeout", INTERRUPTED],
    ])("by %s reaches the client", async (how, error) => {
      const server = await serve([tool("fail")]);
      await server.until(await server.start("fail", { how }), failed(error));
      expect(server.errors).toEqual([]);
    });

    test.each([
      ["fail", { how: "activity" }, "The password is tea"],
      ["give", { value: "no result" }, "invalid result"],
      [
        "give",
        { value: { structuredContent: { n: "1" } } },
        "does not fit the outputSchema: n",
      ],
      ["askInChild", {}, "no tool call started this workflow"],
      ["askWithSchema", { kind: "date" }, "has no JSON Schema"],
    ])(
      "of %s with %j goes only to onerror, and only once",
      async (name, args, message) => {
        const server = await serve([
          tool(name, { outputSchema: z.object({ n: z.number() }) }),
        ]);
        const taskId = await server.start(name, args);
        await server.until(taskId, { status: "failed" });
        expect((await server.get(taskId)).error).toEqual(INTERNAL);
        expect(server.errors).toEqual([expect.stringContaining(message)]);
      },
    );

    test("is an interruption if an operator terminates the workflow, or its worker shuts down", async () => {
      const taskQueue = newQueue();
      const stop = await work(taskQueue);
      const server = await serve([tool("fail"), tool("stubborn")], {
        taskQueue,
      });
      const terminated = await server.start("stubborn");
      await workflow(terminated).terminate();
      expect(await server.get(terminated)).toMatchObject(failed(INTERRUPTED));

      const taskId = await server.start("fail", { how: "shutdown" });
      await eventually(() => expect(recorded(taskId)).toEqual(["hanging"]));
      await stop();
      await work(taskQueue);
      await server.until(taskId, failed(INTERRUPTED));
    });

    test("that Temporal retries for ever is reported", async () => {
      const workflowOptions = { workflowTaskTimeout: 1000 };
      const server = await serve([tool("misspelt", { workflowOptions })]);
      const taskId = await server.start("misspelt");
      await eventually(async () => {
        expect(await server.get(taskId)).toMatchObject({ status: "working" });
        expect(server.errors).toEqual([
          expect.stringContaining("misspelt is stuck"),
        ]);
      });
      await workflow(taskId).terminate();
    });
  });

  describe("a question", () => {
    test("gets a new key each time, and a late answer goes to none", async () => {
      const server = await serve([tool("ask")]);
      const taskId = await server.start("ask", { times: 2 });
      await server.until(taskId, { ...asking, statusMessage: "Asking" });
      await server.update(taskId, { q: word("one"), "q-2": word("early") });
      const { inputRequests } = await server.until(taskId, asking);
      expect(Object.keys(inputRequests)).toEqual(["q-2"]);
      await server.update(taskId, {
        q: word("late"),
        "q-2": { action: "decline" },
      });
      await server.until(taskId, completed("one,decline"));
    });

    test("appears with the others that are asked together, and is answered apart", async () => {
      const server = await serve([tool("askTogether")]);
      const taskId = await server.start("askTogether");
      const keys = async () =>
        Object.keys((await server.until(taskId, asking)).inputRequests);
      expect(await keys()).toEqual(["a", "b"]);
      await server.update(taskId, { b: word("two") });
      await eventually(async () => expect(await keys()).toEqual(["a"]));
      await server.update(taskId, { a: word("one") });
      await server.until(taskId, completed("one,two"));
    });

    test("is withdrawn when its scope is cancelled", async () => {
      const server = await serve([tool("askInHaste")]);
      const { inputRequests } = await server.until(
        await server.start("askInHaste"),
        {
          inputRequests: { "q-2": { params: { message: "Slow" } } },
        },
      );
      expect(Object.keys(inputRequests)).toEqual(["q-2"]);
    });

    test("has a new key in a run that continues as new", async () => {
      const taskQueue = newQueue();
      await work(taskQueue);
      const server = await serve([tool("askAcrossRuns")], { taskQueue });
      const taskId = await server.start("askAcrossRuns");
      await server.until(taskId, asking);
      await server.update(taskId, { q: word("one") });
      await eventually(async () =>
        expect((await workflow(taskId).describe()).taskQueue).toMatch(/-next$/),
      );
      expect(await server.get(taskId)).toMatchObject({ status: "working" });
      await work(`${taskQueue}-next`);
      const { inputRequests } = await server.until(taskId, asking);
      const [key, ...others] = Object.keys(inputRequests);
      expect([key, ...others]).toEqual([expect.stringMatching(/^q-/)]);
      await server.update(taskId, { [key]: word("two") });
      await server.until(taskId, completed("one,two"));
    });

    test("has the form that the SDK makes of its schema", async () => {
      const server = await serve([tool("askWithSchema")]);
      const start = (kind) => server.start("askWithSchema", { kind });
      const { inputRequests } = await server.until(
        await start("email"),
        asking,
      );
      expect(inputRequests.q.params.requestedSchema.properties).toEqual({
        field: { type: "string", format: "email" },
      });
      await server.until(await start("nested"), failed(INTERNAL));
      expect(server.errors).toEqual([
        expect.stringContaining("flat primitive properties"),
      ]);
    });

    test("may be given as it is on the wire, but must be valid", async () => {
      const { url, errors } = await serve([tool("askRaw")]);
      const capabilities = { ...declaring, elicitation: { form: {}, url: {} } };
      const client = wire(url, { capabilities });
      const params = {
        mode: "url",
        message: "Sign in",
        url: "https://example.com/",
      };
      const taskId = await client.start("askRaw", { params });
      await client.until(taskId, { inputRequests: { q: { params } } });
      await client.update(taskId, { q: { action: "accept" } });
      await client.until(taskId, {
        result: { structuredContent: { action: "accept" } },
      });

      for (const params of [
        { message: 1 },
        { message: "", requestedSchema: "form" },
        { message: "x".repeat(200_000) },
      ])
        await client.until(
          await client.start("askRaw", { params }),
          failed(INTERNAL),
        );
      expect(errors).toEqual([
        expect.stringContaining('input request "q"'),
        expect.stringContaining('input request "q"'),
        expect.stringContaining("open questions are longer"),
      ]);
    });

    test("fails the task with an answer that does not fit its form, and refuses one that is too large", async () => {
      const server = await serve([tool("ask")]);
      const taskId = await server.start("ask");
      await server.until(taskId, asking);
      expect(
        await server.update(taskId, { q: word("x".repeat(2_000_000)) }),
      ).toMatchObject({
        refused: { data: { reason: "too_large" } },
      });
      await server.update(taskId, { q: word(1) });
      const message = expect.stringContaining(
        '"q" does not fit its form: word',
      );
      await server.until(taskId, failed({ code: -32602, message }));
    });

    test("throws -32021 in the workflow if the client has not declared elicitation", async () => {
      const { url } = await serve([tool("ask"), tool("askOrGoOn")]);
      const client = wire(url, {
        capabilities: { extensions: declaring.extensions },
      });
      const data = { requiredCapabilities: { elicitation: {} } };
      await client.until(
        await client.start("ask"),
        failed({ code: -32021, data }),
      );
      await client.until(
        await client.start("askOrGoOn"),
        completed("went on after -32021"),
      );
    });
  });

  describe("with no worker up", () => {
    test("a task is made, read, answered and cancelled", async () => {
      const taskQueue = newQueue();
      const server = await serve([tool("ask")], { taskQueue });
      const [kept, dropped] = [
        await server.start("ask"),
        await server.start("ask"),
      ];
      await server.cancel(dropped);
      expect(await server.get(dropped)).toMatchObject({ status: "cancelled" });
      expect(await server.get(kept)).toMatchObject({ status: "working" });

      const stop = await work(taskQueue);
      await server.until(kept, asking);
      await stop();
      expect(await server.get(kept)).toMatchObject(asking);
      await server.update(kept, { q: word("first") });
      expect(await server.get(kept)).toMatchObject({ status: "working" });
      await server.update(kept, { q: word("second") });

      await work(taskQueue);
      await server.until(kept, completed("first"));
      expect(recorded(kept)).toEqual(["acted"]);
      await closed(dropped);
      expect(recorded(dropped)).toEqual([]);
    });

    test("a task that has waited for long is reported", async () => {
      const server = await serve([tool("echo")], { taskQueue: "misspelt" });
      const taskId = await server.start("echo");
      vi.setSystemTime(Date.now() + 15_000);
      onTestFinished(() => void vi.useRealTimers());
      await server.get(taskId);
      expect(server.errors).toEqual([
        "The workflow echo waits for a worker on the task queue misspelt.",
      ]);
    });
  });

  describe("a client", () => {
    test("that subscribes hears each change, and never polls", async () => {
      const { url } = await serve([tool("ask")], { pollIntervalMs: HOUR });
      const statuses = [];
      const result = await withTasks(await connect(url), {
        onInput: () => word("tea"),
      }).callTool(
        { name: "ask" },
        { onStatus: ({ status }) => statuses.push(status) },
      );
      expect(result).toMatchObject(text("tea"));
      expect(statuses).toEqual(
        expect.arrayContaining(["input_required", "completed"]),
      );
    });

    test.each(["auto", "legacy"])(
      "that knows nothing of Tasks gets its result, with one effect (%s)",
      async (mode) => {
        const { url } = await serve([tool("ask")]);
        const client = await connect(url, { versionNegotiation: { mode } });
        client.setRequestHandler("elicitation/create", ({ params }) =>
          word(params.message),
        );
        const before = recorded().length;
        const result = await client.callTool({
          name: "ask",
          arguments: { times: 2 },
        });
        expect(result).toMatchObject(text("0,1"));
        expect(recorded().slice(before)).toEqual(["acted"]);
      },
    );

    test("resumes a direct run on another instance", async () => {
      const [one, other] = [
        await serve([tool("ask")]),
        await serve([tool("ask")]),
      ];
      const args = { times: 1 };
      const { requestState } = await wire(one.url, plain).call("ask", args);
      await one.close();
      const retry = { requestState, inputResponses: { q: word("tea") } };
      const stranger = wire(other.url, { ...plain, auth: token("bob") });
      expect(await stranger.call("ask", args, retry)).toMatchObject(NOT_FOUND);
      expect(
        await wire(other.url, plain).call("ask", args, retry),
      ).toMatchObject(text("tea"));
    });

    test.each([0, 50])(
      "whose server stops after %i ms does not have its direct run cancelled",
      async (drainMs) => {
        const server = await serve([tool("gated")], { drainMs });
        const { taskId, ending } = await callGated(server.url);
        await server.close();
        expect(await ending).toMatchObject(INTERRUPTED);
        // A cancellation would be sent within this time.
        await sleep(750);
        await workflow(taskId).signal("go");
        await closed(taskId);
        expect(recorded(taskId)).toEqual(["charged", "shipped"]);
      },
    );

    test("that leaves a direct run cancels its workflow", async () => {
      const { url } = await serve([tool("stubborn")]);
      const leaving = new AbortController();
      const before = recorded().length;
      const call = (await connect(url)).callTool(
        { name: "stubborn" },
        {
          signal: leaving.signal,
          onprogress: ({ message }) => message === "Waiting" && leaving.abort(),
        },
      );
      await expect(call).rejects.toThrow();
      await eventually(() =>
        expect(recorded().slice(before)).toEqual(["cleaned up"]),
      );
    });
  });

  describe("while Temporal is away", () => {
    const readiness = async ({ url }) =>
      (await fetch(new URL("/readyz", url))).status;
    const UNAVAILABLE = {
      refused: {
        code: -32603,
        message: expect.stringContaining(
          "Temporal, which runs this server's tasks, is unavailable",
        ),
        data: { reason: "unavailable" },
      },
    };

    test("or lacks the namespace, the server is not ready, and says why", async () => {
      const client = connectToTemporal(temporal().address, {
        namespace: "misspelt",
      });
      onTestFinished(() => client.connection.close());
      const server = await serve([tool("echo")], { client });
      expect(await readiness(server)).toBe(503);
      expect(await server.call("echo")).toMatchObject(UNAVAILABLE);
      expect(server.errors).toEqual([expect.stringContaining("misspelt")]);
    });

    test("a workflow whose start was not acknowledged is cancelled", async () => {
      let taskId;
      const loseReply = async (input, next) => {
        await next(input);
        taskId = input.options.workflowId;
        throw Object.assign(new Error("Connection dropped"), { code: 14 });
      };
      const interceptors = { workflow: [{ startWithDetails: loseReply }] };
      const client = connectToTemporal(temporal().address, { interceptors });
      onTestFinished(() => client.connection.close());
      const server = await serve([tool("idle")], { client });
      expect(await server.call("idle")).toMatchObject(UNAVAILABLE);
      await server.until(taskId, { status: "cancelled" });
    });

    test("requests get a clear error, and afterwards a waiting call goes on and an abandoned one is cancelled", async () => {
      const server = await serve([tool("ask")]);
      expect(await readiness(server)).toBe(200);
      const abandoned = await callGated((await serve([tool("gated")])).url);
      const [asked, outage] = [gate(), gate()];
      let taskId;
      const call = withTasks(await connect(server.url), {
        onInput: () => (asked.open(), outage.opened.then(() => word("tea"))),
      }).callTool(
        { name: "ask" },
        { onStatus: (task) => (taskId = task.taskId) },
      );
      await asked.opened;
      await temporal().crash();
      outage.open();
      abandoned.leave();

      const late = await serve([tool("ask")]);
      const answers = await Promise.all([
        readiness(server),
        readiness(late),
        late.call("ask"),
        server.get(taskId),
      ]);
      expect(answers).toMatchObject([503, 503, UNAVAILABLE, UNAVAILABLE]);
      expect(server.errors).toEqual([
        expect.stringContaining("Temporal is unavailable"),
      ]);

      // The first try to cancel the abandoned run fails no later than this request.
      await late.get(taskId);
      await temporal().start();
      expect(await call).toMatchObject(text("tea"));
      expect(recorded(taskId)).toEqual(["acted"]);
      expect(await readiness(late)).toBe(200);
      await closed(abandoned.taskId);
      expect((await workflow(abandoned.taskId).describe()).status.name).toBe(
        "CANCELLED",
      );
    });
  });
});

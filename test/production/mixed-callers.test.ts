// Several callers mix every way of calling at once, under a rule that refuses and one that redacts.
import { ResourceTemplate } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { notesListen } from "#generated/notes/client.js";
import { notesPlugin } from "#generated/notes/server.js";
import {
  tasksCall,
  tasksClient,
  tasksListen,
} from "#generated/tasks/client.js";
import { uiPlugin } from "#generated/ui/server.js";
import { invalidParams } from "#runtime/sdk/server.js";
import { withTasks } from "../../kits/tasks/client.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import { connectLegacy } from "../legacy/peers.js";
import { notesOptions } from "../runtime/samples.js";
import { connect, serve, text } from "../runtime/wire.js";
import { eventually } from "../tasks/server.js";

const CALLERS = ["boss", "ann", "bob"];
const isBoss = ({ caller }) => caller.clientId === "boss";
const inputSchema = z.object({ who: z.string() });

/** Only the boss may fire anyone, read what is under /hr, or see a salary. Each hears only their own note. */
async function serveCompany() {
  const fired = [];
  const fire = ({ who }) => (fired.push(who), text("SECRET dismissal"));
  const salary = ({ who }) => text(`${who} earns SECRET`);
  const refusing = notesPlugin({
    ...notesOptions,
    around: {
      "tools/call": ({ name }, context, next) =>
        name.startsWith("fire") && !isBoss(context)
          ? Promise.reject(invalidParams("Refused"))
          : next(),
      "resources/read": ({ uri }, context, next) =>
        uri.startsWith("doc://files/hr/") && !isBoss(context)
          ? Promise.reject(invalidParams("Refused"))
          : next(),
    },
    decorate: { toolResult: (result) => result },
    subscriptions: {
      accept: ({ noteIds }, { caller }) => ({
        noteIds: noteIds.filter((id) => id === caller.clientId),
      }),
      matches: ({ params }, { noteIds }) => noteIds.includes(params.note.id),
    },
  });
  const redacting = uiPlugin({
    decorate: {
      toolResult: (result, name, context) =>
        name.startsWith("salary") && !isBoss(context)
          ? text(result.content[0].text.replace("SECRET", "enough"))
          : result,
    },
  });
  const tools = [
    taskTool("fire_task", { inputSchema }, fire),
    taskTool("salary_task", { inputSchema }, salary),
    taskTool("salary_asking_task", { inputSchema }, async (args, task) => {
      await task.elicit("sure", {
        message: "Sure?",
        requestedSchema: z.object({}),
      });
      return salary(args);
    }),
  ];
  const server = await serve("http", {
    plugins: [
      refusing,
      durableTasks({
        tools,
        store: sqliteStore(":memory:"),
        pollIntervalMs: 20,
      }),
      redacting,
    ],
    legacySessions: true,
    register(server) {
      server.registerTool("fire", { inputSchema }, fire);
      server.registerTool("salary", { inputSchema }, salary);
      const files = new ResourceTemplate("doc://files/{+path}", {});
      server.registerResource("files", files, {}, ({ href }, { path }) => ({
        contents: [
          { uri: href, text: decodeURI(path) === "hr/pay" ? "SECRET" : "menu" },
        ],
      }));
    },
  });
  return { ...server, fired, publish: refusing.publish };
}

/** One caller's clients. `heard` gives all that has come on their wires. */
async function connectAs(server, name) {
  const headers = { "x-caller": name };
  const accept = () => ({ action: "accept", content: {} });
  const modern = await connect(server.dial(headers), {
    capabilities: { elicitation: {} },
  });
  modern.client.setRequestHandler("elicitation/create", accept);
  const legacy = await Promise.all(
    ["1.x", "2.6"].map((sdk) =>
      connectLegacy(sdk, server, { headers, answer: () => ({}) }),
    ),
  );
  await notesListen(modern.client, { noteIds: CALLERS });
  const { client } = modern;
  const tasks = tasksClient(client);

  /** Starts a task, and collects its result with a function of the test's. */
  const asTask = (collect) => async (params) => {
    const started = await tasksCall(client, "tools/call", params);
    if (started.resultType !== "task") return started;
    const { taskId } = started;
    server.taskIds.push(taskId);
    if (params.name.includes("asking"))
      await eventually(async () => {
        expect((await tasks.get({ taskId })).status).toBe("input_required");
        await tasks.update({ taskId, inputResponses: { sure: accept() } });
      });
    return collect(taskId);
  };
  const calls = {
    direct: (params) => client.callTool(params),
    "SDK 1.x": (params) => legacy[0].client.callTool(params),
    "legacy 2.6": (params) => legacy[1].client.callTool(params),
    kit: (params) => withTasks(client, { onInput: accept }).callTool(params),
    polled: asTask((taskId) =>
      eventually(async () => {
        const { result } = await tasks.get({ taskId });
        expect(result).toBeDefined();
        return result;
      }),
    ),
    subscribed: asTask(async (taskId) => {
      for await (const { params } of await tasksListen(client, {
        taskIds: [taskId],
      }))
        if (params.result) return params.result;
    }),
  };
  const peers = [modern, ...legacy];
  return {
    calls,
    tasks,
    readers: peers.map((peer) => (uri) => peer.client.readResource({ uri })),
    heard: () => JSON.stringify(peers.map(({ received }) => received)),
  };
}

const step = fc.record({
  who: fc.constantFrom(...CALLERS),
  way: fc.constantFrom(
    "direct",
    "SDK 1.x",
    "legacy 2.6",
    "kit",
    "polled",
    "subscribed",
  ),
  name: fc.constantFrom(
    "fire",
    "fire_task",
    "salary",
    "salary_task",
    "salary_asking_task",
  ),
  reader: fc.nat(2),
  uri: fc.constantFrom(
    "doc://files/hr/pay",
    "DOC://files/hr/pay",
    "doc://files/public/../hr/pay",
    "doc://files/%68r/pay",
  ),
});

test("nothing forbidden arrives, and all that is allowed does", async () => {
  const server = { ...(await serveCompany()), taskIds: [] };
  const peers = {};
  for (const name of CALLERS) peers[name] = await connectAs(server, name);
  const steps = fc.sample(step, { seed: 25, numRuns: 120 });
  const outcome = (call) =>
    call.then(
      ({ content, contents }) => (content ?? contents)[0].text,
      ({ message }) => message.replace(/^MCP error -32602: /, ""),
    );

  const play = async ({ who, way, name, reader, uri }) => {
    const { calls, readers, tasks } = peers[who];
    const [allowed, isFiring] = [who === "boss", name.startsWith("fire")];
    server.publish("changed", { note: { id: who, text: `for ${who} alone` } });
    expect(await outcome(calls[way]({ name, arguments: { who } }))).toBe(
      isFiring
        ? allowed
          ? "SECRET dismissal"
          : "Refused"
        : `${who} earns ${allowed ? "SECRET" : "enough"}`,
    );
    expect(await outcome(readers[reader](uri))).toBe(
      allowed ? "SECRET" : "Refused",
    );
    // Whoever's task this is, asking for it must give nothing away.
    await tasks
      .get({ taskId: server.taskIds.at(-1) ?? "none" })
      .catch(() => {});
  };
  const queue = steps.values();
  await Promise.all(
    Array.from({ length: 8 }, async () => {
      for (const each of queue) await play(each);
    }),
  );

  const firings = steps.filter(
    ({ who, name }) => who === "boss" && name.startsWith("fire"),
  );
  expect(server.fired).toEqual(firings.map(() => "boss"));
  for (const name of CALLERS) {
    const heard = peers[name].heard();
    expect(heard.includes("SECRET")).toBe(name === "boss");
    expect(new Set(heard.match(/\w+(?= alone| earns)/g))).toEqual(
      new Set([name]),
    );
  }
  expect(server.logged).toEqual([]);
});

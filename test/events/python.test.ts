import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { EventsClientExtension } from "@modelcontextprotocol/client/ext/events";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { EventsExtension } from "@modelcontextprotocol/server/ext/events";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { serveHttp } from "#runtime/sdk/server.js";
import { generate } from "../../generator/commands/generate.js";
import { startServerProcess } from "../support/servers.js";
import { scratch } from "../support/folders.js";
import {
  describePython,
  findPythonTool,
  runPython,
} from "../support/python.js";

const INFO = { name: "test", version: "1" };
const name = "build.finished";

const server = `
from bindings.events import types
from bindings.events.server import EventsExtension, ExtendedServer, NotFoundError

EVENT = types.EventOccurrence(event_id="e1", name="${name}", timestamp="2026-08-01T10:00:00Z", data={})

class Events(EventsExtension):
    async def list(self, params, context):
        described = types.EventDescriptor(name="${name}", delivery=["poll", "push"], input_schema={}, payload_schema={})
        return types.ListEventsResult(events=[described])

    async def poll(self, params, context):
        return types.PollEventsResult(events=[EVENT], cursor="1")

    async def stream(self, params, context):
        await self.notify_active(types.EventsActiveNotificationParams(heartbeat_ms=30000), context)
        await self.notify_event(EVENT, context)

    async def subscribe(self, params, context):
        raise NotFoundError()

    async def unsubscribe(self, params, context):
        raise NotFoundError()

ExtendedServer("events", extensions=[Events()]).run("streamable-http", host="127.0.0.1", port=0)
`;

const client = `
import sys
import anyio
from mcp import Client
from bindings.events.client import EventsClient, EventsClientExtension, NotFoundError

async def main():
    async with Client(sys.argv[1], extensions=[EventsClientExtension()]) as client:
        events = EventsClient(client)
        [described] = (await events.list()).events
        print(described.name)
        print((await events.poll(name=described.name, cursor="0")).events[0].event_id)
        async with events.stream_stream(name=described.name, cursor="0") as stream:
            async for received in stream:
                if received.method == "notifications/events/event":
                    print(received.params.event_id)
                    break
        try:
            await events.poll(name="nothing")
        except NotFoundError:
            print("not found")

anyio.run(main)
`;

describePython("the Python bindings of Events", () => {
  const cwd = scratch({ "server.py": server, "client.py": client });
  beforeAll(() =>
    generate({
      cwd,
      inputs: ["events"],
      out: "bindings",
      language: "python",
      format: false,
    }),
  );

  test("call the TypeScript SDK's server", async () => {
    const events = new EventsExtension();
    events.registerEvent(name, {
      payloadSchema: z.object({}),
      check: (_, __, cursor) => ({
        events: cursor === "0" ? [{ eventId: "e1", data: {} }] : [],
        cursor: "1",
      }),
    });
    const { url, close } = await serveHttp(
      createMcpHandler(() => new McpServer(INFO, { extensions: [events] })),
    );
    onTestFinished(close);
    expect(await runPython(["client.py", url.href], { cwd })).toMatchObject({
      status: 0,
      stdout: `${name}\ne1\ne1\nnot found\n`,
    });
  });

  test("serve the TypeScript SDK's client", async () => {
    const { url, stop } = await startServerProcess(
      [findPythonTool("python"), "server.py"],
      { cwd },
    );
    const events = new EventsClientExtension();
    const client = new Client(INFO, {
      versionNegotiation: { mode: "auto" },
      extensions: [events],
    });
    onTestFinished(() => client.close().then(stop));
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    for (const delivery of ["poll", "push"]) {
      const subscription = await events.subscribe({ name, delivery });
      const { value } = await subscription[Symbol.asyncIterator]().next();
      expect(value).toMatchObject({ eventId: "e1" });
      await subscription.cancel();
    }
  });
});

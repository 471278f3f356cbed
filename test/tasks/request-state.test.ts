import { createRequestStateCodec } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import { start } from "../runtime/wire.js";
import { ask, form, text, word } from "./server.js";

const prepared = taskTool(
  "prepared",
  { prepare: (_, call) => call.elicit("q", form("?")) },
  (_, task) => text(task.prepared.content.word),
);

test.each(["auto", "legacy"])(
  "task tools can ask on a server that verifies its own request states (%s)",
  async (mode) => {
    const { verify } = createRequestStateCodec({ key: "k".repeat(32) });
    const tools = [ask, prepared];
    const { client } = await start(
      "http",
      {
        plugins: [durableTasks({ tools, store: sqliteStore(":memory:") })],
        server: { requestState: { verify } },
        register: (server) => server.registerTool("own", {}, () => text("ran")),
        legacySessions: true,
      },
      { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
    );
    client.setRequestHandler("elicitation/create", () => word("yes"));
    for (const { name } of tools)
      expect(await client.callTool({ name })).toMatchObject(text("yes"));
    for (const name of ["own", "prepared"])
      await expect(
        client.callTool({ name, requestState: "forged" }),
      ).rejects.toThrow("Invalid or expired requestState");
  },
);

import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import PgBoss from "pg-boss";
import { expect, test } from "vitest";
import { z } from "zod";
import { withTasks } from "../../kits/tasks/client.js";
import { savedTaskFiles } from "../../kits/tasks/saved-files.js";
import { taskTool } from "../../kits/tasks/server.js";
import { scratch } from "../support/folders.js";
import { connect, serve, text, wire, word } from "./server.js";
import { describeStores } from "./stores.js";

// Users hold data like this, so these files never change. A new format gets a folder of its own.
const folder = join(import.meta.dirname, "fixtures/format-1");
const id = (n) => `00000000-0000-4000-8000-00000000000${n}`;
const auth = {
  clientId: "app",
  scopes: [],
  extra: { sub: "ann", iss: "https://auth.example.com" },
};
const question = {
  message: "Word?",
  requestedSchema: { type: "object", properties: { word: { type: "string" } } },
};

const recite = taskTool(
  "recite",
  { inputSchema: z.object({ n: z.number() }) },
  async ({ n }, { elicit, prepared, caller }) => {
    const first = await elicit("first", question);
    const second = await elicit("second", question);
    return text(
      `${n} ${prepared} ${caller.subject} ${first.content.word} ${second.content.word}`,
    );
  },
);

describeStores("format 1", (kind) => {
  async function restored() {
    const place = await kind.emptyPlace();
    await kind.restore(place, folder);
    return serve([recite], { kind, place });
  }
  const resuming = async (url, saved?) =>
    withTasks(await connect(url, { auth }), {
      onInput: () => word("new"),
      saved,
    });

  test("shows its tasks as they were left, to their owner alone", async () => {
    const server = await restored();
    const { get } = wire(server.url, { auth });
    expect(await get(id(2))).toEqual({
      resultType: "complete",
      taskId: id(2),
      status: "input_required",
      statusMessage: "Asking",
      createdAt: "2026-12-25T12:00:00.000Z",
      lastUpdatedAt: "2026-12-25T12:00:01.000Z",
      ttlMs: 3_153_600_000_000,
      pollIntervalMs: 20,
      inputRequests: {
        second: { method: "elicitation/create", params: question },
      },
    });
    expect(await Promise.all([4, 5, 6].map(id).map(get))).toMatchObject([
      { status: "completed", result: text("done") },
      { status: "failed", error: { code: 7, message: "No" } },
      { status: "cancelled" },
    ]);
    expect((await server.get(id(2))).refused.code).toBe(-32602);
  });

  test("runs a queued, a waiting and a crashed task to their ends", async () => {
    const { url, errors } = await restored();
    const { resume } = await resuming(url);
    const results = [1, 2, 3].map((n) =>
      resume({ taskId: id(n), tool: "recite" }),
    );
    expect(await Promise.all(results)).toMatchObject([
      text("1 prepared ann new new"),
      text("2 prepared ann stored new"),
      text("3 prepared ann stored new"),
    ]);
    expect(errors).toEqual([]);
  });

  test("resumes a saved id by its key, and then removes the file", async () => {
    const files = scratch();
    cpSync(join(folder, "saved"), files, { recursive: true });
    const tasks = await resuming((await restored()).url, savedTaskFiles(files));
    expect(
      await tasks.callTool({ name: "recite" }, { key: "nightly" }),
    ).toMatchObject(text("2 prepared ann stored new"));
    expect(readdirSync(files)).toEqual([]);
  });
});

test("pg-boss still makes version 24 of its tables, which format 1 holds", () => {
  expect(PgBoss.getConstructionPlans("mcp_tasks")).toContain(
    "mcp_tasks.version(version) VALUES ('24')",
  );
});

import { join } from "node:path";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { notesInMemory } from "../../examples/notes/server.js";
import { withSkills } from "../../kits/skills/client.js";
import { skillsFolder } from "../../kits/skills/server.js";
import {
  durableTasks,
  sqliteStore,
  taskTool,
} from "../../kits/tasks/server.js";
import {
  APP_MIME_TYPE,
  apps,
  appTool,
  rendersApps,
} from "../../kits/ui/server.js";
import { text } from "../runtime/wire.js";
import { repository } from "../support/folders.js";
import { CONNECTIONS, connectLegacy, serveOver } from "./peers.js";

const NOTES = "com.example/notes";
const TASKS = "io.modelcontextprotocol/tasks";
const UI = "io.modelcontextprotocol/ui";
const declaring = (extensions) => ({ capabilities: { extensions } });
const NAMES_REVISION = expect.stringContaining("needs revision 2026-07-28");

const brew = taskTool("brew", {}, async (_, task) => {
  task.status("Brewing");
  const { content } = await task.elicit("milk", {
    message: "With milk?",
    requestedSchema: z.object({ milk: z.boolean() }),
  });
  return text(content.milk ? "White tea" : "Black tea");
});
const onlyAsTask = taskTool("slow", { requiresTasks: true }, () => text(""));

describe.each(
  ["1.x", "2.x"].flatMap((sdk) => CONNECTIONS.map((each) => [sdk, each])),
)("a default client of SDK %s, over %s", (sdk, connection) => {
  const lasts = connection !== "stateless HTTP";
  const start = async (plugin, options = {}) =>
    connectLegacy(
      sdk,
      await serveOver(connection, { plugins: [plugin] }),
      options,
    );

  test("calls a custom extension, and is told what needs the newer revision", async () => {
    const { client, ask } = await start(
      notesInMemory(),
      declaring({ [NOTES]: {} }),
    );
    expect(client.getServerCapabilities().extensions).toEqual({
      [NOTES]: { version: 1 },
    });
    const note = { id: "a", text: "Oats" };
    expect(await ask(`${NOTES}.save`, { note })).toEqual({ created: true });
    expect(await ask(`${NOTES}.get`, { id: "a" })).toEqual({ note });

    await ask(`${NOTES}.save`, { note: { ...note, tags: ["draft"] } });
    expect((await ask(`${NOTES}.get`, { id: "a" })).error).toEqual({
      code: -32022,
      message: NAMES_REVISION,
      data: { supported: ["2026-07-28"], requested: "2025-11-25" },
    });
    const notifications = { noteIds: ["a"] };
    if (sdk === "1.x")
      expect(
        (await ask("subscriptions/listen", { notifications })).error,
      ).toEqual({ code: -32601, message: NAMES_REVISION });
  });

  test(`${lasts ? "must" : "need not"} declare the extension`, async () => {
    const { ask } = await start(notesInMemory());
    expect(await ask(`${NOTES}.get`, { id: "a" })).toMatchObject(
      lasts
        ? { error: { code: -32021, message: /in initialize$/ } }
        : { note: null },
    );
  });

  test("lists and reads skills", async () => {
    const { client, ask } = await start(
      skillsFolder(join(repository, "examples/skills")),
    );
    const listed = await ask("skills/list");
    expect(listed).toEqual({ skills: [expect.anything()] });
    const [{ uri }] = listed.skills;
    const { contents } = await client.readResource({ uri });
    expect(contents[0].text).toContain("name: release-notes");
    if (sdk === "1.x") return;
    expect(await new SkillsClient(client).list()).toMatchObject(listed);
    const [skill] = await withSkills(client, { server: "test" }).list();
    await skill.approve(() => true);
    expect(JSON.stringify(await skill.load())).toContain("release-notes");
  });

  test("finds a tool's page", async () => {
    const page = { uri: "ui://test/page", html: "<p>Hello" };
    const show = appTool("show", { page }, (_, context) =>
      text(rendersApps(context)),
    );
    const { client } = await start(
      apps({ tools: [show] }),
      declaring({ [UI]: { mimeTypes: [APP_MIME_TYPE] } }),
    );
    expect((await client.listTools()).tools[0]._meta).toEqual({
      ui: { resourceUri: page.uri },
      "ui/resourceUri": page.uri,
    });
    const { contents } = await client.readResource({ uri: page.uri });
    expect(contents[0].text).toBe(page.html);
    expect(await client.callTool({ name: "show" })).toEqual(text(lasts));
  });

  test("runs a task tool directly, even if it declares Tasks", async () => {
    const store = sqliteStore(":memory:");
    const { client, ask, received } = await start(
      durableTasks({ tools: [brew, onlyAsTask], store }),
      { ...declaring({ [TASKS]: {} }), answer: () => ({ milk: true }) },
    );
    expect(client.getServerCapabilities().extensions).toBeUndefined();
    const _meta = { progressToken: "p" };
    expect(await ask("tools/call", { name: "brew", _meta })).toEqual(
      lasts
        ? text("White tea")
        : {
            content: [
              { type: "text", text: expect.stringContaining("legacySessions") },
            ],
            isError: true,
          },
    );
    expect(
      received
        .filter(({ method }) => method === "notifications/progress")
        .map(({ params }) => `${params.progress} ${params.message}`),
    ).toEqual(["1 Brewing"]);
    expect([
      (await ask("tools/call", { name: "slow" })).error,
      (await ask("tasks/get", { taskId: "t" })).error,
    ]).toMatchObject([
      { code: -32021, message: NAMES_REVISION },
      { code: -32601, message: NAMES_REVISION },
    ]);
  });
});

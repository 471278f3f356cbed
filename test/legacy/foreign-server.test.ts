import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { Server as OldServer } from "@modelcontextprotocol/sdk/server/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { WebStandardStreamableHTTPServerTransport as OldHttpTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { loadSkills } from "@modelcontextprotocol/server/ext/skills/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import {
  notesClient,
  notesDeclaration,
  notesListen,
  notesSupport,
} from "#generated/notes/client.js";
import { notesExtension } from "#generated/notes/methods.js";
import { tasksClient, tasksSupport } from "#generated/tasks/client.js";
import { createDeclaration } from "#runtime/client/declaration.js";
import { bindMethods } from "#runtime/client/methods.js";
import { createFetchHandler, serveHttp } from "#runtime/sdk/server.js";
import { withSkills } from "../../kits/skills/client.js";
import { INFO } from "../runtime/wire.js";
import { repository } from "../support/folders.js";
import { connectLegacy } from "./peers.js";

const NOTES = "com.example/notes";

async function listening(handler) {
  const { url, close } = await serveHttp(handler);
  onTestFinished(close);
  return url;
}

describe.each(["memory", "HTTP"])("a server of SDK 1.x, over %s", (over) => {
  async function connected(capabilities, extensions) {
    const server = new OldServer(INFO, { capabilities });
    server.setRequestHandler(
      z.object({
        method: z.literal(`${NOTES}.get`),
        params: z.object({ id: z.string() }),
      }),
      ({ params: { id } }) => ({ note: id === "bad" ? 1 : { id, text: "" } }),
    );
    let [near, far] = InMemoryTransport.createLinkedPair();
    if (over === "HTTP") {
      far = new OldHttpTransport({ sessionIdGenerator: () => "one" });
      const fetch = (request) => far.handleRequest(request);
      const close = () => far.close();
      near = new StreamableHTTPClientTransport(
        await listening({ fetch, close }),
      );
    }
    await server.connect(far);
    const client = new Client(INFO, { extensions });
    await client.connect(near);
    onTestFinished(() => client.close());
    return { client, declared: server.getClientCapabilities() };
  }

  test("is called by the generated client, which puts the envelope back", async () => {
    const extensions = {
      [NOTES]: { version: 1 },
      "io.modelcontextprotocol/tasks": {},
    };
    const { client, declared } = await connected({ extensions }, [
      notesDeclaration(),
    ]);
    expect(declared.extensions).toEqual({ [NOTES]: {} });
    expect(notesSupport(client)).toEqual({ version: 1 });
    expect(await notesClient(client).get({ id: "a" })).toEqual({
      resultType: "complete",
      ttlMs: 0,
      cacheScope: "private",
      note: { id: "a", text: "" },
    });
    await expect(notesClient(client).get({ id: "bad" })).rejects.toMatchObject({
      reason: "malformed",
    });

    expect(tasksSupport(client)).toBeUndefined();
    for (const call of [
      () => tasksClient(client).get({ taskId: "t" }),
      () => notesListen(client, { noteIds: [] }),
    ]) {
      await expect(call()).rejects.toMatchObject({
        reason: "unsupported",
        message: expect.stringContaining("needs revision 2026-07-28"),
      });
    }
  });

  test("negotiates an experimental extension there", async () => {
    const extension = { ...notesExtension, legacy: "experimental" };
    const { client, declared } = await connected(
      { experimental: { [NOTES]: { version: 1 } } },
      [createDeclaration(extension, {})],
    );
    expect(declared.experimental).toEqual({ [NOTES]: {} });
    const { note } = await bindMethods({ extension, client }).get({ id: "a" });
    expect(note.id).toBe("a");
    expect(notesSupport(client)).toBeUndefined();
  });
});

test("the SDK's own Skills serve `withSkills`, alike under either handler", async () => {
  const skills = await loadSkills(join(repository, "examples/skills"));
  const factory = () => new McpServer(INFO, { extensions: [skills] });
  const seen = [];
  for (const handler of [
    createMcpHandler(factory),
    createFetchHandler(factory, { plugins: [] }),
    createFetchHandler(factory, { plugins: [], legacySessions: true }),
  ]) {
    const url = await listening(handler);
    const { client, ask } = await connectLegacy("2.x", { url });
    expect(await withSkills(client, { server: "a" }).list()).toHaveLength(1);
    seen.push([client.getServerCapabilities(), await ask("skills/list")]);
  }
  expect(seen.slice(1)).toEqual([seen[0], seen[0]]);
});

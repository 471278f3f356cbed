import { notesClient } from "#generated/notes/client.js";
import { tasksCall, tasksClient } from "#generated/tasks/client.js";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { serveEverything } from "../../examples/everything/server.js";
import { probe } from "../../generator/commands/probe.js";
import { connectWithClientCredentials } from "../../kits/authorization/client-credentials.js";
import {
  discoverServerCards,
  resolveRemote,
} from "../../kits/server-card/client.js";
import { withSkills } from "../../kits/skills/client.js";
import { withTasks } from "../../kits/tasks/client.js";
import { repository, scratch } from "../support/folders.js";
import { listening, startAuthorizationServer } from "./authorization-server.js";

const { issuer, sign, close: stopIssuer } = await startAuthorizationServer();
// A token's audience has the port in it, so that is chosen before the server starts.
const { port, origin, close: freePort } = await listening();
await freePort();
const server = await serveEverything({
  issuer,
  port,
  database: join(scratch(), "tasks.db"),
});

const { cards } = await discoverServerCards(origin);
const { url } = await resolveRemote(cards[0]);
const connect = (clientId: string) =>
  connectWithClientCredentials(url, {
    info: { name: clientId, version: "1" },
    issuer,
    clientId,
    clientSecret: `${clientId}-secret`,
  });
const clients = await Promise.all(["alice", "alice", "bob"].map(connect));
const [alice, aliceAgain, bob] = clients;

afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await Promise.all([server.close(), stopIssuer()]);
});

describe("the example with every extension", () => {
  it("is found by its card, and serves each extension to a client with a token", async () => {
    expect(
      Object.keys(alice.getServerCapabilities().extensions)
        .map((id) => id.split("/")[1])
        .sort(),
    ).toEqual([
      "enterprise-managed-authorization",
      "notes",
      "oauth-client-credentials",
      "skills",
      "tasks",
      "ui",
    ]);
    expect(
      await notesClient(alice).save({ note: { id: "a", text: "b" } }),
    ).toMatchObject({ created: true });
    expect(
      (
        await withTasks(alice).callTool({
          name: "slow_compute",
          arguments: { seconds: 1 },
        })
      ).content[0].text,
    ).toBe("Finished work.");
    expect(
      (await alice.callTool({ name: "show_sales", arguments: {} })).content[0]
        .type,
    ).toBe("text");
    const [skill] = await withSkills(alice, { server: "everything" }).list();
    expect((await skill.load()).body).toContain("# Release notes");
  });

  it("shows a task to its caller under any token, and to no other client", async () => {
    const { taskId } = await tasksCall(alice, "tools/call", {
      name: "slow_compute",
      arguments: { seconds: 600 },
    });
    const getError = (id: string) =>
      tasksClient(bob)
        .get({ taskId: id })
        .catch(({ code, message }) => [code, message.replace(id, "")]);

    expect(await getError(taskId)).toEqual(await getError("no-such-task"));
    await expect(tasksClient(bob).cancel({ taskId })).rejects.toMatchObject({
      code: -32602,
    });
    expect(await tasksClient(aliceAgain).get({ taskId })).toMatchObject({
      status: "working",
    });
  });

  it("passes the probe", async () => {
    const { checks } = await probe({
      inputs: [
        join(repository, "schemas/notes"),
        "tasks",
        "ui",
        "skills",
        "oauth-client-credentials",
      ],
      url: url.href,
      headers: { authorization: `Bearer ${await sign({ aud: url.href })}` },
    });
    expect(checks.filter(({ outcome }) => outcome === "failed")).toEqual([]);
    expect(
      checks.filter(({ outcome }) => outcome === "passed").length,
    ).toBeGreaterThan(20);
  });
});

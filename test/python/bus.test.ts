import { cpSync } from "node:fs";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { notesClient, notesListen } from "#generated/notes/client.js";
import { postgresBus } from "#generated/notes/server.js";
import { generate } from "../../generator/commands/generate.js";
import { connect } from "../runtime/wire.js";
import { describeWith } from "../support/availability.js";
import { repository, scratch } from "../support/folders.js";
import {
  createDatabaseSource,
  hasPostgres,
  openBreakableLink,
  query,
} from "../support/postgres.js";
import { findPythonTool, NEEDS_PYTHON } from "../support/python.js";
import { startServerProcess } from "../support/servers.js";

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** What TypeScript's plugin puts on a bus. */
const changed = (text) => ({
  kind: "extension_notification",
  version: 1,
  extension: "com.example/notes",
  method: "notifications/com.example/notes.changed",
  params: { note: { id: "a", text } },
});

describeWith(
  `PostgreSQL, and ${NEEDS_PYTHON.what}`,
  hasPostgres && NEEDS_PYTHON.isAvailable,
  "a Python instance on one bus with a TypeScript one",
  () => {
    const cwd = scratch();
    const databases = createDatabaseSource();
    afterAll(databases.removeAll);
    beforeAll(async () => {
      const inputs = [join(repository, "schemas/notes")];
      const output = { out: "bindings", language: "python", format: false };
      await generate({ cwd, inputs, ...output });
      cpSync(join(import.meta.dirname, "programs"), cwd, { recursive: true });
      const example = join(repository, "examples/notes/server.py");
      cpSync(example, join(cwd, "server.py"));
    });

    /** Python makes the tables, and reaches them through a link that can break. */
    async function startPair(outageSeconds) {
      const url = await databases.create();
      const link = await openBreakableLink(url);
      onTestFinished(link.close);
      const python = await startServerProcess(
        [findPythonTool("python"), "bus_server.py", link.url, outageSeconds],
        { cwd },
      );
      onTestFinished(python.stop);
      const bus = await postgresBus(pg, {
        connectionString: url,
        onerror() {},
      });
      onTestFinished(bus.close);
      const onBus = [];
      bus.subscribe(
        (event) => onBus.push(event),
        () => onBus.push("missed"),
      );
      const { client, received } = await connect(
        new StreamableHTTPClientTransport(new URL(python.url)),
      );
      const heard = [];
      const listen = async () => {
        const subscription = await notesListen(client, { noteIds: ["a"] });
        void (async () => {
          for await (const { params } of subscription)
            heard.push(params.note.text);
        })().catch(({ cause }) => heard.push(cause?.message));
      };
      await listen();
      const save = (text) =>
        notesClient(client).save({ note: { id: "a", text } });
      const isReady = async () =>
        (await client.callTool({ name: "is_ready" })).structuredContent.result;
      return {
        url,
        link,
        python,
        bus,
        client,
        received,
        onBus,
        heard,
        listen,
        save,
        isReady,
      };
    }

    test("hears and is heard, catches up after a cut, and leaves without a loss", async () => {
      const {
        url,
        link,
        python,
        bus,
        client,
        received,
        onBus,
        heard,
        save,
        isReady,
      } = await startPair("60");
      await save("py \0 ☕");
      await soon(() => expect(onBus).toEqual([changed("py \0 ☕")]));
      bus.publish(changed("ts \0 ☕"));
      await soon(() => expect(heard).toEqual(["py \0 ☕", "ts \0 ☕"]));

      await client.listen({ toolsListChanged: true });
      bus.publish({ kind: "tools_list_changed" });
      await client.callTool({ name: "touch" });
      await soon(() => {
        expect(onBus).toContainEqual({
          kind: "resource_updated",
          uri: "doc://a",
        });
        expect(received.map(({ method }) => method)).toContain(
          "notifications/tools/list_changed",
        );
      });

      link.cut();
      await soon(async () => expect(await isReady()).toBe(false));
      bus.publish(changed("during"));
      await soon(() => expect(onBus.at(-1)).toEqual(changed("during")));
      await save("held");
      link.mend();
      await soon(() => expect(heard.slice(2)).toEqual(["during", "held"]));

      await save("last");
      await python.stop();
      await soon(() => expect(onBus.at(-1)).toEqual(changed("last")));
      expect(onBus).not.toContain("missed");
      expect(
        await query(url, "SELECT FROM mcp_bus.bus_instances"),
      ).toHaveLength(1);
    });

    test("ends subscriptions at a newer event, and after a silent outage on both instances", async () => {
      const { link, bus, received, onBus, heard, listen, save, isReady } =
        await startPair("4");
      bus.publish({ ...changed("newer"), version: 2 });
      await soon(() => expect(heard).toEqual(["Internal error"]));

      await listen();
      link.silence();
      await save("lost");
      await soon(() => expect(heard[1]).toContain("may have missed"));
      link.mend();
      await soon(() => expect(onBus).toContain("missed"));
      await soon(async () => expect(await isReady()).toBe(true));
      await listen();
      await save("after");
      await soon(() => expect(heard.at(-1)).toBe("after"));
      expect(JSON.stringify([onBus, received])).not.toContain('"lost"');
    });
  },
);

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import pg from "pg";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { notesClient, notesListen } from "#generated/notes/client.js";
import { postgresBus } from "#generated/notes/server.js";
import { describeWith } from "../support/availability.js";
import { repository } from "../support/folders.js";
import {
  openBreakableLink,
  canStartCluster,
  findFreePort,
  hasPostgres,
  createDatabaseSource,
  query,
  startCluster,
} from "../support/postgres.js";
import { bundleProgram } from "../support/processes.js";
import { connect } from "./wire.js";

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** A bus behind a link that can break. `heard` holds each event's text, and "missed" for each loss. */
async function instance(url, options = {}) {
  const link = await openBreakableLink(url);
  onTestFinished(link.close);
  const logged = [];
  const bus = await postgresBus(pg, {
    connectionString: link.url,
    onerror: ({ message }) => logged.push(message),
    ...options,
  });
  onTestFinished(bus.close);
  const heard = [];
  bus.subscribe(
    ({ text }) => heard.push(text),
    () => heard.push("missed"),
  );
  const say = (text) => bus.publish({ kind: "test", text });
  const hears = (...texts) => soon(() => expect(heard).toEqual(texts));
  const untilReady = (ready) =>
    soon(async () => expect(await bus.isReady()).toBe(ready));
  return { bus, link, heard, logged, say, hears, untilReady };
}

describeWith("PostgreSQL", hasPostgres, "the PostgreSQL bus", () => {
  const databases = createDatabaseSource();
  afterAll(databases.removeAll);

  async function pair(first = {}, second = first) {
    const url = await databases.create();
    const [a, b] = await Promise.all([
      instance(url, first),
      instance(url, second),
    ]);
    return { url, a, b };
  }

  test.each([true, false])(
    "carries events of any size and any characters, with listen: %s",
    async (listen) => {
      const { a, b } = await pair({ listen });
      const texts = [
        "",
        "\0 \ud800 😀 ' \" \\ $1 $$ \n \u2028",
        ...Array.from({ length: 20 }, (_, n) => `${n}`.padEnd(9000, "é")),
        "x".repeat(5 * 2 ** 20),
        "last",
      ];
      texts.forEach(a.say);
      for (const { heard } of [a, b]) {
        await soon(() => expect(heard.at(-1)).toBe("last"));
        expect(heard).toEqual(texts);
      }
    },
  );

  test("gives every instance the same order, with each event once, while connections break", async () => {
    const { a, b } = await pair();
    const numbers = Array.from({ length: 300 }, (_, n) => n);
    for (const n of numbers) {
      a.say(`a${n}`);
      b.say(`b${n}`);
      await new Promise((resolve) => setTimeout(resolve, n % 3));
      if (n % 37 > 0) continue;
      const { link } = n % 2 ? a : b;
      link.cut();
      link.mend();
    }
    await soon(() =>
      expect([a.heard.length, b.heard.length]).toEqual([600, 600]),
    );
    expect(a.heard).toEqual(b.heard);
    for (const name of "ab")
      expect(a.heard.filter((text) => text.startsWith(name))).toEqual(
        numbers.map((n) => name + n),
      );
  });

  test("writes a batch once when the answer to its first try is lost", async () => {
    let losses = 1;
    class Pool extends pg.Pool {
      async query(text, values) {
        const result = await super.query(text, values);
        if (text.includes("pg_notify") && losses-- > 0) throw new Error("Lost");
        return result;
      }
    }
    const url = await databases.create();
    const b = await instance(url);
    const options = { connectionString: url, onerror() {} };
    const bus = await postgresBus({ ...pg, Pool }, options);
    bus.publish({ kind: "test", text: "once" });
    await b.hears("once");
    bus.publish({ kind: "test", text: "next" });
    await bus.close();
    await b.hears("once", "next");
  });

  test("is unready while it is cut off, and then catches up in both directions", async () => {
    const { a, b } = await pair();
    a.link.cut();
    expect(await a.bus.isReady()).toBe(false);
    a.say("from a");
    b.say("from b");
    await b.hears("from b");
    a.link.mend();
    for (const each of [a, b]) await each.hears("from b", "from a");
    await a.untilReady(true);
    expect(a.logged).toEqual([expect.stringContaining("keeps trying")]);
  });

  test.each(["cut", "silence"])(
    "tells the listeners of every instance once an outage (%s) has lasted too long",
    async (outage) => {
      const { a, b } = await pair({ outageMs: 1000 }, { outageMs: 6000 });
      a.link[outage]();
      a.say("lost");
      for (const { heard } of [a, b])
        await soon(() => expect(heard[0]).toBe("missed"));
      expect(await a.bus.isReady()).toBe(false);
      a.link.mend();
      await a.untilReady(true);
      b.say("later");
      await soon(() => expect(a.heard).toContain("later"));
    },
  );

  test("tells of the events that it had no room for, before any later one", async () => {
    const { a, b } = await pair();
    a.link.cut();
    for (let n = 0; n < 32; n++) a.say("x".repeat(2 ** 20));
    a.say("no room");
    a.link.mend();
    for (const { heard } of [a, b])
      await soon(() => expect(heard[0]).toBe("missed"));
    expect(a.logged.join()).toContain("were waiting to be written");
  });

  test.each([
    ["pruned", "DELETE FROM mcp_bus.bus_batches"],
    [
      "lost in a failover",
      `UPDATE mcp_bus.bus_head SET position = 0, id = gen_random_uuid();
       DELETE FROM mcp_bus.bus_batches`,
    ],
  ])("tells of events that were %s before it read them", async (_, loss) => {
    const { url, a, b } = await pair();
    a.link.cut();
    b.say("lost");
    await b.hears("lost");
    await query(url, loss);
    a.link.mend();
    await a.hears("missed");
    await b.untilReady(true);
    b.say("later");
    await a.hears("missed", "later");
  });

  test("keeps a batch for a limited time, and a limited number of bytes", async () => {
    const { url, a } = await pair({ outageMs: 6000 });
    const kept = async () =>
      (await query(url, "SELECT events FROM mcp_bus.bus_batches")).map(
        ({ events }) => JSON.parse(events)[0].text,
      );
    a.say("first");
    await a.hears("first");
    await query(
      url,
      "UPDATE mcp_bus.bus_head SET position = position + 2 ^ 28",
    );
    a.say("second");
    await soon(async () => expect(await kept()).toEqual(["second"]));
    await query(url, "UPDATE mcp_bus.bus_batches SET expires = now()");
    await soon(async () => expect(await kept()).toEqual([]));
  });

  test("writes what is waiting when it closes, and leaves no trace", async () => {
    const { url, a, b } = await pair();
    a.say("last");
    await a.bus.close();
    await b.hears("last");
    expect(await query(url, "SELECT FROM mcp_bus.bus_instances")).toHaveLength(
      1,
    );
    expect(a.logged).toEqual([]);
    expect(() => a.say("late")).toThrow("The bus is closed.");
  });

  test("the others learn of an instance that closed with events unwritten", async () => {
    const { url, a, b } = await pair({}, { outageMs: 6000 });
    a.link.silence();
    a.say("lost");
    await a.bus.close();
    expect(a.logged.join()).toContain("closed while cut off");
    await query(
      url,
      "UPDATE mcp_bus.bus_instances SET expires = now() WHERE expires > now() + interval '6 s'",
    );
    await b.hears("missed");
  });

  test("a NOTIFY neither forges an event nor disturbs an instance", async () => {
    const { url, a } = await pair();
    const forged = JSON.stringify({ kind: "test", text: "forged" });
    for (const payload of [forged, `[${forged}]`, "text", "null", ""])
      await query(url, "SELECT pg_notify('mcp_bus.bus', $1)", [payload]);
    a.say("real");
    await a.hears("real");
    expect(a.logged).toEqual([]);
  });

  test("a listener that throws spares the others", async () => {
    const { a } = await pair();
    a.bus.subscribe(() => {
      throw new Error("Broken");
    });
    ["one", "two"].forEach(a.say);
    await a.hears("one", "two");
    expect(a.logged).toEqual(["Broken", "Broken"]);
  });

  test("opens version 1 of its tables, and refuses a later one by name", async () => {
    const url = await databases.create();
    const fixture = join(
      repository,
      "test/compatibility/fixtures/bus-tables.sql",
    );
    await query(url, readFileSync(fixture, "utf8"));
    const a = await instance(url);
    a.say("new");
    await a.hears("new");
    await query(url, "UPDATE mcp_bus.bus_head SET version = 2");
    await expect(postgresBus(pg, url)).rejects.toThrow(
      "Its tables have version 2, and this release reads version 1.",
    );
  });

  test("carries `publish` between two processes of the example", async () => {
    const env = { ...process.env, DATABASE_URL: await databases.create() };
    const start = async () => {
      const child = spawn(
        process.execPath,
        bundleProgram(join(repository, "examples/instances/server.ts")),
        { env, stdio: ["ignore", "pipe", "inherit"] },
      );
      onTestFinished(() => void child.kill("SIGKILL"));
      const [url] = await once(child.stdout, "data");
      const { client } = await connect(
        new StreamableHTTPClientTransport(new URL(String(url))),
      );
      const heard = await notesListen(client, { noteIds: ["a", "b"] });
      const notes = notesClient(client);
      return { child, notes, heard: heard[Symbol.asyncIterator]() };
    };
    const both = await Promise.all([start(), start()]);
    for (const [index, id] of ["a", "b"].entries()) {
      const note = { id, text: "x".repeat(9000) };
      await both[index].notes.save({ note: { ...note, id: "unheard" } });
      await both[index].notes.save({ note });
      for (const { heard } of both)
        expect((await heard.next()).value.params.note).toEqual(note);
    }
    both[0].child.kill("SIGTERM");
    expect(await once(both[0].child, "exit")).toEqual([0, null]);
  });
});

describeWith("PostgreSQL's programs", canStartCluster, "the bus", () => {
  test("loses nothing when PostgreSQL crashes and starts again", async () => {
    const cluster = await startCluster();
    onTestFinished(cluster.stop);
    const [a, b] = [await instance(cluster.url), await instance(cluster.url)];
    a.say("before");
    await b.hears("before");
    await cluster.crash();
    expect(await b.bus.isReady()).toBe(false);
    a.say("during");
    await cluster.start();
    await b.untilReady(true);
    a.say("after");
    for (const each of [a, b]) await each.hears("before", "during", "after");
  });
});

test.each([
  [{}, /Cannot open the bus in the PostgreSQL schema mcp_bus: .*ECONNREFUSED/],
  [{ schema: 'a"b' }, "must be at most 50 lower-case letters"],
  [{ outageMs: Infinity }, "outageMs must be a whole number"],
])("the bus says why it cannot open with %o", async (options, message) => {
  const connectionString = `postgres://127.0.0.1:${await findFreePort()}/absent`;
  await expect(
    postgresBus(pg, { connectionString, ...options }),
  ).rejects.toThrow(message);
});

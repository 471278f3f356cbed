import { ProtocolError } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import {
  invalidParams,
  notesPlugin,
  notImplemented,
} from "#generated/notes/server.js";
import {
  ARCHIVE,
  archiveHandlers,
  load,
  notesOptions,
  READER,
} from "./samples.js";
import { INTERNAL, STAMP, start, TRANSPORTS } from "./wire.js";

const { archivePlugin, archiveMeta, lockedError, fullError } =
  await load("archive/server");
const NOTES = { "com.example/notes": {} };
const DECLARED = { [ARCHIVE]: READER };

describe.each(TRANSPORTS)("a plugin's methods over %s", (transport) => {
  const notes = (handlers = {}) =>
    start(transport, {
      plugins: [
        notesPlugin({
          ...notesOptions,
          handlers: { ...notesOptions.handlers, ...handlers },
        }),
      ],
    });
  const archive = (handlers = {}, options = {}) =>
    start(transport, {
      plugins: [
        archivePlugin({
          handlers: { ...archiveHandlers, ...handlers },
          ...options,
        }),
      ],
    });

  test.each(
    [
      [
        "fills in the kind and the cache hints",
        "get",
        { note: null },
        { note: null, ttlMs: 0, cacheScope: "private" },
      ],
      [
        "keeps a handler's cache hints",
        "get",
        { note: null, ttlMs: 9, cacheScope: "public" },
      ],
      [
        "removes hints from a method that is not cacheable",
        "save",
        { created: true, ttlMs: 9, cacheScope: "public" },
        { created: true },
      ],
      [
        "sends an extension's kind, without hints",
        "get",
        { resultType: "com.example/notes.pending", noteId: "a", ttlMs: 1 },
        { resultType: "com.example/notes.pending", noteId: "a" },
      ],
      [
        "judges a result as its JSON",
        "get",
        {
          note: { id: "a", text: new Date(0), tags: undefined },
          ttlMs: undefined,
        },
        {
          note: { id: "a", text: "1970-01-01T00:00:00.000Z" },
          ttlMs: 0,
          cacheScope: "private",
        },
      ],
    ].map(([name, member, reply, sent = reply]) => [name, member, reply, sent]),
  )("%s", async (_, member, reply, sent) => {
    const { ask } = await notes({ [member]: () => reply });
    const params =
      member === "get" ? { id: "a" } : { note: { id: "a", text: "" } };
    expect(await ask(`com.example/notes.${member}`, params, NOTES)).toEqual({
      resultType: "complete",
      ...sent,
      ...STAMP,
    });
  });

  test.each([
    ["stats", {}, { count: 2, ttlMs: 0, cacheScope: "private" }],
    ["open", { name: "a" }, { ttlMs: 5 }],
    ["label", { name: "a", colour: "red" }, {}],
    ["rebuild", {}, {}],
  ])(
    "serves %s, which only the manifest declares, with a closed result",
    async (name, params, result) => {
      const { ask } = await archive();
      const withMeta = { ...params, _meta: { progressToken: 1 } };
      expect(await ask(`${ARCHIVE}.${name}`, withMeta, DECLARED)).toEqual({
        resultType: "complete",
        ...result,
        ...STAMP,
      });
    },
  );

  test("takes optional params whole, or not at all", async () => {
    const find = vi.fn(() => ({ count: 0 }));
    const { ask } = await archive({ find });
    const answer = (params) => ask(`${ARCHIVE}.find`, params, DECLARED);
    await answer({});
    await answer({ name: "a" });
    expect((await answer({ other: 1 })).error.code).toBe(-32602);
    expect(find.mock.calls.map(([params]) => params)).toEqual([
      undefined,
      { name: "a" },
    ]);
  });

  test.each([
    { ttlMs: -1 },
    { ttlMs: NaN },
    { cacheScope: "shared" },
    { _meta: 1 },
  ])(
    "holds back %o, which the result's own schema says nothing of",
    async (fields) => {
      const { ask, logged } = await archive({
        stats: () => ({ count: 1, ...fields }),
      });
      expect(await ask(`${ARCHIVE}.stats`)).toEqual(INTERNAL);
      expect(logged).toEqual([expect.stringContaining(Object.keys(fields)[0])]);
    },
  );

  test("sends nothing more on a request that has been answered", async () => {
    const stream = vi.fn(() => ({ count: 0 }));
    const { ask, received, logged } = await archive({ export: stream });
    await ask(
      `${ARCHIVE}.export`,
      { name: "a", _meta: { progressToken: 1 } },
      DECLARED,
    );
    const { notify, progress } = stream.mock.calls[0][1];
    await notify("exported", { name: "late" });
    await progress({ progress: 1 });
    await ask(`${ARCHIVE}.stats`);
    expect([...received.filter(({ method }) => method), ...logged]).toEqual([]);
  });

  test("gives closed params without `_meta`, which is on the context", async () => {
    const open = vi.fn(() => ({ ttlMs: 1 }));
    const { ask } = await archive({ open });
    await ask(
      `${ARCHIVE}.open`,
      archiveMeta.request.set({ name: "a" }, "com.example/reason", {
        name: "audit",
      }),
      DECLARED,
    );
    const [params, context] = open.mock.calls[0];
    expect(params).toEqual({ name: "a" });
    expect(archiveMeta.request.get(context, "com.example/reason")).toEqual({
      name: "audit",
    });
  });

  test("puts back what the SDK takes out, for params that extend the core's", async () => {
    const list = vi.fn(() => ({ names: ["a"] }));
    const { ask } = await archive({ list });
    const params = {
      cursor: "c",
      requestState: "s",
      inputResponses: { good: {}, bad: 1 },
    };
    expect(await ask(`${ARCHIVE}.list`, params, DECLARED)).toMatchObject({
      names: ["a"],
    });
    expect(list.mock.calls[0][0]).toMatchObject({
      ...params,
      _meta: { "io.modelcontextprotocol/protocolVersion": "2026-07-28" },
    });
  });

  test("shows a handler malformed input responses as they were sent", async () => {
    const list = vi.fn(() => ({ names: [] }));
    const { ask } = await archive({ list });
    await ask(`${ARCHIVE}.list`, { inputResponses: 42 }, DECLARED);
    expect(list.mock.calls[0][0].inputResponses).toBe(42);
  });

  test("refuses an undeclared client before it looks at the params", async () => {
    const { ask } = await notes();
    expect((await ask("com.example/notes.get", {})).error).toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { extensions: NOTES } },
    });
  });

  test("serves an undeclared client where the manifest allows it", async () => {
    const { ask } = await archive();
    expect(await ask(`${ARCHIVE}.stats`)).toMatchObject({ count: 2 });
  });

  test.each([
    [{}, ["note"]],
    [{ note: { id: "a", text: 1 } }, ["note", "text"]],
    [{ note: { id: "a", text: "" }, more: 1 }, ["more"]],
  ])(
    "refuses the params %j with the path of the fault",
    async (params, path) => {
      const save = vi.fn();
      const { ask } = await notes({ save });
      expect(
        (await ask("com.example/notes.save", params, NOTES)).error,
      ).toMatchObject({ code: -32602, data: { path } });
      expect(save).not.toHaveBeenCalled();
    },
  );

  const throwing = (error) => () => Promise.reject(error);
  test.each([
    [
      "fails its schema",
      () => ({ note: { id: "a" } }),
      /notes.get was not sent: note.text/,
    ],
    ["has a bad cache hint", () => ({ note: null, ttlMs: -1 }), /ttlMs/],
    [
      "has an unclaimed kind",
      () => ({ resultType: "task" }),
      /no plugin claims the kind "task"/,
    ],
    [
      "asks for input",
      () => ({ resultType: "input_required", requestState: "s" }),
      /"input_required"/,
    ],
    ["is null", () => null, /not an object/],
    ["is not JSON", () => ({ note: null, size: 1n }), /BigInt/],
    [
      "is an error whose data is not JSON",
      () => Promise.reject(invalidParams("No", 1n)),
      /BigInt/,
    ],
    ["is an exception", throwing(new Error("password=1")), /password=1/],
    [
      "is a library's error with a code",
      throwing(Object.assign(new Error("secret"), { code: 11000 })),
      /secret/,
    ],
    ["is thrown text", throwing("secret"), /secret/],
  ])("hides and logs an answer that %s", async (_, get, log) => {
    const { ask, logged } = await notes({ get });
    expect(await ask("com.example/notes.get", { id: "a" }, NOTES)).toEqual(
      INTERNAL,
    );
    expect(logged).toEqual([expect.stringMatching(log)]);
  });

  test.each([
    [
      lockedError({ holder: "ann" }),
      { code: 1001, message: "Locked", data: { holder: "ann" } },
    ],
    [fullError("No room"), { code: 1002, message: "No room" }],
    [invalidParams("No such name"), { code: -32602, message: "No such name" }],
    [
      new ProtocolError(-32600, "Not now"),
      { code: -32600, message: "Not now" },
    ],
    [
      notImplemented("a/b"),
      { code: -32603, message: "a/b is not implemented" },
    ],
  ])("passes on the deliberate %s", async (thrown, error) => {
    const { ask, logged } = await archive({ stats: throwing(thrown) });
    expect(await ask(`${ARCHIVE}.stats`)).toEqual({ error });
    expect(logged).toEqual([]);
  });

  test("hides a declared error whose data is malformed", async () => {
    const { ask, logged } = await archive({
      stats: () => Promise.reject(lockedError({})),
    });
    expect(await ask(`${ARCHIVE}.stats`)).toEqual(INTERNAL);
    expect(logged).toEqual([expect.stringMatching(/1001: holder/)]);
  });

  test("serves a method only while its setting is on", async () => {
    let search = false;
    const { ask } = await archive(
      { search: () => ({ count: 1 }) },
      { settings: () => ({ search }) },
    );
    expect(
      (await ask(`${ARCHIVE}.search`, { name: "a" }, DECLARED)).error.code,
    ).toBe(-32601);
    search = true;
    expect(
      await ask(`${ARCHIVE}.search`, { name: "a" }, DECLARED),
    ).toMatchObject({ count: 1 });
  });

  test("serves two separately generated outputs side by side", async () => {
    const plugins = [
      notesPlugin(notesOptions),
      archivePlugin({ handlers: archiveHandlers }),
    ];
    const { ask, client } = await start(transport, { plugins });
    expect(Object.keys(client.getServerCapabilities().extensions)).toEqual([
      "com.example/notes",
      ARCHIVE,
    ]);
    expect(
      await ask("com.example/notes.get", { id: "a" }, NOTES),
    ).toMatchObject({ note: null });
    expect(await ask(`${ARCHIVE}.stats`)).toMatchObject({ count: 2 });
  });
});

test("a plugin needs a handler for each method that is on, whatever its name", () => {
  const { constructor, ...inherited } = archiveHandlers;
  expect(() => archivePlugin({ handlers: inherited })).toThrow(
    'no handler for "constructor"',
  );
  expect(() =>
    archivePlugin({ handlers: archiveHandlers, settings: { search: true } }),
  ).toThrow('the setting "search" switches on');
});

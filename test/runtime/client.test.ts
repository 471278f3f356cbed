import { once } from "node:events";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import {
  notesClient,
  notesDeclaration,
  notesListen,
  notesSupport,
} from "#generated/notes/client.js";
import { notesPlugin } from "#generated/notes/server.js";
import { checkToolOutput } from "#runtime/client/core-calls.js";
import {
  ARCHIVE,
  archiveHandlers,
  load,
  notesOptions,
  QUEUED,
  READER,
} from "./samples.js";
import { all, start, text, TRANSPORTS } from "./wire.js";

const { archivePlugin, lockedError } = await load("archive/server");
const {
  archiveCall,
  archiveClient,
  archiveDeclaration,
  archiveNotify,
  isExtensionError,
} = await load("archive/client");
const { isLockedError } = await load("archive/guards");

describe.each(TRANSPORTS)("a generated client over %s", (transport) => {
  const archive = async (handlers = {}, options = {}, clientOptions = {}) => {
    const plugin = archivePlugin({
      handlers: { ...archiveHandlers, ...handlers },
      ...options,
    });
    const started = await start(
      transport,
      { plugins: [plugin, notesPlugin(notesOptions)] },
      clientOptions,
    );
    return { ...started, methods: archiveClient(started.client, READER) };
  };

  test.each([
    ["lacks the extension", {}, {}, "does not advertise"],
    [
      "has malformed settings",
      { extensions: { "com.example/notes": {} } },
      {},
      "malformed (version",
    ],
    [
      "lacks it on a legacy connection",
      {},
      { versionNegotiation: { mode: "legacy" } },
      "versionNegotiation",
    ],
  ])(
    "sends nothing to a server that %s",
    async (_, options, clientOptions, cause) => {
      const { client, received } = await start(
        transport,
        { plugins: [], ...options },
        clientOptions,
      );
      const error = await notesClient(client)
        .get({ id: "a" })
        .catch((thrown) => thrown);
      expect(notesSupport(client)).toBeUndefined();
      expect(isExtensionError(error, "unsupported")).toBe(true);
      expect(isExtensionError(error, "malformed")).toBe(false);
      expect(error.message).toContain(cause);
      expect(
        await notesClient(client).get({ id: "a" }, { fallback: () => "local" }),
      ).toBe("local");
      await expect(notesListen(client, {})).rejects.toMatchObject({
        reason: "unsupported",
      });
      expect(received).toEqual([]);
    },
  );

  test("checks a method's setting first", async () => {
    const { methods, received } = await archive();
    await expect(methods.search({ name: "a" })).rejects.toThrow(
      'setting "search" is off',
    );
    expect(received).toEqual([]);
  });

  test("adds its declaration to the client's own, for that request only", async () => {
    const stats = vi.fn(() => ({ count: 1 }));
    const clientOptions = {
      capabilities: { elicitation: {} },
      extensions: [notesDeclaration()],
    };
    const { client, methods, ask } = await archive(
      { stats },
      {},
      clientOptions,
    );
    await Promise.all([methods.stats(), notesClient(client).get({ id: "a" })]);
    await ask(`${ARCHIVE}.stats`);
    const [generated, plain] = stats.mock.calls.map(
      ([, context]) => context.clientCapabilities,
    );
    expect(generated).toEqual({
      elicitation: {},
      extensions: { "com.example/notes": {}, [ARCHIVE]: READER },
    });
    expect(plain.extensions).toEqual({ "com.example/notes": {} });
    expect(notesSupport(client)).toEqual({ version: 1 });
  });

  test("uses the settings that the client was made with, and refuses to declare malformed ones", async () => {
    const stats = (_, context) => ({
      count: context.clientExtensionSettings().formats.length,
    });
    const { client } = await archive(
      { stats },
      {},
      { extensions: [archiveDeclaration(READER)] },
    );
    expect((await archiveClient(client).stats()).count).toBe(1);
    await expect(archiveClient(client, {}).stats()).rejects.toThrow(
      /client settings.*formats/,
    );
  });

  test("gets a declared error with its data", async () => {
    const { methods } = await archive({
      open: () => Promise.reject(lockedError({ holder: "ann" })),
    });
    const error = await methods.open({ name: "a" }).catch((thrown) => thrown);
    expect(isLockedError(error) && error.data.holder).toBe("ann");
  });

  test.each([
    ["an abort", () => ({ signal: AbortSignal.timeout(200) }), /abort/],
    ["a time-out", () => ({ timeout: 200 }), /timed out/],
  ])(
    "passes on progress, and %s to the handler",
    async (_, options, message) => {
      const stats = vi.fn(async (_params, { progress, signal }) => {
        await progress({ progress: 1, total: 2 });
        await once(signal, "abort");
        signal.throwIfAborted();
      });
      const { methods, logged } = await archive({ stats });
      const onprogress = vi.fn();
      await expect(
        methods.stats({}, { onprogress, ...options() }),
      ).rejects.toThrow(message);
      await expect.poll(() => stats.mock.calls[0][1].signal.aborted).toBe(true);
      expect(onprogress).toHaveBeenCalledWith({ progress: 1, total: 2 });
      expect(logged).toEqual([]);
    },
  );

  test("follows cursors, the empty one too, and keeps the other params", async () => {
    const next = { start: "", "": "last" };
    const list = ({ prefix, cursor = "start" }) => ({
      names: [prefix + cursor],
      nextCursor: next[cursor],
    });
    const { methods } = await archive({ list });
    expect(
      (await all(methods.list.pages({ prefix: "-" }))).flatMap(
        ({ names }) => names,
      ),
    ).toEqual(["-start", "-", "-last"]);
  });

  test("stops at a cursor that repeats", async () => {
    const { methods } = await archive({
      list: () => ({ names: [], nextCursor: "same" }),
    });
    await expect(all(methods.list.pages())).rejects.toMatchObject({
      reason: "malformed",
      path: ["nextCursor"],
    });
  });

  test("keeps two streams apart, and gives each its result", async () => {
    const handler = async ({ name }, { notify }) => {
      for (const n of [1, 2]) await notify("exported", { name: name + n });
      return { count: 2 };
    };
    const { methods } = await archive({ export: handler });
    for (const [name, call] of ["a", "b"].map((each) => [
      each,
      methods.export.stream({ name: each }),
    ])) {
      expect((await all(call)).map(({ params }) => params.name)).toEqual([
        `${name}1`,
        `${name}2`,
      ]);
      expect(await call.result).toMatchObject({
        resultType: "complete",
        count: 2,
      });
    }
  });

  test("gives a stream no time-out, and cancels it when the loop is left", async () => {
    const handler = vi.fn((_, { notify, signal }) =>
      notify("exported", { name: "a" }).then(() => once(signal, "abort")),
    );
    const { client, methods } = await archive({ export: handler });
    const request = vi.spyOn(client, "request");
    for await (const { params } of methods.export.stream({ name: "a" }))
      if (params.name) break;
    expect(request.mock.calls[0][2].timeout).toBe(2 ** 31 - 1);
    await expect.poll(() => handler.mock.calls[0][1].signal.aborted).toBe(true);
  });

  test.each([
    ["exported", {}, /Invalid params/],
    ["shelved", { name: "a" }, /cannot send the notification "shelved"/],
  ])(
    "gets an internal error from a stream that sends %s with %j",
    async (member, params, log) => {
      const { methods, logged } = await archive({
        export: (_, { notify }) => notify(member, params),
      });
      await expect(
        all(methods.export.stream({ name: "a" })),
      ).rejects.toMatchObject({ code: -32603 });
      expect(logged).toEqual([expect.stringMatching(log)]);
    },
  );

  test("notifies the server, which also hears a notification that declares nothing, and reports a malformed one", async () => {
    const seen = vi.fn();
    const { client, logged } = await archive({}, { notifications: { seen } });
    await client.notification({
      method: `notifications/${ARCHIVE}.seen`,
      params: { name: "undeclared" },
    });
    await archiveNotify(client, "seen", { name: 1 }, READER);
    await archiveNotify(client, "seen", { name: "a" }, READER);
    await expect
      .poll(() => seen.mock.calls.map(([params]) => params))
      .toEqual([{ name: "undeclared" }, { name: "a" }]);
    expect(logged).toEqual([expect.stringContaining("Invalid params")]);
  });

  test("calls a tool for any of its kinds, with the SDK's headers and output check", async () => {
    const answers = {
      queued: QUEUED,
      input: { resultType: "input_required", requestState: "s" },
      done: { ...text(""), structuredContent: { n: 1 } },
    };
    const tool = {
      name: "tool",
      inputSchema: z.object({
        answer: z.string().meta({ "x-mcp-header": "Answer" }),
      }),
      outputSchema: z.object({ n: z.number() }),
      call: ({ answer }) => answers[answer],
    };
    const { client } = await archive({}, { tools: [tool] });
    const call = (answer, options) =>
      archiveCall(
        client,
        "tools/call",
        { name: "tool", arguments: { answer } },
        { settings: READER, ...options },
      );
    expect(await call("queued")).toMatchObject(QUEUED);
    expect(await call("input", { allowInputRequired: true })).toMatchObject(
      answers.input,
    );
    expect(await call("done")).toMatchObject({
      resultType: "complete",
      ...answers.done,
    });

    await client.listTools();
    await checkToolOutput(client, "tool", answers.done);
    await expect(
      checkToolOutput(client, "tool", { ...text(""), structuredContent: {} }),
    ).rejects.toThrow("output schema");
  });
});

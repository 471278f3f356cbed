// One caller must not stop a server that has a heap of 256 MB. It is refused, and others are served.
import { fork } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { bundleProgram } from "../support/processes.js";

const MB = 1_000_000;
const emptyObjects = (bytes) => `[${"{},".repeat(bytes / 3)}{}]`;

const [program] = bundleProgram(join(import.meta.dirname, "small-server.ts"));

async function startServer(mode) {
  const execArgv = ["--max-old-space-size=256", "--expose-gc"];
  const child = fork(program, [mode], { execArgv });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [url] = await once(child, "message");

  /** Starts a POST, whose body is left to the test. */
  const open = (caller, more = {}) => {
    const headers = {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...(caller && { authorization: caller }),
      ...more,
    };
    const sent = request(url, { method: "POST", headers, agent: false });
    onTestFinished(() => void sent.destroy());
    const response = new Promise((resolve) =>
      sent.on("response", resolve).on("error", resolve),
    );
    return Object.assign(sent, { response });
  };
  /** `"JSON"` in the params stands for the text `json`. */
  const message = (method, params, json) =>
    JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }).replace(
      '"JSON"',
      () => json,
    );
  const modern = (caller, method, params, json, headers = {}) => {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {
        extensions: {
          "com.example/notes": {},
          "io.modelcontextprotocol/tasks": {},
        },
      },
      ...params._meta,
    };
    const sent = open(caller, {
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
      ...(params.name && { "mcp-name": params.name }),
      ...headers,
    });
    return sent.end(message(method, { ...params, _meta }, json)).response;
  };
  const call = (caller, name, json = "null", headers = {}) =>
    modern(
      caller,
      "tools/call",
      { name, arguments: { data: "JSON" } },
      json,
      headers,
    );
  const initialize = (caller, json = "1") => {
    const params = {
      protocolVersion: "2025-11-25",
      capabilities: { experimental: { a: { b: "JSON" } } },
      clientInfo: { name: "a", version: "1" },
    };
    return open(caller).end(message("initialize", params, json)).response;
  };
  return {
    open,
    modern,
    call,
    initialize,
    listen: (caller) =>
      modern(caller, "subscriptions/listen", {
        notifications: { noteIds: ["a"] },
      }),
    async memory() {
      child.send("memory");
      return (await once(child, "message"))[0];
    },
    async expectOthersServed() {
      expect(await text(await call("other", "quick"))).toContain('"result"');
      expect(await text(await initialize("other"))).toContain('"result"');
    },
  };
}

const readOutcome = async (response) => [
  response.statusCode,
  JSON.parse(await text(response)).error?.message,
];

describe.each(["guarded", "open"])("a small server that is %s", (mode) => {
  test("refuses what is too heavy to parse or to keep, and takes 16 MiB of text", async () => {
    const server = await startServer(mode);
    const tooLarge = [413, expect.stringContaining("bytes of memory")];
    for (const bytes of [0.9 * MB, 0.1 * MB])
      expect(
        await readOutcome(await server.initialize("eve", emptyObjects(bytes))),
      ).toEqual(tooLarge);
    for (const tool of ["task", "wait"])
      expect(
        await readOutcome(
          await server.call("eve", tool, emptyObjects(3.9 * MB)),
        ),
      ).toEqual(tooLarge);
    const _meta = {
      "io.modelcontextprotocol/clientCapabilities": {
        experimental: { a: { b: "JSON" } },
      },
    };
    expect(
      await readOutcome(
        await server.modern(
          "eve",
          "tools/list",
          { _meta },
          emptyObjects(0.1 * MB),
        ),
      ),
    ).toEqual(tooLarge);

    // Each of these items is wrong, and so gives an issue.
    const wrong = await server.call(
      "eve",
      "words",
      `[${"1,".repeat(125_000)}1]`,
    );
    expect(await text(wrong)).toContain('"isError":true');

    const long = (length) => `"${"x".repeat(length)}"`;
    expect(
      await readOutcome(await server.call("eve", "quick", long(2 ** 24))),
    ).toEqual([200, undefined]);
    const origin = "https://app.example";
    const tooLong = await server.call("eve", "quick", long(17 * MB), {
      origin,
    });
    expect([
      tooLong.statusCode,
      tooLong.headers["access-control-allow-origin"],
    ]).toEqual([413, origin]);
    await server.expectOthersServed();
  });

  test("refuses a caller whose open calls and unfinished uploads fill its share", async () => {
    const server = await startServer(mode);
    const limit = [429, expect.stringContaining("The caller has too many")];
    const calls = Array.from({ length: 20 }, () =>
      server.call("eve", "wait", emptyObjects(0.1 * MB)),
    );
    expect(await readOutcome(await Promise.race(calls))).toEqual(limit);
    const uploads = Array.from({ length: 40 }, () => {
      const upload = server.open("eve", { "content-length": 3 * MB });
      upload.write(Buffer.alloc(2 * MB, " "));
      return upload.response;
    });
    expect(await readOutcome(await Promise.race(uploads))).toEqual(limit);
    await server.expectOthersServed();
    expect((await server.memory()).heapUsed).toBeLessThan(150 * MB);
  });

  test("keeps no more large answers for a caller that does not read them, until it does", async () => {
    const server = await startServer(mode);
    const responses = await Promise.all(
      Array.from({ length: 8 }, () => server.call("eve", "report")),
    );
    await server.expectOthersServed();
    const answers = await Promise.all(responses.map((each) => text(each)));
    expect(
      answers.filter(({ length }) => length > MB).length,
    ).toBeLessThanOrEqual(3);
    for (const answer of answers.filter(({ length }) => length < MB))
      expect(answer).toMatch(
        /was served, but its result was not sent|The caller has too many/,
      );
    expect(
      (await text(await server.call("eve", "report"))).length,
    ).toBeGreaterThan(12 * MB);
  });

  test("survives a batch whose answers together would not fit", async () => {
    const server = await startServer(mode);
    const opened = await server.initialize("eve");
    const params = { name: "report" };
    const batch = Array.from({ length: 30 }, (_, id) => ({
      jsonrpc: "2.0",
      id,
      method: "tools/call",
      params,
    }));
    const sent = server.open("eve", {
      "mcp-session-id": opened.headers["mcp-session-id"],
    });
    const answers = await text(await sent.end(JSON.stringify(batch)).response);
    expect(answers.match(/^data: /gm)).toHaveLength(30);
    expect(answers.match(/"overflow"/g)).toHaveLength(27);
    await server.expectOthersServed();
  });

  test("makes few copies of a large event for subscribers that do not read, and all for those that do", async () => {
    const server = await startServer(mode);
    const subscribers = await Promise.all(
      Array.from({ length: 60 }, () => server.listen("eve")),
    );
    const params = { name: "publish", arguments: { count: 1, length: 8 * MB } };
    await text(await server.modern("bob", "tools/call", params));
    await server.expectOthersServed();
    await expect
      .poll(async () => (await server.memory()).arrayBuffers, {
        timeout: 30_000,
      })
      .toBeLessThan(100 * MB);
    await Promise.all(
      subscribers.map(async (response) => {
        let bytes = 0;
        for await (const chunk of response)
          if ((bytes += chunk.length) > 8 * MB) return;
        throw new Error(`A subscription ended after ${bytes} bytes`);
      }),
    );
  });

  test("ends the subscriptions that stop reading, and not the one that reads", async () => {
    const server = await startServer(mode);
    const stalled = await Promise.all(
      [1, 2, 3, 4, 5, 6].map(() => server.listen("eve")),
    );
    let events = 0;
    (await server.listen("ann")).on("data", (chunk) => {
      events += chunk.toString().split("\n").length - 1;
    });
    // The acknowledgement is an event too, and each has three lines.
    for (let sent = 0; sent < 5000;) {
      const params = {
        name: "publish",
        arguments: { count: 250, length: 10_000 },
      };
      await text(await server.modern("bob", "tools/call", params));
      sent += 250;
      await expect
        .poll(() => events / 3, { timeout: 60_000 })
        .toBeGreaterThanOrEqual(sent);
    }
    for (const response of stalled)
      expect((await text(response)).slice(-200)).toContain('"overflow"');
    await server.expectOthersServed();
  });
});

test("uploads with no token are refused before they are read, and one caller has a share of calls and subscriptions", async () => {
  const server = await startServer("guarded");
  const before = await server.memory();
  const uploads = Array.from({ length: 100 }, () => {
    const upload = server.open(undefined, { "content-length": 4 * MB });
    upload.write(Buffer.alloc(MB, " "));
    return upload.response;
  });
  for (const { statusCode } of await Promise.all(uploads))
    expect(statusCode).toBe(401);
  expect(
    (await server.memory()).arrayBuffers - before.arrayBuffers,
  ).toBeLessThan(30 * MB);

  const listens = await Promise.all(
    Array.from({ length: 257 }, () => server.listen("eve")),
  );
  const refused = listens.filter(
    ({ headers }) => headers["content-type"] !== "text/event-stream",
  );
  expect(await Promise.all(refused.map(readOutcome))).toEqual([
    [200, "The caller has its limit of 256 subscriptions"],
  ]);
  expect((await server.listen("ann")).headers["content-type"]).toBe(
    "text/event-stream",
  );

  const calls = Array.from({ length: 720 }, () => server.call("eve", "wait"));
  expect((await Promise.race(calls)).statusCode).toBe(429);
  await server.expectOthersServed();
});

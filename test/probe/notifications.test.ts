import { join } from "node:path";
import { expect, test } from "vitest";
import { probe } from "../../generator/commands/probe.js";
import { repository, scratch } from "../support/folders.js";
import { startBareServer, makeError } from "./bare-server.js";
import { listPassed, listChecks } from "./outcomes.js";

const notes = join(repository, "schemas/notes");
const GET = "com.example/notes.get";
const LISTEN = "subscriptions/listen";
const CHANGED = "notifications/com.example/notes.changed";
const note = { id: "a", text: "" };

/** Answers with events, and leaves the stream open. */
function stream(response, messages) {
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  for (const message of messages)
    response.write(
      `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`,
    );
  return null;
}

/** A sound subscription, except for `edit`, the checks that it is `lax` about, and notifications that are `isForAll`. */
const listening =
  ({ edit = (messages) => messages, lax = false, isForAll = false } = {}) =>
  ({ id, method, params }, _sound, response) => {
    if (method !== LISTEN) return undefined;
    const { notifications, _meta: meta } = params;
    const isDeclared = JSON.stringify(meta).includes("com.example/notes");
    const { noteIds = [] } = notifications;
    if (!lax && !Array.isArray(noteIds)) return makeError(-32602);
    const _meta = { "io.modelcontextprotocol/subscriptionId": id };
    const acknowledged = {
      method: "notifications/subscriptions/acknowledged",
      params: { _meta, notifications: isDeclared || lax ? notifications : {} },
    };
    const changed = {
      method: CHANGED,
      params: { _meta, note: { ...note, id: String(noteIds?.[0]) } },
    };
    const isSilent = !("noteIds" in notifications) && !isForAll;
    return stream(
      response,
      isSilent ? [acknowledged] : edit([acknowledged, changed], id),
    );
  };

async function runProbe(spoil, options = {}) {
  const { url, requests } = await startBareServer(spoil);
  return { ...(await probe({ inputs: [notes], url, ...options })), requests };
}

test("a sound subscription passes, with the filter that the user gives", async () => {
  const params = { notifications: { noteIds: ["mine"] } };
  const report = await runProbe(listening(), {
    calls: [{ method: LISTEN, params }],
  });
  expect(listChecks("failed", report)).toEqual([]);
  expect(listPassed(report)).toEqual(
    expect.arrayContaining([
      `${LISTEN} subscription`,
      `${LISTEN} undeclared`,
      `${LISTEN} filter`,
      `${CHANGED} notifications`,
    ]),
  );
  expect(
    report.requests.find(({ method }) => method === LISTEN).params,
  ).toMatchObject(params);
});

test.each([
  [
    "no acknowledgement",
    { edit: ([, changed]) => [changed] },
    [/subscription: Its first message is not/],
  ],
  [
    "a malformed notification",
    {
      edit: ([first, { method, params }]) => [
        first,
        { method, params: { ...params, note: { ...params.note, text: 7 } } },
      ],
    },
    [
      /changed notifications: Sent on subscriptions\/listen. Not a valid .*\/text must be string/,
    ],
  ],
  [
    "a notification without the subscription's id",
    {
      edit: ([first, { method, params }]) => [
        first,
        { method, params: { note: params.note } },
      ],
    },
    [/subscription: .*changed lacks the request's id/],
  ],
  [
    "a crash after the acknowledgement",
    { edit: ([first], id) => [first, { id, ...makeError(-32603) }] },
    [/subscription: It ended with error -32603/],
  ],
  [
    "a filter that is never checked",
    { lax: true },
    [/bad-params: Expected -32602, but/, /undeclared: Expected -32021, but/],
  ],
  [
    "notifications that no filter asked for",
    { isForAll: true },
    [
      /filter: .*changed came on a subscription that has none of the extension's filter/,
    ],
  ],
  [
    "notifications about other notes",
    {
      edit: ([first, { method, params }]) => [
        first,
        { method, params: { ...params, note: { ...note, id: "example" } } },
      ],
    },
    [
      /filter: .*changed came for "example", although "noteIds" was \["another"\]/,
    ],
  ],
  [
    "a filter that is dropped unread",
    {
      lax: true,
      edit: ([{ method, params }]) => [
        { method, params: { ...params, notifications: {} } },
      ],
    },
    [/subscription: The server ignores the extension's filter/],
  ],
])("a subscription with %s fails", async (_, spoilt, lines) => {
  expect(listChecks("failed", await runProbe(listening(spoilt)))).toEqual(
    lines.map((line) => expect.stringMatching(line)),
  );
});

test("a server that reads the filter may leave out made-up ids, but not given ones", async () => {
  const strict = listening({
    edit: ([{ method, params }]) => [
      { method, params: { ...params, notifications: {} } },
    ],
  });
  expect(listChecks("failed", await runProbe(strict))).toEqual([]);
  const params = { notifications: { noteIds: ["mine"] } };
  const report = await runProbe(strict, {
    calls: [{ method: LISTEN, params }],
  });
  expect(listChecks("failed", report)).toEqual([
    `${LISTEN} subscription: The server acknowledges none of the filter that you gave.`,
  ]);
});

test.each([
  ["valid", [CHANGED], { note }, []],
  ["malformed", [CHANGED], {}, [/Not a valid .* must have the field "note"/]],
  ["not listed", [], { note }, [/The manifest does not list it there/]],
])("a streamed notification that is %s", async (_, streams, params, lines) => {
  const cwd = scratch({
    "extension.json": {
      id: "com.example/notes",
      schema: join(notes, "schema.json"),
      methods: { [GET]: streams.length > 0 ? { streams } : {} },
      extends: { [LISTEN]: { filter: "NotesSubscription" } },
    },
  });
  const report = await runProbe(
    ({ method }, sound, response) =>
      method === GET && sound.result
        ? stream(response, [{ method: CHANGED, params }, sound])
        : undefined,
    { inputs: [cwd] },
  );
  expect(listChecks("failed", report)).toEqual(
    lines.map((line) => expect.stringMatching(line)),
  );
  expect(listPassed(report).includes(`${CHANGED} notifications`)).toBe(
    lines.length === 0,
  );
});

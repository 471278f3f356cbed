import { readFileSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { afterAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { notesInMemory } from "../../examples/notes/server.js";
import { createFetchHandler, serveHttp } from "../../generated/notes/server.js";
import { lint, probe } from "../../generator/index.js";
import { findDifference } from "../../generator/tools/placeholders.js";
import { listCodeBlocks, readDoc } from "../support/docs.js";
import { repository, scratch } from "../support/folders.js";
import { runCli } from "../support/processes.js";
import { startBareServer } from "./bare-server.js";

const NOTES = "com.example/notes";
const [GET, SAVE] = [`${NOTES}.get`, `${NOTES}.save`];
const CHANGED = `notifications/${NOTES}.changed`;
const get = { method: GET, params: { id: "$unique" } };
const save = { method: SAVE, params: { note: { id: "$unique", text: "tea" } } };
const listen = {
  method: "subscriptions/listen",
  params: { notifications: { noteIds: ["$unique"] } },
};

const server = await serveHttp(
  createFetchHandler(() => new McpServer({ name: "notes", version: "1" }), {
    plugins: [notesInMemory()],
  }),
);
afterAll(() => server.close());

/** The notes extension with a file of scenarios, given as its text or as the steps of one. */
function writeExtension(file, more = {}) {
  const notes = join(repository, "schemas/notes");
  const manifest = JSON.parse(
    readFileSync(join(notes, "extension.json"), "utf8"),
  );
  const cwd = scratch({
    "extension.json": {
      ...manifest,
      schema: join(notes, "schema.json"),
      scenarios: "./scenarios.yaml",
      ...more,
    },
    "scenarios.yaml": Array.isArray(file)
      ? stringify(
          { version: 1, scenarios: [{ name: "One", steps: file }] },
          { aliasDuplicateObjects: false },
        )
      : file,
  });
  return { cwd, inputs: ["."] };
}

async function play(file, options = {}, more = {}) {
  const { checks } = await probe({
    ...writeExtension(file, more),
    url: server.url.href,
    scenarios: true,
    ...options,
  });
  return checks.filter(({ name }) => name === "scenario");
}

const listOutcomes = (checks) => checks.map(({ outcome }) => outcome);

describe("probe --scenarios", () => {
  const stored = readFileSync(
    join(repository, "test/compatibility/fixtures/scenarios-1.yaml"),
    "utf8",
  );

  test("plays a file of version 1, again and again on one server", async () => {
    for (let run = 0; run < 2; run++)
      expect(listOutcomes(await play(stored))).toEqual(Array(3).fill("passed"));
  });

  test("plays the manual's examples", async () => {
    const [whole, ...steps] = listCodeBlocks(readDoc("scenarios.md"), "yaml");
    const more = steps.map(
      (text, index) =>
        `  - name: Example ${index}\n    steps:\n${text.replace(/^(?=.)/gm, "      ")}`,
    );
    const checks = await play([whole, ...more].join("\n"));
    expect(listOutcomes(checks)).toEqual(Array(3).fill("passed"));
  });

  test("skips what a legacy connection cannot carry, and says why", async () => {
    expect(await play(stored, { legacy: true })).toMatchObject([
      { outcome: "passed" },
      { outcome: "skipped", detail: "It is for a modern connection." },
      {
        outcome: "skipped",
        detail: expect.stringContaining("needs a session"),
      },
    ]);
  });

  test("plays only the scenarios that are named", async () => {
    const name = "A subscriber hears of a change";
    expect(await play(stored, { scenarios: [name] })).toMatchObject([
      { subject: name, outcome: "passed" },
    ]);
    await expect(play(stored, { scenarios: [`${name}s`] })).rejects.toThrow(
      `Did you mean "${name}"?`,
    );
  });

  test.each([
    [
      [save, { ...get, result: { note: { text: "coffee" } } }],
      'In the result, /note/text is "tea", not "coffee".',
    ],
    [
      [{ ...get, kind: `${NOTES}.pending` }],
      `kind is "complete", not "${NOTES}.pending".`,
    ],
    [
      [{ ...get, error: "InvalidParams" }],
      "Expected InvalidParams -32602, got a result.",
    ],
    [[{ ...get, declare: false }], "Expected a result, got error -32021"],
    [
      [{ ...get, declare: false, error: -32602 }],
      "Expected error -32602, got error -32021",
    ],
    [
      [{ ...get, declare: false, error: -32021, message: "No" }],
      "In the error's message, it is",
    ],
    [
      [{ ...get, declare: false, error: -32021, data: { why: 1 } }],
      "In the error's data, /why is missing.",
    ],
    [
      [{ ...get, keep: { text: "/note/text" } }],
      'nothing at /note/text to keep as "text".',
    ],
    [
      [{ ...listen, result: { notifications: { noteIds: [] } } }],
      "has a length of 1, not 0.",
    ],
    [
      [
        listen,
        save,
        { notification: CHANGED, params: { note: { text: "coffee" } } },
      ],
      'In the params, /note/text is "tea"',
    ],
  ])("fails at the last of %j", async (steps, cause) => {
    expect(await play([...steps, save])).toMatchObject([
      {
        outcome: "failed",
        detail: expect.stringContaining(cause),
        step: { number: steps.length, received: expect.any(Object) },
      },
    ]);
  });

  test("fails if a notification or a subscription's end never comes", async () => {
    const scenarios = [{ notification: CHANGED }, { ends: "subscription" }].map(
      (step, index) => ({ name: `${index}`, steps: [listen, step] }),
    );
    const checks = await play(stringify({ version: 1, scenarios }), {
      timeoutMs: 3000,
    });
    expect(checks.map(({ detail }) => detail.split(": ")[1])).toEqual([
      "No such notification came in time.",
      "The subscription stayed open.",
    ]);
  });

  test.each([
    [undefined, undefined, "passed"],
    [undefined, { isError: false }, "passed"],
    [true, undefined, "failed"],
    [true, { isError: true }, "passed"],
  ])(
    "a tool whose isError is %s, where a step expects %j, has %s",
    async (isError, result, outcome) => {
      const { url } = await startBareServer(({ method }) =>
        method === "tools/call"
          ? { result: { resultType: "complete", content: [], isError } }
          : undefined,
      );
      const step = { method: "tools/call", params: { name: "a" }, result };
      expect(await play([step], { url })).toMatchObject([{ outcome }]);
    },
  );

  test("does not report as skipped what a scenario has covered", async () => {
    const listSkipped = async (scenarios) => {
      const extension = writeExtension([
        listen,
        save,
        { notification: CHANGED },
      ]);
      const { checks } = await probe({
        ...extension,
        url: server.url.href,
        scenarios,
      });
      return checks
        .filter(({ outcome }) => outcome === "skipped")
        .map(({ name, subject }) => `${name} ${subject}`);
    };
    const covered = [`answers ${SAVE}`, `notifications ${CHANGED}`];
    expect(await listSkipped(false)).toEqual(expect.arrayContaining(covered));
    expect(
      (await listSkipped(true)).filter((each) => covered.includes(each)),
    ).toEqual([]);
  });

  test("exits 1 if a scenario that was named is skipped", async () => {
    const scenarios = [{ name: "Old", connection: "legacy", steps: [get] }];
    const { cwd } = writeExtension(stringify({ version: 1, scenarios }));
    const args = ["probe", ".", "--url", server.url.href, "--timeout", "60"];
    expect((await runCli([...args, "--scenarios"], { cwd })).status).toBe(0);
    expect((await runCli([...args, "--scenario", "Old"], { cwd })).status).toBe(
      1,
    );
  });

  test("holds each result to its schema too", async () => {
    const { url } = await startBareServer(({ params }, { result }) =>
      params.id === "odd" ? { result: { ...result, note: 5 } } : undefined,
    );
    const [check] = await play([{ method: GET, params: { id: "odd" } }], {
      url,
    });
    expect(check.detail).toContain("Not a valid GetNoteResult");
  });

  test("skips a method that the server has switched off, and a server of another revision", async () => {
    const { url } = await startBareServer(({ method }, { result }) => {
      if (method !== "server/discover") return undefined;
      const capabilities = { extensions: { [NOTES]: { version: 0 } } };
      return { result: { ...result, capabilities } };
    });
    const methods = { [SAVE]: { when: "version" } };
    expect(await play([save], { url }, { methods })).toMatchObject([
      { outcome: "skipped", detail: `The server's "version" setting is off.` },
    ]);
    expect(await play([save], {}, { revision: "2" })).toMatchObject([
      {
        outcome: "skipped",
        detail: `The check "revision" of ${NOTES} failed.`,
      },
    ]);
  });

  test("sends nothing if there is no scenario, or one is invalid", async () => {
    const { url, requests } = await startBareServer();
    await expect(play([{ method: "nothing" }], { url })).rejects.toThrow(
      /^scenarios\.yaml:5:9: error/,
    );
    await expect(
      play([get], { url }, { scenarios: undefined }),
    ).rejects.toThrow("No input has scenarios.");
    expect(requests).toEqual([]);
  });

  test("prints the step, what was expected and what came, and exits 1", async () => {
    const note = { id: "shown", text: "tea" };
    const { cwd } = writeExtension([
      { method: SAVE, params: { note } },
      {
        method: GET,
        params: { id: note.id },
        result: { note: { text: "coffee" } },
      },
    ]);
    const { stdout, status } = await runCli(
      [
        "probe",
        ".",
        "--scenarios",
        "--timeout",
        "60",
        "--url",
        server.url.href,
      ],
      { cwd },
    );
    expect(stdout).toContain(
      [
        "One",
        `  failed  scenario       Step 2 (${GET}) at scenarios.yaml:10:9: In the result, /note/text is "tea", not "coffee".`,
        '          expected       {"result":{"note":{"text":"coffee"}}}',
        '          received       {"result":{',
      ].join("\n"),
    );
    expect(status).toBe(1);
  });
});

test.each([
  [{ a: { b: 1 } }, { a: { b: 1, c: 2 }, d: 3 }, undefined],
  [{ a: null }, {}, "/a is missing"],
  [{ a: "$absent" }, { a: null }, "/a is null, and must be absent"],
  [{ a: "$any" }, {}, "/a is missing"],
  [{ a: {} }, { a: [] }, "/a is [], not {}"],
  [[{ a: 1 }, 2], [{ a: 1, b: 1 }, 3], "/1 is 3, not 2"],
  [[2, "$more"], [1, 2], undefined],
  [[3, "$more"], [1, 2], "it has no item like 3"],
  [[1, 1, "$more"], [1, 2], "it has no further item like 1"],
  [["$any", 1, "$more"], [1, 2], undefined],
  ["$count", 7, undefined],
  ["$count", "7", 'it is "7", not 7'],
  ["$count cups", "7 cups", undefined],
  ["$point", { x: 1, y: 2 }, 'it is {"x":1,"y":2}, not {"x":1}'],
  ["$tricky", "anything", 'it is "anything", not "$any"'],
  ["$$count costs $5", "$count costs $5", undefined],
  ["a${any}b${any}c", "a-b-c", undefined],
  ["ab${any}bc", "abc", 'it is "abc", not "ab${any}bc"'],
  [JSON.parse('{"__proto__":1}'), {}, "/__proto__ is missing"],
])("%j beside %j differs in %j", (expected, actual, difference) => {
  const kept = new Map([
    ["count", 7],
    ["point", { x: 1 }],
    ["tricky", "$any"],
  ]);
  expect(findDifference(expected, actual, kept)).toBe(difference);
});

describe("lint", () => {
  test.each([
    [{ method: `${NOTES}.gte` }, "method", `Did you mean "${GET}"?`],
    [{ method: CHANGED }, "method", "is no method or client's notification"],
    [{ method: GET }, "method", 'must have the field "id"'],
    [{ method: GET, params: { id: 5 } }, "params", "/id must be string"],
    [
      { method: SAVE, params: { note: { id: "$unique" } } },
      "params",
      '/note must have the field "text"',
    ],
    [{ ...get, result: { notes: null } }, "result", 'has no field "notes"'],
    [
      { ...get, result: { note: { txet: "a" } } },
      "result",
      'has no field "txet" in /note',
    ],
    [
      { ...get, result: { note: { text: 5 } } },
      "result",
      "/note/text must be string",
    ],
    [{ ...get, result: { note: [] } }, "result", "/note must"],
    [
      { ...get, result: { _meta: { [NOTES]: { version: "1" } } } },
      "result",
      "/version must be integer",
    ],
    [
      { ...get, kind: "later" },
      "kind",
      `Its kinds are complete, ${NOTES}.pending.`,
    ],
    [
      { ...get, result: { notes: "$absent" } },
      "result",
      'has no field "notes"',
    ],
    [{ ...get, keep: { text: "/note/txet" } }, "keep", 'has no field "txet"'],
    [
      { ...get, declare: { "com.example/note": false } },
      "declare",
      "cannot leave it out",
    ],
    [{ ...get, error: "Gone" }, "error", "one of InvalidParams,"],
    [
      { ...get, error: "InternalError", result: {} },
      "result",
      'cannot be used with "error"',
    ],
    [{ ...get, data: {} }, "data", 'cannot be used without "error"'],
    [
      { method: GET, params: { id: "$uniqe" } },
      "params",
      'Did you mean "unique"?',
    ],
    [
      { method: GET, params: { id: "$price" } },
      "params",
      "write $$price for the text itself",
    ],
    [
      { method: GET, params: { id: "$any" } },
      "params",
      "only matches what comes",
    ],
    [
      { ...get, result: { note: "$more" } },
      "result",
      "only be an item of a list",
    ],
    [{ ...get, keep: { any: "/note" } }, "keep", 'cannot be kept as "any"'],
    [{ ...get, headers: { "X Y": "a" } }, "headers", "HTTP does not allow"],
    [
      { ...get, input: { "elicitation/create": {} } },
      "input",
      'must have the field "action"',
    ],
    [
      { ...listen, params: { notifications: { noteIds: "a" } } },
      "params",
      "/noteIds must be array",
    ],
    [
      { notification: CHANGED, params: { note: 5 } },
      "params",
      "/note must be object",
    ],
    [{ notification: GET }, "notification", "is no server's notification"],
    [{ ends: "subscription" }, "ends", "No subscription is open"],
  ])("finds what is wrong in %j, at its key", async (step, key, text) => {
    const options = writeExtension([step]);
    const { findings } = await lint(options);
    expect(findings).toMatchObject([
      { rule: "invalid-scenario", level: "error" },
    ]);
    const [{ at, message, fix }] = findings;
    expect(`${message} ${fix}`).toContain(text);
    const lines = readFileSync(join(options.cwd, at.file), "utf8").split("\n");
    expect(lines[at.line - 1].slice(at.column - 1)).toMatch(
      new RegExp(`^${key}:`),
    );
  });

  test.each([
    ["version: 2\nscenarios: []", /1:1: error: This file has a newer format/],
    [
      [{ ...get, resutl: {} }],
      /8:9: error: .* unknown key, "resutl"\. Did you mean "result"\?/,
    ],
    [[{ ...get, declare: true }], /8:9: error: .* leave the key out/],
    [
      [{ ...get, keep: { id: "note.id" } }],
      /9:11: error: .* starts with a slash/,
    ],
    [
      `version: 1\nscenarios: [{ name: a, steps: [{ method: a, params: { n: 9007199254740993 } }] }]`,
      /2:\d+: error: A scenario cannot hold the number 9007199254740993/,
    ],
  ])("refuses the file %j", async (file, error) => {
    await expect(lint(writeExtension(file))).rejects.toThrow(error);
  });

  test("names the manifest's key if the file is missing", async () => {
    const options = writeExtension([get], { scenarios: "./scenario.yaml" });
    await expect(lint(options)).rejects.toThrow(
      /^extension\.json:\d+:3: error: Cannot read scenario\.yaml.*"scenarios\.yaml"/,
    );
  });
});

import { expect, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { formatMarkdown } from "../../generator/tools/diff/markdown.js";
import { scratch } from "../support/folders.js";
import { listChanges, message, object, ref, sample } from "./versions.js";

const string = { type: "string" };
const all = (fields) => object(fields, Object.keys(fields));
const brief = ({ level, rule, definition, pointer }) =>
  `${level} ${rule} ${definition}${pointer}`;

test("an object that becomes a union of overlapping members breaks every old request", async () => {
  const fields = { a: string, b: string };
  const changes = await listChanges(
    sample(all({ v: all(fields) })),
    sample(
      all({ v: { oneOf: [object(fields, ["a"]), object(fields, ["b"])] } }),
    ),
  );
  expect(changes[0]).toMatchObject({
    level: "breaking",
    witness: {
      validIn: "old",
      value: { v: { a: expect.any(String), b: expect.any(String) } },
    },
  });
});

test("a definition that only loosens is blamed where it makes two members overlap", async () => {
  const version = (maxLength) =>
    sample(
      all({ v: { oneOf: [ref("Short"), { ...string, minLength: 4 }] } }),
      object({}),
      {
        Short: { ...string, maxLength },
      },
    );
  const changes = await listChanges(version(3), version(4));
  expect(changes.map(brief)).toEqual([
    "breaking constraint-loosened GetParams/v",
  ]);
  expect(changes[0].witness).toEqual({ validIn: "old", value: { v: "exam" } });
});

test("a result that becomes a union without its required field breaks, and each member has its own witness", async () => {
  const member = (k, name) => all({ k: { const: k }, [name]: string });
  const changes = await listChanges(
    sample(object({}), all({ v: all({ x: string }) })),
    sample(
      object({}),
      all({ v: { oneOf: [member("b", "y"), member("c", "z")] } }),
    ),
  );
  expect(brief(changes[0])).toBe(
    "breaking required-field-removed GetResult/v/x",
  );
  const added = changes.filter(({ rule }) => rule === "union-member-added");
  expect(added.map(({ witness }) => witness.value.v.k)).toEqual(["b", "c"]);
});

test("a field of one unnamed member is told with that member's tag", async () => {
  const member = (status, name) =>
    all({ status: { const: status }, [name]: string });
  const changes = await listChanges(
    sample(object({}), all({ status: { enum: ["ok", "failed"] } })),
    sample(object({}), {
      anyOf: [member("ok", "value"), member("failed", "error")],
    }),
  );
  expect(
    changes.map(({ message, witness }) => [message, witness.value.status]),
  ).toEqual([
    ['The required field "value" was added where "status" is "ok".', "ok"],
    [
      'The required field "error" was added where "status" is "failed".',
      "failed",
    ],
  ]);
});

test("a reference to another revision of the core gets one warning", async () => {
  const at = (revision, name) => ({
    $ref: `https://modelcontextprotocol.io/schema/${revision}/schema.json#/$defs/${name}`,
  });
  const version = (revision) => ({
    $defs: sample(object({ a: at(revision, "Tool"), b: at(revision, "Icon") })),
  });
  const cwd = scratch({
    "old.json": version("2026-07-28"),
    "new.json": version("2025-11-25"),
  });
  expect(
    (await diff({ cwd, old: "old.json", new: "new.json" })).warnings,
  ).toMatchObject([
    {
      at: { file: "new.json" },
      message: expect.stringMatching(/2025-11-25.*2026-07-28/),
      fix: expect.stringContaining("--core"),
    },
  ]);
});

/** A small core, written out flat as the specification's exporter does. */
function core({ resultType = ref("ResultType"), ...edits } = {}) {
  const result = (fields = {}) => all({ resultType, ...fields });
  const request = (method, params = ref("RequestParams")) =>
    all({
      jsonrpc: { const: "2.0" },
      id: string,
      method: { const: method },
      params,
    });
  const $defs = {
    JSONRPCRequest: all({
      jsonrpc: { const: "2.0" },
      id: string,
      method: string,
    }),
    ResultType: { enum: ["complete", "input_required"] },
    Result: result(),
    EmptyResult: ref("Result"),
    ServerCapabilities: { type: "object" },
    MetaObject: { type: "object" },
    RequestMetaObject: all({ version: string, client: string }),
    RequestParams: all({ _meta: ref("RequestMetaObject") }),
    HelloRequest: request("hello"),
    HelloResult: result({ name: string, motto: string }),
    ListRequest: request("list"),
    ListResult: result({ items: { type: "array" } }),
    ListenRequest: request("listen"),
    ClientRequest: {
      anyOf: ["Hello", "List", "Listen"].map((name) => ref(`${name}Request`)),
    },
    ServerResult: {
      anyOf: [ref("Result"), ref("HelloResult"), ref("ListResult")],
    },
    BusyError: all({ error: all({ code: { const: -32001 } }) }),
  };
  const made = Object.entries(edits).map(([name, edit]) => [
    name,
    edit({ result, request }),
  ]);
  return { $defs: { ...$defs, ...Object.fromEntries(made) } };
}

test.each([
  [
    "widening resultType to a string",
    core({ resultType: string, ResultType: () => string }),
    ["caution constraint-loosened ResultType"],
  ],
  [
    "replacing a method by one with a similar result",
    JSON.parse(
      JSON.stringify(
        core({
          HelloResult: ({ result }) => result({ name: string, age: string }),
        }),
      )
        .replaceAll("Hello", "Meet")
        .replace("hello", "meet"),
    ),
    ["breaking method-removed HelloRequest", "safe method-added MeetRequest"],
  ],
  [
    "giving a result to the one method that had none",
    core({ ListenResult: ({ result }) => result({ id: string }) }),
    ["breaking required-field-added ListenResult/id"],
  ],
  [
    "loosening the _meta of one request",
    core({
      ListRequest: ({ request }) =>
        request("list", object({ _meta: ref("MetaObject") })),
    }),
    ["breaking required-field-removed ListRequest/params/_meta"],
  ],
  [
    "adding an error",
    core({ FullError: () => all({ code: { const: -32021 } }) }),
    ["caution error-added FullError"],
  ],
  [
    "writing down one of JSON-RPC's own errors",
    core({ ParseError: () => all({ code: { const: -32700 } }) }),
    ["safe definition-added ParseError"],
  ],
  [
    "renumbering an error",
    core({ BusyError: () => all({ error: all({ code: { const: -32020 } }) }) }),
    ["breaking error-code-changed BusyError/error/code"],
  ],
])("in a core, %s is told once", async (_, after, expected) => {
  const cwd = scratch({ "old.json": core(), "new.json": after });
  const { changes } = await diff({ cwd, old: "old.json", new: "new.json" });
  expect(changes.map(brief)).toEqual(expected);
});

test("the checklist has a section for each method, with a shared change in each", async () => {
  const version = (maxLength, more = {}) => ({
    ...sample(all({ id: ref("Id") }), object(more)),
    PutRequest: message("sample/put", all({ id: ref("Id") })),
    PutResult: object({}),
    Id: { ...string, maxLength },
  });
  const changes = await listChanges(version(3), version(2, { a: string }));
  const task = [
    "- [ ] **Breaking:** Accepts fewer values: maxLength 2 (was maxLength 3). (`constraint-tightened`)",
    "  - In `Id`.",
    "  - Update old clients.",
    '  - Only the old `Id` accepts `"exa"`',
  ].join("\n");
  expect(
    formatMarkdown({ version: 1, changes }).split("\n\n").slice(2),
  ).toEqual([
    "## What to build",
    expect.stringMatching(/^- \[ \] The optional field `a` was added/),
    "## `sample/get`",
    task,
    "## `sample/put`",
    `${task}\n`,
  ]);
});

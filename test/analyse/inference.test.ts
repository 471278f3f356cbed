import { describe, expect, it } from "vitest";
import { findClashes } from "../../generator/model/clashes.js";
import { readModel } from "../../generator/commands/read-model.js";
import { createReport } from "../../generator/diagnostics/report.js";
import { describeShared, shared } from "../support/availability.js";
import { scratch } from "../support/folders.js";
import { createEvaluator, buildModel } from "../support/model.js";

const id = "com.example/sample";
const ref = (name: string) => ({ $ref: `#/$defs/${name}` });
const object = (properties = {}, more = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});
const message = (method: string, params?: object) =>
  object({ method: { const: method }, ...(params && { params }) });
const ofKind = (kind: string, more = {}) =>
  object({ resultType: { const: kind }, ...more });
const text = { type: "string" };

async function extension($defs: object, manifest = {}) {
  const report = createReport();
  const model = await buildModel({ $defs }, { id, ...manifest }, report);
  const accepts = (name: string, value: unknown) =>
    createEvaluator(model, `sample#${name}`)(value);
  const warnings = report.diagnostics.map((warning) => warning.message);
  return { ...model.modules[0], model, accepts, warnings };
}

describe("messages", () => {
  it.each([
    ["com.example/sample.get", "get"],
    ["sample/open-link", "openLink"],
    ["com.example/sample/items/list_all", "itemsListAll"],
    ["com.example/fetch", "fetch"],
    ["notifications/com.example/sample.changed", "changed"],
    ["sample/notifications/tool-input", "toolInput"],
    ["samples/get", "samplesGet"],
    ["sample/2fa", "_2fa"],
    ["notifications/sample", "statusNotification"],
  ])("calls %s %s in code", async (method, member) => {
    const { notifications } = await extension({
      StatusNotification: message(method),
    });
    expect(notifications).toMatchObject([
      { method, name: member, from: ["server"] },
    ]);
  });

  it("tells a request from a notification by its envelope when its name does not say", async () => {
    const { methods, notifications } = await extension({
      Ask: {
        allOf: [
          { $ref: "mcp:core#/$defs/JSONRPCRequest" },
          message("sample/ask"),
        ],
      },
      AskResult: object(),
      Tell: {
        allOf: [
          { $ref: "mcp:core#/$defs/JSONRPCNotification" },
          message("sample/tell"),
        ],
      },
    });
    expect(methods).toMatchObject([
      {
        name: "ask",
        envelope: true,
        results: [{ definition: "sample#AskResult" }],
      },
    ]);
    expect(methods[0].params).toBeUndefined();
    expect(notifications).toMatchObject([{ name: "tell" }]);
  });

  it("gives inline params a definition, and writes them once", async () => {
    const { methods, definitions } = await extension({
      GetRequest: message("sample/get", object({ id: text })),
      GetResult: object(),
    });
    expect(methods).toMatchObject([
      { params: "sample#GetParams", paramsRequired: true, envelope: false },
    ]);
    expect(definitions[0].schema).toMatchObject({
      properties: { params: { $ref: "sample#GetParams" } },
    });
  });

  it("takes an alias of a request for the same method", async () => {
    const { methods } = await extension({
      Any: ref("GetRequest"),
      GetRequest: message("sample/get"),
      GetResult: object(),
    });
    expect(methods).toMatchObject([{ definition: "sample#GetRequest" }]);
  });

  it("declares a method that only the manifest has", async () => {
    const { methods, accepts } = await extension(
      { FindParams: object({ query: text }), FindResult: object() },
      { methods: { "sample/search": { params: "FindParams" } } },
    );
    expect(methods).toMatchObject([
      {
        name: "search",
        definition: "sample#FindRequest",
        results: [{ definition: "sample#FindResult" }],
      },
    ]);
    expect(
      accepts("FindRequest", {
        method: "sample/search",
        params: { query: "a" },
      }),
    ).toBe(true);
    expect(accepts("FindRequest", { method: "sample/search" })).toBe(false);
  });

  it("finds the params and the result of such a method by its name", async () => {
    const { methods } = await extension(
      { FindParams: object({ query: text }), FindResult: object() },
      { methods: { "sample/find": {} } },
    );
    expect(methods).toMatchObject([
      {
        params: "sample#FindParams",
        results: [{ definition: "sample#FindResult" }],
      },
    ]);
  });

  it("gives each method its own result where several share their params", async () => {
    const entry = { params: "GetParams" };
    const { methods } = await extension(
      { GetParams: object(), GetResult: object(), DropResult: object() },
      { methods: { "sample/get": entry, "sample/drop": entry } },
    );
    expect(methods).toMatchObject([
      { results: [{ definition: "sample#GetResult" }] },
      { results: [{ definition: "sample#DropResult" }] },
    ]);
  });

  it("warns of params that require a field which they forbid", async () => {
    const params = {
      allOf: [object({ a: text })],
      additionalProperties: false,
    };
    const { warnings } = await extension({
      GetRequest: message("sample/get", params),
      GetResult: object(),
    });
    expect(warnings).toEqual([
      expect.stringContaining(
        'it requires "a", which its "additionalProperties" forbids',
      ),
    ]);
  });

  it("warns of a request whose method is not a constant", async () => {
    const { warnings } = await extension({
      GetRequest: object({ method: { ...text, default: "sample/get" } }),
      GetResult: object(),
    });
    expect(warnings).toContainEqual(
      expect.stringContaining("is not one constant string"),
    );
  });

  it("warns of a method that no plugin could serve", async () => {
    const { warnings } = await extension(
      {},
      { methods: { "sample/ask": { results: ["InputRequiredResult"] } } },
    );
    expect(warnings).toEqual([
      expect.stringContaining('returns "input_required"'),
    ]);
  });

  it("refuses a result that is a union with no object in it", async () => {
    await expect(
      extension({
        GetRequest: message("sample/get"),
        GetResult: { anyOf: [text, { type: "null" }] },
      }),
    ).rejects.toThrow("must be an object");
  });

  it("warns of a request with no result, and of an extension with nothing in it", async () => {
    expect(
      (await extension({ PingRequest: message("sample/ping") })).warnings,
    ).toEqual([expect.stringContaining("its result is empty")]);
    expect((await extension({ Note: text })).warnings).toEqual([
      expect.stringContaining("Nothing was found"),
    ]);
  });
});

describe("result kinds", () => {
  const get = { GetRequest: message("sample/get") };
  const kinds = ({ methods }: Awaited<ReturnType<typeof extension>>) =>
    Object.fromEntries(
      methods[0].results.map(({ kind, definition }) => [kind, definition]),
    );

  it.each([
    ["no resultType", { GetResult: object({ a: text }) }],
    ["a bare string", { GetResult: object({ a: text, resultType: text }) }],
    [
      "a closed object",
      { GetResult: object({ a: text }, { additionalProperties: false }) },
    ],
    [
      "a closed base",
      {
        GetResult: ref("Base"),
        Base: object({ a: text }, { additionalProperties: false }),
      },
    ],
    [
      "closed members",
      {
        GetResult: {
          oneOf: ["a", "b"].map((key) =>
            object({ [key]: text }, { additionalProperties: false }),
          ),
        },
      },
    ],
    [
      "a map",
      {
        GetResult: {
          type: "object",
          maxProperties: 1,
          propertyNames: { maxLength: 1 },
          additionalProperties: { const: "x" },
        },
      },
    ],
  ])("makes a result with %s complete", async (_, $defs) => {
    const found = await extension({ ...get, ...$defs });
    expect(kinds(found)).toEqual({ complete: "sample#GetResult" });
    expect(found.accepts("GetResult", { resultType: "complete", a: "x" })).toBe(
      true,
    );
    expect(found.accepts("GetResult", { resultType: "task", a: "x" })).toBe(
      false,
    );
  });

  it.each([
    ["an item", { Notes: { type: "array", items: ref("Note") } }],
    [
      "in a union of results that is data",
      {
        JobResult: { anyOf: [ref("Note"), text] },
        Job: object({ outcome: ref("JobResult") }),
      },
    ],
    [
      "a field of a response's result",
      { PutResultResponse: object({ result: object({ note: ref("Note") }) }) },
    ],
  ])("leaves a definition alone when it is also %s", async (_, $defs) => {
    const found = await extension(
      {
        ...get,
        ...$defs,
        Note: object({ a: text }, { additionalProperties: false }),
      },
      { methods: { "sample/get": { results: ["Note"] } } },
    );
    expect(found.accepts("Note", { a: "x" })).toBe(true);
    expect(found.accepts("GetResult", { resultType: "complete", a: "x" })).toBe(
      true,
    );
  });

  it("writes a closed base once, however many routes lead to it", async () => {
    const levels = Array.from({ length: 40 }, (_, level) => [
      `Level${level}`,
      { allOf: [ref(`Level${level + 1}`), ref(`Level${level + 1}`)] },
    ]);
    const { definitions } = await extension({
      ...get,
      ...Object.fromEntries(levels),
      GetResult: ref("Level0"),
      Level40: object({ a: text }, { additionalProperties: false }),
    });
    expect(JSON.stringify(definitions).length).toBeLessThan(100_000);
  });

  it("leaves a result open when another kind builds on it", async () => {
    const found = await extension(
      {
        ...get,
        GetResult: object({ resultType: text }),
        LateResult: { allOf: [ref("GetResult"), ofKind("sample.late")] },
      },
      { methods: { "sample/get": { results: ["LateResult", "GetResult"] } } },
    );
    expect(kinds(found)).toEqual({
      complete: "sample#GetCompleteResult",
      "sample.late": "sample#LateResult",
    });
    expect(found.accepts("LateResult", { resultType: "sample.late" })).toBe(
      true,
    );
  });

  it.each([
    [
      "a response",
      {
        GetResultResponse: object({
          result: { anyOf: [ref("Late"), ref("Done")] },
        }),
      },
    ],
    ["a union", { GetResult: { oneOf: [ref("Done"), ref("Late")] } }],
    [
      "an alias of a union of objects",
      {
        GetResult: ref("EitherResult"),
        EitherResult: { type: "object", oneOf: [ref("Done"), ref("Late")] },
      },
    ],
  ])("finds each kind in %s", async (_, $defs) => {
    const found = await extension({
      ...get,
      ...$defs,
      Done: object(),
      Late: ofKind("sample.late"),
    });
    expect(kinds(found)).toEqual({
      complete: "sample#Done",
      "sample.late": "sample#Late",
    });
  });

  it("names the union of several results of one kind after the method", async () => {
    const { methods } = await extension(get, {
      methods: { "sample/get": { results: ["Tool", "Prompt"] } },
    });
    expect(methods[0].results).toMatchObject([
      {
        kind: "complete",
        definition: "sample#GetResult",
        alternatives: ["sample#GetToolResult", "sample#GetPromptResult"],
      },
    ]);
  });

  it.each([
    [
      { status: { const: "paid" } },
      { status: { const: "due" } },
      "Paid",
      "Due",
    ],
    [{ ok: { const: true } }, { ok: { const: false } }, "OkTrue", "OkFalse"],
    [{ a: text }, { b: text }, "Option1", "Option2"],
  ])(
    "names inline results of one kind by what tells them apart: %j",
    async (one, other, ...labels) => {
      const { methods } = await extension({
        ...get,
        GetResult: {
          anyOf: [object(one), object(other), ofKind("sample.late")],
        },
      });
      expect(methods[0].results[0]).toMatchObject({
        definition: "sample#GetCompleteResult",
        alternatives: labels.map((label) => `sample#Get${label}Result`),
      });
    },
  );

  it("splits a result that lists several kinds", async () => {
    const found = await extension({
      ...get,
      GetResult: object({ resultType: { enum: ["complete", "sample.late"] } }),
    });
    expect(kinds(found)).toEqual({
      complete: "sample#GetCompleteResult",
      "sample.late": "sample#GetLateResult",
    });
  });

  it("gives no kind to the answer of another role", async () => {
    const found = await extension(
      { ...get, GetResult: object() },
      { methods: { "sample/get": { from: ["view"] } } },
    );
    expect(found.methods[0].results).toEqual([
      { definition: "sample#GetResult", envelopeFields: [] },
    ]);
    expect(found.accepts("GetResult", {})).toBe(true);
  });

  it("makes a method cacheable only when its result requires both hints", async () => {
    const cacheable = async (GetResult: object) =>
      (await extension({ ...get, GetResult })).methods[0].cacheable;
    expect(await cacheable({ $ref: "mcp:core#/$defs/CacheableResult" })).toBe(
      true,
    );
    expect(await cacheable(object({ ttlMs: { type: "integer" } }))).toBe(false);
  });
});

describe("the core", () => {
  it("is reached by its published URL, without a download", async () => {
    const url =
      "https://raw.githubusercontent.com/modelcontextprotocol/modelcontextprotocol/main/schema/2026-07-28/schema.json";
    const { definitions } = await extension({
      Mine: { $ref: `${url}#/$defs/Tool` },
    });
    expect(definitions[0].schema).toMatchObject({ $ref: "core#Tool" });
  });

  it.each([[{}], [{ results: ["#/$defs/ListToolsResult"] }]])(
    "stands in for a copy that is a method's result, with the entry %j",
    async (entry) => {
      const { methods } = await extension(
        {
          ListToolsRequest: message("sample/list"),
          ListToolsResult: { $ref: "mcp:core#/$defs/ListToolsResult" },
        },
        { methods: { "sample/list": entry } },
      );
      expect(methods[0].results).toMatchObject([
        { kind: "complete", definition: "core#ListToolsResult" },
      ]);
    },
  );

  it("replaces a copy, but not a definition that only shares a name", async () => {
    const { coreCopies, definitions } = await extension({
      Role: { anyOf: [{ const: "user" }, { const: "assistant" }] },
      Tool: object({ role: ref("Role") }),
    });
    expect(coreCopies).toEqual(["Role"]);
    expect(definitions).toMatchObject([
      {
        id: "sample#Tool",
        schema: { properties: { role: { $ref: "core#Role" } } },
      },
    ]);
  });
});

describe("clashes", () => {
  it("names what two parties both claim", async () => {
    const schema = {
      $defs: {
        GetRequest: message("shared/get"),
        GetResult: ofKind("late"),
        CallRequest: message("tools/call"),
        CallResult: object(),
        Filter: object({ toolsListChanged: text }),
      },
    };
    const additions = {
      "tools/list": { results: ["CallResult"] },
      "subscriptions/listen": { filter: "Filter" },
    };
    const cwd = scratch({
      "schema.json": schema,
      "a.json": {
        id: "com.example/a",
        schema: "./schema.json",
        extends: additions,
      },
      "b.json": { id: "com.example/b", schema: "./schema.json" },
    });
    const { model } = await readModel({ cwd, inputs: ["a.json", "b.json"] });
    expect(findClashes(model).map(({ rule }) => rule)).toEqual([
      "core-method",
      "core-result-kind",
      "core-filter",
      "shared-method",
      "core-method",
    ]);
  });
});

describeShared("published schemas", () => {
  const published = shared("published/core/2026-07-28/schema.json");

  it.each([
    ["built-in", {}],
    ["published", { core: published }],
  ])("Tasks on the %s core keeps none of its 56 copies", async (_, core) => {
    const { model, warnings } = await readModel({
      inputs: [shared("examples/published-tasks")],
      ...core,
    });
    const [tasks] = model.modules;
    expect(tasks.coreCopies).toHaveLength(56);
    expect(tasks.methods.map(({ name }) => name).sort()).toEqual([
      "cancel",
      "get",
      "update",
    ]);
    expect(tasks.extends[0].results).toMatchObject([
      { kind: "task", definition: "tasks#CreateTaskResult" },
    ]);
    expect(warnings).toEqual([]);
  });

  it("both cores have the same method table", async () => {
    const table = async (options: object) => {
      const { core } = (await readModel(options)).model;
      return [...core.methods, ...core.inputRequests, ...core.notifications]
        .map(({ method, from, results, cacheable }) =>
          JSON.stringify({ method, from, results, cacheable }),
        )
        .sort();
    };
    expect(await table({})).toHaveLength(21);
    expect(await table({})).toEqual(await table({ core: published }));
  });
});

import { describe, expect, it } from "vitest";
import { inspect, InputError } from "../../generator/index.js";
import { scratch } from "../support/folders.js";

const text = { type: "string" };
const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});

/** The files of the extension `com.example/NAME` in the folder NAME. */
const extension = (name, manifest, $defs = {}) => ({
  [`${name}/extension.json`]: {
    id: `com.example/${name}`,
    schema: "./schema.json",
    ...manifest,
  },
  [`${name}/schema.json`]: { $defs },
});

const analyseModules = async (files, inputs: unknown[] = ["./a"]) =>
  (await inspect({ cwd: scratch(files), inputs })).model.modules;

async function listDiagnostics(files) {
  const error = await analyseModules(files).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return error.diagnostics.map(
    ({ at, message, fix }) => `${at.file}:${at.line} ${message} ${fix}`,
  );
}

describe("requires", () => {
  const onTasks = extension(
    "a",
    {
      requires: ["tasks"],
      methods: {
        "a/start": { results: ["StartResult", "tasks#CreateTaskResult"] },
      },
    },
    { StartResult: object({ last: { $ref: "mcp:tasks#/$defs/Task" } }) },
  );

  it("brings the required input along, and refers to its definitions without copying them", async () => {
    const [a, tasks] = await analyseModules(onTasks);
    expect(tasks).toMatchObject({ name: "tasks", legacy: false });
    expect(a).toMatchObject({
      legacy: true,
      requires: [{ module: "tasks", id: tasks.id }],
    });
    expect(a.definitions.map(({ name }) => name)).toEqual([
      "StartResult",
      "StartRequest",
    ]);
    expect(a.definitions[0].schema.properties.last.$ref).toBe("tasks#Task");
    expect(a.methods[0].results[1]).toMatchObject({
      kind: "task",
      definition: "tasks#CreateTaskResult",
      owner: "tasks",
    });
  });

  it("uses the user's own mention of it, under whatever name", async () => {
    const modules = await analyseModules(onTasks, [
      { input: "tasks", name: "jobs" },
      "./a",
    ]);
    expect(modules.map(({ name }) => name)).toEqual(["jobs", "a"]);
    expect(modules[1].methods[0].results[1]).toMatchObject({
      definition: "jobs#CreateTaskResult",
      owner: "jobs",
    });
  });

  it("finds paths from the manifest, and reads a shared input once", async () => {
    const modules = await analyseModules({
      ...extension(
        "a",
        { requires: ["../b", "../c"] },
        { A: { $ref: "mcp:b#/$defs/B" } },
      ),
      ...extension(
        "b",
        { requires: ["../c"] },
        { B: { $ref: "mcp:c#/$defs/C/properties/id" } },
      ),
      "c/extension.json": { name: "c", schema: "./schema.json" },
      "c/schema.json": { $defs: { C: object({ id: text }) } },
    });
    expect(modules.map(({ name }) => name)).toEqual(["a", "b", "c"]);
  });

  it("refuses inputs that require each other", async () => {
    const files = {
      ...extension("a", { requires: ["../b"] }),
      ...extension("b", { requires: ["../a"] }),
    };
    expect(await listDiagnostics(files)).toEqual([
      expect.stringMatching(/^b.extension.json:5 .* a -> b -> a\./),
    ]);
  });
});

describe("added fields", () => {
  it("leaves out the core's fields that a definition repeats", async () => {
    const [a] = await analyseModules(
      extension(
        "a",
        {
          extends: { "tools/call": { params: "Call" } },
          fields: { tool: "Priced" },
        },
        {
          Call: object({ name: text, ticket: text, note: text }, [
            "name",
            "ticket",
          ]),
          Priced: object({ price: text }),
        },
      ),
    );
    expect(a.fields).toMatchObject([
      { place: "tool", definition: "a#Priced", names: ["price"] },
    ]);
    expect(a.extends[0].params).toMatchObject({
      definition: "a#CallAdditions",
      written: "a#Call",
      names: ["ticket", "note"],
    });
    const { schema } = a.definitions.at(-1);
    expect([Object.keys(schema.properties), schema.required]).toEqual([
      ["ticket", "note"],
      ["ticket"],
    ]);
  });

  it("finds the new keys inside annotations, where the core has that field", async () => {
    const [a] = await analyseModules(
      extension(
        "a",
        { fields: { tool: "Whole", resource: "Only", prompt: "Only" } },
        {
          Whole: object({
            name: text,
            annotations: object({ title: text, risk: text }),
          }),
          Only: object({ annotations: object({ risk: text }) }),
        },
      ),
    );
    expect(a.fields).toMatchObject([
      { definition: "a#WholeAdditions", names: [], annotations: ["risk"] },
      { definition: "a#Only", names: [], annotations: ["risk"] },
      { definition: "a#Only", names: ["annotations"], annotations: [] },
    ]);
    const { properties } = a.definitions.at(-1).schema;
    expect(Object.keys(properties)).toEqual(["annotations"]);
    expect(Object.keys(properties.annotations.properties)).toEqual(["risk"]);
  });
});

it.each([
  [{ a: text }, false],
  [{ revision: text }, true],
])("reads a revision beside the settings %j", async (fields, declared) => {
  const manifest = { revision: "2", settings: { client: "S" } };
  const [a] = await analyseModules(
    extension("a", manifest, { S: object(fields) }),
  );
  expect(a).toMatchObject({ revision: "2", settingsDeclareRevision: declared });
});

it("warns of an error code that 2026-07-28 has retired, and keeps it", async () => {
  const manifest = {
    methods: { "a/get": {} },
    errors: { Gone: { code: -32002 } },
  };
  const cwd = scratch(extension("a", manifest));
  const { model, warnings } = await inspect({ cwd, inputs: ["./a"] });
  expect(model.modules[0].errors).toMatchObject([{ code: -32002 }]);
  expect(warnings.map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/-32002 of "Gone".*forbids a server to send it/),
  );
});

describe("inputRequests", () => {
  const $defs = {
    PickRequest: object({
      method: { const: "a/pick" },
      params: object({ from: text }),
    }),
    PickResult: object({ picked: text }),
  };

  it.each([{}, { result: "PickResult" }])(
    "makes a request of the schema no method, given %j",
    async (entry) => {
      const [a] = await analyseModules(
        extension("a", { inputRequests: { "a/pick": entry } }, $defs),
      );
      expect(a.methods).toEqual([]);
      expect(a.inputRequests).toMatchObject([
        {
          method: "a/pick",
          from: ["server"],
          params: "a#PickParams",
          results: [{ definition: "a#PickResult" }],
        },
      ]);
      expect(a.inputRequests[0].results[0].kind).toBeUndefined();
    },
  );

  it.each(["PickParams", "PickRequest"])(
    "takes %s for the params that the request writes in place",
    async (params) => {
      const inputRequests = { "a/pick": { params } };
      const [named] = await analyseModules(
        extension("a", { inputRequests }, $defs),
      );
      expect(named.inputRequests).toMatchObject([
        { params: "a#PickParams", definition: "a#PickRequest" },
      ]);
      expect(named.definitions.map(({ name }) => name)).toEqual([
        "PickRequest",
        "PickResult",
        "PickParams",
      ]);
    },
  );

  it("lets any key of the manifest name such params", async () => {
    const manifest = {
      methods: {
        "a/pick": { params: "PickRequest" },
        "a/again": { params: "PickParams", results: ["PickResult"] },
      },
      errors: { Refused: { code: 1, data: "PickParams" } },
    };
    const [a] = await analyseModules(extension("a", manifest, $defs));
    const named = [...a.methods.map(({ params }) => params), a.errors[0].data];
    expect(named).toEqual(Array(3).fill("a#PickParams"));
  });

  const ServerRequest = { $ref: "#/$defs/PickRequest" };
  it.each([
    [{}, { ServerRequest }, 1],
    [{ methods: { "a/pick": { from: ["server"] } } }, {}, 1],
    [{ methods: { "a/pick": { from: ["client", "server"] } } }, {}, 1],
    [{ methods: { "a/pick": { from: ["host"] } } }, {}, 0],
    [{ inputRequests: { "a/pick": {} } }, { ServerRequest }, 0],
  ])(
    "is advised for a request from the server, given %j and %j",
    async (manifest, more, count) => {
      const cwd = scratch(extension("a", manifest, { ...$defs, ...more }));
      const { warnings } = await inspect({ cwd, inputs: ["./a"] });
      expect(warnings.map(({ message, fix }) => `${message} ${fix}`)).toEqual(
        Array(count).fill(
          expect.stringMatching(/"a\/pick".*cannot carry.*"inputRequests"/),
        ),
      );
    },
  );
});

it.each([
  [
    { requires: ["taks"] },
    {},
    /extension.json:5 .*"taks".*Did you mean "tasks"/,
  ],
  [
    { requires: ["tasks:postgres"] },
    {},
    /extension.json:5 .*for the user to choose/,
  ],
  [
    {},
    { A: { $ref: "mcp:tasks#/$defs/Task" } },
    /schema.json:4 .*does not require.*"requires"/,
  ],
  [
    { requires: ["tasks"] },
    { A: { $ref: "mcp:tasks#/$defs/Tusk" } },
    /schema.json:4 .*Did you mean "Task"/,
  ],
  [
    { settings: { server: "tasks#Task" } },
    {},
    /extension.json:5 .*under "requires"/,
  ],
  [
    { requires: ["tasks"], settings: { server: "tasks#Tusk" } },
    {},
    /Did you mean "tasks#Task"/,
  ],
  [
    { fields: { tool: "A" } },
    { A: object({ name: text }) },
    /extension.json:5 .*core's Tool lacks/,
  ],
  [
    { extends: { "subscriptions/listen": { params: "A" } } },
    { A: object({ a: text }) },
    /"filter"/,
  ],
  [
    { inputRequests: { "a/pick": { result: "Nope" } } },
    {},
    /extension.json:6 .*"Nope"/,
  ],
  [
    { methods: { x: {} }, inputRequests: { x: { result: "A" } } },
    { A: object({}) },
    /under both/,
  ],
  [{ legacy: "sometimes" }, {}, /extension.json:4 .*experimental/],
])("refuses %j with %j at its place", async (manifest, $defs, diagnostic) => {
  expect(await listDiagnostics(extension("a", manifest, $defs))).toContainEqual(
    expect.stringMatching(diagnostic),
  );
});

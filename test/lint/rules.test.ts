import { expect, test } from "vitest";
import { lint } from "../../generator/commands/lint.js";
import { RULES } from "../../generator/tools/lint/rules.js";
import { RESERVED_METHODS } from "../../runtimes/typescript/runtime/server/mount-checks.js";
import { scratch } from "../support/folders.js";

const ID = "com.example/sample";
const OFFICIAL = "io.modelcontextprotocol/sample";
const GET = `${ID}.get`;

const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
const tagged = (key, value) => object({ [key]: { const: value } });
const request = (method) => ({ GetRequest: tagged("method", method) });
const results = (...names) => ({ methods: { [GET]: { results: names } } });
const metaKey = (key) => ({ meta: { tool: { [key]: "GetResult" } } });
const filter = { extends: { "subscriptions/listen": { filter: "Filter" } } };
const adds = { extends: { "tools/call": { results: ["Later"] } } };
const CHANGED = {
  ChangedNotification: tagged("method", `notifications/${ID}`),
};
const HINTS = { ttlMs: { type: "integer" }, cacheScope: { type: "string" } };

/** An extension with one method, changed by a case. */
function extension(folder, manifest, $defs) {
  return {
    [`${folder}/extension.json`]: { id: ID, schema: "s.json", ...manifest },
    [`${folder}/s.json`]: {
      $defs: {
        ...request(`${manifest.id ?? ID}.get`),
        GetResult: object({}),
        ...$defs,
      },
    },
  };
}

async function found(files, inputs) {
  const { findings, warnings } = await lint({ cwd: scratch(files), inputs });
  expect(warnings).toEqual([]);
  return findings.map(({ level, rule, at }) => `${level} ${rule} ${at.file}`);
}

const M = "a/extension.json";
const S = "a/s.json";

const field = (schema) => ({ GetResult: object({ value: schema }) });
const moves = (union = {}, fields = {}) =>
  field({
    anyOf: [
      object({ kind: { const: "in" }, cents: true }, ["cents"]),
      object({ kind: { const: "out" }, ...fields }, Object.keys(fields)),
    ],
    ...union,
  });

const SINGLE = [
  [`warning optional-tag ${S}`, {}, moves({}, { cents: true })],
  ...[
    { type: "integer", maximum: 2 ** 63 },
    { type: "integer", minimum: -(2 ** 63), maximum: 0 },
    { type: ["integer", "null"], format: "uint64", minimum: 0 },
    { enum: [1, 2 ** 53] },
    { type: "integer", default: 2 ** 60 },
    { examples: [{ id: 2 ** 60 }] },
  ].map((schema) => [`warning unsafe-integer ${S}`, {}, field(schema)]),
  [`error identifier-grammar ${M}`, { id: "sample" }, {}],
  [`error identifier-grammar ${M}`, { id: "com.example/" }, request("get")],
  [`warning identifier-order ${M}`, { id: "example.com/sample" }, {}],
  [`error reserved-prefix ${M}`, { id: "dev.mcp/sample" }, {}],
  [`warning reserved-prefix ${M}`, { id: OFFICIAL }, {}],
  [
    `error reserved-prefix ${M},warning meta-key-namespace ${M}`,
    metaKey("io.modelcontextprotocol/ui"),
    {},
  ],
  [`error meta-key-grammar ${M}`, metaKey("com.example/a b"), {}],
  [`error meta-key-grammar ${M}`, metaKey("a b"), {}],
  [`warning meta-key-namespace ${M}`, metaKey("ui"), {}],
  [
    `error core-method ${S},warning method-namespace ${S}`,
    {},
    request("tools/list"),
  ],
  [`error core-result-kind ${M}`, adds, { Later: object({}) }],
  [
    `error core-filter ${M}`,
    filter,
    { Filter: object({ toolsListChanged: true }, []) },
  ],
  [`warning method-namespace ${S}`, {}, request(`${ID}s.get`)],
  [
    `warning result-kind-namespace ${S}`,
    adds,
    { Later: tagged("resultType", "later") },
  ],
  [`warning missing-result ${S}`, {}, { GetResult: undefined }],
  [
    `error ambiguous-results ${S}`,
    results("GetResult", "B"),
    { B: object({ b: true }) },
  ],
  [
    `error ambiguous-results ${S}`,
    results("GetResult", "A", "B"),
    { A: tagged("resultType", ID), B: tagged("resultType", ID) },
  ],
  [
    `warning half-cache-hints ${S}`,
    {},
    { GetResult: object({ ttlMs: HINTS.ttlMs }) },
  ],
  [
    `warning half-cache-hints ${S}`,
    {},
    { GetResult: object(HINTS, ["cacheScope"]) },
  ],
  [
    `error input-required ${S}`,
    results("GetResult", "InputRequiredResult"),
    {},
  ],
  [
    `error reserved-error-code ${M}`,
    { errors: { Busy: { code: -32000 } } },
    {},
  ],
  [
    `error reserved-error-code ${M}`,
    { errors: { Busy: { code: -32768 } } },
    {},
  ],
  [
    `warning reserved-error-code ${M}`,
    { errors: { Gone: { code: -32602 } } },
    {},
  ],
  [
    `warning reserved-prefix ${M},warning reserved-error-code ${M}`,
    { id: OFFICIAL, errors: { Busy: { code: -32050 } } },
    {},
  ],
  [
    `error invalid-example ${S}`,
    {},
    { GetResult: { ...object({ a: true }), examples: [{ a: 1 }, {}] } },
  ],
  [
    `error invalid-example ${S}`,
    {},
    { GetResult: object({ a: { type: "string", examples: [1] } }) },
  ],
  [
    `warning unused-definition ${S}`,
    {},
    { Loop: { items: { $ref: "#/$defs/Loop" } } },
  ],
  [`warning legacy-requirement ${M}`, { requires: ["tasks"] }, {}],
  [
    "",
    {
      requires: ["tasks"],
      legacy: false,
      ...results("GetResult", "tasks#CreateTaskResult"),
    },
    {},
  ],
  [
    `warning undeliverable-notification ${M}`,
    { legacy: false, notifications: { [`${ID}.moved`]: {} } },
    {},
  ],
  [
    `warning method-namespace ${M}`,
    { inputRequests: { pick: { result: "Picked" } } },
    { Picked: object({}) },
  ],
  [
    "",
    { fields: { tool: "Whole" } },
    { Whole: object({ name: true, price: true }) },
  ],
  [
    `error reserved-method ${S},warning method-namespace ${S}`,
    {},
    request("ping"),
  ],
  [
    `error reserved-method ${S},warning method-namespace ${S}`,
    {},
    request("initialize"),
  ],
  [`warning lone-notification ${S}`, {}, CHANGED],
  [
    `warning no-value-fits ${S}`,
    {},
    { GetResult: object({ a: { type: "string", enum: ["a", 1] } }) },
  ],
  [
    `warning undeclared-required ${S}`,
    {},
    { GetResult: object({ name: true }, ["nmae"]) },
  ],
  [
    `warning missing-object-type ${S}`,
    {},
    { GetResult: object({ a: { items: { properties: { b: true } } } }) },
  ],
  [
    `warning slow-pattern ${S}`,
    {},
    { GetResult: object({ a: { patternProperties: { "^(a+)+$": true } } }) },
  ],
];

const SHARED = [
  [
    "shared-field",
    { fields: { tool: "Priced" } },
    { Priced: object({ price: true }) },
  ],
  [
    "shared-field",
    { extends: { "tools/call": { params: "Paid" } } },
    { Paid: object({ ticket: true }) },
  ],
  [
    "shared-method",
    { inputRequests: { "flags/pick": { result: "Picked" } } },
    { Picked: object({}) },
  ],
  ["shared-result-kind", adds, { Later: tagged("resultType", "later") }],
  ["shared-filter", filter, { Filter: object({ ids: true }, []) }],
];

test.each(SINGLE)(
  "%s is found in %j with %j",
  async (expected, manifest, $defs) => {
    expect((await found(extension("a", manifest, $defs), ["a"])).join()).toBe(
      expected,
    );
  },
);

test.each(SHARED)(
  "%s is found in the second of two extensions",
  async (rule, manifest, $defs) => {
    const files = {
      ...extension("a", manifest, $defs),
      ...extension("b", { ...manifest, id: "org.example/other" }, $defs),
    };
    const errors = (await found(files, ["a", "b"])).filter((line) =>
      line.startsWith("error"),
    );
    expect(errors).toEqual([expect.stringContaining(`error ${rule} b/`)]);
  },
);

test("a method of two extensions is a warning, and its result kind is no clash", async () => {
  const $defs = {
    ...request("flags/get"),
    GetResult: tagged("resultType", "later"),
  };
  const files = {
    ...extension("a", {}, $defs),
    ...extension("b", { id: "org.example/other" }, $defs),
  };
  expect(
    (await found(files, ["a", "b"])).filter((line) => line.includes("shared")),
  ).toEqual([expect.stringContaining("warning shared-method b/")]);
});

test.each([
  ["experimental", "warning"],
  [true, "error"],
])("a second slash with legacy %j gives a %s", async (legacy, level) => {
  const files = extension(
    "a",
    { id: "vendor/feature/part", legacy },
    request("vendor/get"),
  );
  expect(await found(files, ["a"])).toEqual([
    expect.stringContaining(`${level} identifier-grammar`),
  ]);
});

const SHARED_CODE = "warning shared-error-code b/extension.json";

test("an error code is found in the second of two extensions, unless it is a general one", async () => {
  const errors = { Busy: { code: 1 }, Gone: { code: -32602 } };
  const files = {
    ...extension("a", { errors }, {}),
    ...extension("b", { errors, id: "org.example/other" }, {}),
  };
  expect(
    (await found(files, ["a", "b"])).filter((line) => line.includes("shared")),
  ).toEqual([SHARED_CODE]);
});

test("every method that the runtime refuses to mount is an error", async () => {
  const methods = Object.fromEntries(
    RESERVED_METHODS.map((method, index) => [
      method,
      { name: `m${index}`, results: ["GetResult"] },
    ]),
  );
  const cwd = scratch(extension("a", { methods }, {}));
  const { findings } = await lint({ cwd, inputs: ["a"] });
  expect(
    findings.filter(({ rule }) => /^(core|reserved)-method/.test(rule)),
  ).toHaveLength(RESERVED_METHODS.length);
});

const SCENARIO = "error invalid-scenario a/scenarios.json";

test(SCENARIO, async () => {
  const scenarios = [{ name: "a", steps: [{ method: GET, kind: "later" }] }];
  const files = {
    ...extension("a", { scenarios: "scenarios.json" }, {}),
    "a/scenarios.json": { version: 1, scenarios },
  };
  expect(await found(files, ["./a"])).toEqual([SCENARIO]);
});

test("every rule has a case", () => {
  const cases = [...SINGLE, ...SHARED, [SHARED_CODE], [SCENARIO]].flatMap(
    ([expected]) => expected.split(" "),
  );
  expect(Object.keys(RULES).filter((rule) => !cases.includes(rule))).toEqual(
    [],
  );
});

test.each([
  [
    "a prefix with mcp as its third label",
    { id: "com.example.mcp/sample" },
    {},
  ],
  ["a reversed country domain", { id: "uk.co.dev/sample" }, {}],
  ["a _meta key under the prefix", metaKey("com.example/colour"), {}],
  [
    "a notification that is named after the identifier, and streamed",
    { methods: { [GET]: { streams: [`notifications/${ID}`] } } },
    CHANGED,
  ],
  [
    "a notification with a filter",
    filter,
    { ...CHANGED, Filter: object({ ids: true }, []) },
  ],
  [
    "a schema that refines what its base declares",
    {},
    {
      Base: object({ a: object({ b: true }, []) }, []),
      GetResult: {
        $ref: "#/$defs/Base",
        properties: { a: { properties: { c: true }, required: ["b"] } },
        anyOf: [{ required: ["a"] }, true],
      },
    },
  ],
  [
    "a core method's name between other roles",
    { methods: { "tools/list": { from: ["view"] } } },
    request("tools/list"),
  ],
  [
    "results that differ in a constant",
    results("GetResult", "B"),
    { GetResult: tagged("status", "a"), B: tagged("status", "b") },
  ],
  ["the core's empty result", results("EmptyResult"), { GetResult: undefined }],
  [
    "a closed result that is also used as data",
    metaKey(ID),
    { GetResult: { ...object({}), additionalProperties: false } },
  ],
  [
    "a union with a discriminator",
    {},
    moves({ discriminator: "kind" }, { cents: true }),
  ],
  ["a union that requires its tag", {}, moves({ required: ["kind"] })],
  ["members that require different fields", {}, moves({}, { to: true })],
  ...[
    { type: "integer" },
    { type: "integer", minimum: 1 - 2 ** 53, exclusiveMaximum: 2 ** 53 },
    { type: "integer", format: "int64", maximum: 1000 },
    { type: "string", format: "int64" },
    { type: "number", maximum: Number.MAX_VALUE, default: 6.02e23 },
  ].map((schema) => [JSON.stringify(schema), {}, field(schema)]),
  ["both cache hints", {}, { GetResult: object(HINTS) }],
  [
    "codes beside the reserved range",
    { errors: { A: { code: -31999 }, B: { code: -32769 } } },
    {},
  ],
  [
    "an example of a result with no resultType",
    {},
    { GetResult: { ...object({}), examples: [{}] } },
  ],
  [
    "a union of the requests",
    {},
    { SampleRequest: { anyOf: [{ $ref: "#/$defs/GetRequest" }] } },
  ],
  ["a document's definitions", { id: undefined, name: "card" }, {}],
])("nothing is found in %s", async (_, manifest, $defs) => {
  expect(await found(extension("a", manifest, $defs), ["a"])).toEqual([]);
});

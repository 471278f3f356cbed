import { describe, expect, test } from "vitest";
import { diffModules } from "../../generator/tools/diff/diff.js";
import { RULES } from "../../generator/tools/diff/rules.js";
import { buildVersion, ID, message, object, ref, sample } from "./versions.js";

const string = { type: "string" };
const closed = { additionalProperties: false };
const tagged = (kind: string) => object({ kind: { const: kind } }, ["kind"]);

/** An edit of one value, its rule, and the levels in params and in a result, for the edit and for its undoing. */
// prettier-ignore
const VALUES = [
  ["an optional field", object({}), object({ a: string }), "field-added", "safe safe", "breaking breaking"],
  ["a required field", object({}), object({ a: string }, ["a"]), "required-field-added", "breaking breaking", "breaking breaking"],
  ["a field of a closed object", object({}, [], closed), object({ a: string }, [], closed), "closed-field-added", "breaking breaking", "breaking breaking"],
  ["a field under unevaluatedProperties", { allOf: [object({})], unevaluatedProperties: false }, { allOf: [object({ a: string })], unevaluatedProperties: false }, "closed-field-added", "breaking breaking", "breaking breaking"],
  ["required", object({ a: string }), object({ a: string }, ["a"]), "field-made-required", "breaking breaking", "safe breaking"],
  ["closing", object({}), object({}, [], closed), "object-closed", "breaking caution", "safe caution"],
  ["another type", string, { type: "integer" }, "type-changed", "breaking breaking", "breaking breaking"],
  ["another constant", { const: "a" }, { const: "b" }, "value-changed", "breaking breaking", "breaking breaking"],
  ["a range apart", { type: "number", maximum: 1 }, { type: "number", minimum: 2 }, "value-changed", "breaking breaking", "breaking breaking"],
  ["null", string, { anyOf: [string, { type: "null" }] }, "type-added", "safe caution", "breaking caution"],
  ["an enum value", { enum: ["a"] }, { enum: ["b", "a"] }, "enum-value-added", "safe caution", "breaking caution"],
  ["a tagged member", { oneOf: [tagged("a"), tagged("b")] }, { oneOf: [tagged("c"), tagged("b"), tagged("a")] }, "union-member-added", "safe caution", "breaking caution"],
  ["a maximum length", { ...string, maxLength: 9 }, { ...string, maxLength: 5 }, "constraint-tightened", "breaking caution", "safe caution"],
  ["an exclusive bound", { type: "number", minimum: 0 }, { type: "number", exclusiveMinimum: 0 }, "constraint-tightened", "breaking caution", "safe caution"],
  ["integer", { type: "number" }, { type: "integer" }, "constraint-tightened", "breaking caution", "safe caution"],
  ["an enum for a string", string, { enum: ["a", "b"] }, "constraint-tightened", "breaking caution", "safe caution"],
  ["a schema for anything", true, object({ a: string }), "constraint-tightened", "breaking caution", "safe caution"],
  ["the items of an array", { type: "array", items: string }, { type: "array", items: { ...string, pattern: "^a" } }, "constraint-tightened", "breaking caution", "safe caution"],
  ["a condition", string, { ...string, not: { const: "a" } }, "condition-added", "breaking caution", "caution caution"],
  ["an enum value under not", { ...string, not: { enum: ["a"] } }, { ...string, not: { enum: ["a", "b"] } }, "enum-value-added", "breaking caution", "caution caution"],
  ["an enum value under if", { if: { enum: [1] }, then: false }, { if: { enum: [1, 2] }, then: false }, "enum-value-added", "breaking caution", "caution caution"],
  ["a bound in an overlapping oneOf", { ...string, oneOf: [{ maxLength: 3 }, { minLength: 2 }] }, { ...string, oneOf: [{ maxLength: 4 }, { minLength: 2 }] }, "constraint-loosened", "breaking caution", "breaking caution"],
  ["another pattern", { ...string, pattern: "^[ab]" }, { ...string, pattern: "^[bc]" }, "unclassified", "breaking caution", "breaking caution"],
  ["a format", string, { ...string, format: "uri" }, "format-changed", "caution caution", "caution caution"],
  ["a default", { ...string, default: "a" }, { ...string, default: "b" }, "default-changed", "caution caution", "caution caution"],
  ["a deprecation", string, { ...string, deprecated: true }, "deprecation-added", "safe safe", "safe safe"],
  ["a MUST", string, { ...string, description: "It MUST be short." }, "obligation-added", "caution caution", "caution caution"],
  ["a description", string, { ...string, description: "Text." }, "prose-changed", "safe safe", "safe safe"],
];

const base = sample(object({ id: string }), object({}), {
  Settings: object({ fast: { type: "boolean" } }),
  Later: object({ resultType: { const: "later" } }, ["resultType"]),
  DoneNotification: message("notifications/sample/done"),
});
const get = (entry: object) => ({ methods: { "sample/get": entry } });
const settings = { settings: { server: "Settings" } };
const error = (name: string, code: number) => ({
  errors: { [name]: { code } },
});

const other = {
  name: "other",
  source: {
    manifest: { id: "com.example/other", name: "other" },
    documents: [],
    locate: () => ({ file: "other.json", line: 1, column: 1 }),
  },
};

/** An edit of a manifest, or of the definitions beside it, its rule, its level and that of its undoing. */
// prettier-ignore
const DECLARATIONS = [
  ["a method behind a setting", settings, { ...settings, $defs: { PutRequest: message("sample/put"), PutResult: object({}) }, methods: { "sample/put": { when: "fast" } } }, "method-added", "safe", "breaking"],
  ["a notification", {}, { $defs: { GoneNotification: message("notifications/sample/gone") } }, "notification-added", "safe", "breaking"],
  ["a sender", {}, { notifications: { "notifications/sample/done": { from: ["server", "client"] } } }, "sender-added", "caution", "breaking"],
  ["a result kind", {}, get({ results: ["GetResult", "Later"] }), "result-kind-added", "breaking", "breaking"],
  ["a result kind of a core method", {}, { extends: { "tools/call": { results: ["Later"] } } }, "result-kind-added", "breaking", "breaking"],
  ["a filter", {}, { extends: { "subscriptions/listen": { filter: "Settings" } } }, "field-added", "safe", "breaking"],
  ["params of a core method", {}, { extends: { "tools/call": { params: "Settings" } } }, "field-added", "safe", "breaking"],
  ["a required param of a core method", { $defs: { Paid: object({ a: string }) }, extends: { "tools/call": { params: "Paid" } } }, { $defs: { Paid: object({ a: string }, ["a"]) }, extends: { "tools/call": { params: "Paid" } } }, "field-made-required", "breaking", "safe"],
  ["fields of a tool", {}, { fields: { tool: "Settings" } }, "field-added", "safe", "breaking"],
  ["an input request", {}, { inputRequests: { "sample/pick": { result: "Settings" } } }, "input-request-added", "breaking", "breaking"],
  ["a required extension", {}, { requires: [other] }, "requirement-added", "breaking", "caution"],
  ["legacy", { legacy: false }, {}, "legacy-added", "safe", "breaking"],
  ["settings", {}, settings, "field-added", "safe", "breaking"],
  ["clientMustDeclare", { clientMustDeclare: false }, {}, "declaration-required", "breaking", "safe"],
  ["when", settings, { ...settings, ...get({ when: "fast" }) }, "switch-added", "breaking", "caution", ["handler-required caution"]],
  ["nameHeader", {}, get({ nameHeader: "id" }), "name-header-added", "breaking", "breaking"],
  ["streams", {}, get({ streams: ["notifications/sample/done"] }), "stream-added", "safe", "caution"],
  ["cacheable", get({ cacheable: false }), get({ cacheable: true }), "caching-added", "safe", "caution"],
  ["an error", {}, error("Full", 1), "error-added", "caution", "caution"],
  ["an error's code", error("Full", 1), error("Full", 2), "error-code-changed", "breaking", "breaking"],
  ["an error's name", error("Full", 1), error("Busy", 1), "name-changed", "caution", "caution"],
  ["a member name", {}, get({ name: "read" }), "name-changed", "caution", "caution"],
  ["a _meta key", {}, { meta: { tool: { [ID]: "Settings" } } }, "meta-key-added", "safe", "breaking"],
  ["a capability", {}, { capabilities: ["resources"] }, "capability-added", "caution", "caution"],
  ["the revision", {}, { revision: "2" }, "revision-changed", "caution", "breaking"],
  ["a _meta key of a content block", {}, { meta: { content: { [ID]: "Settings" } } }, "meta-key-added", "safe", "breaking"],
  ["the identifier", {}, { id: `${ID}-v2` }, "identifier-changed", "caution", "caution"],
  ["an unused definition", {}, { $defs: { Spare: string } }, "definition-added", "safe", "caution"],
  ["a definition's name", { $defs: { Old: string } }, { $defs: { New: string } }, "definition-renamed", "caution", "caution"],
];

const verdicts = (before, after) =>
  diffModules(before, after).changes.map(
    ({ rule, level }) => `${rule} ${level}`,
  );

describe("an edit of a value has one rule, and its undoing has the opposite", () => {
  test.each(VALUES)("%s", async (_, old, current, rule, levels, undone) => {
    const [before, after] = await Promise.all(
      [old, current].map((value) =>
        buildVersion(sample(object({ value }), object({ value }))),
      ),
    );
    const expected = (id: string, text: string) =>
      text
        .split(" ")
        .map((level, index) => [id, level, index ? "GetResult" : "GetParams"]);
    const found = (...versions) =>
      diffModules(...versions)
        .changes.map(({ rule, level, definition }) => [rule, level, definition])
        .sort((one, other) => one[2].localeCompare(other[2]));
    // Prose is reported once, however many places it changes in.
    const length = rule === "prose-changed" ? 1 : 2;
    expect(found(before, after)).toEqual(
      expected(rule, levels).slice(0, length),
    );
    expect(found(after, before)).toEqual(
      expected(RULES[rule].opposite, undone).slice(0, length),
    );
  });
});

describe("an edit of what is declared has one rule, and its undoing has the opposite", () => {
  const cacheable = {
    GetResult: ref("Cached"),
    Cached: { $ref: "mcp:core#/$defs/CacheableResult" },
  };
  test.each(DECLARATIONS)(
    "%s",
    async (_, old, current, rule, level, undone, alsoUndone = []) => {
      const [before, after] = await Promise.all(
        [old, current].map(({ $defs, ...manifest }) =>
          buildVersion({ ...base, ...cacheable, ...$defs }, manifest),
        ),
      );
      expect(verdicts(before, after)).toEqual([`${rule} ${level}`]);
      expect(verdicts(after, before)).toEqual([
        ...alsoUndone,
        `${RULES[rule].opposite} ${undone}`,
      ]);
    },
  );

  test("a result kind is safe under a new identifier", async () => {
    const after = await buildVersion(base, {
      id: `${ID}-v2`,
      ...get({ results: ["GetResult", "Later"] }),
    });
    expect(verdicts(await buildVersion(base), after)).toEqual([
      "identifier-changed caution",
      "result-kind-added safe",
    ]);
  });
});

test("rules come in symmetric pairs", () => {
  for (const [id, { opposite }] of Object.entries(RULES))
    expect(RULES[opposite].opposite).toBe(id);
});

test("the tables above cover every rule that an edit can have as its only one", () => {
  const covered = [...VALUES, ...DECLARATIONS].flatMap((row) => [
    row[3],
    RULES[row[3]].opposite,
  ]);
  expect(Object.keys(RULES).filter((id) => !covered.includes(id))).toEqual([
    "handler-required",
    "method-moved",
  ]);
});

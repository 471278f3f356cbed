import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { diffModules } from "../../generator/tools/diff/diff.js";
import { describeWitness } from "../../generator/tools/diff/summary.js";
import { UNPROVEN_NOTE } from "../../generator/tools/diff/verdict.js";
import { repository, scratch } from "../support/folders.js";
import {
  listChanges,
  ID,
  message,
  object,
  ref,
  sample,
  buildVersion,
} from "./versions.js";

const string = { type: "string" };
const text = (maxLength) => ({ ...string, maxLength });
const matching = (pattern, rest = {}) => ({ ...string, pattern, ...rest });
const all = (fields, rest = {}) => object(fields, Object.keys(fields), rest);
const needs = (...required) => ({ required });
const isKind = (...kinds) => ({ properties: { kind: { enum: kinds } } });
const ofKinds = (kinds, rest = {}, fields = {}) =>
  object({ kind: { enum: kinds }, ...fields }, ["kind"], rest);
const tuple = (minItems, ...prefixItems) => ({
  type: "array",
  prefixItems,
  minItems,
});

const inParams = (value, others = {}) =>
  sample(all({ value }), object({}), others);
const inResult = (value, others = {}) =>
  sample(object({}), all({ value }), others);
const summarise = ({ level, rule, breaks }) =>
  [level, rule, ...breaks].join(" ");

// prettier-ignore
test.each([
  ["pattern-narrowed", ".json", ["breaking unclassified client"], { slug: "-" }],
  ["result-guarantee-lost", ".json", ["breaking union-member-added client"], { file: { url: "" } }],
  ["tuple-shortened", ".json", ["breaking constraint-loosened client", "caution constraint-tightened server"], { entry: [""] }],
  ["loosened", ".json", ["breaking field-removed client"], { doc: { title: 42 } }],
  ["added-method", "", ["caution handler-required source", "safe method-added"], undefined],
  ["new-identifier", "", ["breaking type-changed client server", "caution identifier-changed client server", "caution identifier-changed client server"], { count: 1 }],
])("the fixture %s gets its verdict", async (name, ending, expected, value) => {
  const cwd = join(repository, "test/diff/fixtures", name);
  const { changes, failed } = await diff({ cwd, old: `./old${ending}`, new: `./new${ending}` });
  expect(changes.map(summarise)).toEqual(expected);
  expect(failed).toBe(value !== undefined);
  expect(changes[0]).toMatchObject(value ? { witness: { value } } : { message: expect.stringContaining('"when"') });
});

describe("params that are now rejected break, with a witness", () => {
  const limited = (properties) =>
    ofKinds(
      ["a", "b"],
      { if: isKind("a"), then: { properties } },
      { note: string },
    );
  // prettier-ignore
  test.each([
    ["one character less in a class", matching("^\\w+@[a-z.]+$"), matching("^[A-Za-z0-9]+@[a-z.]+$")],
    ["a shorter repetition", matching("^[a-z]{1,40}$"), matching("^[a-z]{1,39}$")],
    ["an alternative less, in a text with a least length", matching("^(a+|b+|c+)$", { minLength: 9 }), matching("^(a+|b+)$", { minLength: 9 })],
    ["a new lookahead", matching("^[a-z.]+$"), matching("^(?!.*\\.\\.)[a-z.]+$")],
    ["a narrower pattern for names", { type: "object", propertyNames: matching("^[a-z-]+$") }, { type: "object", propertyNames: matching("^[a-z]+$") }],
    ["a schema for the fields of a pattern", object({}), object({}, [], { patternProperties: { "^x-": string } })],
    ["a known field that a condition now limits", limited({}), limited({ note: text(3) })],
    ["a condition that applies to one more kind", ofKinds(["a", "b"], { if: isKind("a"), then: needs("x") }), ofKinds(["a", "b"], { if: isKind("a", "b"), then: needs("x") })],
    ["a oneOf in place of an overlapping anyOf", { ...string, anyOf: [{ maxLength: 3 }, { minLength: 2 }] }, { ...string, oneOf: [{ maxLength: 3 }, { minLength: 2 }] }],
    ["the loss of the condition that evaluated a field", ofKinds(["a"], { if: isKind("a"), then: object({ x: string }), unevaluatedProperties: false }), ofKinds(["a"], { unevaluatedProperties: false })],
  ])("%s", async (_, before, after) => {
    const [first] = await listChanges(inParams(before), inParams(after));
    expect(first).toMatchObject({ level: "breaking", witness: { validIn: "old" } });
  });

  test("even beside a harmless change, if a new member of a oneOf repeats another's values", async () => {
    const version = (fields, ...more) =>
      inParams(
        object(fields, [], { oneOf: [needs("a"), needs("b"), ...more] }),
      );
    const [first] = await listChanges(
      version({}),
      version({ note: string }, { ...needs("a"), maxProperties: 1 }),
    );
    expect(first).toMatchObject({
      level: "breaking",
      witness: { validIn: "old" },
    });
  });

  test("or with a note, where the effect cannot be decided", async () => {
    const changes = await listChanges(
      inParams(matching("^(a)\\1b$")),
      inParams(matching("^(a)\\1[b]$")),
    );
    expect(changes).toMatchObject([
      { level: "breaking", message: expect.stringContaining(UNPROVEN_NOTE) },
    ]);
  });

  test("or with none, for numbers that JavaScript rounds", async () => {
    const write = (last) =>
      JSON.stringify({
        $defs: sample(
          all({ a: { type: "integer", maximum: "N" }, b: { const: "N" } }),
        ),
      }).replaceAll('"N"', `922337203685477580${last}`);
    const cwd = scratch({ "old.json": write(7), "new.json": write(6) });
    const { changes } = await diff({ cwd, old: "old.json", new: "new.json" });
    expect(changes.map(({ level, message }) => `${level}: ${message}`)).toEqual(
      [
        "breaking: Changed from 9223372036854775807 to 9223372036854775806, so the two share no value.",
        "breaking: Accepts fewer values: maximum 9223372036854775806 (was maximum 9223372036854775807).",
      ],
    );
  });
});

describe("params that only gain values do not break", () => {
  const limited = (then) => ofKinds(["a", "b"], { if: isKind("a"), then });
  const either = (...names) => ({
    ...object(Object.fromEntries(names.map((name) => [name, string]))),
    oneOf: names.map((name) => needs(name)),
  });
  // prettier-ignore
  test.each([
    ["a respelt pattern", matching("^[0-9]+$"), matching("^\\d\\d*$"), []],
    ["a pattern that differs only past the greatest length", matching("^a+$", { maxLength: 5 }), matching("^a{1,5}$", { maxLength: 5 }), []],
    ["a wider pattern", matching("^[a-z]+$"), matching("^[a-z-]+$"), ["safe constraint-loosened"]],
    ["a wider pattern that is no Unicode pattern", matching("^[a-z]+$"), matching("^[a-z\\_]+$"), ["safe constraint-loosened"]],
    ["fields of a pattern in a closed object", object({}, [], { additionalProperties: false }), object({}, [], { additionalProperties: false, patternProperties: { "^x-": string } }), ["safe constraint-loosened"]],
    ["an anyOf in place of an overlapping oneOf", { ...string, oneOf: [{ maxLength: 3 }, { minLength: 2 }] }, { ...string, anyOf: [{ maxLength: 3 }, { minLength: 2 }] }, ["safe constraint-loosened"]],
    ["a wider member among patterns that exclude each other", { oneOf: [matching("^a:x$"), matching("^b:")] }, { oneOf: [matching("^a:"), matching("^b:")] }, ["safe constraint-loosened"]],
    ["a looser branch", limited(object({ x: text(3) })), limited(object({ x: text(9) })), ["caution constraint-loosened server"]],
    ["a new optional field in a branch", limited(object({})), limited(object({ x: string })), ["caution field-added client"]],
    ["a new kind in a condition", limited(needs("x")), ofKinds(["a", "b", "c"], { if: isKind("a", "c"), then: needs("x") }), ["caution enum-value-added client"]],
    ["a new kind with a condition of its own", ofKinds(["a"]), ofKinds(["a", "b"], { if: isKind("b"), then: needs("x") }), ["safe enum-value-added"]],
  ])("%s", async (_, before, after, expected) => {
    expect((await listChanges(inParams(before), inParams(after))).map(summarise)).toEqual(expected);
  });

  test("a new field as one more choice of a oneOf", async () => {
    const changes = await listChanges(
      inParams(either("a", "b")),
      inParams(either("a", "b", "c")),
    );
    expect(new Set(changes.map(({ level }) => level))).toEqual(
      new Set(["caution"]),
    );
  });
});

describe("a result that may lack what it had to hold", () => {
  const tagged = (kind, fields) => all({ kind: { const: kind }, ...fields });
  const conditional = (...kinds) =>
    ofKinds(["a", "b"], { if: isKind(...kinds), then: needs("x") });
  const members = [tagged("a", { x: string }), tagged("b", { y: string })];
  // prettier-ignore
  test.each([
    ["a member without a nested field", all({ a: all({ x: string }) }), { anyOf: [all({ a: all({ x: string }) }), all({ a: all({ y: string }) })] }],
    ["a member without the field that all had", { oneOf: [tagged("a", { id: string }), tagged("b", { id: string })] }, { oneOf: [tagged("a", { id: string }), tagged("b", { id: string }), tagged("c")] }],
    ["a member without the field that its tag had", { anyOf: members }, { anyOf: [...members, tagged("a", { z: string })] }],
    ["a member with none of the alternatives", { type: "object", anyOf: [needs("a"), needs("b")] }, { type: "object", anyOf: [needs("a"), needs("b"), {}] }],
    ["a member without the condition that required a field", conditional("a"), { anyOf: [conditional("a"), ofKinds(["a"], {}, { y: string })] }],
    ["any value in place of an optional object with a required field", object({ a: object({}), b: all({ x: string }) }), true],
    ["any value in place of an object", all({ a: string }), true],
    ["a string beside an object", all({ id: string }), { anyOf: [all({ id: string }), string] }],
    ["an item that becomes optional", tuple(2, string, string), tuple(1, string, string)],
    ["a list that had a fixed length", { type: "array", items: string, minItems: 2, maxItems: 2 }, { type: "array", items: string, maxItems: 2 }],
    ["the loss of dependentRequired", object({}, [], { dependentRequired: { a: ["b"] } }), object({})],
    ["the loss of a condition", conditional("a"), ofKinds(["a", "b"])],
    ["a condition that applies less often", conditional("a", "b"), conditional("a")],
  ])("breaks old clients: %s", async (_, before, after) => {
    const [first] = await listChanges(inResult(before), inResult(after));
    expect(first).toMatchObject({ level: "breaking", breaks: ["client"], witness: { validIn: "new" } });
  });

  // prettier-ignore
  test.each([
    ["a longer tuple", tuple(1, string), tuple(2, string, string)],
    ["one field in place of a choice", { type: "object", anyOf: [needs("a"), needs("b")] }, { type: "object", ...needs("a") }],
  ])("breaks old servers when undone: %s", async (_, before, after) => {
    const [first] = await listChanges(inResult(before), inResult(after));
    expect(first).toMatchObject({ level: "breaking", breaks: ["server"] });
  });

  // prettier-ignore
  test.each([
    ["a member with its own tag and fields", { oneOf: members }, { oneOf: [...members, tagged("c", { z: string })] }],
    ["the loss of a tagged member", { oneOf: members }, { oneOf: [members[0]] }],
    ["an object that may be null", all({ id: string }), { anyOf: [all({ id: string }), { type: "null" }] }],
    ["a pattern that keeps some of its texts", matching("^[ab]"), matching("^[bc]")],
    ["a list that may be empty", { type: "array", minItems: 1 }, { type: "array" }],
  ])("is not %s", async (_, before, after) => {
    const changes = await listChanges(inResult(before), inResult(after));
    expect(changes.map(({ level }) => level)).toEqual(["caution"]);
  });
});

test.each([
  ["an optional field", object({ a: string }), ["client"], ["client"]],
  ["a required field", all({ a: string }), ["client", "server"], ["client"]],
])(
  "the loss of %s hurts only those who miss it",
  async (_, before, ofParams, ofResult) => {
    const breaks = async (way) =>
      (await listChanges(way(before), way(object({}))))[0].breaks;
    expect([await breaks(inParams), await breaks(inResult)]).toEqual([
      ofParams,
      ofResult,
    ]);
  },
);

// prettier-ignore
test.each([
  ["a pattern that shares no text with the old one", matching("^u_"), matching("^user-")],
  ["a renamed value", { enum: ["done", "failed"] }, { enum: ["completed", "failed"] }],
  ["a renamed tag", { oneOf: [ofKinds(["a"]), ofKinds(["b"])] }, { oneOf: [ofKinds(["a"]), ofKinds(["c"])] }],
  ["a field that is now forbidden", object({ a: string }), object({ a: false })],
])("in a result, %s breaks both sides", async (_, before, after) => {
  const changes = await listChanges(inResult(before), inResult(after));
  expect(new Set(changes.map(({ level }) => level))).toEqual(new Set(["breaking"]));
  expect(new Set(changes.flatMap(({ breaks }) => breaks))).toEqual(new Set(["client", "server"]));
});

test("a request that a server sends may break old clients by gaining values, and breaks old servers by losing them", async () => {
  const asking = (...kinds) =>
    buildVersion(inParams({ enum: kinds }), {
      methods: { "sample/get": { from: ["server"] } },
    });
  const [fewer, more] = [await asking("text"), await asking("text", "list")];
  expect(diffModules(fewer, more).changes.map(summarise)).toEqual([
    "caution enum-value-added client",
  ]);
  expect(diffModules(more, fewer).changes.map(summarise)).toEqual([
    "breaking enum-value-removed server",
  ]);
});

test("the witness of a member is that member, and not a value that holds one like it", async () => {
  const list = all({
    type: { const: "array" },
    items: all({ type: { const: "string" } }),
  });
  const plain = all({ type: { const: "string" } });
  const number = all({ type: { const: "number" } });
  const changes = await listChanges(
    inResult({ anyOf: [number] }),
    inResult({ anyOf: [number, list, plain] }),
  );
  expect(changes.map(({ witness }) => witness.value.value.type)).toEqual([
    "array",
    "string",
  ]);
});

describe("a witness is a value of a definition that its version has", () => {
  const extracted = [inParams(text(9)), inParams(ref("Id"), { Id: text(5) })];

  test("when a definition is extracted or inlined", async () => {
    for (const versions of [extracted, extracted.toReversed()]) {
      expect(await listChanges(...versions)).toMatchObject([
        {
          definition: "GetParams",
          pointer: "/value",
          witness: { value: { value: expect.any(String) } },
        },
      ]);
    }
  });

  test("and an accept file may still name the extracted one", async () => {
    const entry = {
      rule: "constraint-tightened",
      definition: "Id",
      pointer: "",
      reason: "Agreed.",
    };
    const cwd = scratch({
      "old.json": { $defs: extracted[0] },
      "new.json": { $defs: extracted[1] },
      "accepted.json": { version: 1, accepted: [entry] },
    });
    expect(
      await diff({
        cwd,
        old: "old.json",
        new: "new.json",
        accept: "accepted.json",
      }),
    ).toMatchObject({ failed: false, warnings: [] });
  });

  test("when a definition is renamed", async () => {
    const [change] = await listChanges(
      inParams(ref("Key"), { Key: text(9) }),
      extracted[1],
    );
    expect(change.definition).toBe("Id");
    expect(describeWitness(change, change.witness)).toMatch(
      /^the old Key accepts "/,
    );
  });
});

test("under a new identifier, notifications, streams, result kinds and _meta keys are paired too", async () => {
  const version = (id, size) =>
    buildVersion(
      {
        GetRequest: message(`${id}.get`),
        GetResult: object({}),
        Later: all({ resultType: { const: `${id}.later` }, job: text(size) }),
        TickNotification: message(
          `notifications/${id}.tick`,
          all({ at: text(size) }),
        ),
        Hint: all({ note: text(size) }),
      },
      {
        id,
        methods: {
          [`${id}.get`]: {
            results: ["GetResult", "Later"],
            streams: [`notifications/${id}.tick`],
          },
        },
        meta: { tool: { [id]: "Hint" } },
      },
    );
  const { changes } = diffModules(
    await version(ID, 9),
    await version(`${ID}-v2`, 5),
  );
  expect(
    changes
      .filter(({ rule }) => rule !== "identifier-changed")
      .map(({ rule, pointer }) => `${rule} ${pointer}`)
      .sort(),
  ).toEqual([
    "constraint-tightened /at",
    "constraint-tightened /job",
    "constraint-tightened /note",
  ]);
});

test("every member of a long union is compared with its own old self, and the last gets a witness too", async () => {
  const version = (shortest) => {
    const names = Array.from({ length: 300 }, (_, index) => `Member${index}`);
    const members = names.map((name, index) => [
      name,
      object(
        {
          kind: { const: name },
          text: text(shortest + index),
          child: ref("Union"),
        },
        ["kind"],
      ),
    ]);
    return inParams(ref("Union"), {
      Union: { oneOf: names.map(ref) },
      ...Object.fromEntries(members),
    });
  };
  const changes = await listChanges(version(9), version(5));
  expect(
    changes.map(({ definition, witness }) => definition === witness.value.kind),
  ).toEqual(Array(300).fill(true));
});

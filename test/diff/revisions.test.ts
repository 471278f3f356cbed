import { describe, expect, test } from "vitest";
import { diffModules } from "../../generator/tools/diff/diff.js";
import { formatMarkdown } from "../../generator/tools/diff/markdown.js";
import { describePlace } from "../../generator/tools/diff/summary.js";
import { buildVersion, ID, object, ref, sample } from "./versions.js";

const string = { type: "string" };

/** Compares two versions. Each is a manifest, with its params and other definitions beside its keys. */
async function compare(...versions) {
  const [before, after] = await Promise.all(
    versions.map(({ params = object({}), $defs, ...manifest }) =>
      buildVersion(sample(params, object({}), $defs), manifest),
    ),
  );
  return diffModules(before, after);
}

const brief = (change) => `${change.rule} ${describePlace(change)}`;

describe("the remedy for a breaking change", () => {
  const params = object({ id: string }, ["id"]);
  const inSettings = (revision) => ({
    settings: { server: "Settings" },
    $defs: { Settings: object({ revision: { const: revision } }) },
  });

  test.each([
    [{}, {}, `manifest to "2", .* such as "${ID}-v2"`],
    [{ revision: "9" }, { revision: "9" }, 'manifest to "10"'],
    [{ revision: "beta" }, { revision: "beta" }, "manifest to a new value"],
    [{ revision: "10" }, { revision: "9" }, 'manifest to "11"'],
    [{ revision: "2" }, {}, 'manifest to "3"'],
    [inSettings("2"), inSettings("2"), 'settings to "3"'],
    [{ id: `${ID}-v2` }, { id: `${ID}-v2` }, `such as "${ID}-v3"`],
  ])("from %j to %j says %s", async (old, current, expected) => {
    const { remedy } = await compare(old, { ...current, params });
    expect(remedy).toMatch(/^Prefer an additive change.*A Stable one/);
    expect(remedy).toMatch(new RegExp(expected));
  });

  test.each([
    [{}, { revision: "2" }],
    [{ revision: "9" }, { revision: "10" }],
    [{ revision: "beta" }, { revision: "alpha" }],
    [{}, inSettings("2")],
    [{}, { id: `${ID}-v2` }],
  ])("from %j to %j is none", async (old, current) => {
    const { remedy, changes } = await compare(old, { ...current, params });
    expect(changes[0].level).toBe("breaking");
    expect(remedy).toBeUndefined();
  });
});

test("a new result kind is safe under a new revision", async () => {
  const { changes } = await compare(
    {},
    {
      revision: "2",
      extends: { "tools/call": { results: ["Later"] } },
      $defs: { Later: object({ resultType: { const: "later" } }) },
    },
  );
  expect(changes.map(({ rule, level }) => `${level} ${rule}`)).toEqual([
    "caution revision-changed",
    "safe result-kind-added",
  ]);
});

test("a new identifier that renames a method in code says so", async () => {
  const names = (name) => ({ methods: { "sample/get": { name } } });
  const { changes } = await compare(names("get"), {
    ...names("read"),
    id: `${ID}-v2`,
  });
  expect(changes.map(({ rule }) => rule)).toContain("name-changed");
});

test("an obligation shows a link by its label", async () => {
  const description = "It MUST follow the {@link Meta`_meta` rules}.";
  const { changes } = await compare(
    {},
    { params: { ...object({}), description } },
  );
  expect(JSON.stringify(changes)).toContain("MUST follow the `_meta` rules");
});

describe("keys inside annotations", () => {
  const adding = (keys, others = {}) => ({
    fields: { tool: "Marks" },
    $defs: { Marks: object({ annotations: object(keys), ...others }) },
  });
  const price = { price: string };

  test.each([
    [
      {},
      adding({ trust: string }),
      "field-added manifest.fields.tool.annotations.trust",
    ],
    [
      adding({ trust: string }),
      {},
      "field-removed manifest.fields.tool.annotations.trust",
    ],
    [
      adding({ a: string }),
      adding({ a: string, b: string }),
      "field-added Marks.annotations.b",
    ],
    [
      adding({ a: string }),
      adding({ a: { type: "number" } }),
      "type-changed Marks.annotations.a",
    ],
    [
      { fields: { tool: "Marks" }, $defs: { Marks: object(price) } },
      adding({ a: string }, price),
      "field-added Marks.annotations.a",
    ],
  ])("are compared one by one (%#)", async (old, current, expected) => {
    const { changes } = await compare(old, current);
    expect(changes.map(brief)).toEqual([expected]);
    expect(changes[0].methods).toEqual(["tools/list"]);
  });

  test("may be written beside the core's own, which is no change", async () => {
    const whole = adding({ a: string, readOnlyHint: { type: "boolean" } });
    expect((await compare(adding({ a: string }), whole)).changes).toEqual([]);
  });
});

test("a content block's _meta key is compared as part of a result", async () => {
  const marking = (required) => ({
    meta: { content: { [ID]: "Mark" } },
    $defs: { Mark: object({ by: string }, required) },
  });
  expect((await compare(marking(["by"]), marking([]))).changes).toMatchObject([
    {
      rule: "field-made-optional",
      level: "breaking",
      methods: ["prompts/get", "tools/call"],
      breaks: ["client"],
    },
  ]);
});

describe("a description", () => {
  const saying = (description) => ({
    params: object({ id: { ...string, description } }),
  });

  test.each([
    ["An id. It MUST be short.", "The id.\nIt **MUST** be\nshort.", []],
    ["It must be short.", "It must be long.", []],
    [
      "It SHOULD be short, e.g. One word.",
      "An id.\n\nIt MUST be short, e.g. One word. That is all.",
      [
        'Now says: "It MUST be short, e.g. One word."',
        'No longer says: "It SHOULD be short, e.g. One word."',
      ],
    ],
    [
      "An id.",
      "Servers MUST:\n\n- Keep it.\n- Hide it.\n\nThat is all.",
      ['Now says: "Servers MUST: - Keep it. - Hide it."'],
    ],
  ])(
    "from %j to %j changes these obligations: %j",
    async (old, current, expected) => {
      const { changes } = await compare(saying(old), saying(current));
      expect(changes.map(({ message }) => message)).toEqual(
        expected.length > 0 ? expected : ["The prose changed."],
      );
    },
  );

  test("of a new definition has its obligations listed once, as text", async () => {
    const Id = { ...string, description: "It MUST NOT be `a b` or <b>." };
    const found = await compare(
      { params: object({ a: string, b: string }) },
      { params: object({ a: ref("Id"), b: ref("Id") }), $defs: { Id } },
    );
    expect(formatMarkdown(found)).toContain(
      "## What the text requires\n\n- [ ] In `Id`:\n  - Now says: It MUST NOT be `a b` or &lt;b\\>.\n",
    );
  });
});

test("a comparison names each step as it starts", async () => {
  const steps = [];
  const version = await buildVersion(sample(object({})));
  diffModules(version, version, (step) => steps.push(step));
  expect(steps).toContain("Comparing GetResult (3 of 3)");
  expect(steps).toContain("Finding witnesses for GetResult (3 of 3)");
});

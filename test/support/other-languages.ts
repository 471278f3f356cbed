import { readdirSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { InputError } from "../../generator/diagnostics/report.js";
import { createSampler } from "../../generator/values/sampler.js";
import { build, object, ref } from "../validators/build.js";
import { describeShared, shared } from "./availability.js";
import { buildModel } from "./model.js";
import { createRandomCases } from "./random-schemas.js";

// Holds another language's validators and types to TypeScript's validators.

/**
 * The values for which a language's issues are not TypeScript's, or which are valid and come back
 * changed from their type. Each group has `values` and their `validator`, and `outcomes` has a list for each group.
 */
export function findDisagreements(groups, outcomes) {
  const counts = { valid: 0, invalid: 0 };
  const found = groups.flatMap(
    ({ values, validator, definition, label }, group) =>
      JSON.parse(JSON.stringify(values)).flatMap((value, index) => {
        const { issues = [] } = validator["~standard"].validate(value);
        counts[issues.length > 0 ? "invalid" : "valid"]++;
        const theirs = outcomes[group][index];
        const listPaths = (list) =>
          list.map(({ path }) => JSON.stringify(path)).sort();
        // With several mistakes, the languages may list different ones.
        const hasSameIssues =
          issues.length > 1
            ? theirs.issues.length > 0
            : isDeepStrictEqual(listPaths(theirs.issues), listPaths(issues));
        const agrees =
          hasSameIssues &&
          (issues.length > 0 ||
            [theirs.value, theirs.dumped ?? value].every((each) =>
              isDeepStrictEqual(each, value),
            ));
        return agrees
          ? []
          : JSON.stringify({ value, issues, theirs, in: label ?? definition });
      }),
  );
  return { found: found.slice(0, 5), ...counts };
}

const nested = (depth) => (depth === 0 ? [] : [nested(depth - 1)]);

/**
 * Declares the tests. `judge` is given a group for each schema, with its `model`, and calls `findDisagreements`
 * on the definition `Root`.
 */
export function testAgreement(judge) {
  async function compare(cases) {
    const models = await Promise.all(
      cases.map(({ schema, model }) => model ?? buildModel(schema)),
    );
    const { outputs } = await build(models);
    return judge(
      cases.map(({ schema, values }, index) => ({
        model: models[index],
        values,
        validator: outputs[index].RootSchema,
        label: schema,
      })),
    );
  }

  test("on random schemas", async () => {
    const cases = [];
    for (const { schema, values } of createRandomCases({
      seed: 20,
      schemas: 150,
      values: 30,
    })) {
      const model = await buildModel(schema);
      const sampled = createSampler(model).cases("sample#Root").cases;
      cases.push({
        schema,
        model,
        values: [...values, ...sampled.map(({ value }) => value)],
      });
    }
    const { found, valid, invalid } = await compare(cases);
    expect(found).toEqual([]);
    expect(Math.min(valid, invalid)).toBeGreaterThan(1000);
  });

  describeShared("on the JSON Schema Test Suite", () => {
    test("2020-12", async () => {
      const folder = shared("published/json-schema-test-suite/draft2020-12");
      const cases = [];
      for (const file of readdirSync(folder)) {
        for (const { schema, tests } of JSON.parse(
          readFileSync(`${folder}/${file}`, "utf8"),
        )) {
          try {
            cases.push({
              schema,
              model: await buildModel(schema),
              values: tests.map(({ data }) => data),
            });
          } catch (error) {
            if (!(error instanceof InputError)) throw error;
          }
        }
      }
      const { found, valid, invalid } = await compare(cases);
      expect(found).toEqual([]);
      expect(valid + invalid).toBeGreaterThan(1200);
    });
  });

  test("on patterns that engines read differently", async () => {
    const patterns =
      String.raw`^a$ ^\d+$ ^\w+$ ^\s$ ^[^\S\n]$ ^.$ ^..$ ^\_?..$ ^\p{Lu}\P{L}?$ \bé \B ^[^]$ [] ^(a)?b\1$
      ^(?<q>['"]).*\k<q>$ (?<=a)b (?<!a|b)c ^[[&~|-]+$ ^\u{1F600}$ ^\cJ\0?$ ^[\b]$ ^(?=a)*a ^a{1,99999999999}$
      (?<=a+)b [\w-.] a{ ] \8 \01 \<a\> [a-\d] (a)\1\8 (?=(a))\1b (?=a)+a ^\p{L}{1,5000}$ \bb\b`.split(
        /\s+/,
      );
    const values = [
      ..."aé٣1_É😀\n\r\u2028\ufeff\u001c\u0085\b[&-",
      "",
      "a\n",
      "ab",
      "b",
      "aba",
      "'x'",
      "'x\"",
      "aa",

      "É1",
      "bc",
      "c",
      "aé",
      "a{",
      "]",
      "8",
      "aa8",
      "<a>",
      "\u0001",
    ];
    const { found, valid } = await compare(
      patterns.map((pattern) => ({
        schema: { type: "string", pattern },
        values,
      })),
    );
    expect(found).toEqual([]);
    expect(valid).toBeGreaterThan(100);
  });

  test("on awkward names, texts and values", async () => {
    const keys =
      `class self json copy schema model_config model_fields to_wire list str Field _x __class__ noteId note_id NoteID 2fa $ref ﬁ fi 名 core_types`
        .split(" ")
        .concat("", '"""\\', "a\nb\u0000\u200b");
    const text =
      'Ends """ here \\ \u0000 \ud800 \\N{x}\nfrom .._runtime.gone import x\n"';
    const fields = Object.fromEntries(
      keys.map((key) => [key, { type: ["string", "null"], description: text }]),
    );
    const tagged = (kind) => object({ kind: { const: kind } });
    const { found } = await compare([
      {
        schema: { ...object({}, fields), description: text },
        values: [
          {},
          ...keys.flatMap((key) => [
            { [key]: null },
            { [key]: key },
            { [key]: 1 },
          ]),
        ],
      },
      {
        schema: object(
          {},
          {
            noteId: { type: ["string", "null"] },
            tagList: { type: "string" },
          },
        ),
        values: [
          { note_id: 1 },
          { tag_list: null },
          { noteId: "a", note_id: null },
          { other: null },
        ],
      },
      {
        schema: {
          ...object({
            a: ref("Field"),
            b: ref("WireModel"),
            c: ref("list"),
            d: ref("None"),
          }),
          $defs: {
            Field: object({ someKey: { enum: ['"""', "\\"] } }),
            WireModel: object({}, { Literal: ref("Literal") }),
            Literal: { const: 1 },
            list: { type: "array", items: ref("list") },
            None: { type: "null" },
          },
        },
        values: [
          { a: { someKey: "\\" }, b: { Literal: 1 }, c: [[]], d: null },
          { b: { Literal: true } },
        ],
      },
      {
        schema: {
          anyOf: [
            tagged("a"),
            object({}, { n: { type: "string" } }),
            object({ n: { type: "null" } }),
          ],
        },
        values: [{}, { n: null }, { kind: "b" }],
      },
      {
        schema: { type: "integer", multipleOf: 3 },
        values: [true, 3, 1.5],
      },
      { schema: { multipleOf: 3 }, values: [3e30, 1e30] },
      {
        schema: { type: "array", items: { $ref: "#" }, minItems: 1 },
        values: [511, 513].map(nested),
      },
    ]);
    expect(found).toEqual([]);
  });
}

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { InputError } from "../../generator/diagnostics/report.js";
import { describeShared, shared } from "../support/availability.js";
import { compile } from "../support/compile.js";
import { createEvaluator, buildModel } from "../support/model.js";
import { accepts, build } from "./build.js";

const DRAFTS = [
  {
    draft: "draft2020-12",
    $schema: "https://json-schema.org/draft/2020-12/schema",
    total: 1299,
    least: 1200,
  },
  {
    draft: "draft2019-09",
    $schema: "https://json-schema.org/draft/2019-09/schema",
    total: 1259,
    least: 1170,
  },
  {
    draft: "draft7",
    $schema: "http://json-schema.org/draft-07/schema#",
    total: 927,
    least: 890,
  },
  {
    draft: "draft6",
    $schema: "http://json-schema.org/draft-06/schema#",
    total: 839,
    least: 800,
  },
  {
    draft: "draft4",
    $schema: "http://json-schema.org/draft-04/schema#",
    total: 618,
    least: 590,
  },
];

const NAMED_CAUSE =
  /\$dynamicRef|\$recursiveRef|custom vocabularies|remote references/;

function groupsOf(draft: string) {
  const folder = shared("published/json-schema-test-suite", draft);
  return readdirSync(folder).flatMap((file) =>
    JSON.parse(readFileSync(`${folder}/${file}`, "utf8")).map((group) => ({
      ...group,
      name: `${file}: ${group.description}`,
    })),
  );
}

describeShared("the JSON Schema Test Suite", () => {
  test.each(DRAFTS)(
    "$draft gets no wrong answer from the validators or the evaluator, and what is refused is named",
    async ({ draft, $schema, total, least }) => {
      const answered = [];
      const refused = [];
      for (const group of groupsOf(draft)) {
        const schema =
          typeof group.schema === "boolean"
            ? group.schema
            : { $schema, ...group.schema };
        try {
          answered.push({ ...group, model: await buildModel(schema) });
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          refused.push({ ...group, cause: error.message });
        }
      }
      const { folder, outputs } = await build(
        answered.map(({ model }) => model),
      );
      const wrong = answered.flatMap(({ name, tests, model }, index) =>
        tests
          .filter(
            ({ data, valid }) =>
              accepts(outputs[index].RootSchema, data) !== valid ||
              createEvaluator(model, "sample#Root")(data) !== valid,
          )
          .map(({ description }) => `${name}: ${description}`),
      );
      const count = (groups) => groups.flatMap(({ tests }) => tests).length;
      console.log(
        `${draft}: ${count(answered)} of ${total} answered, ${wrong.length} wrong, ${count(refused)} refused`,
      );

      expect(wrong).toEqual([]);
      expect(
        refused
          .filter(({ cause }) => !NAMED_CAUSE.test(cause))
          .map(({ name, cause }) => `${name}: ${cause}`),
      ).toEqual([]);
      expect(count(answered) + count(refused)).toBe(total);
      expect(count(answered)).toBeGreaterThanOrEqual(least);
      expect(await compile(folder)).toBe("");
    },
  );
});

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import * as builtIn from "../../generated/core/validators.js";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { listDescendants } from "../../generator/model/schema.js";
import {
  compileWithAjv,
  createGeneratedJudge,
  NUMBER_CORRECTIONS,
  testAgreement,
} from "../support/agreement.js";
import { describeShared, shared } from "../support/availability.js";
import { readFiles, scratch } from "../support/folders.js";

const published = shared("published/core/2026-07-28/schema.json");

function officialExamples() {
  const files = readFiles(join(dirname(published), "examples"));
  return Object.entries(files).map(([path, text]) => ({
    path,
    definition: dirname(path),
    value: JSON.parse(text),
  }));
}

const COMPLETE_RESULTS = [
  "CallToolResult",
  "CompleteResult",
  "DiscoverResult",
  "GetPromptResult",
  "ListPromptsResult",
  "ListResourcesResult",
  "ListResourceTemplatesResult",
  "ListToolsResult",
  "ReadResourceResult",
  "SubscriptionsListenResult",
];

async function validatorsOfPublished() {
  const out = scratch();
  await generate({ core: published, out, format: false });
  return import(join(out, "core/validators.ts"));
}

describeShared("the published 2026-07-28 core", () => {
  test.each([
    ["the built-in core", () => builtIn],
    ["the published core", validatorsOfPublished],
  ])(
    "has 129 examples, and the validators of %s reject only the one without cache hints",
    async (_, load) => {
      const validators = await load();
      const examples = officialExamples();
      const rejected = examples.filter(
        (example) => !createGeneratedJudge(validators, example),
      );
      expect(examples).toHaveLength(129);
      expect(rejected.map(({ path }) => path)).toEqual([
        join(
          "ReadResourceResultResponse",
          "read-resource-result-response.json",
        ),
      ]);
    },
  );

  test("has the same definitions as the built-in core", async () => {
    const { model } = await readModel({});
    const declared = model.core.definitions.filter(
      ({ origin }) => origin === "declared",
    );
    expect(declared.map(({ name }) => name).sort()).toEqual(
      compileWithAjv(published).definitions.sort(),
    );
  });

  test("has the same methods, directions and result kinds as the built-in core", async () => {
    const [ours, theirs] = await Promise.all([
      readModel({}),
      readModel({ core: published }),
    ]);
    const table = ({ model: { core } }) =>
      [core.methods, core.inputRequests, core.notifications].map((messages) =>
        Object.fromEntries(
          messages.map(({ method, from, params, results, cacheable }) => [
            method,
            { from: from.toSorted(), params, results, cacheable },
          ]),
        ),
      );
    expect(table(ours)).toEqual(table(theirs));
  });

  test("shares no description with the built-in core", async () => {
    const text = readFileSync(published, "utf8");
    const { model } = await readModel({});
    const descriptions = model.core.definitions
      .flatMap(({ schema }) => listDescendants(schema))
      .flatMap(({ description }) => description ?? []);
    expect(descriptions.length).toBeGreaterThan(155);
    expect(
      descriptions.filter((description) => text.includes(description)),
    ).toEqual([]);
  });

  describe("the built-in core", () => {
    testAgreement({
      validators: builtIn,
      published,
      sources: [{}, { core: published }],
      examples: officialExamples,
      corrections: {
        ...NUMBER_CORRECTIONS,
        "a method's own result is complete": (definitions) => {
          for (const name of COMPLETE_RESULTS)
            definitions[name].properties.resultType.const = "complete";
        },
        "InputRequiredResult is input_required": ({ InputRequiredResult }) => {
          InputRequiredResult.properties.resultType.const = "input_required";
        },
      },
    });
  });
});

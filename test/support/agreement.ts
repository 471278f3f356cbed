import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { beforeAll, expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import type { JsonValue } from "../../generator/model/json.js";
import type { ReadOptions } from "../../generator/options.js";
import { createSampler } from "../../generator/values/sampler.js";
import { createRandom, damage } from "./random-schemas.js";

type Sample = { definition: string; value: JsonValue };

/** Edits to the `$defs` of a published schema, each under a description of what it corrects. */
type Corrections = Record<string, (definitions) => void>;

/** The corrections to the core that also apply to a schema with copies of its definitions. */
export const NUMBER_CORRECTIONS: Corrections = {
  "JSONValue allows null and any number": ({ JSONValue }) => {
    JSONValue.anyOf.push({ type: ["number", "null"] });
  },
  "ElicitResult.content allows any number": ({ ElicitResult }) => {
    ElicitResult.properties.content.additionalProperties.anyOf.push({
      type: "number",
    });
  },
};

/** Compiles the definitions of a schema file with Ajv, after any edits to its `$defs`. */
export function compileWithAjv(
  file: string,
  edits: Corrections[string][] = [],
) {
  const schema = JSON.parse(readFileSync(file, "utf8"));
  for (const edit of edits) edit(schema.$defs);
  const ajv = new Ajv2020({
    strict: false,
    validateFormats: false,
    ownProperties: true,
    // Each correction compiles the schema again, and these make that quicker.
    inlineRefs: false,
    code: { optimize: false },
  });
  ajv.addSchema(schema, "file");
  return {
    definitions: Object.keys(schema.$defs),
    accepts: ({ definition, value }: Sample) =>
      ajv.validate(`file#/$defs/${definition}`, value),
  };
}

/** Whether a generated validators.ts accepts a value. */
export function createGeneratedJudge(
  validators: object,
  { definition, value }: Sample,
) {
  return !validators[`${definition}Schema`]["~standard"].validate(value).issues;
}

/**
 * Declares the tests that a built-in's generated validators accept what Ajv
 * accepts on the published file, apart from corrections that are each needed.
 */
export function testAgreement(options: {
  /** The exports of the generated validators.ts. */
  validators: object;
  published: string;
  /** Our schema and the published one. Values come from both, so a field that either lacks is seen. */
  sources: ReadOptions[];
  corrections: Corrections;
  /** An edit without which Ajv cannot read the published file. */
  repair?: Corrections[string];
  /** Real messages, which are compared and damaged too. */
  examples?: () => Sample[];
}) {
  const { validators, published, corrections, repair } = options;
  const createOracle = (apartFrom?: string) =>
    compileWithAjv(published, [
      ...(repair ? [repair] : []),
      ...Object.keys(corrections)
        .filter((name) => name !== apartFrom)
        .map((name) => corrections[name]),
    ]);
  let samples: (Sample & { ours: boolean })[];
  let definitions: string[];

  beforeAll(async () => {
    definitions = createOracle().definitions.filter(
      (name) => `${name}Schema` in validators,
    );
    const random = createRandom(2026);
    const withDamage = (copies: number) => (sample: Sample) => [
      sample,
      ...random.times(copies, copies, () => ({
        ...sample,
        value: damage(sample.value, random),
      })),
    ];
    const generated = (
      await Promise.all(options.sources.map(generateSamples))
    ).flat();
    samples = [
      ...(options.examples?.() ?? []).flatMap(withDamage(50)),
      ...generated.flatMap(withDamage(1)),
    ]
      .filter(({ definition }) => definitions.includes(definition))
      .map((sample) => ({
        ...sample,
        ours: createGeneratedJudge(validators, sample),
      }));
  });

  test("agrees with Ajv on the published schema, once that is corrected", () => {
    const { accepts } = createOracle();
    const disagreements = samples.filter(
      (sample) => accepts(sample) !== sample.ours,
    );
    expect(disagreements.slice(0, 5)).toEqual([]);
  });

  test("is compared on values that each definition accepts, and on others", () => {
    const accepted = samples.filter(({ ours }) => ours);
    const reached = new Set(accepted.map(({ definition }) => definition));
    expect([...reached].sort()).toEqual(definitions.toSorted());
    expect(accepted.length).toBeGreaterThan(samples.length / 10);
    expect(accepted.length).toBeLessThan(samples.length * 0.9);
  });

  test.for(Object.keys(corrections))(
    "differs from the published schema in that %s",
    (name) => {
      const { accepts } = createOracle(name);
      expect(samples.some((sample) => accepts(sample) !== sample.ours)).toBe(
        true,
      );
    },
  );
}

async function generateSamples(source: ReadOptions): Promise<Sample[]> {
  const { model } = await readModel(source);
  const sampler = createSampler(model);
  return (model.modules.at(-1) ?? model.core).definitions.flatMap(
    ({ id, name }) =>
      sampler.cases(id).cases.map(({ value }) => ({ definition: name, value })),
  );
}

import { join } from "node:path";
import { expect, test } from "vitest";
import { planServices } from "../../generator/plan/service.js";
import { createLookup } from "../../generator/model/lookup.js";
import { isAnything } from "../../generator/model/schema.js";
import { emitGuards } from "../../generator/targets/typescript/guards.js";
import { emitRoles } from "../../generator/targets/typescript/bindings.js";
import { createSampler } from "../../generator/values/sampler.js";
import { compile } from "../support/compile.js";
import { writeFiles } from "../support/folders.js";
import {
  createContext,
  createEvaluator,
  buildModel,
} from "../support/model.js";
import {
  createRandom,
  damage,
  createRandomCases,
} from "../support/random-schemas.js";
import { build, object, ref } from "./build.js";

const ID = "com.example/sample";
const CODE = 1001;

const manifest = {
  id: ID,
  methods: { [`${ID}.a`]: { results: ["AResult", "Later"] } },
  notifications: { [`${ID}.seen`]: { from: ["view"] } },
  errors: { odd: { code: CODE, data: "Root" } },
};

/** An extension with every kind of guard, each over a random payload. */
function makeSchema({ $defs }) {
  const payload = ref("Root");
  const tagged = (key, value, more = {}) =>
    object({ [key]: { const: value }, ...more });
  const { type: _, ...untyped } = tagged("type", "known", { value: payload });
  return {
    $defs: {
      ...$defs,
      ARequest: tagged("method", `${ID}.a`),
      AResult: object({ value: payload }),
      Later: tagged("resultType", `${ID}.later`, { value: payload }),
      BRequest: tagged("method", `${ID}.b`),
      BResult: object({ other: payload }),
      SeenNotification: object(
        {
          method: { const: `${ID}.seen` },
          params: object({ value: payload }),
        },
        { extra: payload },
      ),
      Known: untyped,
      Block: {
        properties: { id: { type: "string" } },
        required: ["id"],
        anyOf: [ref("Known"), object({ type: { type: "string" } })],
      },
    },
  };
}

/** For each guard, a value of its type around a payload, and the truth about any value. */
function describeGuards(model) {
  const fits = (name) => createEvaluator(model, `sample#${name}`);
  const allowsAnything = isAnything(createLookup(model)("sample#Root").schema);
  return {
    isAResult: [
      (value) => ({ resultType: "complete", value }),
      fits("AResult"),
    ],
    isBResult: [
      (other) => ({ resultType: "complete", other }),
      fits("BResult"),
    ],
    isLater: [(value) => ({ resultType: `${ID}.later`, value }), fits("Later")],
    isOddError: [
      (data) => ({ code: CODE, message: "odd", data }),
      (error) =>
        error?.code === CODE &&
        typeof error.message === "string" &&
        ("data" in error ? fits("Root")(error.data) : allowsAnything),
    ],
    isBlockKnown: [
      (value) => ({ id: "a", type: "known", value }),
      (value) =>
        value?.type === "known" && fits("Known")(value) && fits("Block")(value),
    ],
    isSeenNotification: [
      (value) => ({ method: `${ID}.seen`, params: { value }, extra: value }),
      fits("SeenNotification"),
    ],
  };
}

test("every kind of guard is true exactly for the valid values of its type", async () => {
  const cases = createRandomCases({ seed: 3, schemas: 25, values: 12 });
  const models = await Promise.all(
    cases.map(({ schema }) => buildModel(makeSchema(schema), manifest)),
  );
  const { folder } = await build(models);
  const random = createRandom(3);
  const seen = new Map();
  for (const [index, model] of models.entries()) {
    const exported = {};
    const [, service] = planServices(model, createLookup(model));
    for (const emit of [emitGuards, emitRoles]) {
      const { path, text } = emit(service, createContext(model));
      writeFiles(folder, { [`${index}/${path}`]: text });
      Object.assign(exported, await import(join(folder, `${index}/${path}`)));
    }
    const payloads = [
      ...cases[index].values,
      createSampler(model).minimal("sample#Root") ?? null,
    ];
    const guards = Object.entries(describeGuards(model));
    // Each guard also meets the values that were made for the others.
    const made = guards.flatMap(([, [wrap]]) => payloads.map(wrap));
    const values = [
      ...payloads,
      ...made,
      ...made.map((v) => damage(v, random)),
    ];
    for (const [name, [, isTrue]] of guards) {
      const guard = exported[name];
      // A member that no value fits has no guard.
      if (!guard) continue;
      const wrong = values.filter((value) => guard(value) !== !!isTrue(value));
      expect(
        wrong,
        `${name} of ${JSON.stringify(cases[index].schema)}`,
      ).toEqual([]);
      seen.set(name, (seen.get(name) ?? 0) + values.filter(guard).length);
    }
  }
  expect(seen.size).toBe(6);
  expect(Math.min(...seen.values())).toBeGreaterThan(100);
  expect(await compile(folder, { types: [] })).toBe("");
});

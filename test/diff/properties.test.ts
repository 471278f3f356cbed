import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { pointerKeys } from "../../generator/model/json.js";
import { createRandom, randomCases } from "../support/random-schemas.js";
import { mutate, respell } from "./edits.js";
import { changesBetween, message, object, ref } from "./versions.js";

const SEED = 9;

const NAMES = ["Root", "A", "B", "C"];

/** Every definition travels in params alone, where the most changes are safe. */
const PARAMS = object(
  Object.fromEntries(NAMES.map((name) => [name, ref(name)])),
);

/** The changes of each edit. They are the methods of one extension, so that the core is analysed once. */
async function changesOf(edits) {
  const extension = (side) =>
    Object.fromEntries(
      edits.flatMap((edit, index) => {
        const $defs = {
          ...edit[side],
          Request: message(`sample/${index}`, PARAMS),
          Result: object({}),
        };
        const text = JSON.stringify($defs).replaceAll(
          "#/$defs/",
          `#/$defs/Case${index}X`,
        );
        return Object.entries(JSON.parse(text)).map(([name, schema]) => [
          `Case${index}X${name}`,
          schema,
        ]);
      }),
    );
  const changes = await changesBetween(extension("before"), extension("after"));
  return edits.map((_, index) =>
    changes.filter(({ definition }) => definition.startsWith(`Case${index}X`)),
  );
}

test("respelling a schema is no change", async () => {
  const random = createRandom(SEED);
  const edits = randomCases({ seed: SEED, schemas: 60, values: 0 }).map(
    ({ schema }) => ({
      before: schema.$defs,
      after: respell(schema.$defs, random),
    }),
  );
  for (const [index, changes] of (await changesOf(edits)).entries()) {
    // What is extracted from a keyword with no effect, such as a lone `then`, is left unused.
    const others = changes.filter(({ rule }) => rule !== "definition-added");
    expect(others, JSON.stringify(edits[index])).toEqual([]);
  }
});

/** Params that the old version accepts and the new one rejects, and that have none of these fields. */
function witnessOf({ before, after, values }, newFields: string[]) {
  const [old, current] = [before, after].map(($defs) =>
    new Ajv2020({
      strict: false,
      ownProperties: true,
      meta: false,
      inlineRefs: false,
      validateSchema: false,
      code: { optimize: false },
    }).compile({ $defs, ...PARAMS }),
  );
  return values
    .filter(
      (value) =>
        !newFields.some((name) => JSON.stringify(value).includes(`"${name}":`)),
    )
    .flatMap((value) => NAMES.map((name) => ({ [name]: value })))
    .find((params) => old(params) && !current(params));
}

test("a change is not safe if Ajv finds params that only the old version accepts", async () => {
  const random = createRandom(SEED);
  const cases = randomCases({ seed: SEED, schemas: 120, values: 100 });
  const edits = cases.map(({ schema, values }) => ({
    before: schema.$defs,
    after: mutate(schema.$defs, random.pick(cases).schema.$defs, random),
    values,
  }));
  const seen = { safe: 0, refuted: 0 };
  for (const [index, changes] of (await changesOf(edits)).entries()) {
    const { before, after } = edits[index];
    if (JSON.stringify(before) === JSON.stringify(after)) continue;
    const newFields = changes
      .filter(({ rule }) => rule === "field-added")
      .map(({ pointer }) => pointerKeys(pointer).at(-1));
    if (changes.every(({ level }) => level === "safe")) {
      seen.safe++;
      const witness = witnessOf(edits[index], newFields);
      expect(witness, JSON.stringify({ before, after })).toBeUndefined();
    } else if (seen.refuted < 5 && witnessOf(edits[index], newFields)) {
      seen.refuted++;
    }
  }
  // Many edits are called safe, and the search for a witness can succeed.
  expect(seen.safe).toBeGreaterThan(20);
  expect(seen.refuted).toBe(5);
});

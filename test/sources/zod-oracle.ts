// Holds the generated validators to Zod's own `safeParse`. SEED and RUNS widen the search.
import { createRequire } from "node:module";
import RandExp from "randexp";
import { expect, test } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import { scratch } from "../support/folders.js";
import { createRandom } from "../support/random-schemas.js";
import { accepts, build } from "../validators/build.js";
import { randomZodCases } from "./random-zod.js";
import { EXACT, VALUES, WARNED } from "./zod-catalogue.js";

const seed = Number(process.env.SEED ?? 1);
const runs = Number(process.env.RUNS ?? 100);
const require = createRequire(import.meta.url);

export function evaluate(z, { before = "", code }) {
  return new Function("z", `${before} return ${code}`)(z);
}

/** Whether Zod accepts a value. It has no verdict where it throws, as for two defaults that it cannot merge. */
function judge(schema, value) {
  try {
    return schema.safeParse(value, { jitless: true }).success;
  } catch {
    return undefined;
  }
}

/** Reads a module that has each case on a line of its own. */
export function readCases(version, cases) {
  const lines = cases.map(
    ({ before = "", code }, index) =>
      `${before} export const Case${index} = ${code};`,
  );
  const text = `${lines.join("\n")}\nimport { z } from "${version}";`;
  const cwd = scratch({ "schema.ts": text });
  return readModel({ cwd, inputs: ["schema.ts"], zod: true });
}

/** For each case, the warnings on its line and the values on which its validator and Zod differ. */
async function compare(version, cases) {
  const { z } = require(version);
  const { model, warnings } = await readCases(version, cases);
  const [validators] = (await build([model])).outputs;
  return cases.map((one, index) => {
    const schema = evaluate(z, one);
    const validator = validators[`Case${index}Schema`];
    const verdicts = one.values
      .map((value) => ({ value, zod: judge(schema, value) }))
      .filter(({ zod }) => zod !== undefined);
    return {
      code: `${one.before ?? ""}${one.code}`,
      // A warning that no value fits is no excuse, since the validator must then be right too.
      warnings: warnings
        .filter(({ at, rule }) => at.line === index + 1 && !rule)
        .map(({ message }) => message),
      accepted: verdicts.filter(({ zod }) => zod).length,
      wrong: verdicts
        .filter(({ value, zod }) => accepts(validator, value) !== zod)
        .slice(0, 2),
    };
  });
}

function findSilentFaults(results) {
  return results
    .filter(({ warnings, wrong }) => warnings.length === 0 && wrong.length > 0)
    .sort((a, b) => a.code.length - b.code.length)
    .map(({ code, wrong }) => `${code} on ${JSON.stringify(wrong)}`)
    .slice(0, 5);
}

/** The catalogue's values, texts from a schema's own pattern, and each text with slips of one character. */
function withValues(z, code) {
  const { below, pick, times } = createRandom(seed);
  const pattern = evaluate(z, { code })._zod.def.pattern;
  const writer = new RandExp(pattern && !pattern.unicode ? pattern : /a/);
  writer.randInt = (from, to) => from + below(to - from + 1);
  writer.max = 4;
  const texts = [
    ...VALUES.filter((value) => typeof value === "string"),
    ...times(30, 30, () => writer.gen()),
  ];
  const slip = (text) => {
    const characters = [...text];
    const added = pick(["", "", ..."01fgA:.=-/ \n😀"]);
    characters.splice(below(characters.length + 1), below(2), added);
    return characters.join("");
  };
  const slips = texts.flatMap((text) => times(8, 8, () => slip(text)));
  // Zod divides in floating point, so its multiples are wrong for huge numbers, as the manual says.
  const isFair = (value) => !code.includes("multipleOf") || !(value > 1e14);
  return { code, values: [...VALUES.filter(isFair), ...texts, ...slips] };
}

/** The entries that an older Zod has the functions for. */
function keepKnown(z, codes) {
  return codes.filter((code) => {
    try {
      return evaluate(z, { code });
    } catch (error) {
      if (z === require("zod").z) throw error;
      return false;
    }
  });
}

/** Declares the tests for the copy of Zod that is installed under this name. */
export function testZodVersion(version) {
  const { z } = require(version);

  test("a random schema agrees with Zod, or has a warning", async () => {
    const results = await compare(version, randomZodCases(seed, runs));
    expect(findSilentFaults(results)).toEqual([]);
    const telling = results.filter(
      ({ warnings, accepted }) => !warnings.length && accepted > 0,
    );
    expect(telling.length).toBeGreaterThan(runs / 2);
  });

  test("each type, check and format agrees with Zod, or has a warning", async () => {
    const [exact, warned] = [EXACT, WARNED].map((all) => keepKnown(z, all));
    const cases = [...exact, ...warned].map((code) => withValues(z, code));
    const results = await compare(version, cases);
    expect(findSilentFaults(results)).toEqual([]);
    const withWarning = results
      .filter(({ warnings }) => warnings.length > 0)
      .map(({ code }) => code);
    // An older version has some more, for what Zod has since corrected.
    const isOld = z.core.version.minor < 5;
    expect(withWarning).toEqual(
      isOld ? expect.arrayContaining(warned) : warned,
    );
    expect(withWarning.length - warned.length).toBeLessThan(15);
    if (version !== "zod") return;
    const untried = results.filter(({ accepted }) => accepted === 0);
    expect(untried.map(({ code }) => code)).toEqual(["z.never()"]);
  });
}

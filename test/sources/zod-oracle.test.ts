import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { EXACT, NO_SCHEMAS, REFUSED, WARNED } from "./zod-catalogue.js";
import { evaluate, readCases, testZodVersion } from "./zod-oracle.js";

const require = createRequire(import.meta.url);

describe("on the current Zod", () => testZodVersion("zod"));

describe("the catalogue", () => {
  const { z } = require("zod");
  const codes = [...EXACT, ...WARNED, ...REFUSED];
  const isUsed = (name) => codes.some((code) => code.includes(`.${name}(`));

  test("has each class of schema and of check that Zod has", () => {
    const traits = codes
      .map((code) => evaluate(z, { code }))
      .flatMap((schema) => [schema, ...(schema._zod.def.checks ?? [])])
      .flatMap(({ _zod }) => [..._zod.traits]);
    const classes = Object.keys(z.core).filter(
      (name) => /^\$Zod/.test(name) && !/(?:Error|Registry)$/.test(name),
    );
    expect(classes.length).toBeGreaterThan(80);
    expect(classes.filter((name) => !traits.includes(name))).toEqual([]);
  });

  test("has each function of Zod that makes a schema or a check", () => {
    const functions = [z, z.iso, z.coerce].flatMap((holder) =>
      Object.keys(holder).filter(
        (name) => /^[a-z]/.test(name) && typeof holder[name] === "function",
      ),
    );
    expect(functions.filter((name) => !isUsed(name)).sort()).toEqual(
      NO_SCHEMAS.toSorted(),
    );
  });

  test("has an error for each type that JSON cannot carry", async () => {
    const cases = REFUSED.map((code) => ({ code }));
    const { diagnostics } = await readCases("zod", cases).catch(
      (error) => error,
    );
    expect(diagnostics.map(({ at, message }) => [at.line, message])).toEqual(
      cases.map((_, index) => [
        index + 1,
        expect.stringContaining("JSON cannot carry"),
      ]),
    );
  });
});

test("a version that the SDK does not allow is refused by name", async () => {
  await expect(readCases("zod-4.1", [{ code: "z.string()" }])).rejects.toThrow(
    /schema.ts:1:\d+: error: .* Zod 4\.1\.13, .* Use Zod 4\.5/,
  );
});

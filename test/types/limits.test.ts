import { describe, expect, test } from "vitest";
import { InputError } from "../../generator/diagnostics/report.js";
import { readModel } from "../../generator/commands/read-model.js";
import { emitTypes } from "../../generator/targets/typescript/types/types.js";
import { scratch } from "../support/folders.js";
import { createContext, buildModel } from "../support/model.js";
import { build } from "../validators/build.js";
import { checkClaims } from "./claims.js";
import { number, object, record, ref, string } from "./constructs.js";
import { spelling, typesOf } from "./text.js";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const either = (name) => ({
  anyOf: [record({ [`a${name}`]: string }), record({ [`b${name}`]: string })],
});
const tagged = (count, more) => ({
  anyOf: times(count, (tag) => record({ tag: { const: tag }, ...more })),
});
const nest = (depth, wrap) =>
  depth === 0 ? string : wrap(nest(depth - 1, wrap));
/** Definitions of which each refers to the next. The first is `Subject`. */
const chain = (length, make) =>
  Object.fromEntries(
    times(length + 1, (i) => [
      i === 0 ? "Subject" : `D${i}`,
      i === length ? object({ end: string }) : make(ref(`D${i + 1}`), i),
    ]),
  );

describe("past a limit, the schema is refused at its position", () => {
  const recursiveUnion = (name) => ({
    anyOf: times(50, (i) => record({ [name + i]: ref(name) })),
  });

  test.each([
    [
      "13 unions of two",
      { Subject: { allOf: times(13, either) } },
      /4096 ways/,
    ],
    [
      "2,000 unions of two",
      { Subject: { allOf: times(2000, either) } },
      /4096 ways/,
    ],
    [
      "unions that double through references",
      chain(14, (next, i) => ({
        properties: { [`p${i}`]: string },
        anyOf: [next, { ...next, required: ["q"] }],
      })),
      /4096 ways/,
    ],
    [
      "named unions whose intersection is too complex for TypeScript",
      {
        Subject: { type: "array", items: { allOf: [..."ABC"].map(ref) } },
        ...Object.fromEntries([..."ABC"].map((n) => [n, recursiveUnion(n)])),
      },
      /4096 ways/,
    ],
    [
      "tuples that multiply",
      { Subject: nest(20, (items) => ({ items, minItems: 8, maxItems: 8 })) },
      /more than 2 MiB/,
    ],
  ])("%s", async (_, $defs, message) => {
    const cwd = scratch({ "wide.json": `\n\n${JSON.stringify({ $defs })}` });
    const { model } = await readModel({ cwd, inputs: ["wide.json"] });
    const emit = () => emitTypes(model.modules[0], createContext(model));
    expect(emit).toThrow(InputError);
    expect(emit).toThrow(/^wide\.json:3:\d+: error: /);
    expect(emit).toThrow(message);
  });
});

describe("within the limits", () => {
  test("tags keep the product of two unions small", async () => {
    const allOf = [tagged(100, { a: string }), tagged(100, { b: number })];
    const types = await typesOf({ $defs: { Subject: { allOf } } });
    expect(spelling(types, "Subject").match(/tag: /g)).toHaveLength(100);
  });

  test("a union as it is written may have any number of members", async () => {
    const types = await typesOf({ $defs: { Subject: tagged(5000) } });
    expect(types).toContain("tag: 4999");
  });

  test("schemas that would grow without bound give short types that compile", async () => {
    const needing = (next, name) => ({ ...next, required: [name] });
    const anyOf = [{ required: ["a"] }, { required: ["b"] }];
    const cases = [
      chain(40, (next) =>
        object({ a: needing(next, "a"), b: needing(next, "b") }),
      ),
      { Subject: nest(40, (a) => object({ a, b: string }, { anyOf })) },
      {
        Subject: nest(40, (a) =>
          object({ a }, { additionalProperties: number }),
        ),
      },
    ];
    const models = await Promise.all(
      cases.map(($defs) => buildModel({ $defs })),
    );
    const { folder, files } = await build(models);
    for (const index of cases.keys()) {
      expect(files[`${index}/sample/types.ts`].length).toBeLessThan(100_000);
    }
    const claims = [
      [{ type: "Subject", accepts: [{}], rejects: [{ a: {} }] }],
      [
        {
          type: "Subject",
          accepts: [{ a: { b: "" } }],
          rejects: [{}, { a: {} }],
        },
      ],
      [{ type: "Subject", accepts: [{ a: { c: 1 } }], rejects: [{ a: 1 }] }],
    ];
    expect((await checkClaims(folder, claims)).flat()).toEqual([]);
  });

  test("a long chain of fields that extend definitions does not overflow the stack", async () => {
    const $defs = chain(1500, (next) =>
      object({ next: { ...next, required: ["x"] } }),
    );
    expect(await typesOf({ $defs })).toContain("export type D1500 =");
  });
});

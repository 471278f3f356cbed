import ts from "typescript";
import { afterEach, describe, expect, test, vi } from "vitest";
import { buildModel } from "../support/model.js";
import { build } from "../validators/build.js";
import { checkClaims } from "./claims.js";
import { object, record, ref, string } from "./constructs.js";
import { typesOf } from "./text.js";

describe("doc comments", () => {
  const Id = { ...string, description: "An id.", minLength: 1 };

  test.each([
    ["a description", { description: "Why." }, "/** Why. */"],
    ["deprecated", { deprecated: true }, "/** @deprecated */"],
    ["a default", { default: { a: ["b"] } }, '/** @default { a: ["b"] } */'],
    ["a default of null", { default: null }, "/** @default null */"],
    ["a format", { format: "uri" }, "/** @format uri */"],
    ["uniqueItems", { uniqueItems: true }, "/** @uniqueItems */"],
    [
      "bounds under the description",
      { description: "Size.\n\nIn bytes.", minimum: 0, exclusiveMaximum: 9 },
      "/**\n * Size.\n * \n * In bytes.\n * @minimum 0\n * @exclusiveMaximum 9\n */",
    ],
    [
      "the tightest of two bounds",
      { allOf: [{ maxLength: 3 }, { maxLength: 5 }] },
      "/** @maxLength 3 */",
    ],
    [
      "the bounds of a nullable value",
      { anyOf: [{ ...string, pattern: "^a" }, { type: "null" }] },
      "/** @pattern ^a */",
    ],
    [
      "a reference's own description, and not its target's",
      { ...ref("Id"), description: "The owner." },
      "/** The owner. */",
    ],
    [
      "what each of its constants means",
      {
        description: "Speed.",
        oneOf: [
          { const: "fast", description: "At\nonce." },
          { const: 0, title: "Never" },
          { const: "slow" },
        ],
      },
      '/**\n * Speed.\n * \n * - `"fast"`: At once.\n * - `0`: Never\n */',
    ],
    [
      "nothing for the safe integer range",
      { type: "integer", minimum: -(2 ** 53 - 1), maximum: 2 ** 53 - 1 },
      "",
    ],
  ])("a field shows %s", async (_, field, comment) => {
    const types = await typesOf({ $defs: { Subject: object({ field }), Id } });
    expect(/Subject = {\n([^]*?)\n?field/.exec(types)[1]).toBe(comment);
  });

  test("a definition shows its own", async () => {
    expect(
      await typesOf({ $defs: { Id: { ...Id, deprecated: true } } }),
    ).toContain(
      "/**\n * An id.\n * @minLength 1\n * @deprecated\n */\nexport type Id = string;",
    );
  });

  test("an inherited field keeps its description until it is given another", async () => {
    const described = (description) => ({ ...string, description });
    const types = await typesOf({
      $defs: {
        Base: object({ a: described("Old a."), b: described("Old b.") }),
        Subject: { ...ref("Base"), ...record({ b: described("New b.") }) },
      },
    });
    expect(types).toContain(
      "Subject = {\n/** Old a. */\na?: string\n/** New b. */\nb: string\n}",
    );
  });
});

describe("text from a schema", () => {
  const texts = [
    "*/ export type Injected = 1; /*",
    '"; export type Injected = 1; //',
    "`${Injected}`",
    "\\",
    "a\nInjected: 1\r\nb",
    "a\u2028Injected: 1\u202e\u0000",
    "[k: string]",
    "__proto__",
    "/**\n * a\n */",
    "$&$1",
    "",
  ];
  const everywhere = (text) => ({
    title: text,
    description: text,
    default: text,
    format: text,
    tsType: "Injected",
    tsEnumNames: ["Injected"],
  });
  const schemaWith = (text) => ({
    $defs: {
      Subject: record(
        { [text]: { ...everywhere(text), enum: [text, { [text]: text }] } },
        everywhere(text),
      ),
      Patterned: {
        type: "object",
        patternProperties: {
          [`^a${text.replace(/[\\$*{}[\]]/g, "\\$&")}`]: string,
        },
      },
    },
  });

  test("stays text in comments, keys, literals and patterns", async () => {
    const models = await Promise.all(
      texts.map((text) => buildModel(schemaWith(text))),
    );
    const { folder, files } = await build(models);
    for (const index of texts.keys()) {
      const types = files[`${index}/sample/types.ts`];
      expect(identifiersIn(types)).not.toContain("Injected");
      expect(types).not.toMatch(/(?!\n)[\p{Cc}\p{Zl}\p{Bidi_Control}]/u);
    }

    const claims = texts.map((text) => [
      {
        type: "Subject",
        accepts: [{ [text]: text }, { [text]: { [text]: text } }],
        rejects: [{ [text]: "other" }, { [text]: text, other: text }],
      },
    ]);
    expect((await checkClaims(folder, claims)).flat()).toEqual([]);
  });

  function identifiersIn(code) {
    const found = [];
    const visit = (node) => {
      if (ts.isIdentifier(node)) found.push(node.text);
      node.forEachChild(visit);
    };
    visit(ts.createSourceFile("types.ts", code, ts.ScriptTarget.Latest));
    return found;
  }
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("VERBOSE in the environment prints nothing, and is left as it was", async () => {
  vi.stubEnv("VERBOSE", "1");
  const info = vi.spyOn(console, "info");
  await typesOf(object({ a: string }));
  expect(info).not.toHaveBeenCalled();
  expect(process.env.VERBOSE).toBe("1");
});

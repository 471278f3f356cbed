import { expect, test } from "vitest";
import { nameTypes } from "../../generator/targets/typescript/names.js";
import { compile } from "../support/compile.js";
import { buildModel } from "../support/model.js";
import {
  accepts,
  build,
  buildRoots,
  complaints,
  object,
  ref,
} from "./build.js";

const TEXTS = [
  '"); throw new Error("ran"); ("',
  "'`${globalThis.ran()}`",
  "*/ ran(); /*",
  "/; ran(); /",
  "line\nbreak\r\u2028\u2029",
  "back\\slash\\",
  "\u202e\u0000\u001b[2J\ud800",
  "$& $1 $`",
  "return ",
  "undefined",
  "__proto__",
  "hasOwnProperty",
  "class",
  "0",
  "",
];

const literally = (text: string) =>
  `^${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;

function schemaWith(text: string) {
  const pattern = literally(text);
  const tagged = (tag: string) =>
    object({ [text]: { const: tag } }, { other: { const: tag } });
  return object({
    key: { ...object({ [text]: { minimum: 1 } }), additionalProperties: false },
    tag: { oneOf: [tagged(text), tagged("other")] },
    constant: { enum: [text, { [text]: text }] },
    pattern: { pattern },
    names: {
      patternProperties: { [pattern]: false },
      dependentRequired: { [text]: ["other"] },
    },
  });
}

test("text from a schema stays text in keys, tags, constants and patterns", async () => {
  const { folder, validators } = await buildRoots(TEXTS.map(schemaWith));
  for (const [index, text] of TEXTS.entries()) {
    const pair = { [text]: text };
    const valid = {
      key: { [text]: 1 },
      tag: pair,
      constant: pair,
      pattern: text,
      names: {},
    };
    expect(complaints(validators[index], valid)).toEqual([]);

    const invalid = {
      key: { [text]: 0 },
      tag: {},
      constant: {},
      pattern: `${text}!`,
      names: pair,
    };
    const { issues } = validators[index]["~standard"].validate(invalid);
    expect(issues.map(({ path }) => path)).toEqual([
      ["key", text],
      ["tag", text],
      ["constant"],
      ["pattern"],
      ["names", text],
      ["names", "other"],
    ]);
  }
  expect(await compile(folder)).toBe("");
});

test("no definition's name can clash with a function, an import or a global", async () => {
  const names = [
    "Run",
    "RegExp",
    "validator",
    "types",
    "note",
    "Note",
    "NoteText",
    "NoteSchema",
    "checkNote",
    "名前",
  ];
  const $defs = Object.fromEntries(
    names.map((name, index) => [
      name,
      object(
        { text: { pattern: `^${index}$` } },
        { next: ref(encodeURI(names[0])) },
      ),
    ]),
  );
  const model = await buildModel({ $defs });
  const { folder, outputs } = await build([model]);
  for (const { id, name } of model.modules[0].definitions) {
    const accepted = names.filter((_, index) =>
      accepts(outputs[0][`${nameTypes(model)(id)}Schema`], {
        text: `${index}`,
      }),
    );
    expect(accepted).toEqual([name]);
  }
  expect(await compile(folder)).toBe("");
});

import { beforeAll, describe, expect, test } from "vitest";
import { scratch, writeFiles } from "../support/folders.js";
import {
  claimsFile,
  compileEach,
  spelling,
  writeBindings,
} from "./bindings.js";
import { merging, objects, unions } from "./objects.js";
import { arrays, recursion, scalars } from "./values.js";

const groups = { scalars, arrays, objects, merging, unions, recursion };
const constructs = Object.values(groups).flat();
const folder = scratch();
const bindings = [];
let complaintsAbout;

beforeAll(async () => {
  for (const [index, { schema, $defs, ...claim }] of constructs.entries()) {
    const document = { $defs: { ...$defs, Subject: schema } };
    bindings.push(await writeBindings(folder, `case${index}`, document));
    writeFiles(folder, {
      [`case${index}/claims.ts`]: claimsFile([{ ...claim, type: "Subject" }]),
    });
  }
  complaintsAbout = await compileEach(folder);
});

describe.each(Object.entries(groups))("%s", (_, group) => {
  test.each(group.map((one) => [one.name, one]))("%s", (_, construct) => {
    const index = constructs.indexOf(construct);
    const { types, isValid } = bindings[index];
    expect(spelling(types, "Subject")).toBe(construct.type);
    expect(complaintsAbout(`case${index}`)).toEqual([]);
    for (const value of construct.accepts ?? []) {
      expect(isValid("Subject", value), JSON.stringify(value)).toBe(true);
    }
  });
});

import { beforeAll, describe, expect, test } from "vitest";
import { buildModel } from "../support/model.js";
import { accepts, build } from "../validators/build.js";
import { checkClaims } from "./claims.js";
import { merging, objects, unions } from "./objects.js";
import { spelling } from "./text.js";
import { arrays, recursion, scalars } from "./values.js";

const groups = { scalars, arrays, objects, merging, unions, recursion };
const constructs = Object.values(groups).flat();
let built, complaints;

beforeAll(async () => {
  const models = constructs.map(({ schema, $defs }) =>
    buildModel({ $defs: { ...$defs, Subject: schema } }),
  );
  built = await build(await Promise.all(models));
  complaints = await checkClaims(
    built.folder,
    constructs.map((construct) => [{ ...construct, type: "Subject" }]),
  );
});

describe.each(Object.entries(groups))("%s", (_, group) => {
  test.each(group.map((one) => [one.name, one]))("%s", (_, construct) => {
    const index = constructs.indexOf(construct);
    const types = built.files[`${index}/sample/types.ts`];
    const { SubjectSchema } = built.outputs[index];
    expect(spelling(types, "Subject")).toBe(construct.type);
    expect(complaints[index]).toEqual([]);
    expect(
      construct.accepts?.filter((value) => !accepts(SubjectSchema, value)) ??
        [],
    ).toEqual([]);
  });
});

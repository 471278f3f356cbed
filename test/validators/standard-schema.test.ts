import { expect, test } from "vitest";
import { compile } from "../support/compile.js";
import { writeFiles } from "../support/folders.js";
import { buildModel } from "../support/model.js";
import { build, buildRoots, complaints, object } from "./build.js";

const note = object({ id: { type: "string" } }, { size: { default: 1 } });

test("a valid value comes back as it is, with no default filled in", async () => {
  const [validator] = (await buildRoots([note])).validators;
  const value = Object.freeze({ id: "a", unknown: 1 });
  expect(validator["~standard"]).toMatchObject({
    version: 1,
    vendor: "mcp-extgen",
  });
  expect(validator["~standard"].validate(value)).toStrictEqual({ value });
  expect(validator["~standard"].validate(value).value).toBe(value);
});

test("the SDK takes a validator as a Standard Schema of the definition's type", async () => {
  const { folder } = await buildRoots([note]);
  writeFiles(folder, {
    "use.ts": `
      import type { StandardSchemaV1 } from "@modelcontextprotocol/server";
      import type { Root } from "./0/sample/types.js";
      import { RootSchema } from "./0/sample/validators.js";

      export const schema: StandardSchemaV1<Root, Root> = RootSchema;
      // @ts-expect-error The output is not a string.
      export const wrong: StandardSchemaV1<Root, string> = RootSchema;

      const result = RootSchema["~standard"].validate(1);
      export const text: string | undefined = result.issues ? result.issues[0]?.message : result.value.id;
    `,
  });
  expect(await compile(folder)).toBe("");
});

test("two outputs with runtimes of their own work in one process, even one inside the other", async () => {
  const [first] = (await buildRoots([note])).validators;
  const [second] = (await buildRoots([{ type: "number" }])).validators;
  const value = {
    get id() {
      return [...complaints(second, "a"), ...complaints(first, {})].join();
    },
  };
  expect(value.id).toBe(": must be a number,id: is required");
  expect(complaints(first, value)).toEqual([]);
});

test("a module without definitions is still a module", async () => {
  const model = await buildModel({ $defs: {} }, { id: "com.example/sample" });
  const { folder, outputs } = await build([model]);
  expect(outputs).toEqual([{}]);
  expect(await compile(folder)).toBe("");
});

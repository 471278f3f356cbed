import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { beforeAll, describe, expect, test } from "vitest";
import { diff } from "../../generator/commands/diff.js";
import { generate } from "../../generator/commands/generate.js";
import { readModel } from "../../generator/commands/read-model.js";
import { listBuiltIns } from "../../generator/load/inputs.js";
import { createLookup } from "../../generator/model/lookup.js";
import { printPublishedSchema } from "../../generator/plan/published-schema.js";
import { referToKey } from "../../generator/plan/schema-json.js";
import { diffModules } from "../../generator/tools/diff/diff.js";
import { createSampler } from "../../generator/values/sampler.js";
import { start } from "../runtime/wire.js";
import { compile } from "../support/compile.js";
import { repository, scratch } from "../support/folders.js";
import { buildModel } from "../support/model.js";
import { createRandomCases } from "../support/random-schemas.js";
import { accepts, build, object, ref } from "../validators/build.js";

const createAjv = () =>
  new Ajv2020({
    strict: false,
    validateFormats: false,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 9,
    code: { optimize: false },
  });

const listInputs = (folder) =>
  readdirSync(join(repository, folder))
    .map((name) => `${folder}/${name}`)
    .filter((path) => existsSync(join(repository, path, "extension.json")));

const publish = (model) =>
  printPublishedSchema(model.modules[0], {
    model,
    lookup: createLookup(model),
  });

const listChanges = ({ changes }) => changes.map(({ message }) => message);

test.each([
  ...listBuiltIns(),
  "schemas/notes",
  ...listInputs("examples"),
  ...listInputs("examples/extensions"),
  ...listInputs("test/golden/cases"),
  "test/contract/extensions/contract",
])("the schema of %s says what its source says", async (input) => {
  const { model } = await readModel({ cwd: repository, inputs: [input] });
  const [module] = model.modules;
  const text = publish(model);

  // Other tests hold the generated validators to the verdicts of these vectors.
  const ajv = createAjv().addSchema(JSON.parse(text), "published");
  const sampler = createSampler(model);
  const disagreements = module.definitions.flatMap(({ id, name }) => {
    const key = `published${id === module.root ? "" : referToKey(name)}`;
    return (
      sampler
        .cases(id)
        // Ajv passes over a property of this name.
        .cases.filter(
          ({ value }) => !JSON.stringify(value).includes("__proto__"),
        )
        .filter(({ value, valid }) => ajv.validate(key, value) !== valid)
        .map(({ value }) => ({ name, value }))
    );
  });
  expect(disagreements.slice(0, 3)).toEqual([]);

  const file = join(scratch({ "schema.json": text }), "schema.json");
  const found = await diff({ cwd: repository, old: input, new: file });
  expect(listChanges(found)).toEqual([]);
  expect(JSON.stringify(found.warnings)).not.toContain("copy");
});

test("the schemas of random documents say what their sources say", async () => {
  // Ajv misjudges these keywords. `diff` still compares them, in the second half.
  const misjudged = [
    "unevaluatedItems",
    "unevaluatedProperties",
    "contains",
    "uniqueItems",
  ];
  const judged = createRandomCases({
    seed: 7,
    schemas: 25,
    values: 30,
    without: misjudged,
  });
  const cases = [
    ...judged,
    ...createRandomCases({ seed: 8, schemas: 25, values: 0 }),
  ];
  const models = await Promise.all(
    cases.map(({ schema }) => buildModel(schema)),
  );
  const { outputs } = await build(models.slice(0, judged.length));
  const ajv = createAjv();
  const verdicts = { true: 0, false: 0 };
  for (const [index, model] of models.entries()) {
    const published = JSON.parse(publish(model));
    const versions = [model, await buildModel(published)].map((each) => ({
      model: each,
      module: each.modules[0],
    }));
    expect(listChanges(diffModules(...versions)), publish(model)).toEqual([]);
    if (index >= judged.length) continue;
    const isRoot = model.modules[0].root === "sample#Root";
    ajv.addSchema(published, `case${index}`);
    for (const value of cases[index].values) {
      const verdict = accepts(outputs[index].RootSchema, value);
      verdicts[verdict]++;
      expect(
        ajv.validate(`case${index}${isRoot ? "" : "#/$defs/Root"}`, value),
      ).toBe(verdict);
    }
  }
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(100);
});

test("a schema keeps the root, the $id and the exact numbers of its source", async () => {
  const source = `{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "$id": "https://example.com/shard.json",
  "title": "Shard",
  "type": "object",
  "properties": {
    "id": { "type": "integer", "maximum": 9223372036854775807 },
    "next": { "$ref": "#", "readOnly": true }
  }
}
`;
  const cwd = scratch({ "shard.json": source });
  await generate({
    cwd,
    inputs: ["shard.json"],
    out: "out",
    jsonSchema: true,
    language: "python",
    format: false,
  });
  expect(readFileSync(join(cwd, "out/shard/schema.json"), "utf8")).toBe(source);
});

test("a copy that was edited is reported, and its original is used", async () => {
  const schema = JSON.parse(
    publish(
      await buildModel({
        $defs: { Role: object({ role: { $ref: "mcp:core#/$defs/Role" } }) },
      }),
    ),
  );
  expect(Object.keys(schema.$defs)).toEqual(["Role", "CoreRole"]);
  schema.$defs.CoreRole.enum.push("robot");
  const cwd = scratch({ "a.json": schema });
  const { model, warnings } = await readModel({ cwd, inputs: ["a.json"] });
  expect(warnings.map(({ message }) => message)).toEqual([
    '"CoreRole" is marked as a copy, but differs from the Role of core, which is used in its place.',
  ]);
  expect(model.modules[0].definitions.map(({ name }) => name)).toEqual([
    "Role",
  ]);
});

describe("a validator as a Standard JSON Schema", () => {
  const file = {
    type: "string",
    format: "uri",
    "x-mcp-file": { accept: ["image/*"] },
  };
  const $defs = {
    Upload: object(
      { file: ref("a~1b c") },
      { size: { ...ref("Size"), maxItems: 2 } },
    ),
    "a/b c": file,
    Size: {
      type: "array",
      prefixItems: [{ type: "integer" }],
      items: ref("Size"),
    },
    Closed: { unevaluatedProperties: false },
  };
  const cwd = scratch({
    "files.json": { $defs },
    "out/use.ts": `import { McpServer } from "@modelcontextprotocol/server";
import { UploadSchema } from "./files/validators.js";
new McpServer({ name: "a", version: "1" }).registerTool("a", { inputSchema: UploadSchema },
  ({ file }) => ({ content: [{ type: "text", text: file }] }));`,
  });
  let validators;
  const convert = (name, target) =>
    validators[`${name}Schema`]["~standard"].jsonSchema.input({ target });

  beforeAll(async () => {
    await generate({
      cwd,
      inputs: ["files.json"],
      out: "out",
      jsonSchema: true,
      format: false,
      runtimeImport: "#runtime",
    });
    validators = await import(join(cwd, "out/files/validators.ts"));
  });

  test("has the types that the SDK asks for", async () => {
    expect(await compile(join(cwd, "out"))).toBe("");
  });

  test("is a tool's inputSchema, with only the definitions that it needs", async () => {
    const { client } = await start("stdio", {
      plugins: [],
      register: (server) =>
        server.registerTool(
          "upload",
          { inputSchema: validators.UploadSchema },
          ({ file }) => ({
            content: [{ type: "text", text: file }],
          }),
        ),
    });
    const [{ inputSchema }] = (await client.listTools()).tools;
    expect(inputSchema).toMatchObject({ type: "object", required: ["file"] });
    expect(inputSchema.$defs).toEqual({ "a/b c": file, Size: $defs.Size });
    const call = (given) =>
      client.callTool({ name: "upload", arguments: given });
    expect((await call({ file: "data:,a" })).content[0].text).toBe("data:,a");
    expect(await call({ file: 1 })).toMatchObject({ isError: true });
  });

  test("gives draft-07 where that can say the same", () => {
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(
      convert("Upload", "draft-07"),
    );
    const sizes = [[1, [2]], ["a"], [1, 2], [1, [], []]];
    expect(sizes.map((size) => validate({ file: "a", size }))).toEqual([
      true,
      false,
      false,
      false,
    ]);
    expect(() => convert("Closed", "draft-07")).toThrow(
      "unevaluatedProperties",
    );
    expect(() => convert("Upload", "openapi-3.0")).toThrow("openapi-3.0");
  });
});

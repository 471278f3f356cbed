import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, it } from "vitest";
import { KEYWORDS } from "../../generator/analyse/schema/keywords.js";
import { readModel } from "../../generator/commands/read-model.js";
import { scratch } from "../support/folders.js";
import { buildModel } from "../support/model.js";

/** Every diagnostic of a run on a schema and a manifest, each written on the lines after an opening brace. */
async function diagnose(definitions: string, manifest = `"settings": {}`) {
  const cwd = scratch({
    "schema.json": `{ "$defs": { "Settings": { "type": "object" },\n${definitions}\n} }`,
    "extension.json": `{ "id": "com.example/a", "schema": "./schema.json", "meta": { "tool": { "com.example/a": "Settings" } },\n${manifest}\n}`,
  });
  const diagnostics = await readModel({ cwd, inputs: ["."] }).then(
    ({ warnings }) => warnings,
    (error) => error.diagnostics ?? Promise.reject(error),
  );
  return diagnostics.map(
    ({ severity, at, message, fix }) =>
      `${at.file}:${at.line}:${at.column} ${severity} ${message} ${fix}`,
  );
}

describe("a faulty schema", () => {
  it.each([
    [
      `"A": { "$ref": "#/$defs/Setings" }`,
      /:2:8 error .* leads nowhere.* Did you mean "Settings"/,
    ],
    [
      `"A": { "$ref": "#/definitions/Settings" }`,
      /:2:8 error .* keeps its definitions in "\$defs"/,
    ],
    [`"A": { "$ref": "gone.json" }`, /:2:8 error .* leads to no file/],
    [
      `"A": { "$ref": "mcp:core#/$defs/Tol" }`,
      /:2:8 error .* no definition "Tol".* Did you mean "Tool"/,
    ],
    [
      `"A": { "$ref": "https://example.com/a.json" }`,
      /:2:8 error .* remote references are not supported/,
    ],
    [
      `"A": { "$dynamicRef": "#a" }`,
      /:2:8 error The keyword "\$dynamicRef" is not supported/,
    ],
    [
      `"A": { "$schema": "https://example.com/meta" }`,
      /:2:8 error .* custom vocabularies/,
    ],
    [
      `"A": { "type": "int" }`,
      /:2:8 error "int" is not a JSON Schema type. Did you mean "integer"/,
    ],
    [
      `"A": { "type": ["null", "strng"] }`,
      /:2:25 error .* Did you mean "string"/,
    ],
    [
      `"A": { "pattern": "(" }`,
      /:2:8 error .* not a valid regular expression: Unterminated group/,
    ],
    [
      String.raw`"A": { "pattern": "\\Aa\\z" }`,
      /:2:8 error .* uses \\A in a way/,
    ],
    [
      `"A": { "required": true }`,
      /:2:8 error "required" must be an array of property names/,
    ],
    [
      `"A": { "properties": { "a": "string" } }`,
      /:2:24 error A schema must be an object/,
    ],
    [
      `"A": { "allOf": [{ "$ref": "#/$defs/B" }] }, "B": { "not": { "$ref": "#/$defs/A" } }`,
      /:2:1 error .* loop .*: A -> B -> A/,
    ],
    [`"A": { "requierd": [] }`, /:2:8 warning .* Did you mean "required"/],
    [
      `"A": { "colour": 1, "x-colour": 1 }`,
      /:2:8 warning "colour" is not a JSON Schema keyword/,
    ],
    [
      `"A": { "$schema": "http://json-schema.org/draft-07/schema#", "prefixItems": [] }`,
      /:2:62 warning .* no effect in draft-07/,
    ],
  ])("%s is reported at its place", async (definitions, expected) => {
    expect(await diagnose(definitions)).toEqual([
      expect.stringMatching(expected),
    ]);
  });

  it("has all its errors reported in one run, with the manifest's", async () => {
    expect(
      await diagnose(
        `"A": { "type": 1, "$ref": "#/nope" }`,
        `"settings": { "server": "Nope" }`,
      ),
    ).toHaveLength(3);
  });

  it("is refused when a chain of references passes the limit", async () => {
    const chain = Array.from({ length: 20_000 }, (_, index) => [
      `D${index}`,
      { $ref: `#/$defs/D${index + 1}` },
    ]);
    await expect(
      buildModel({ $defs: { ...Object.fromEntries(chain), D20000: {} } }),
    ).rejects.toThrow("more than 256 references");
  });

  it("is refused for every keyword value that the metaschema refuses", async () => {
    const ajv = new Ajv2020();
    // Annotations cannot change an answer, and exporters write an empty tuple.
    const tolerated =
      /^(\$comment|\$(dynamicA|a)nchor|readOnly|writeOnly|content\w+|examples|deprecated|prefixItems|\$schema|\$recursiveAnchor)$/;
    const samples = [null, true, -1, 0.5, "?", [], [1], { a: 1 }];
    const refused = [...KEYWORDS.keys()]
      .filter((keyword) => !tolerated.test(keyword))
      .flatMap((keyword) => samples.map((value) => ({ [keyword]: value })))
      .filter(
        (schema) => !ajv.validateSchema(schema) && !Array.isArray(schema.items),
      );
    expect(refused.length).toBeGreaterThan(250);
    for (const schema of refused)
      await expect(buildModel(schema), JSON.stringify(schema)).rejects.toThrow(
        ": error: ",
      );
  });
});

describe("a faulty manifest", () => {
  const get = `"GetRequest": { "properties": { "method": { "const": "a/get" } } }, "GetResult": {}`;
  it.each([
    [
      `"settings": { "server": "Setings" }`,
      /extension.json:2:15 error .* no definition "Setings". Did you mean "Settings"/,
    ],
    [
      `"methods": { "a/get": { "when": "on" } }`,
      /:2:25 error "on" is not one of the server's settings/,
    ],
    [
      `"methods": { "a/get": { "nameHeader": "id" } }`,
      /:2:25 error "id" is not one of the method's params/,
    ],
    [
      `"methods": { "a/get": { "streams": ["notifications/progres"] } }`,
      /:2:37 error .* Did you mean "notifications\/progress"/,
    ],
    [
      `"methods": { "a.get": { "name": "get", "results": ["GetResult"], "params": "Settings" } }`,
      /:2:14 error .* both be called "get"/,
    ],
    [
      `"extends": { "tool/call": { "results": ["GetResult"] } }`,
      /:2:14 error .* Did you mean "tools\/call"/,
    ],
    [
      `"extends": { "tools/call": { "filter": "Settings" } }`,
      /:2:30 error "tools\/call" takes no filter/,
    ],
    [`"capabilities": ["resource"]`, /:2:18 error .* Did you mean "resources"/],
  ])("%s is reported at its place", async (manifest, expected) => {
    expect(await diagnose(get, manifest)).toEqual([
      expect.stringMatching(expected),
    ]);
  });
});

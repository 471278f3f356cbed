// The types that ext-apps is written in, against the JSON Schema that it exports from them.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { compileWithAjv, testAgreement } from "../support/agreement.js";
import { readFiles, repository, scratch } from "../support/folders.js";

const published = createRequire(import.meta.url).resolve(
  "@modelcontextprotocol/ext-apps/schema.json",
);
const types = join(dirname(published), "../spec.types.d.ts");

const cwd = scratch();
const source = (input) => ({ inputs: [{ input, name: "apps" }] });
const { warnings } = await generate({
  cwd,
  ...source(types),
  out: ".",
  format: false,
});
const validators = await import(join(cwd, "apps/validators.ts"));

function eachObject(node, edit) {
  if (typeof node !== "object" || node === null) return;
  for (const member of Object.values(node)) eachObject(member, edit);
  edit(node);
}

/** Puts the core's definitions where the published file has copies of the SDK's. */
function referToCore(definitions) {
  const ref = (name) => ({ $ref: `#/$defs/${name}` });
  eachObject(definitions, ({ properties: fields }) => {
    if (fields?.toolInfo)
      fields.toolInfo.properties = { id: ref("RequestId"), tool: ref("Tool") };
    if (fields?.appInfo) fields.appInfo = ref("Implementation");
    if (fields?.hostInfo) fields.hostInfo = ref("Implementation");
    if (fields?.structuredContent && fields._meta?.properties)
      fields._meta = ref("ResultMetaObject");
    if (fields?.content?.items) fields.content.items = ref("ContentBlock");
    if (fields?.contents)
      fields.contents.items = {
        anyOf: ["EmbeddedResource", "ResourceLink"].map(ref),
      };
  });
  for (const text of Object.values(
    readFiles(join(repository, "schemas/core")),
  )) {
    Object.assign(
      definitions,
      JSON.parse(text.replace(/"[^"#]*\.json#/g, '"#')).$defs,
    );
  }
}

test("gives every published definition, and warns only that it has no identifier", () => {
  const missing = compileWithAjv(published).definitions.filter(
    (name) => !(`${name}Schema` in validators),
  );
  expect(missing).toEqual([]);
  expect(warnings).toMatchObject([{ fix: expect.stringContaining("--id") }]);
});

testAgreement({
  validators,
  published,
  sources: [source(published), source(types)],
  // Its references to a nested `$defs` are written as if that stood at the root.
  repair: (definitions) =>
    Object.assign(definitions, definitions.McpUiHostContext.$defs),
  corrections: {
    "an object is open, as in TypeScript": (definitions) =>
      eachObject(definitions, (schema) => {
        if (schema.additionalProperties === false)
          delete schema.additionalProperties;
      }),
    "`{}` is any value but null, and `object` may be an array": (definitions) =>
      eachObject(definitions, ({ properties = {} }) => {
        for (const [name, field] of Object.entries(properties)) {
          const isEmpty =
            Object.keys(field.properties ?? { some: 1 }).length === 0;
          if (isEmpty) properties[name] = { not: { type: "null" } };
        }
        if (properties.experimental?.additionalProperties)
          properties.experimental.additionalProperties = {
            type: ["object", "array"],
          };
      }),
    "a style variable is an optional string": (definitions) =>
      eachObject(definitions, (schema) => {
        if (!schema.required?.includes?.("--font-sans")) return;
        schema.properties = Object.fromEntries(
          schema.required.map((name) => [name, { type: "string" }]),
        );
        delete schema.required;
        delete schema.propertyNames;
        delete schema.additionalProperties;
      }),
    "`number | undefined` is a number, and not any value": (definitions) =>
      eachObject(definitions, ({ properties }) => {
        for (const name of ["maxHeight", "maxWidth"]) {
          if (properties?.[name]) properties[name] = { type: "number" };
        }
      }),
    "the SDK's types are those of the core": referToCore,
    "an integer that JavaScript may have rounded is refused": (definitions) =>
      eachObject(definitions, (schema) => {
        if (![schema.type].flat().includes("integer")) return;
        schema.minimum ??= Number.MIN_SAFE_INTEGER;
        schema.maximum ??= Number.MAX_SAFE_INTEGER;
      }),
  },
});

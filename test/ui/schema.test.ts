import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as validators from "#generated/ui/validators.js";
import { generate } from "../../generator/commands/generate.js";
import { compileWithAjv, testAgreement } from "../support/agreement.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";
import { PUBLISHED_SCHEMA, writePublishedUi } from "./published.js";

const published = createRequire(import.meta.url).resolve(PUBLISHED_SCHEMA);

/** The published file repeats a definition wherever it is used. */
function everywhere(property, edit) {
  return function visit(node) {
    if (typeof node !== "object" || node === null) return;
    Object.values(node).forEach(visit);
    if (node.properties?.[property]) edit(node.properties[property]);
  };
}

function anyVariables(styles) {
  delete styles.required;
  styles.additionalProperties = { type: "string" };
}

const corrections = {
  "containerDimensions has a width beside a height": everywhere(
    "containerDimensions",
    (dimensions) => {
      const sizes = (...names) =>
        Object.fromEntries(names.map((name) => [name, { type: "number" }]));
      delete dimensions.allOf;
      dimensions.anyOf = ["width", "maxWidth"].flatMap((across) =>
        ["height", "maxHeight"].map((down) => ({
          type: "object",
          properties: sizes(across, down),
          additionalProperties: false,
        })),
      );
    },
  ),
  "a host sets any of the style variables, to strings": (definitions) => {
    anyVariables(definitions.McpUiStyles);
    everywhere("variables", anyVariables)(definitions);
  },
  "a teardown may give a reason": ({ McpUiResourceTeardownRequest }) => {
    McpUiResourceTeardownRequest.properties.params.properties.reason = {
      type: "string",
    };
  },
};

const contexts = [
  { containerDimensions: { width: 400, maxHeight: 600 } },
  { containerDimensions: { height: 400, maxHeight: 600 } },
  { styles: { variables: { "--font-sans": "serif" } } },
];
const days = [
  "1900-02-29",
  "2000-02-29",
  "2024-02-29",
  "2026-02-29",
  "2026-02-30",
  "2026-04-30",
  "2026-04-31",
  "2026-12-31",
  "2026-13-01",
];
const times = [
  "",
  "T10:00Z",
  "T23:59:59.5Z",
  "T24:00:00Z",
  "T10:00:00",
  "T10:00:00+05:30",
];
const makeModifiedBlock = (lastModified) => ({
  method: "ui/message",
  params: {
    role: "user",
    content: [{ type: "text", text: "", annotations: { lastModified } }],
  },
});

describe("the built-in Apps schema", () => {
  test("has every published definition", () => {
    const missing = compileWithAjv(published).definitions.filter(
      (name) => !(`${name}Schema` in validators),
    );
    expect(missing).toEqual([]);
  });

  testAgreement({
    validators,
    published,
    sources: [{ inputs: ["ui"] }, { inputs: [writePublishedUi()] }],
    corrections,
    // Its references to a nested `$defs` are written as if that stood at the root.
    repair: (definitions) =>
      Object.assign(definitions, definitions.McpUiHostContext.$defs),
    examples: () => [
      ...contexts.map((value) => ({ definition: "McpUiHostContext", value })),
      ...days.flatMap((day) =>
        times.map((time) => ({
          definition: "McpUiMessageRequest",
          value: makeModifiedBlock(day + time),
        })),
      ),
    ],
  });
});

test("the published schema, untouched, gives code that compiles and validates", async () => {
  const cwd = scratch();
  await generate({
    cwd,
    inputs: [writePublishedUi()],
    out: ".",
    format: false,
  });
  expect(await compile(cwd)).toBe("");

  const { UiHostMessageSchema } = await import(join(cwd, "ui/roles.ts"));
  const paths = (params) =>
    UiHostMessageSchema["~standard"]
      .validate({
        jsonrpc: "2.0",
        method: "ui/notifications/host-context-changed",
        params,
      })
      .issues?.map(({ path }) => path.join("."));
  const withProperty = (city) => ({
    toolInfo: {
      tool: { name: "", inputSchema: { type: "object", properties: { city } } },
    },
  });
  expect(paths(withProperty({ enum: ["Oslo", null] }))).toBeUndefined();
  expect(paths(withProperty({ enum: [() => {}] }))).toEqual([
    "params.toolInfo.tool.inputSchema.properties.city.enum.0",
  ]);
  expect(paths({ theme: "blue" })).toEqual(["params.theme"]);
  expect(paths(contexts[0])).toBeDefined();
});

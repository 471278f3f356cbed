import { describe, expect, it } from "vitest";
import { readModel } from "../../generator/commands/read-model.js";
import { createEvaluator } from "../support/model.js";
import { nameTypes } from "../../generator/targets/typescript/names.js";
import { scratch } from "../support/folders.js";

const number = { type: "number" };
const holding = ($ref: string) => ({
  type: "object",
  properties: { n: { $ref } },
});
const draft07 = "http://json-schema.org/draft-07/schema#";
const draft2020 = "https://json-schema.org/draft/2020-12/schema";

describe("references", () => {
  it.each([
    [
      "another file",
      { $defs: { A: holding("sub dir/b.json#/$defs/B") } },
      { "sub dir/b.json": { $defs: { B: number, Unused: {} } } },
      ["A", "B"],
    ],
    [
      "a whole YAML file",
      { $defs: { A: holding("unit-price.yaml") } },
      { "unit-price.yaml": "type: number" },
      ["A", "UnitPrice"],
    ],
    [
      "a file that a definition names",
      { $defs: { A: holding("#/$defs/B"), B: { $ref: "b.json" } } },
      { "b.json": number },
      ["A", "B"],
    ],
    [
      "a file beside a schema with an $id",
      { $id: "https://example.com/main", $defs: { A: holding("b.json") } },
      { "b.json": number },
      ["A", "B"],
    ],
    [
      "a neighbour's $id",
      { $defs: { A: holding("urn:example:b") } },
      { "other.json": { $id: "urn:example:b", title: "B", ...number } },
      ["A", "B"],
    ],
    [
      "a name that two files use",
      { $defs: { A: holding("b.json#/$defs/A") } },
      { "b.json": { $defs: { A: number } } },
      ["A", "BA"],
    ],
    [
      "an anchor",
      {
        $defs: {
          A: holding("#size"),
          B: { items: { $anchor: "size", ...number } },
        },
      },
      {},
      ["A", "B", "Size"],
    ],
    [
      "a draft-07 anchor",
      {
        $schema: draft07,
        definitions: { A: holding("#b"), B: { $id: "#b", ...number } },
      },
      {},
      ["A", "B"],
    ],
    [
      "a property",
      {
        $defs: {
          A: holding("#/$defs/B/properties/size"),
          B: { properties: { size: number } },
        },
      },
      {},
      ["A", "B", "BSize"],
    ],
    [
      "a property of the core",
      { $defs: { A: holding("mcp:core#/$defs/Resource/properties/size") } },
      {},
      ["A", "CoreResourceSize"],
    ],
    [
      "an escaped name",
      { $defs: { A: holding("#/$defs/Page%3Ca~1b%3E"), "Page<a/b>": number } },
      {},
      ["A", "PageAB"],
    ],
    [
      "the nested $defs of a merged export",
      {
        $defs: {
          A: { ...holding("#/$defs/__schema0"), $defs: { __schema0: number } },
        },
      },
      {},
      ["A", "AN"],
    ],
    [
      "a former root's own $defs first",
      {
        $defs: {
          A: {
            $schema: draft2020,
            ...holding("#/$defs/B"),
            $defs: { B: number },
          },
          B: { type: "string" },
        },
      },
      {},
      ["A", "B", "AB"],
    ],
  ])("follows one to %s", async (_, schema, files, symbols) => {
    const cwd = scratch({ "sample.json": schema, ...files });
    const { model, warnings } = await readModel({
      cwd,
      inputs: ["sample.json"],
    });
    const validate = createEvaluator(model, "sample#A");
    expect(
      model.modules[0].definitions.map(({ id }) => nameTypes(model)(id)),
    ).toEqual(symbols);
    expect([validate({ n: 1 }), validate({ n: "1" })]).toEqual([true, false]);
    expect(warnings).toEqual([]);
  });
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { generate } from "../../generator/commands/generate.js";
import { scratch } from "../support/folders.js";
import { describePython, runPython } from "../support/python.js";

// Text, since JavaScript would round its numbers.
const SCHEMA = String.raw`{ "$defs": {
  "Ids": { "type": "array", "items": { "type": "integer" }, "uniqueItems": true },
  "Int64": { "type": "integer", "minimum": -9223372036854775808, "maximum": 9223372036854775807 },
  "Even": { "type": "integer", "multipleOf": 2 },
  "Shard": { "const": 9007199254740993 },
  "Double": { "type": "number", "maximum": 1.7976931348623157e308 },
  "Sharded": { "oneOf": [
    { "type": "object", "properties": { "shard": { "const": 9007199254740993 } }, "required": ["shard", "a"] },
    { "type": "object", "properties": { "shard": { "const": 1 } }, "required": ["shard", "b"] }
  ] },
  "Tree": { "type": "array", "items": { "$ref": "#/$defs/Tree" } },
  "Call": { "properties": { "params": { "properties": { "tree": { "$ref": "#/$defs/Tree" }, "any": true } } } },
  "NoTree": { "not": { "$ref": "#/$defs/Tree" } },
  "Chain": { "anyOf": [
    { "type": "object", "properties": { "next": { "$ref": "#/$defs/Chain" } }, "required": ["a"] },
    { "type": "object", "properties": { "next": { "$ref": "#/$defs/Chain" } }, "required": ["b"] }
  ] },
  "Lists": { "anyOf": [
    { "type": "array", "items": { "type": "string" } },
    { "type": "array", "items": { "type": "null" } }
  ] },
  "Words": { "type": "array", "items": { "pattern": "^(?=a)(?:[a-z]+ ?(?!!))+$" } },
  "Short": { "maxLength": 20, "pattern": "^(?=a)(?:[a-z]+ ?(?!!))+$" },
  "Names": { "type": "object", "additionalProperties": { "type": "string", "maxLength": 1 } },
  "a/b~ c%é#": { "type": "object", "properties": { "$ref": { "const": "https://example.invalid/\"\"\"" } } }
} }`;

describePython("Python's validators", () => {
  test("are exact, and survive deep, large and slow values", async () => {
    const cwd = scratch({ "sample.json": SCHEMA });
    await generate({
      cwd,
      inputs: ["sample.json"],
      out: "bindings",
      language: "python",
      format: false,
    });
    const program = join(import.meta.dirname, "programs/test_validators.py");
    const { status, stdout } = await runPython(
      ["-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider", program],
      { cwd },
    );
    expect(status, stdout).toBe(0);
  });
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { SCHEMAS } from "./inputs.js";

/** Our own kinds of file. Each has a schema of that name in `schemas/`. */
export const FORMAT_NAMES = [
  "extension",
  "config",
  "accepted",
  "answers",
  "scenarios",
] as const;

export type Format = (typeof FORMAT_NAMES)[number];

/** An Ajv that has the schema of each format under its name. */
export function compileFormats(): Ajv {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    strict: false,
    ownProperties: true,
    // The next three options only make compiling quicker.
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    code: { source: true },
  });
  for (const format of FORMAT_NAMES) {
    const text = readFileSync(join(SCHEMAS, `${format}.schema.json`), "utf8");
    ajv.addSchema(JSON.parse(text) as object, format);
  }
  return ajv;
}

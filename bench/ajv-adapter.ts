// An adapter for `verify`, which judges each value with Ajv. Its argument is a schema in draft-07 or 2020-12.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";

const schema = JSON.parse(readFileSync(process.argv[2] ?? "", "utf8")) as {
  $schema: string;
  title?: string;
};
const Draft = schema.$schema.includes("2020-12") ? Ajv2020 : Ajv;
const ajv = new Draft({ strict: false, validateFormats: false });
ajv.addSchema(schema, "root");

for await (const line of createInterface({ input: process.stdin })) {
  const { definition, value } = JSON.parse(line) as {
    definition: string;
    value: unknown;
  };
  const validate = ajv.getSchema(
    definition === (schema.title ?? "Root")
      ? "root"
      : `root#/definitions/${definition}`,
  );
  const answer = validate
    ? { valid: validate(value), value }
    : { unknown: true };
  console.log(JSON.stringify(answer));
}

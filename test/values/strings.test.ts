import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { z } from "zod";
import { createSampler } from "../../generator/values/sampler.js";
import { buildModel } from "../support/model.js";

const ajv = addFormats(new Ajv2020({ strict: false, logger: false }));

const FORMATS =
  `byte date date-time duration email hostname ipv4 ipv6 json-pointer
  regex relative-json-pointer time uri uri-reference uri-template url uuid`.split(
    /\s+/,
  );

const text = (format, rules = {}) => ({ type: "string", format, ...rules });
const distinct = (items, minItems = 30) => ({
  type: "array",
  items,
  minItems,
  uniqueItems: true,
});
const fromZod = (schema) => {
  const { $schema: _, ...written } = z.toJSONSchema(schema);
  return written;
};

const SCHEMAS = [
  ...FORMATS.map((format) => distinct(text(format))),
  distinct({
    type: "object",
    properties: { id: text("uuid") },
    required: ["id"],
  }),
  text("email", { maxLength: 8 }),
  text("email", { minLength: 40, maxLength: 254 }),
  text("email", { pattern: "@corp\\.org$" }),
  text("uri", { minLength: 60, pattern: "\\.png$" }),
  text("uri", { maxLength: 12 }),
  text("uri", { pattern: "^mailto:" }),
  text("uri", { default: "" }),
  text("date", { pattern: "^1999-" }),
  text("date-time", { minLength: 22, maxLength: 30 }),
  text("date-time", { pattern: "\\+02:00$" }),
  text("byte", { minLength: 13 }),
  text("hostname", { minLength: 20, pattern: "^api\\." }),
  text("ipv4", { pattern: "^172\\." }),
  text("uuid", { maxLength: 64, pattern: "^f" }),
  text("uuid", { not: { const: "00000000-0000-4000-8000-000000000000" } }),
  { type: "object", propertyNames: text("uuid"), minProperties: 3 },
  { type: "string", pattern: "^\\p{Lu}\\p{Ll}+ \\p{Script=Greek}$" },
  ...[
    z.string().startsWith("report-").endsWith(".csv"),
    z.string().startsWith("report-").endsWith(".csv").max(11),
    z
      .string()
      .startsWith("a-long-beginning/")
      .includes("=")
      .endsWith("!")
      .min(40),
    z.string().regex(/[A-Z]/).regex(/\d/).regex(/[!@#]/).min(12),
    z
      .string()
      .regex(/^[a-z]+-[a-z]+$/)
      .startsWith("eu"),
    z.string().toUpperCase().uppercase().startsWith("ID_").length(10),
    z.email().endsWith("@corp.org"),
    z.url().startsWith("https://files.").endsWith(".pdf"),
    z.iso.datetime({ precision: 3 }),
    z.uuidv7(),
  ].map(fromZod),
  distinct(fromZod(z.string().startsWith("report-").endsWith(".csv"))),
  distinct(fromZod(z.email().endsWith("@corp.org")), 5),
];

const model = await buildModel({ $defs: { ...SCHEMAS } });

test.each(SCHEMAS.map((schema, at) => [JSON.stringify(schema), schema, at]))(
  "each valid sample keeps the format and every other rule of %s",
  (_, schema, at) => {
    const id = `sample#${at}`;
    const sampler = createSampler(model, at);
    const values = [
      sampler.minimal(id),
      sampler.typical(id),
      ...sampler
        .cases(id)
        .cases.flatMap(({ valid, value }) => (valid ? [value] : [])),
    ];
    const validate = ajv.compile(schema);
    expect(values.filter((value) => !validate(value))).toEqual([]);
  },
);

test("a format that the other rules exclude gives way to them", async () => {
  const Root = text("uuid", { maxLength: 4 });
  const sampler = createSampler(await buildModel({ $defs: { Root } }));
  expect(sampler.minimal("sample#Root")).toBe("exam");
});

test("Zod accepts the samples of formats that only it knows", async () => {
  const schema = z.object({ token: z.jwt(), face: z.emoji() });
  const Root = distinct(fromZod(schema), 5);
  const sampler = createSampler(await buildModel({ $defs: { Root } }));
  const samples = sampler.minimal("sample#Root");
  expect(z.array(schema).length(5).safeParse(samples).error).toBeUndefined();
});

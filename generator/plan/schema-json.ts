import { getExactText, listExactKeys } from "../model/exact-numbers.js";
import {
  LIST_KEYWORDS,
  MAP_KEYWORDS,
  NUMBER_KEYWORDS,
  SINGLE_KEYWORDS,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import { extendPointer } from "../model/json.js";

// Writes the model's schemas back as JSON Schema, with each number as the author wrote it.

export const DRAFT = "https://json-schema.org/draft/2020-12/schema";

/** JSON text that is printed as it is, since JavaScript would round a number in it. */
class ExactJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Json =
  null | boolean | number | string | ExactJson | Json[] | Keywords;

/** A keyword whose value is undefined is not printed. */
export type Keywords = { [keyword: string]: Json | undefined };

/** How the parts of a schema that differ between documents are written. */
export type KeywordWriter = {
  schema(inner: Schema): Json;
  reference(id: DefinitionId): string;
  pattern(source: string): string;
};

/** The order in which authors usually write keywords. */
const ORDER = `title description deprecated $ref type const enum format
  minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength maxLength pattern
  prefixItems items minItems maxItems uniqueItems contains minContains maxContains
  properties patternProperties additionalProperties propertyNames required
  minProperties maxProperties dependentRequired dependentSchemas
  allOf anyOf oneOf not if then else unevaluatedItems unevaluatedProperties
  default examples`.split(/\s+/);

export function writeKeywords(
  schema: SchemaObject,
  write: KeywordWriter,
): Keywords {
  const {
    at: _at,
    exact,
    $ref,
    type,
    pattern,
    enum: _enum,
    annotations,
    ...rest
  } = schema;
  const keywords = { ...rest } as Keywords;
  if ($ref !== undefined) keywords["$ref"] = write.reference($ref);
  if (pattern !== undefined) keywords["pattern"] = write.pattern(pattern);
  if (type) keywords["type"] = type.length === 1 ? type[0] : type;
  if (schema.enum) {
    const { enum: texts } = exact ?? {};
    const constants = texts?.map((text) => new ExactJson(text)) ?? schema.enum;
    Object.assign(keywords, writeConstants(constants));
  }
  for (const keyword of [...NUMBER_KEYWORDS, "default"] as const) {
    if (exact?.[keyword] && keyword in schema)
      keywords[keyword] = new ExactJson(getExactText(schema, keyword));
  }
  if (exact?.examples && schema.examples) {
    const texts = listExactKeys(schema, "examples");
    keywords["examples"] = texts.map((text) => new ExactJson(text));
  }
  for (const keyword of SINGLE_KEYWORDS) {
    const inner = schema[keyword];
    if (inner !== undefined) keywords[keyword] = write.schema(inner);
  }
  for (const keyword of LIST_KEYWORDS) {
    keywords[keyword] = schema[keyword]?.map((inner) => write.schema(inner));
  }
  for (const keyword of MAP_KEYWORDS) {
    const map = schema[keyword];
    if (!map) continue;
    keywords[keyword] = Object.fromEntries(
      Object.entries(map).map(([key, inner]) => [
        keyword === "patternProperties" ? write.pattern(key) : key,
        write.schema(inner),
      ]),
    );
  }
  const ordered = ORDER.filter(
    (keyword) => keywords[keyword] !== undefined,
  ).map((keyword) => [keyword, keywords[keyword]] as const);
  return { ...Object.fromEntries(ordered), ...annotations };
}

export function writeConstants(constants: Json[]): Keywords {
  return constants.length === 1 ? { const: constants[0] } : { enum: constants };
}

/** The `$ref` to an entry of `$defs`. */
export function referToKey(key: string): string {
  const pointer = toWellFormed(extendPointer("/$defs", key));
  return `#${encodeURI(pointer).replaceAll("#", "%23")}`;
}

/** Replaces each half of a surrogate pair that stands alone with U+FFFD. */
export function toWellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, "\ufffd");
}

const LINE_WIDTH = 80;

/** JSON in which a list or an object takes one line if it fits there. */
export function printJson(
  value: Json,
  printString: (text: string) => string = JSON.stringify,
): string {
  function print(inner: Json, indent: string, used: number): string {
    if (typeof inner === "string") return printString(inner);
    if (inner instanceof ExactJson)
      return inner.text.replace(/"(?:[^"\\]|\\.)*"/g, (literal) =>
        printString(JSON.parse(literal) as string),
      );
    if (typeof inner !== "object" || inner === null)
      return JSON.stringify(inner);

    const isList = Array.isArray(inner);
    const deeper = `${indent}  `;
    const entries = Object.entries(inner).flatMap(([key, child]) => {
      if (child === undefined) return [];
      const label = isList ? "" : `${printString(key)}: `;
      return label + print(child, deeper, deeper.length + label.length);
    });
    const [open, close] = isList ? ["[", "]"] : ["{", "}"];
    const width = entries.reduce((sum, { length }) => sum + length + 2, used);
    if (entries.length === 0) return open + close;
    if (width + 3 <= LINE_WIDTH && !entries.join().includes("\n")) {
      const padding = isList ? "" : " ";
      return open + padding + entries.join(", ") + padding + close;
    }
    return `${open}\n${deeper}${entries.join(`,\n${deeper}`)}\n${indent}${close}`;
  }
  return print(value, "", 0);
}

import type { Report } from "../../diagnostics/report.js";
import { toExactJsonKey, setExactKeys } from "../../model/exact-numbers.js";
import type { JsonType } from "../../model/json-types.js";
import {
  isJsonObject,
  toJsonKey,
  toObject,
  getOwn,
  type JsonValue,
} from "../../model/json.js";
import {
  LIST_KEYWORDS,
  MAP_KEYWORDS,
  NUMBER_KEYWORDS,
  SINGLE_KEYWORDS,
  takeKeywords,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { preview } from "../../text/display.js";
import { warnNoValueFits } from "../contradictions.js";
import { INCLUSIVE } from "./check.js";
import { isOlder } from "./drafts.js";
import { isNameList, PASSED_OVER } from "./keywords.js";
import { getAddress, listChildNodes, locateNode, type Node } from "./node.js";
import type { Discriminated } from "./openapi.js";
import { toUnicodePattern } from "./patterns.js";
import { allowNull, simplify } from "./simplify.js";

type Keywords = Map<string, Node>;

type Normaliser = {
  /** Turns a schema as written into the model's. One place always gives the same object. */
  normalise: (node: Node) => Schema;
  /** The unions whose members are tagged once every definition is read. */
  discriminated: Discriminated[];
  /** The schemas that have `contains` under a draft before 2020-12. */
  olderContains: SchemaObject[];
};

type NormaliserOptions = {
  report: Report;
  check: (schema: Node) => Keywords;
  /**
   * The definition that a `$ref` keyword leads to, or undefined after an error
   * has been reported.
   */
  refer: (reference: Node, schema: Node) => DefinitionId | undefined;
};

/** Keywords whose checked value is already as the model wants it. */
const VERBATIM = new Set([
  "title",
  "description",
  "default",
  "format",
  "uniqueItems",
  ...NUMBER_KEYWORDS,
]);

export function createNormaliser({
  report,
  check,
  refer,
}: NormaliserOptions): Normaliser {
  const discriminated: Discriminated[] = [];
  const olderContains: SchemaObject[] = [];
  const done = new Map<string, Schema>();

  function normalise(node: Node): Schema {
    if (typeof node.value === "boolean") return node.value;
    if (!isJsonObject(node.value)) {
      report.error(
        locateNode(node),
        `A schema must be an object, true or false, but this is ${preview(node.value)}.`,
        typeof node.value === "string"
          ? `For a type, write { "type": ${preview(node.value)} }.`
          : undefined,
      );
      return true;
    }
    const schema = done.get(getAddress(node)) ?? read(node);
    done.set(getAddress(node), schema);
    return schema;
  }

  function read(node: Node): Schema {
    const keywords = check(node);
    const written = readKeywords(node, keywords);
    const listed = keywords.get("enum");
    if (written.enum?.length === 0 && listed) {
      const cause = keywords.has("const") ? 'lacks its "const"' : "is empty";
      const message = `No value fits this schema: its "enum" ${cause}.`;
      warnNoValueFits(report, locateNode(listed), message);
    }
    const isNullable = keywords.get("nullable")?.value === true;
    const schema = simplify(written, (value) => {
      if (value !== null || !isNullable)
        warnOfWrongType(value, keywords, report);
    });
    const discriminator = keywords.get("discriminator");
    if (discriminator) discriminated.push({ union: written, discriminator });
    if (keywords.has("contains") && isOlder(node.draft, "draft/2020-12"))
      olderContains.push(written);
    return isNullable ? allowNull(schema, written.at) : schema;
  }

  function readKeywords(node: Node, keywords: Keywords): SchemaObject {
    const schema: SchemaObject = { at: locateNode(node) };
    for (const [keyword, { value }] of keywords) {
      if (VERBATIM.has(keyword)) Object.assign(schema, { [keyword]: value });
    }
    const reference = keywords.get("$ref");
    const target = reference && refer(reference, node);
    if (target) schema.$ref = target;
    readValues(schema, keywords);
    readAnnotations(schema, node);
    readExclusiveFlags(schema, keywords);
    if (node.document.numberText) readExactNumbers(schema, keywords);
    readTuple(keywords);
    for (const keyword of SINGLE_KEYWORDS) {
      const subschema = keywords.get(keyword);
      if (subschema) schema[keyword] = normalise(subschema);
    }
    for (const keyword of LIST_KEYWORDS) {
      const list = keywords.get(keyword);
      const subschemas = list ? listChildNodes(list).map(normalise) : [];
      if (subschemas.length > 0) schema[keyword] = subschemas;
    }
    for (const keyword of MAP_KEYWORDS) {
      const map = keywords.get(keyword);
      if (!map) continue;
      const readKey =
        keyword === "patternProperties" ? toUnicodePattern : String;
      schema[keyword] = Object.fromEntries(
        listChildNodes(map).map((entry) => [
          readKey(entry.key),
          normalise(entry),
        ]),
      );
    }
    readDependencies(schema, keywords);
    return schema;
  }

  /**
   * Reads draft-07's `dependencies`, which later drafts split into
   * `dependentRequired` and `dependentSchemas`.
   */
  function readDependencies(schema: SchemaObject, keywords: Keywords): void {
    const entries = ["dependencies", "dependentRequired"].flatMap((keyword) => {
      const map = keywords.get(keyword);
      return map ? listChildNodes(map) : [];
    });
    for (const entry of entries) {
      const { key, value } = entry;
      if (isNameList(value)) {
        const names = [
          ...(getOwn(schema.dependentRequired, key) ?? []),
          ...value,
        ];
        schema.dependentRequired = {
          ...schema.dependentRequired,
          [key]: [...new Set(names)],
        };
        continue;
      }
      const earlier = getOwn(schema.dependentSchemas, key);
      const both =
        earlier === undefined
          ? normalise(entry)
          : { at: schema.at, allOf: [earlier, normalise(entry)] };
      schema.dependentSchemas = { ...schema.dependentSchemas, [key]: both };
    }
  }

  return { normalise, discriminated, olderContains };
}

/**
 * Before 2020-12, the items that `contains` matches do not count as evaluated.
 * Wrapping it in two `not`s keeps its verdict, and hides those items from
 * `unevaluatedItems`.
 */
export function hideFromUnevaluated(schema: SchemaObject): void {
  const { at } = schema;
  const hidden = takeKeywords(schema, [
    "contains",
    "minContains",
    "maxContains",
  ]);
  schema.allOf = [...(schema.allOf ?? []), { at, not: { at, not: hidden } }];
}

function warnOfWrongType(value: JsonValue, keywords: Keywords, report: Report) {
  const type = keywords.get("type") as Node;
  const listed = keywords.get("enum");
  const place = (listed ? listChildNodes(listed) : []).find(
    (entry) => entry.value === value,
  );
  warnNoValueFits(
    report,
    locateNode(place ?? keywords.get("const") ?? type),
    `The listed value ${preview(value)} can never be valid: "type" is ${preview(type.value)}.`,
    type.value === "string" && value !== null
      ? 'If it is text, put it in quotes. Otherwise correct "type".'
      : 'Remove it, or add its type to "type".',
  );
}

function readExclusiveFlags(schema: SchemaObject, keywords: Keywords): void {
  for (const [exclusive, inclusive] of INCLUSIVE) {
    const flag = keywords.get(exclusive)?.value;
    const bound = schema[inclusive];
    if (typeof flag !== "boolean") continue;
    Reflect.deleteProperty(schema, exclusive);
    if (!flag || bound === undefined) continue;
    Reflect.deleteProperty(schema, inclusive);
    schema[exclusive] = bound;
  }
}

/** `$comment` is not for users, and `contentSchema` may hold references that nothing has followed. */
const PUBLISHED = PASSED_OVER.filter(
  (keyword) => keyword !== "$comment" && keyword !== "contentSchema",
);

function readAnnotations(schema: SchemaObject, { value }: Node): void {
  const kept = Object.entries(toObject(value)).filter(
    ([keyword]) => keyword.startsWith("x-") || PUBLISHED.includes(keyword),
  );
  if (kept.length > 0) schema.annotations = Object.fromEntries(kept);
}

function readValues(schema: SchemaObject, keywords: Keywords): void {
  const readValue = (keyword: string) => keywords.get(keyword)?.value;
  if (readValue("deprecated")) schema.deprecated = true;

  const examples = readValue("examples");
  if (examples !== undefined)
    schema.examples = Array.isArray(examples) ? examples : [examples];
  const example = readValue("example");
  if (example !== undefined)
    schema.examples = [...(schema.examples ?? []), example];

  const pattern = readValue("pattern");
  if (typeof pattern === "string") schema.pattern = toUnicodePattern(pattern);

  const required = readValue("required") as string[] | undefined;
  if (required?.length) schema.required = [...new Set(required)];

  const type = readValue("type") as JsonType | JsonType[] | undefined;
  if (type) schema.type = [...new Set([type].flat())];

  const listed = readValue("enum") as JsonValue[] | undefined;
  const constant = readValue("const");
  if (constant === undefined) {
    if (listed) schema.enum = listed;
  } else {
    schema.enum = isListed(keywords) ? [constant] : [];
  }
}

/** Whether `const` is among the values of the `enum` beside it, if there is one. */
function isListed(keywords: Keywords): boolean {
  const [constant, listed] = [keywords.get("const"), keywords.get("enum")];
  if (!constant || !listed) return true;
  return listChildNodes(listed)
    .map(makeExactKey)
    .includes(makeExactKey(constant));
}

/** Records what was written for each of the schema's keywords in which a number is rounded. */
function readExactNumbers(schema: SchemaObject, keywords: Keywords): void {
  const bounds = new Map<string, string>(INCLUSIVE);
  for (const keyword of [...NUMBER_KEYWORDS, "default"] as const) {
    const value = schema[keyword];
    if (value === undefined) continue;
    // Draft-04's `"exclusiveMinimum": true` has taken over the bound beside it.
    const isFlag = keywords.get(keyword)?.value !== value;
    const node = keywords.get(isFlag ? (bounds.get(keyword) ?? "") : keyword);
    const text = node && makeExactKey(node);
    if (text && text !== toJsonKey(value))
      schema.exact = { ...schema.exact, [keyword]: text };
  }
  const listKeys = (keyword: string) => {
    const node = keywords.get(keyword);
    if (!node) return [];
    const isList =
      /^(enum|examples)$/.test(keyword) && Array.isArray(node.value);
    return (isList ? listChildNodes(node) : [node]).map(makeExactKey);
  };
  setExactKeys(
    schema,
    "enum",
    listKeys(keywords.has("const") ? "const" : "enum"),
  );
  setExactKeys(schema, "examples", ["examples", "example"].flatMap(listKeys));
}

function makeExactKey({ document, pointer, value }: Node): string {
  return toExactJsonKey(
    value,
    (inner) => document.numberText?.(inner),
    pointer,
  );
}

/** Renames draft-07's array `items` and `additionalItems` to `prefixItems` and `items`. */
function readTuple(keywords: Keywords): void {
  const items = keywords.get("items");
  if (!items || !Array.isArray(items.value)) return;
  const rest = keywords.get("additionalItems");
  keywords.set("prefixItems", items);
  if (rest) keywords.set("items", rest);
  else keywords.delete("items");
}

import { distance } from "fastest-levenshtein";
import {
  isJsonObject,
  type JsonObject,
  type JsonValue,
} from "../../model/json.js";
import { parseExactJson } from "../exact-numbers.js";

/** `offset` is that of the `@` in the file. The name is without the prefix `TJS-`. */
export type Tag = {
  name: string;
  isPrefixed: boolean;
  text: string;
  offset: number;
};

export type DocComment = { text: string; tags: Tag[] };

/** The tags that can reject a value, by the JSON type that they apply to. */
const CONSTRAINTS = {
  number: "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
  string: "minLength maxLength pattern",
  array:
    "minItems maxItems uniqueItems items prefixItems unevaluatedItems contains minContains maxContains",
  object:
    "minProperties maxProperties additionalProperties patternProperties propertyNames dependentRequired dependentSchemas unevaluatedProperties",
  any: "type asType integer nullable const enum not allOf anyOf oneOf if then else",
};

const SUBJECTS = new Map(
  Object.entries(CONSTRAINTS).flatMap(([type, names]) =>
    names.split(" ").map((name) => [name, type]),
  ),
);

/** Tags whose value is the rest of their line, as it stands. */
const TEXT_TAGS = "pattern format title contentEncoding contentMediaType".split(
  " ",
);

/** The tags that are not turned into keywords here, since other code reads them. */
const OTHER_TAGS = ["description", "ignore", "hidden"];

const FLAG_TAGS = ["ignore", "hidden", "integer", "nullable"];
const VALUE_TAGS = "type default defaultValue example examples".split(" ");
const PROSE_TAGS =
  "description remarks deprecated packageDocumentation module file fileoverview".split(
    " ",
  );

/** OpenAPI's formats of whole numbers. On a string they only describe its text. */
const SIZED_INTEGER = /^u?int(?:8|16|32|64)\b/;

const JSON_TYPES = "string number integer boolean null object array".split(" ");

/** Other names that people write for a keyword. Misspellings are found separately. */
const SHORTHANDS = new Map([
  ["min", "minimum"],
  ["max", "maximum"],
  ["int", "integer"],
  ["regex", "pattern"],
]);

type Say = (tag: Tag, message: string, fix: string) => void;

/**
 * What follows a tag: nothing, the value of a rule, another value, or prose.
 * Undefined for a word that is no tag of ours, and no misspelling of one.
 */
export function classifyTag(
  written: string,
): "flag" | "rule" | "value" | "prose" | undefined {
  const name = written.replace(/^TJS-/, "");
  if (FLAG_TAGS.includes(name)) return "flag";
  if (PROSE_TAGS.includes(name)) return "prose";
  if ([...TEXT_TAGS, ...VALUE_TAGS].includes(name)) return "value";
  const isRule = SUBJECTS.has(name) || /^(?:items\.|TJS-)/.test(written);
  return isRule
    ? "rule"
    : keywordLike(name) === undefined
      ? undefined
      : "value";
}

/** The JSON type whose values a tag can reject, or `any`. Undefined for a tag that only describes. */
export function findSubject(tag: Tag): string | undefined {
  if (isInteger(tag) || isSizedInteger(tag)) return "number";
  if (isTypeTag(tag)) {
    const type = readType(tag);
    return type === "integer" ? "number" : type && "any";
  }
  return tag.name.startsWith("items.") ? "array" : SUBJECTS.get(tag.name);
}

export function isIgnored({ tags }: DocComment): boolean {
  return tags.some(({ name }) => name === "ignore" || name === "hidden");
}

/** `@format int` is how ts-to-zod marks an integer, and so the official extensions use it. */
function isInteger(tag: Tag): boolean {
  return (
    tag.name === "integer" ||
    (tag.name === "format" && /^int\b/.test(firstLine(tag)))
  );
}

export function isSizedInteger(tag: Tag): boolean {
  return tag.name === "format" && SIZED_INTEGER.test(firstLine(tag));
}

function isTypeTag({ name }: Tag): boolean {
  return name === "type" || name === "asType";
}

/** A plain `@type` is also JSDoc's own tag, whose value is a type of TypeScript. */
function isJsDoc({ name, isPrefixed }: Tag): boolean {
  return name === "type" && !isPrefixed;
}

function readType(tag: Tag): string | undefined {
  const type = firstLine(tag).replace(/^\{(.*?)\}.*/, "$1");
  return !isJsDoc(tag) || JSON_TYPES.includes(type) ? type : undefined;
}

/** The JSON type that `@type`, `@asType`, `@integer` or `@format int` gives. */
export function findTypeTag({
  tags,
}: DocComment): { type: string; isJsDoc?: boolean } | undefined {
  if (tags.some(isInteger)) return { type: "integer" };
  const tag = tags.find((one) => isTypeTag(one) && readType(one));
  const type = tag && readType(tag);
  return type ? { type, isJsDoc: isJsDoc(tag) } : undefined;
}

/** Restricts a schema's numbers to integers, also inside up to `levels` of arrays and maps. */
export function requireIntegers(
  schema: JsonValue | undefined,
  levels: number,
): void {
  if (!isJsonObject(schema) || levels < 0) return;
  if (schema["type"] === "number") schema["type"] = "integer";
  const { anyOf, allOf, prefixItems, items, additionalProperties } = schema;
  for (const part of [anyOf, allOf].flat()) requireIntegers(part, levels);
  for (const member of [prefixItems, items, additionalProperties].flat())
    requireIntegers(member, levels - 1);
  // Others use the definition too, so the rule stands beside the reference.
  if (schema["$ref"] !== undefined) Object.assign(schema, noFractions(levels));
}

function noFractions(levels: number): JsonObject {
  return {
    not: { type: "number", not: { type: "integer" } },
    ...(levels > 0 && {
      items: noFractions(levels - 1),
      additionalProperties: noFractions(levels - 1),
    }),
  };
}

/**
 * Adds a doc comment to a schema: its text as the description, and its tags as keywords.
 * `isNarrowed` says that the schema has only some members of the type that the comment is on.
 */
export function applyDocComment(
  schema: JsonObject,
  { text, tags }: DocComment,
  say: { error: Say; warn: Say; isNarrowed: boolean },
): void {
  const added = tags
    .filter((tag) => PROSE_TAGS.includes(tag.name) && tag.text)
    .map((tag) => (tag.name === "deprecated" ? "Deprecated: " : "") + tag.text);
  const prose = [text, ...added].filter(Boolean);
  if (prose.length > 0) schema["description"] = prose.join("\n\n");
  for (const tag of tags) applyTag(schema, tag.name, tag);

  function applyTag(target: JsonObject, name: string, tag: Tag): void {
    const value = parsed(tag.text) ?? parsed(tag.text.replace(/\n.*/s, ""));
    const subject = SUBJECTS.get(name);
    if (subject && !mayBe(subject, target)) {
      if (say.isNarrowed) return;
      say.warn(
        tag,
        `@${tag.name} has no effect, since it applies only to the JSON type "${subject}".`,
        target["items"] ? `For the items, write @items.${name}.` : "Remove it.",
      );
    } else if (name.startsWith("items.")) {
      // Beside a reference or a union, the keyword reaches the arrays in them.
      if (target["type"] === undefined) target["items"] ??= {};
      const { items = null } = target;
      const inner = name.slice("items.".length);
      if (!isJsonObject(items)) {
        say.error(tag, `@${tag.name} is not on an array.`, "Remove it.");
      } else if (inner === "type") items["type"] = firstLine(tag);
      else applyTag(items, inner, tag);
    } else if (isTypeTag(tag) && !readType(tag) && !tag.text.startsWith("{")) {
      say.warn(
        tag,
        `@${tag.name} has no effect, since it names no JSON type.`,
        `Write one of ${JSON_TYPES.join(", ")}.`,
      );
    } else if (isTypeTag(tag) || isInteger(tag) || name === "nullable") {
      // These took effect when the type was read.
    } else if (name === "pattern")
      constrain(target, name, readPattern(tag, say));
    else if (name === "format") {
      target[name] = firstLine(tag).replace(/\s.*/, "");
      if (/^uint\d/.test(firstLine(tag)) && mayBe("number", target))
        target["minimum"] ??= 0;
    } else if (TEXT_TAGS.includes(name)) target[name] = firstLine(tag);
    else if (name === "deprecated") target["deprecated"] = true;
    else if (name === "default" || name === "defaultValue") {
      const found = value ?? readDefault(tag, target);
      if (found) target["default"] = found.json;
      else {
        say.warn(
          tag,
          `@${tag.name} has no effect, since it gives no value of this type.`,
          "Write the value as JSON, or say it in the description.",
        );
      }
    } else if (name === "example" || name === "examples") {
      // The specification's own examples are prose, which is passed over.
      const added = name === "example" ? [value?.json] : [value?.json].flat();
      const all = [target["examples"] ?? []]
        .flat()
        .concat(added as JsonValue[]);
      if (value) target["examples"] = all;
    } else if (subject) {
      const json = tag.text === "" ? true : value?.json;
      if (json === undefined) {
        say.error(
          tag,
          `The value of @${tag.name} is not JSON.`,
          "Write only the value after the tag, and any prose before the tags.",
        );
      } else constrain(target, name, json);
    } else {
      const meant = keywordLike(name);
      if (meant) {
        say.warn(tag, `@${tag.name} has no effect.`, `Did you mean @${meant}?`);
      } else if (tag.isPrefixed && !OTHER_TAGS.includes(name)) {
        say.warn(tag, `@TJS-${name} has no effect.`, "Remove it.");
      }
    }
  }
}

/** Adds the rules that a redeclared property keeps from its base. Any errors in them were reported at the base. */
export function applyInheritedRules(schema: JsonObject, tags: Tag[]): void {
  const comment = { text: "", tags };
  if (findTypeTag(comment)?.type === "integer" || tags.some(isSizedInteger))
    requireIntegers(schema, 1);
  const ignore = () => undefined;
  applyDocComment(schema, comment, {
    error: ignore,
    warn: ignore,
    isNarrowed: true,
  });
}

/** Reads a default that is not plain JSON: one in backticks, one followed by prose, or a string without quotes. */
function readDefault(
  tag: Tag,
  schema: JsonObject,
): { json: JsonValue } | undefined {
  const line = firstLine(tag);
  const [start = ""] = /^(?:"(?:\\.|[^"])*"|`[^`]*`|\S+)/.exec(tag.text) ?? [];
  const first = parsed(start.replace(/^`(.*)`$|[.,]$/, "$1"));
  const isText = schema["type"] === "string" && typeof first?.json !== "string";
  if (first && !isText) return first;
  return mayBe("string", schema) ? { json: line } : undefined;
}

/** Adds a keyword, and keeps what the schema already says under that name. */
function constrain(schema: JsonObject, name: string, value: JsonValue): void {
  const { [name]: earlier, allOf = [] } = schema;
  const isComposed = ["$ref", "allOf", "anyOf"].some((key) => key in schema);
  if (name === "additionalProperties") {
    // That keyword would not see the properties behind a reference.
    schema[isComposed ? "unevaluatedProperties" : name] = value;
  } else if (earlier === undefined) schema[name] = value;
  else if (name === "items") schema[name] = { allOf: [earlier, value] };
  else schema["allOf"] = [allOf, { [name]: value }].flat();
}

/**
 * A pattern without the slashes or quotes around it. Slashes may also belong to
 * it, as in `/api/`, so they are dropped only where an anchor shows that they are delimiters.
 */
function readPattern(tag: Tag, say: { error: Say; warn: Say }): string {
  const text = firstLine(tag);
  if (/(?<!\\)\$["'`/]?\s+[^\s|)\]]/.test(text)) {
    say.error(
      tag,
      'Text follows the "$" of this pattern, so nothing would match it.',
      "Write only the pattern after the tag, and any prose before the tags.",
    );
  }
  const [, inner, flags = ""] = /^\/(.+)\/([dgimsuvy]*)$/.exec(text) ?? [];
  if (inner === undefined) return text;
  if (!/^\^|(?<!\\)\$$/.test(inner)) {
    say.warn(
      tag,
      "The slashes around this pattern are read as a part of it.",
      "Remove them, or write the first as [/] if they are.",
    );
    return text;
  }
  if (/[imsv]/.test(flags)) {
    say.error(
      tag,
      `A pattern cannot have flags, and this one has "${flags}".`,
      "Write their meaning into it, as in [a-zA-Z].",
    );
  }
  return inner;
}

function mayBe(subject: string, { type, anyOf }: JsonObject): boolean {
  if (subject === "any") return true;
  if (Array.isArray(anyOf)) {
    return anyOf.some((one) => !isJsonObject(one) || mayBe(subject, one));
  }
  return (
    type === undefined ||
    [type].flat().includes(subject) ||
    (type === "integer" && subject === "number")
  );
}

function keywordLike(name: string): string | undefined {
  const isNear = (keyword: string) =>
    keyword.length > 6 &&
    distance(name.toLowerCase(), keyword.toLowerCase()) <= 2;
  return SHORTHANDS.get(name) ?? [...SUBJECTS.keys()].find(isNear);
}

/** The rest of a tag's line, without any quotes around it. */
function firstLine({ text }: Tag): string {
  const line = text.replace(/\n.*/s, "");
  const [, , inner] = /^(["'`])((?:\\.|(?!\1).)*)\1$/.exec(line) ?? [];
  // A pattern that is written as a JSON string has its backslashes doubled.
  const json = line.includes("\\\\") ? parsed(line)?.json : undefined;
  return typeof json === "string" ? json : (inner ?? line);
}

function parsed(text: string): { json: JsonValue } | undefined {
  try {
    const code = text.replace(/^```\w*\n(.*)```$/s, "$1");
    return { json: parseExactJson(code) };
  } catch {
    return undefined;
  }
}

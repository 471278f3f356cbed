import { toDisjointType, type JsonType } from "../../model/json-types.js";
import { lacksKeyword, refHidesSiblings } from "./drafts.js";
import { isSchemaRoot } from "./holders.js";
import { isAssertion } from "./keywords.js";
import { findChildNode, readText, type Node } from "./node.js";

/** Why a keyword does nothing where it stands. `where` ends the sentence "It has no effect". */
export type NoEffect = { where: string; fix: string };

/** Keywords that only qualify another, which must stand beside them. */
const NEEDS = new Map([
  ["then", ["if"]],
  ["else", ["if"]],
  ["minContains", ["contains"]],
  ["maxContains", ["contains"]],
  ["discriminator", ["oneOf", "anyOf"]],
]);

/** The keywords that let every value of another type through. */
const BY_TYPE = Object.entries({
  number: "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
  string: "minLength maxLength pattern",
  array:
    "prefixItems items additionalItems unevaluatedItems contains minItems maxItems uniqueItems",
  object:
    "properties patternProperties additionalProperties unevaluatedProperties propertyNames required dependentRequired dependentSchemas dependencies minProperties maxProperties",
}).map(([type, keywords]) => ({ type, keywords: keywords.split(" ") }));

/**
 * The annotations that describe a value, and so mean nothing on a root that
 * only holds definitions.
 */
const OF_A_VALUE = ["default", "examples", "example", "format", "deprecated"];

/** Why a keyword is not read at all, if it is not. */
export function explainUnread(key: string, schema: Node): NoEffect | undefined {
  const { draft } = schema;
  const readSibling = (other: string) => findChildNode(schema, other)?.value;
  if (lacksKeyword(draft, key)) {
    return {
      where: `in ${draft.replace("/", " ")}`,
      fix: 'Set "$schema" to draft 2020-12.',
    };
  }
  // OpenAPI 3.0 has no other way to let a reference be null.
  const isHidden = isAssertion(key) && key !== "$ref" && key !== "nullable";
  if (
    isHidden &&
    refHidesSiblings(draft) &&
    readText(schema, "$ref") !== undefined
  ) {
    return {
      where: `beside "$ref" in ${draft}`,
      fix: 'Put both in an "allOf".',
    };
  }
  const needed = NEEDS.get(key);
  if (needed?.every((other) => readSibling(other) === undefined)) {
    return {
      where: `without "${needed.join('" or "')}" beside it`,
      fix: "Add that, or remove this.",
    };
  }
  if (key === "additionalItems" && !Array.isArray(readSibling("items"))) {
    return {
      where: 'unless "items" beside it is an array',
      fix: 'For the items after "prefixItems", write "items".',
    };
  }
  if (OF_A_VALUE.includes(key) && !schema.parent && !isSchemaRoot(schema)) {
    return {
      where: "in a root that only holds definitions",
      fix: "Move it into one of them.",
    };
  }
  return undefined;
}

/** Why a keyword that is read can reject no value, if it cannot. */
export function explainRejectsNothing(
  key: string,
  keywords: Map<string, Node>,
): NoEffect | undefined {
  if (key === "if" && !keywords.has("then") && !keywords.has("else")) {
    return {
      where: 'without "then" or "else" beside it',
      fix: "Add that, or remove this.",
    };
  }
  const stated = keywords.get("type")?.value as
    JsonType | JsonType[] | undefined;
  const types: string[] | undefined =
    stated && [stated].flat().map(toDisjointType);
  const type = BY_TYPE.find((entry) => entry.keywords.includes(key))?.type;
  if (!type || !types || types.includes(type)) return undefined;
  return {
    where: `beside this "type", since it applies only to ${type}s`,
    fix: types.includes("array")
      ? 'If it is meant for the items, move it into "items".'
      : "Correct the one or the other.",
  };
}

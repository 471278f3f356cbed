import type { Report } from "../../diagnostics/report.js";
import { findReachable } from "../../model/collections.js";
import { createFacts } from "../../model/facts.js";
import { DISJOINT_TYPES } from "../../model/json-types.js";
import { isJsonObject, type JsonValue } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import { listBases, listMembers } from "../../model/parts.js";
import {
  findSoleReference,
  listAssertions,
  takeKeywords,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { listOwnValues, tabulateTag } from "../../model/tags.js";
import type { Definitions } from "../definitions.js";
import {
  findChildNode,
  listChildNodes,
  locateNode,
  readText,
  type Node,
} from "./node.js";

// OpenAPI's two ways to write a class hierarchy, turned into plain JSON Schema.

/** A union, and the `discriminator` keyword that stands beside it. */
export type Discriminated = { union: SchemaObject; discriminator: Node };

/**
 * Writes OpenAPI's `discriminator` as JSON Schema: each member of the union
 * requires the property, with the values that `mapping` gives it or else its name.
 */
export function tagMembers(
  { union, discriminator }: Discriminated,
  lookup: Lookup,
  report: Report,
): void {
  const keyword = union.oneOf ? "oneOf" : "anyOf";
  const members = union[keyword] ?? [];
  // Swagger and AsyncAPI give only the property's name.
  const tag =
    readText(discriminator, "propertyName") ?? (discriminator.value as string);
  const facts = createFacts(lookup);
  const isObject = (member: Schema) =>
    facts.jsonTypes([member]).includes("object");
  // The children of one parent all inherit its list of values, so only a member's own values count.
  const table = tabulateTag(tag, members, facts);
  const ownValues = members.map((member) =>
    listOwnValues(table, member, facts),
  );
  const names = members.map((member) =>
    typeof member === "object" && member.$ref
      ? lookup(member.$ref).name
      : undefined,
  );
  const mapped = readMapping(discriminator, keyword, names, ownValues, report);
  const isTagged = members.every(
    (member, index) => !isObject(member) || ownValues[index]?.length,
  );
  if (isTagged) {
    // Exporters leave a tag that has a default out of `required`. The members
    // stay as they are, because other schemas may use them with no discriminator.
    const isOptional = (member: Schema) => !facts.requires(member, tag);
    if (!members.some(isOptional) || facts.requires(union, tag)) return;
    union.required = [...(union.required ?? []), tag];
    if (facts.jsonTypes([union]).join() === "object") union.type = ["object"];
    return;
  }

  union[keyword] = members.map((member, index) => {
    if (!isObject(member)) return member;
    const name = names[index];
    const values = [ownValues[index], mapped[index], name ? [name] : []].find(
      (list) => list?.length,
    );
    const at = typeof member === "object" ? member.at : union.at;
    if (!values) {
      report.warn(
        at,
        `The "discriminator" has no value for this member, which has neither a name nor a constant ${JSON.stringify(tag)}.`,
        "Give it one, or move it to a definition.",
      );
      return member;
    }
    const isUntyped =
      facts.jsonTypes([member]).length === DISJOINT_TYPES.length;
    return {
      ...(findSoleReference(member)
        ? (member as SchemaObject)
        : { at, allOf: [member] }),
      ...(isUntyped && { type: ["object"] }),
      properties: { [tag]: { at, enum: values } },
      required: [tag],
    };
  });
}

/** For each member, the keys of `mapping` that lead to it, by its reference or by its name. */
function readMapping(
  discriminator: Node,
  keyword: string,
  names: (string | undefined)[],
  ownValues: JsonValue[][],
  report: Report,
): JsonValue[][] {
  const list =
    discriminator.parent && findChildNode(discriminator.parent, keyword);
  const references = (list ? listChildNodes(list) : []).map((member) =>
    readText(member, "$ref"),
  );
  const mapping = findChildNode(discriminator, "mapping");
  const values = names.map((): JsonValue[] => []);
  for (const entry of mapping ? listChildNodes(mapping) : []) {
    // Pydantic maps a value to a whole inner union, whose members have it as a constant.
    if (isJsonObject(entry.value)) continue;
    const target = typeof entry.value === "string" ? entry.value : "";
    const index = references.includes(target)
      ? references.indexOf(target)
      : names.indexOf(target.split("/").at(-1));
    values[index]?.push(entry.key);
    const listed = ownValues[index] ?? [];
    const isOverruled =
      listed.length > 0 &&
      listed.every((value) => typeof value === "string" && value !== entry.key);
    if (index >= 0 && !isOverruled) continue;
    const cause = isOverruled
      ? "has another constant"
      : `is not a member of "${keyword}"`;
    report.warn(
      locateNode(entry),
      `The "mapping" of ${JSON.stringify(entry.key)} has no effect: ${JSON.stringify(entry.value)} ${cause}.`,
      "Correct the one or the other.",
    );
  }
  return values;
}

/** The keywords that stay with the union, because they are about its members. */
const OF_THE_UNION = ["anyOf", "oneOf", "unevaluatedProperties"];

/**
 * OpenAPI writes a class hierarchy as a parent that lists its children, each
 * of which extends the parent. Read as written, that is a loop. So the parent's
 * fields move to a definition of their own, `ShapeBase`, which the children extend.
 */
export function splitParents(definitions: Definitions): void {
  for (const { id, name, schema, at } of [...definitions.own.values()]) {
    if (typeof schema === "boolean") continue;
    if (!(schema.properties ?? schema.allOf ?? schema.$ref)) continue;
    const usesByChild = listMembers(schema).map((child) =>
      findSoleReference(child) === id
        ? []
        : findUses(id, child, definitions.lookup),
    );
    if (usesByChild.flat().length === 0) continue;

    const fields = takeKeywords(
      schema,
      listAssertions(schema).filter(
        (keyword) => !OF_THE_UNION.includes(keyword),
      ),
    );
    const base = definitions.add([`${name}Base`], {
      origin: "hoisted",
      schema: fields,
      at,
    });
    for (const use of usesByChild.flat()) use.$ref = base.id;
    if (usesByChild.some((uses) => uses.length === 0)) schema.$ref = base.id;
  }
}

/** The references by which a schema, or one of its bases, extends a parent. */
function findUses(
  parent: DefinitionId,
  child: Schema,
  lookup: Lookup,
): SchemaObject[] {
  const isUse = (part: Schema): part is SchemaObject =>
    typeof part === "object" && part.$ref === parent;
  const parts = findReachable([child], (part) => {
    if (typeof part === "boolean") return [];
    return part.$ref === parent ? (part.allOf ?? []) : listBases(part, lookup);
  });
  return [...parts].filter(isUse);
}

import { findConstantField } from "../../model/facts.js";
import { getOwn } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition } from "../../model/model.js";
import {
  listAssertions,
  isAnything,
  findSoleReference,
  type Schema,
} from "../../model/schema.js";
import {
  listMembers,
  collectFields,
  listObjectParts,
  listParts,
} from "../../model/parts.js";
import type { Definitions } from "../definitions.js";
import { isSameSchema } from "../../model/equality.js";

/** What a message's definition says of its params, or nothing if it takes none. */
export function readWrittenParams(
  message: Definition,
  lookup: Lookup,
): Schema | undefined {
  const written = listObjectParts(message.schema, lookup).flatMap((part) => {
    const schema = getOwn(part.properties, "params");
    if (schema === undefined) return [];
    const method = getOwn(part.properties, "method");
    return { schema, besideMethod: typeof method === "object" && method.enum };
  });
  // A base such as `JSONRPCRequest` declares `params` too. Those are ignored if
  // they allow any object, or if the message's own params already extend them.
  const informative = written.filter(({ schema, besideMethod }, index) => {
    const later = written.slice(index + 1).map((entry) => entry.schema);
    const isOwn = besideMethod && later.length === 0;
    const reference = findSoleReference(schema);
    const base = reference && lookup(reference).schema;
    const isInherited = listParts(later, lookup).some((part) => part === base);
    return !isInherited && (isOwn || !isAnyObject(schema));
  });
  const allOf = informative.map(({ schema }) => schema);
  if (allOf.includes(false)) return undefined;
  return allOf.length > 1 ? { at: message.at, allOf } : allOf[0];
}

function isAnyObject(schema: Schema): boolean {
  if (typeof schema === "boolean") return schema;
  return listAssertions(schema).every(
    (keyword) =>
      keyword === "type" ||
      (keyword === "additionalProperties" &&
        isAnything(schema[keyword] ?? true)),
  );
}

/** The definition of a message's written params: one that the schema has, or else a new one. */
export function defineParams(
  definitions: Definitions,
  message: Definition,
  schema: Schema,
): Definition {
  const { lookup } = definitions;
  const reference = findSoleReference(schema);
  if (reference) return lookup(reference);

  const names = [message.name.replace(/Request$/, ""), message.name].map(
    (start) => `${start}Params`,
  );
  const twin = names
    .map((name) => definitions.own.get(name))
    .find((other) => other && isSameSchema(other.schema, schema, lookup));
  const { at } = typeof schema === "object" ? schema : message;
  return (
    twin ??
    definitions.hoist(definitions.add(names, { origin: "hoisted", schema, at }))
  );
}

/** The params that a message writes in place, under the name that they are given, such as `PickParams` in `PickRequest`. */
export function findInlineParams(
  definitions: Definitions,
  name: string,
): Definition | undefined {
  const { lookup } = definitions;
  const stem = /^(.+)Params$/.exec(name)?.[1];
  if (stem === undefined) return undefined;
  const message = [`${stem}Request`, stem]
    .flatMap((candidate) => definitions.own.get(candidate) ?? [])
    .find(({ schema }) => findConstantField(schema, "method", lookup));
  const written = message && readWrittenParams(message, lookup);
  if (!message || written === undefined || findSoleReference(written))
    return undefined;
  return defineParams(definitions, message, written);
}

/** Whether the params may be left out, because an empty object is certain to be valid. */
export function allowsEmpty({ schema }: Definition, lookup: Lookup): boolean {
  return (
    [...collectFields(schema, lookup).values()].every(
      ({ required }) => !required,
    ) &&
    listParts(schema, lookup).every(
      (part) => part && listMembers(part).length === 0 && !part.minProperties,
    )
  );
}

/** Whether the params require any field other than `_meta`, which the client adds itself. */
export function needsFields({ schema }: Definition, lookup: Lookup): boolean {
  return (
    [...collectFields(schema, lookup)].some(
      ([name, { required }]) => required && name !== "_meta",
    ) || listParts(schema, lookup).some((part) => listMembers(part).length > 0)
  );
}

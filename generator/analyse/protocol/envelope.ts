import { createFacts } from "../../model/facts.js";
import { getOwn } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Definition, Notification, Result } from "../../model/model.js";
import {
  collectFieldNames,
  listObjectParts,
  listParts,
  listPossibleParts,
} from "../../model/parts.js";
import {
  isAnything,
  listDescendants,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import type { Definitions } from "../definitions.js";
import type { Inference } from "./inference.js";
// The protocol adds fields of its own to params and results, so a closed object must let them in.

/** The schema with `resultType` required as a constant. */
export function addKind(
  { schema, at }: Pick<Definition, "schema" | "at">,
  kind: string,
  definitions: Definitions,
): SchemaObject {
  const opened = admitField(schema, "resultType", definitions);
  const object = typeof opened === "object" ? opened : { at };
  const { resultType, ...others } = object.properties ?? {};
  const description =
    typeof resultType === "object" ? resultType.description : undefined;
  return {
    ...object,
    ...(!object.enum && { type: ["object"] }),
    properties: {
      resultType: {
        at,
        ...(description !== undefined && { description }),
        enum: [kind],
      },
      ...others,
    },
    required: [...new Set(["resultType", ...(object.required ?? [])])],
  };
}

/**
 * Allows each of these fields throughout a definition, if one part of it
 * declares the field and another part is closed to it. This happens when a
 * closed object extends a base.
 */
export function admitDeclared(
  definition: Definition,
  fields: string[],
  definitions: Definitions,
): void {
  if (definition.module !== definitions.module) return;
  const parts = listPossibleParts(definition.schema, definitions.lookup);
  for (const name of fields) {
    const declares = ({ properties }: SchemaObject) =>
      getOwn(properties, name) !== undefined;
    const shutsOut = (part: SchemaObject) =>
      !declares(part) && !isAnything(part.additionalProperties ?? true);
    if (parts.some(declares) && parts.some(shutsOut)) {
      definition.schema = admitField(definition.schema, name, definitions);
    }
  }
}

/** Lets a field into each closed part of a schema. A schema with none is returned as it is. */
function admitField(
  whole: Schema,
  name: string,
  definitions: Definitions,
): Schema {
  const isCounted = collectFieldNames(whole, definitions.lookup).has(name);
  const copies = new Map<Definition, Schema | undefined>();
  const hoisted = new Set<Definition>();

  function admit(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const changes = {
      ...findOpenings(schema, name),
      ...(!isCounted && raiseFieldCounts(schema)),
    };
    for (const keyword of ["allOf", "anyOf", "oneOf"] as const) {
      const opened = schema[keyword]?.map(admit);
      if (opened?.some((inner, index) => inner !== schema[keyword]?.[index])) {
        changes[keyword] = opened;
      }
    }
    const { $ref, ...rest } = { ...schema, ...changes };
    const base = $ref && openCopy(definitions.lookup($ref));
    if (base) return { ...rest, allOf: [base, ...(rest.allOf ?? [])] };
    return Object.keys(changes).length > 0 ? { ...schema, ...changes } : schema;
  }

  /**
   * Returns a copy of a base that allows the field, or undefined if the base
   * allows it already. The base itself stays closed, since other definitions
   * may use it.
   */
  function openCopy(base: Definition): Schema | undefined {
    if (!copies.has(base)) {
      const opened = admit(base.schema);
      copies.set(base, opened === base.schema ? undefined : opened);
      return copies.get(base);
    }
    const schema = copies.get(base);
    // A copy that is used twice becomes a definition, since writing it out could double the schema at each level.
    if (schema && !hoisted.has(base)) {
      hoisted.add(base);
      const copy = { origin: "inferred", schema, at: base.at } as const;
      definitions.hoist(definitions.add([`${base.name}Opened`], copy));
    }
    return schema;
  }

  return admit(whole);
}

/** The keywords to change so that one schema object allows a field. */
function findOpenings(
  schema: SchemaObject,
  name: string,
): Partial<SchemaObject> {
  const { at, properties, propertyNames } = schema;
  if (getOwn(properties, name) !== undefined) return {};
  const others = schema.additionalProperties ?? schema.unevaluatedProperties;
  return {
    ...(!isAnything(others ?? true) && {
      properties: { [name]: true, ...properties },
    }),
    ...(propertyNames !== undefined && {
      propertyNames: { at, anyOf: [{ at, enum: [name] }, propertyNames] },
    }),
  };
}

function raiseFieldCounts(schema: SchemaObject): Partial<SchemaObject> {
  const { minProperties: least, maxProperties: most } = schema;
  return {
    ...(least !== undefined && { minProperties: least + 1 }),
    ...(most !== undefined && { maxProperties: most + 1 }),
  };
}

/**
 * Requires a definition to be an object, for a place where MCP sends only
 * objects. It reports one that allows no object, and adds the type to one that
 * states none.
 */
export function expectObject(
  { definitions, report }: Inference,
  definition: Definition,
  what: string,
): void {
  const { schema, at } = definition;
  const parts = listParts(schema, definitions.lookup);
  if (!createFacts(definitions.lookup).jsonTypes([schema]).includes("object")) {
    report.error(
      at,
      `${what} must be an object, but ${JSON.stringify(definition.name)} allows none.`,
      "Put the value in a property of an object.",
    );
    return;
  }
  const isUnsaid = parts.every(
    (part) => part && !(part.type ?? part.enum ?? part.anyOf ?? part.oneOf),
  );
  // People write `{}` and `object` for an object, though both allow arrays.
  const isWider =
    parts.every(
      (part) => part && (part.type?.includes("array") ?? !part.enum),
    ) && parts.some((part) => part && part.type);
  if ((isUnsaid || isWider) && definition.module === definitions.module) {
    definition.schema = {
      ...(typeof schema === "object" ? schema : { at }),
      type: ["object"],
    };
  }
}

// Anyone may add keys to `_meta`, and the protocol adds some to each message.

const PROTOCOL_PREFIX = "io.modelcontextprotocol/";

/**
 * Marks the core's `_meta` objects as open. Their schemas do not mention other
 * keys, and a generated type allows other keys only if the schema does so
 * explicitly.
 */
export function openCoreMeta({ own: definitions, lookup }: Definitions): void {
  const holders = [...definitions.values()].flatMap(({ schema }) =>
    listDescendants(schema),
  );
  for (const holder of holders) {
    const meta = getOwn(holder.properties, "_meta");
    const schema =
      typeof meta === "object" && meta.$ref ? lookup(meta.$ref).schema : meta;
    if (
      typeof schema === "object" &&
      schema.unevaluatedProperties === undefined
    ) {
      schema.additionalProperties ??= true;
    }
  }
}

/** Lets the protocol's own keys into the `_meta` that an extension declares in its params and results. */
export function openMessageMeta(
  definitions: Definitions,
  messages: (Pick<Notification, "params"> & { results?: Result[] })[],
): void {
  const ownLookup: Lookup = (id) => {
    const definition = definitions.lookup(id);
    const isOwn = definition.module === definitions.module;
    return isOwn ? definition : { ...definition, schema: true };
  };
  const holders = messages
    .flatMap(({ params = [], results = [] }) =>
      results.map(({ definition }) => definition).concat(params),
    )
    .flatMap((id) => listPossibleParts(ownLookup(id).schema, ownLookup));
  for (const { properties, required } of holders) {
    for (const part of listObjectParts(
      getOwn(properties, "_meta") ?? [],
      ownLookup,
    )) {
      open(part, required?.includes("_meta") ?? false);
    }
  }
}

function open(meta: SchemaObject, isRequired: boolean): void {
  if ((meta.additionalProperties ?? meta.unevaluatedProperties) !== undefined) {
    meta.additionalProperties = true;
  }
  // The protocol adds its keys to `_meta` even when the sender gave none. So an
  // optional `_meta` cannot require any other key.
  if (meta.required && !isRequired) {
    meta.required = meta.required.filter((key) =>
      key.startsWith(PROTOCOL_PREFIX),
    );
    if (meta.required.length === 0) delete meta.required;
  }
}

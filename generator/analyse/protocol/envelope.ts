import { getOwn } from "../../model/json.js";
import type { Definition } from "../../model/model.js";
import {
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { collectFieldNames, listPossibleParts } from "../../model/parts.js";
import type { Definitions } from "../definitions.js";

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

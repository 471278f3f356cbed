import { own } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Position } from "../../model/position.js";
import {
  isAnything,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import {
  conjuncts,
  constantField,
  constantsOf,
  fieldsOf,
} from "../../model/shape.js";
import type { Definitions } from "../definitions.js";

/** Whether the core in use gives its results a `resultType`. */
export function hasResultKinds({ core, lookup }: Definitions): boolean {
  return fieldsOf(core.get("Result")?.schema ?? true, lookup).has("resultType");
}

/** The kinds that a result's schema allows. `undefined` stands for a result that does not say. */
export function kindsOf(
  result: Schema,
  { core, lookup }: Definitions,
): Set<string | undefined> {
  const inputRequired = core.get("InputRequiredResult")?.schema;
  const kinds = new Set<string | undefined>();
  const schemas = new Set([result]);
  for (const schema of schemas) {
    const parts = conjuncts(schema, lookup);
    const stated = constantsOf(
      fieldsOf(schema, lookup).get("resultType")?.schemas ?? [],
      lookup,
    );
    const branches = parts.flatMap((part) =>
      part ? [...(part.anyOf ?? []), ...(part.oneOf ?? [])] : [],
    );
    if (stated) {
      for (const kind of stated) if (typeof kind === "string") kinds.add(kind);
    } else if (parts.some((part) => part === inputRequired))
      kinds.add("input_required");
    else if (branches.length === 0) kinds.add(undefined);
    else for (const branch of branches) schemas.add(branch);
  }
  return kinds;
}

export function requiresKind(
  schema: Schema,
  kind: string,
  lookup: Lookup,
): boolean {
  return (
    constantField(schema, "resultType", lookup) === kind &&
    fieldsOf(schema, lookup).get("resultType")?.required === true
  );
}

/** The schema with `resultType` required as a constant, even if it is closed to other properties. */
export function withKind(
  schema: Schema,
  kind: string,
  at: Position,
  lookup: Lookup,
): SchemaObject {
  const opened = admitKind(schema, lookup, new Map());
  const object = typeof opened === "object" ? opened : { at };
  const { resultType, ...others } = object.properties ?? {};
  const description =
    typeof resultType === "object" ? resultType.description : undefined;
  return {
    ...object,
    ...(!object.enum && { type: ["object"] }),
    properties: {
      resultType: {
        at: { ...at },
        ...(description !== undefined && { description }),
        enum: [kind],
      },
      ...others,
    },
    required: [...new Set(["resultType", ...(object.required ?? [])])],
  };
}

/** Lets `resultType` into each closed part of a schema. A closed definition that it refers to is copied in. */
function admitKind(
  schema: Schema,
  lookup: Lookup,
  done: Map<Schema, Schema>,
): Schema {
  if (typeof schema === "boolean") return schema;
  const known = done.get(schema);
  if (known !== undefined) return known;

  const admit = (inner: Schema) => admitKind(inner, lookup, done);
  const changes: Partial<SchemaObject> = {};
  for (const keyword of ["allOf", "anyOf", "oneOf"] as const) {
    const opened = schema[keyword]?.map(admit);
    if (opened?.some((inner, index) => inner !== schema[keyword]?.[index]))
      changes[keyword] = opened;
  }
  const base = schema.$ref ? lookup(schema.$ref).schema : true;
  const baseIsClosed = admit(base) !== base;
  if (baseIsClosed)
    changes.allOf = [admit(base), ...(changes.allOf ?? schema.allOf ?? [])];

  if (own(schema.properties, "resultType") === undefined) {
    if (
      !isAnything(
        schema.additionalProperties ?? schema.unevaluatedProperties ?? true,
      )
    ) {
      changes.properties = { resultType: true, ...schema.properties };
    }
    if (schema.propertyNames !== undefined) {
      const at = { ...schema.at };
      changes.propertyNames = {
        at,
        anyOf: [{ at, enum: ["resultType"] }, schema.propertyNames],
      };
    }
  }

  // A changed copy gets a position of its own, so that it is not taken for the schema that it came from.
  const opened =
    Object.keys(changes).length > 0
      ? { ...schema, ...changes, at: { ...schema.at } }
      : schema;
  if (baseIsClosed) delete opened.$ref;
  done.set(schema, opened);
  return opened;
}

import { getOwn } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type { Notification, Result } from "../../model/model.js";
import { listDescendants, type SchemaObject } from "../../model/schema.js";
import { listObjectParts, listPossibleParts } from "../../model/parts.js";
import type { Definitions } from "../definitions.js";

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

import {
  getOwn,
  toObject,
  type JsonObject,
  type JsonValue,
} from "../model/json.js";
import { NOWHERE } from "../model/position.js";
import type { Schema } from "../model/schema.js";

/** The schema of an object that has exactly these values in these fields. */
export function requireFieldValues(fields: JsonObject): Schema {
  const properties = Object.entries(fields).map(
    ([name, value]): [string, Schema] => [name, { at: NOWHERE, enum: [value] }],
  );
  return {
    at: NOWHERE,
    type: ["object"],
    properties: Object.fromEntries(properties),
    required: Object.keys(fields),
  };
}

/** The names that one entry of a list may go by: `noteId` and `id` for `noteIds`. */
export function listSingulars(list: string): string[] {
  if (!list.endsWith("s")) return [];
  const singular = list.slice(0, -1);
  const lastWord = /[A-Z][a-z]*$/.exec(singular)?.[0].toLowerCase();
  return lastWord ? [singular, lastWord] : [singular];
}

/**
 * Finds the object that has a field: this one, or else the first of its own fields that
 * does, along with that field's key.
 */
function findHolder(
  object: JsonObject,
  name: string,
): { key?: string; holder: JsonObject } | undefined {
  if (getOwn(object, name) !== undefined) return { holder: object };
  return Object.entries(object)
    .map(([key, inner]) => ({ key, holder: toObject(inner) }))
    .find(
      ({ key, holder }) =>
        key !== "_meta" && getOwn(holder, name) !== undefined,
    );
}

/** The value of a field in an object, or one level down, as `id` is in `{ note: { id } }`. */
export function findFieldValue(
  object: JsonObject,
  name: string,
): JsonValue | undefined {
  return getOwn(findHolder(object, name)?.holder, name);
}

/**
 * Copies known values into the fields of the same names, in the object or one level down,
 * wherever the result stays valid.
 */
export function fillKnownFields(
  object: JsonObject,
  known: [string, JsonValue][],
  isValid: (object: JsonObject) => boolean,
): JsonObject {
  return known.reduce((current, [name, value]) => {
    const found = name === "_meta" ? undefined : findHolder(current, name);
    if (!found) return current;
    const holder = { ...found.holder, [name]: value };
    const changed =
      found.key === undefined ? holder : { ...current, [found.key]: holder };
    return isValid(changed) ? changed : current;
  }, object);
}

import {
  toObject,
  getOwn,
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

/** The object itself if it has a field, or else the first object in it that has, with its key. */
function holderOf(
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
  return getOwn(holderOf(object, name)?.holder, name);
}

/** An object with each of these values in such a field, where it has one and stays valid. */
export function fillKnownFields(
  object: JsonObject,
  known: [string, JsonValue][],
  isValid: (object: JsonObject) => boolean,
): JsonObject {
  return known.reduce((current, [name, value]) => {
    const found = name === "_meta" ? undefined : holderOf(current, name);
    if (!found) return current;
    const holder = { ...found.holder, [name]: value };
    const changed =
      found.key === undefined ? holder : { ...current, [found.key]: holder };
    return isValid(changed) ? changed : current;
  }, object);
}

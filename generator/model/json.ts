export type JsonValue =
  null | boolean | number | string | JsonValue[] | JsonObject;

/** Keys come from users and may be `__proto__`: read with `own`, build with `Object.fromEntries`. */
export type JsonObject = { [key: string]: JsonValue };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The record's own entry for a key, never one inherited from `Object.prototype`. */
export function getOwn<T>(
  record: Readonly<Record<string, T>> | undefined,
  key: string,
): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** A text that two values share exactly when they are equal as JSON. */
export function toJsonKey(value: JsonValue): string {
  if (Array.isArray(value)) return `[${value.map(toJsonKey).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const children = Object.entries(value).map(
    ([key, child]) => `${JSON.stringify(key)}:${toJsonKey(child)}`,
  );
  return `{${children.sort().join()}}`;
}

/** Extends a JSON Pointer (RFC 6901). The pointer to the root is `""`. */
export function extendPointer(
  pointer: string,
  ...keys: (string | number)[]
): string {
  for (const key of keys) {
    const text = String(key);
    pointer += `/${/[~/]/.test(text) ? text.replaceAll("~", "~0").replaceAll("/", "~1") : text}`;
  }
  return pointer;
}

export function splitPointer(pointer: string): string[] {
  const keys = pointer.split("/").slice(1);
  if (!pointer.includes("~")) return keys;
  return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** The value if it is an object, or else an empty one. */
export function toObject(value: JsonValue | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** Whether a pointer leads to a place, or to something inside it. */
export function isWithin(pointer: string, place: string): boolean {
  return pointer === place || pointer.startsWith(`${place}/`);
}

/** The items of an array or the fields of an object, each with its index or key. */
export function listChildren(value: JsonValue): [string | number, JsonValue][] {
  if (Array.isArray(value)) return [...value.entries()];
  return isJsonObject(value) ? Object.entries(value) : [];
}

/** The object in a text, if that is JSON for one. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The index that a key of a JSON Pointer names in an array, or NaN. */
export function parseIndex(key: string): number {
  return /^(?:0|[1-9]\d*)$/.test(key) ? Number(key) : NaN;
}

/** The item or field that one key of a JSON Pointer leads to. */
export function findChild(
  value: JsonValue | undefined,
  key: string,
): JsonValue | undefined {
  if (Array.isArray(value)) return value[parseIndex(key)];
  return isJsonObject(value) ? getOwn(value, key) : undefined;
}

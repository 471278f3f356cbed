import { assertValid, findIssue } from "./envelope.js";
import { getFields, getOwn, type Fields } from "./extension.js";
import { createNestedParamsError } from "./server/params.js";
import type { Validator } from "./validation.js";

/** Typed access to an extension's `_meta` keys in one place, such as a tool. */
export type MetaKeys<Values> = {
  /** The key's value, or undefined if it is absent or malformed. */
  get<Key extends keyof Values & string>(
    target: object,
    key: Key,
  ): Values[Key] | undefined;
  /** A copy of the target with the key set. Throws if the value is malformed. */
  set<const Target extends object, Key extends keyof Values & string>(
    target: Target,
    key: Key,
    value: Values[Key],
  ): Target & { _meta: Fields };
};

export function createMetaKeys<Values>(schemas: {
  [Key in keyof Values]: Validator<Values[Key]>;
}): MetaKeys<Values> {
  return {
    get<Key extends keyof Values & string>(target: object, key: Key) {
      const value = getOwn(getFields(target, "_meta"), key);
      return findIssue(schemas[key], value)
        ? undefined
        : (value as Values[Key]);
    },
    set(target, key, value) {
      assertValid(schemas[key], value, `_meta["${key}"]`);
      return {
        ...target,
        _meta: { ...getFields(target, "_meta"), [key]: value },
      };
    },
  };
}

/** The same for a request, where a key can be demanded. */
export type RequestMetaKeys<Values> = MetaKeys<Values> & {
  /** The key's value. If it is absent or malformed, the request fails with -32602, from inside a tool too. */
  require<Key extends keyof Values & string>(
    context: object,
    key: Key,
  ): Values[Key];
};

export function createRequestMetaKeys<Values>(schemas: {
  [Key in keyof Values]: Validator<Values[Key]>;
}): RequestMetaKeys<Values> {
  return {
    ...createMetaKeys(schemas),
    require<Key extends keyof Values & string>(context: object, key: Key) {
      const value = getOwn(getFields(context, "_meta"), key);
      const issue =
        value === undefined
          ? { message: "is required", path: [] }
          : findIssue(schemas[key], value);
      if (!issue) return value as Values[Key];
      throw createNestedParamsError(["_meta", key], issue);
    },
  };
}

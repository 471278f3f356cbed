import { findListKey } from "./core.js";
import { assertValid, findIssue } from "./envelope.js";
import {
  getFields,
  pickFields,
  type AddedFields,
  type Extension,
  type Fields,
} from "./extension.js";
import { stowFields } from "./sdk-patches/server/added-fields.js";
import type { Issue, Validator } from "./validation.js";

const PLACES = {
  tools: "tool",
  resources: "resource",
  prompts: "prompt",
} as const;

/** Typed access to the fields that an extension adds to a tool, a resource or a prompt. */
export type FieldAccess<Values> = {
  /** The fields of a listed entry, or undefined if they are absent or malformed. */
  get(target: object): Values | undefined;
  /** A copy of a definition or of a listed entry, with the fields set. Throws if they are malformed. */
  set<const Target extends object>(
    target: Target,
    values: Values,
  ): Target & Values & CoreFields<Values>;
};

/**
 * TypeScript refuses an object that has no field in common with a type whose fields are all optional.
 * So annotations with only an extension's keys also name one key of a tool's and one of a resource's.
 */
type CoreFields<Values> = {
  _meta?: Fields;
} & ("annotations" extends keyof Values
  ? { annotations?: { title?: string; priority?: number } }
  : unknown);

export function createFieldAccess<Values extends object>(
  added: AddedFields & { schema: Validator<Values> },
): FieldAccess<Values> {
  const { schema, annotations } = added;
  return {
    get(target) {
      const values = pickAdded(target, added);
      return findIssue(schema, values) ? undefined : (values as Values);
    },
    set<const Target extends object>(target: Target, values: Values) {
      assertValid(schema, values, `fields (${listPaths(added).join(", ")})`);
      const own: Fields = { ...(values as Fields) };
      const copy: Fields = { ...target, ...own };
      // The SDK lists `annotations` whole, so these keys need not be stowed. They join those that are there.
      if (annotations && "annotations" in own) {
        copy["annotations"] = {
          ...getFields(target, "annotations"),
          ...getFields(own, "annotations"),
        };
        delete own["annotations"];
      }
      if (Object.keys(own).length > 0) copy["_meta"] = stowFields(target, own);
      return copy as Target & Values & CoreFields<Values>;
    },
  };
}

/** The added fields by name, in which a key inside `annotations` is `annotations.KEY`. */
export function listPaths({ fields, annotations = [] }: AddedFields): string[] {
  return [...fields, ...annotations.map((key) => `annotations.${key}`)];
}

/** What an extension has added to an entry, or undefined if the entry has none of it. */
function pickAdded(entry: object, added: AddedFields): Fields | undefined {
  const values = pickFields(entry, added.fields);
  const annotations =
    added.annotations &&
    pickFields(getFields(entry, "annotations"), added.annotations);
  return annotations ? { ...values, annotations } : values;
}

/** The first issue in the fields that an extension adds to the entries of a list. An entry that has none of those fields is valid. */
export function findListedIssue(
  method: string,
  result: Fields,
  { fields }: Pick<Extension, "fields">,
): Issue | undefined {
  const list = findListKey(method);
  const added = list && fields?.[PLACES[list]];
  if (!added) return undefined;
  for (const [index, entry] of (result[list] as Fields[]).entries()) {
    const values = pickAdded(entry, added);
    const issue = values && findIssue(added.schema, values);
    if (issue) return { ...issue, path: [list, index, ...issue.path] };
  }
  return undefined;
}

import { findListKey } from "./core.js";
import { assertValid, findIssue } from "./envelope.js";
import {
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
  ): Target & Values & { _meta: Fields };
};

export function fieldAccess<Values extends object>({
  schema,
  fields,
}: AddedFields & { schema: Validator<Values> }): FieldAccess<Values> {
  return {
    get(target) {
      const values = pickFields(target, fields);
      return findIssue(schema, values) ? undefined : (values as Values);
    },
    set(target, values) {
      assertValid(schema, values, `fields (${fields.join(", ")})`);
      return { ...target, ...values, _meta: stowFields(target, values) };
    },
  };
}

/** The first thing wrong with the fields that an extension adds to the entries of a list. An entry may have none. */
export function findListedIssue(
  method: string,
  result: Fields,
  { fields }: Pick<Extension, "fields">,
): Issue | undefined {
  const list = findListKey(method);
  const added = list && fields?.[PLACES[list]];
  if (!added) return undefined;
  for (const [index, entry] of (result[list] as Fields[]).entries()) {
    const values = pickFields(entry, added.fields);
    const issue = values && findIssue(added.schema, values);
    if (issue) return { ...issue, path: [list, index, ...issue.path] };
  }
  return undefined;
}

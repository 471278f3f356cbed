import { cached } from "../../model/cached.js";
import { findChild, listChildren } from "../../model/json.js";
import {
  countPrefixItems,
  listKeywordValues,
  listPossibleParts,
} from "../../model/parts.js";
import type { SchemaObject } from "../../model/schema.js";
import { differInAnyTag } from "../../model/tags.js";
import { align, quote, type Both } from "./finding.js";
import { findInnerForms, findSizes, isScalar, type Form } from "./forms.js";

// A receiver reads a required field, or an item of a tuple, without looking whether it is there.

/** The fields and items that all the values of some forms have, at any depth. */
export type Guarantees = {
  /** The path to one of them that a value of other forms may lack. */
  findMissing(others: Form[], visited?: Visited): string[] | undefined;
};

/** The forms that a search has compared with a form, so that it ends in a recursive schema. */
type Visited = (form: Form) => Set<Form>;

export function findGuarantees(forms: Form[]): Guarantees {
  const ofType = cached((type: Form["type"]) => {
    const same = forms.filter((form) => form.type === type);
    const [first, ...others] = same.map((form) => new Set(listRequired(form)));
    return {
      same,
      required: [...(first ?? [])].filter((key) =>
        others.every((keys) => keys.has(key)),
      ),
      enter: cached((key: string) =>
        findGuarantees([
          ...new Set(same.flatMap((form) => findInnerForms(form, key))),
        ]),
      ),
    };
  });

  function searchForm(other: Form, visited: Visited): string[] | undefined {
    const { same, required, enter } = ofType(other.type);
    const [first, second] = same;
    if (!first || isScalar(other) || visited(first).has(other))
      return undefined;
    visited(first).add(other);

    // Optional and conditional fields count only if `other` stands for a sole member. One with a new tag never had them.
    const twin =
      second || differInAnyTag(first.tags, other.tags) ? other : first;
    const conditional = align({
      before: listConditionalFields(twin),
      after: listConditionalFields(other),
    }).removed;
    const missing = [...required, ...conditional].find(
      (key) => !alwaysHas(other, key),
    );
    if (missing !== undefined) return [missing];
    for (const key of new Set([other, twin].flatMap(listInnerKeys))) {
      const path = enter(key).findMissing(findInnerForms(other, key), visited);
      if (path) return [key, ...path];
    }
    return undefined;
  }

  return {
    findMissing(others, visited = cached(() => new Set())) {
      for (const other of others) {
        const path = searchForm(other, visited);
        if (path) return path;
      }
      return undefined;
    },
  };
}

/** The names of the fields, or the indices of the items, that a form requires one by one. */
export function listRequired(form: Form): string[] {
  if (form.constant !== undefined)
    return listChildren(form.constant).map(([key]) => String(key));
  if (form.type !== "array")
    return [...form.fields].flatMap(([name, { required }]) =>
      required ? name : [],
    );
  const { least, most } = findSizes(form);
  // A list of a fixed length is a tuple too, and its last item stands for the others.
  const tuple = listIndices(Math.min(least, countPrefixItems(form.parts)));
  return least === most && least > tuple.length
    ? [...tuple, String(least - 1)]
    : tuple;
}

/** The fields that an object must have if a condition holds, or if it has another field. */
function listConditionalFields({ type, parts, lookup }: Form): string[] {
  if (type !== "object") return [];
  const listBranches = (part: SchemaObject) => [
    part.then ?? true,
    part.else ?? true,
    ...Object.values(part.dependentSchemas ?? {}),
  ];
  const branches = listPossibleParts(
    parts.flatMap(listBranches),
    lookup,
    listBranches,
  );
  return [
    ...listKeywordValues(branches, "required").flat(),
    ...listKeywordValues([...parts, ...branches], "dependentRequired").flatMap(
      (needs) => Object.values(needs).flat(),
    ),
  ];
}

function alwaysHas(form: Form, key: string): boolean {
  if (form.constant !== undefined)
    return findChild(form.constant, key) !== undefined;
  return form.type === "array"
    ? Number(key) < findSizes(form).least
    : form.fields.get(key)?.required === true;
}

/** A field or an item that all the old values had, which a value of a new type lacks. `null` does not count on either side. */
export function findMissingInNewType(
  old: Form[],
  added: Form[],
): string[] | undefined {
  const [first, ...others] = old.filter(({ type }) => type !== "null");
  if (!first || added.every(({ type }) => type === "null")) return undefined;
  const key = listRequired(first).find((name) =>
    others.every(
      (other) => other.type === first.type && alwaysHas(other, name),
    ),
  );
  return key === undefined ? undefined : [key];
}

/** The first item of one array's tuple that another array may lack. */
export function findMissingItem(
  tuple: Form,
  other: Form,
): string[] | undefined {
  const key = listRequired(tuple).find((index) => !alwaysHas(other, index));
  return key === undefined ? undefined : [key];
}

function listInnerKeys({ type, constant, fields, parts }: Form): string[] {
  if (constant !== undefined) return [];
  return type === "array"
    ? [...listIndices(countPrefixItems(parts)), "*"]
    : [...fields.keys()];
}

function listIndices(length: number): string[] {
  return Array.from({ length }, (_, index) => String(index));
}

/** A sentence to add to a message, for what may be missing in one version. */
export function describeMissing(
  path: string[] | undefined,
  side: keyof Both<unknown>,
): string {
  if (!path) return "";
  const name = quote(path.join("."));
  const subject =
    path.length === 1 && /^\d+$/.test(path.join())
      ? `Item ${path.join()}`
      : name;
  return side === "after"
    ? ` ${subject} may now be missing.`
    : ` ${subject} is now required.`;
}

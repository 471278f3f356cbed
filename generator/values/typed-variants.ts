import type { Facts } from "../model/facts.js";
import { DISJOINT_TYPES, type JsonType } from "../model/json-types.js";
import type { JsonValue } from "../model/json.js";
import { listKeywordValues } from "../model/parts.js";
import {
  findSoleReference,
  isAnything,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import type { Split } from "../model/splits.js";
import {
  expand,
  listWrittenParts,
  MOST_TRIED,
  type Variant,
} from "../model/variants.js";

/** What to make a value of: one variant of a schema, and one of its JSON types. */
export type TypedVariant = {
  /** The rules that apply to the value. Their unions, conditions and references are accounted for. */
  parts: SchemaObject[];
  /** What a value must also satisfy for the conditions to come out this way. */
  assumed: SchemaObject[];
  /** Either the only values allowed, or the type to build. */
  allows: JsonValue[] | JsonType;
};

const TYPE_KEYWORDS: [JsonType, RegExp][] = [
  ["object", /propert|required|dependent/i],
  ["array", /items|contains/i],
  ["number", /minimum|maximum|multiple/i],
];

const PLAINEST_FIRST: JsonType[] = [
  "string",
  "integer",
  "number",
  "boolean",
  "object",
  "array",
  "null",
];

export type VariantLister = (schemas: Schema[]) => readonly TypedVariant[];

/** The lists of schemas that start alike share a branch. It is weak, since trials make up schemas that are used once. */
type Known = {
  variants?: TypedVariant[];
  longer?: WeakMap<SchemaObject, Known>;
};

/** Creates a function that lists the first `MOST_TRIED` variants of some schemas, and expands each list of them only once. */
export function createVariantLister(facts: Facts): VariantLister {
  const root: Known = {};
  return (schemas) => {
    let known = root;
    for (const schema of schemas) {
      if (schema === false) return [];
      if (schema === true) continue;
      const longer = (known.longer ??= new WeakMap<SchemaObject, Known>());
      known = longer.get(schema) ?? {};
      longer.set(schema, known);
    }
    return (known.variants ??= listTypedVariants(schemas, facts));
  };
}

function listTypedVariants(schemas: Schema[], facts: Facts): TypedVariant[] {
  const options = { decides: bringsRules, limit: MOST_TRIED };
  return expand(schemas, facts, options)
    .variants.slice(0, MOST_TRIED)
    .flatMap((variant) => {
      const parts = listWrittenParts(variant);
      const assumed = variant.parts.flatMap((part) =>
        part.assumed ? part.schema : [],
      );
      const listed = listKeywordValues(parts, "enum").at(-1);
      return (listed ? [listed] : listTypesToTry(variant, parts)).map(
        (allows) => ({
          parts,
          assumed,
          allows,
        }),
      );
    });
}

/**
 * The alternatives of `not` and `dependentRequired` add no schema, so each of those is tried
 * as one rule and is not expanded.
 */
function bringsRules({ keyword }: Split): boolean {
  return keyword !== "not" && keyword !== "dependentRequired";
}

/**
 * Lists the types to make values of. Without a `type`, the other keywords show which type
 * the author had in mind.
 */
function listTypesToTry(
  { jsonTypes }: Variant,
  parts: SchemaObject[],
): JsonType[] {
  if (jsonTypes.length === DISJOINT_TYPES.length) {
    const keywords = parts.flatMap((part) => Object.keys(part)).join();
    const hinted = TYPE_KEYWORDS.find(([, hint]) => hint.test(keywords));
    if (!/\btype\b/.test(keywords) && hinted) return [hinted[0]];
    if (!/\b(type|not|if)\b/.test(keywords)) return ["string"];
  }
  return PLAINEST_FIRST.filter((type) => jsonTypes.includes(type));
}

/** Whether two variants ask the same of a value, by whatever references they were reached. */
export function isSameVariant(a: TypedVariant, b: TypedVariant): boolean {
  const substance = ({ parts }: TypedVariant) =>
    parts.filter((part) => !isAnything(part) && !findSoleReference(part));
  const [left, right] = [substance(a), substance(b)];
  return (
    a.allows === b.allows &&
    left.length === right.length &&
    left.every((part) => right.includes(part))
  );
}

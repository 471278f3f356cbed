import { once } from "../../model/cached.js";
import {
  extendPointer,
  isJsonObject,
  type JsonValue,
} from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import {
  countPrefixItems,
  keepOwnKeywords,
  listDeclaredNames,
  listKeywordValues,
  listParts,
} from "../../model/parts.js";
import { findRange, toEdges } from "../../model/ranges.js";
import {
  isAnything,
  mapSubschemas,
  type Schema,
  type SchemaObject,
} from "../../model/schema.js";
import { MOST_TRIED } from "../../model/variants.js";
import { evaluate } from "../evaluate.js";
import {
  accepts,
  listFieldRules,
  listItemRules,
  makeArray,
  makeFreshKey,
  makeMapKeys,
  makeObject,
  makeValue,
  makeVariantValue,
  MINIMAL,
  type Sampling,
} from "../make-value.js";
import { isSameVariant, type TypedVariant } from "../typed-variants.js";
import { createCaseList, type Cases, type Label } from "./case-list.js";
import { listTrials } from "./trials.js";

/** A place in a value. */
type Place = {
  pointer: string;
  /** Gives the whole value with this one in its place, unless a rule further out would then break. */
  embed: (value: JsonValue | undefined) => JsonValue | undefined;
};

/** Which places of a value to try. */
export type Reach = {
  /** The whole values to start with. */
  sizes: ("minimal" | "full")[];
  /** Whether to try a place at all. */
  visits: (pointer: string) => boolean;
  /** Whether to try what a value of these schemas holds, or only its outermost rules. */
  enters: (schemas: Schema[]) => boolean;
};

/** Tries each rule at each place, on a value that is otherwise valid. */
export function makeCases(
  sampling: Sampling,
  whole: Schema[],
  reach: Reach,
): Cases {
  const { lookup } = sampling.facts;
  const list = createCaseList((value) => evaluate(whole, value, lookup));
  const entered: TypedVariant[] = [];

  function visit(schemas: Schema[], { pointer, embed }: Place): void {
    if (listParts(schemas, lookup).includes(false)) {
      list.offer({ category: "invalid", pointer, rule: "false" }, [
        embed(null),
      ]);
      return;
    }
    const variants = sampling.listVariants(schemas);
    const member: Label = { category: "member", pointer };
    if (variants.length === 0 || variants.length >= MOST_TRIED)
      list.miss(member);
    for (const [index, variant] of variants.entries()) {
      const base = makeVariantValue(sampling, variant, MINIMAL);
      if (base === undefined) {
        list.miss(member);
        continue;
      }
      // If this variant cannot stand here, it may still be tried under another member of an
      // outer union.
      if (!list.fits(pointer, index, embed(base))) continue;
      const members = Array.isArray(variant.allows) ? variant.allows : [base];
      for (const value of members) list.offer(member, [embed(value)]);
      const keeps = createRuleCheck(variant, lookup);
      const keeping = (rule?: string) => (value: JsonValue | undefined) =>
        value !== undefined && keeps(value, rule) ? embed(value) : undefined;
      for (const { keyword: rule, key, edges = [], breaks } of listTrials(
        sampling,
        variant,
        base,
      )) {
        const at = key === undefined ? pointer : extendPointer(pointer, key);
        if (!reach.visits(at)) continue;
        for (const values of edges) {
          list.offer(
            { category: "boundary", pointer: at, rule },
            values.map(keeping()),
          );
        }
        list.offer(
          { category: "invalid", pointer: at, rule },
          breaks.map(keeping(rule)),
        );
      }
      const delicate = [
        ...listEmptyValues(variant),
        ...listWideNumbers(variant),
      ];
      for (const value of delicate.map(keeping())) {
        if (value !== undefined && accepts(sampling, whole, value))
          list.offer(member, [value]);
      }
      if (!reach.enters(schemas)) continue;
      if (entered.some((other) => isSameVariant(variant, other))) continue;
      entered.push(variant);
      for (const child of listChildPlaces(sampling, variant, base)) {
        if (!reach.visits(extendPointer(pointer, child.key))) continue;
        visit(child.schemas, {
          pointer: extendPointer(pointer, child.key),
          embed(value) {
            if (value === undefined) return value;
            for (const outer of child.wrap(value))
              if (keeps(outer)) return embed(outer);
            return undefined;
          },
        });
      }
    }
  }

  for (const size of reach.sizes) {
    list.offer({ category: size, pointer: "" }, [
      makeValue(sampling, whole, { size }),
    ]);
  }
  visit(whole, { pointer: "", embed: (value) => value });
  return list.close();
}

/** Lists the values that an encoder may wrongly leave out, as if they were absent. */
function listEmptyValues({ parts, allows }: TypedVariant): JsonValue[] {
  if (parts.every(isAnything)) return [null, {}];
  if (allows === "boolean") return [false];
  if (allows === "integer" || allows === "number") return [0];
  // A format or an example says that not every string will do.
  const hasForm = parts.some((part) => part.format ?? part.examples);
  return allows === "string" && !hasForm ? [""] : [];
}

/** An integer that needs more than 32 bits, and a fraction that needs more than a 32-bit float. */
const WIDE = { integer: 5_000_000_000, fraction: 0.123456789 };

/** Lists a number that the variant may allow, and that a narrow number type would reject or round. */
function listWideNumbers({ parts, allows }: TypedVariant): number[] {
  if (allows !== "integer" && allows !== "number") return [];
  const { low, high } = toEdges(findRange(parts, allows));
  if (allows === "integer")
    return [high >= WIDE.integer ? WIDE.integer : -WIDE.integer];
  if (low < WIDE.fraction && WIDE.fraction < high) return [WIDE.fraction];
  const inside = WIDE.fraction * Math.min(high - low, 1);
  return [Number.isFinite(low) ? low + inside : high - inside];
}

/** A field or an item. `wrap` gives objects or arrays that hold a value there. */
type Child = {
  key: string | number;
  schemas: Schema[];
  wrap: (value: JsonValue) => Iterable<JsonValue>;
};

function listChildPlaces(
  sampling: Sampling,
  { parts, allows }: TypedVariant,
  base: JsonValue,
): Child[] {
  if (allows === "object" && isJsonObject(base)) {
    // A field may need others beside it, which the full object has.
    const full = once(
      () => makeObject(sampling, parts, { size: "full" }) ?? base,
    );
    const keys = [...listDeclaredNames(parts), ...makeMapKeys(sampling, parts)];
    // An object that names no field is meant to hold any, so it is tried with one.
    const spare = keys.length === 0 && makeFreshKey(sampling, parts, []);
    if (spare && !listFieldRules(parts, spare).includes(false))
      keys.push(spare);
    return keys.map((key) => ({
      key,
      schemas: listFieldRules(parts, key),
      *wrap(value) {
        yield { ...base, [key]: value };
        yield { ...full(), [key]: value };
      },
    }));
  }
  if (allows !== "array" || !Array.isArray(base)) return [];
  const length = Math.min(
    countPrefixItems(parts) + 1,
    ...listKeywordValues(parts, "maxItems"),
  );
  return Array.from({ length }, (_, key): Child => {
    const items = makeArray(
      sampling,
      parts,
      MINIMAL,
      Math.max(key + 1, base.length),
    );
    return {
      key,
      schemas: listItemRules(parts, key),
      // An item that `contains` asks for must stay, so the value may have to go in beside it.
      wrap: (value) =>
        items ? [items.with(key, value), items.toSpliced(key, 0, value)] : [],
    };
  }).filter(({ schemas }) => !schemas.includes(false));
}

/** Gives a test of whether a value itself breaks none of a variant's rules, apart perhaps from one. What it holds is not judged. */
function createRuleCheck({ parts, assumed }: TypedVariant, lookup: Lookup) {
  const rules = parts.map((part) => keepOutermostRules(keepOwnKeywords(part)));
  return (value: JsonValue, apartFrom?: string): boolean =>
    // A value that breaks a `oneOf` matches two members, so it cannot satisfy what one
    // member assumes of the others.
    (apartFrom === "oneOf" ||
      assumed.length === 0 ||
      evaluate(assumed, value, lookup).valid) &&
    evaluate(rules, value, lookup).issues.every(
      ({ pointer, keyword }) => pointer !== "" || keyword === apartFrom,
    );
}

/** The same rules for the value itself, but each field or item that is allowed at all may hold anything. */
function keepOutermostRules(rules: SchemaObject): SchemaObject {
  const { not, contains, propertyNames } = rules;
  return {
    ...mapSubschemas(rules, (inner) => inner !== false),
    // These three look inside the value but report their issues at the value itself, so they
    // stay whole.
    ...(not !== undefined && { not }),
    ...(contains !== undefined && { contains }),
    ...(propertyNames !== undefined && { propertyNames }),
  };
}

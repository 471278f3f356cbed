import type { Facts } from "./facts.js";
import { DISJOINT_TYPES, intersectTypes, type JsonType } from "./json-types.js";
import {
  findExcludedValues,
  listFieldSchemas,
  listMentionedNames,
  listParts,
} from "./parts.js";
import {
  isAnything,
  type DefinitionId,
  type Schema,
  type SchemaObject,
} from "./schema.js";
import { isUnion, listSplits, type Split } from "./splits.js";

// The one place where `allOf` is merged and unions are multiplied out.

/** What is left of some schemas once `allOf` is merged and an alternative is picked in each of their splits. */
export type Variant = {
  jsonTypes: JsonType[];
  /** The schemas that apply: bases first, and each alternative after its split. Only their own keywords count. */
  parts: Part[];
  /** The definitions that apply too, and that `keepsReference` kept out of `parts`. */
  references: DefinitionId[];
  /**
   * The definitions that the most recently picked alternative refers to. If none was picked,
   * they are those that the schemas refer to.
   */
  bases: DefinitionId[];
  /** The splits in which no alternative was picked. */
  undecided: Split[];
};

/** How a schema came to apply. */
type Origin = {
  /**
   * True if the schema only follows from the alternatives that were picked, and the author
   * did not write it as a rule.
   */
  assumed: boolean;
  /** True if the schema, or one that extends it, explicitly allows fields beyond those that it declares. */
  open: boolean;
};

export type Part = Origin & {
  schema: SchemaObject;
  /**
   * The parts that came with the same alternative share a level. It is 0 for those that
   * always apply, and is higher for each later pick.
   */
  level: number;
};

export type ExpandOptions = {
  /** Whether to pick the alternatives of a split, or leave it undecided. */
  decides: (split: Split) => boolean;
  /** Whether to leave out each alternative's `assumed` schema. Two spellings of one rule can give different ones. */
  writtenOnly?: boolean;
  /** The most variants to list, on top of one for each member that the unions have as they are written. */
  limit: number;
  /**
   * Whether to keep a definition out of a merge. With this option, a reference
   * that nothing adds structure to is kept too.
   */
  keepsReference?: (id: DefinitionId) => boolean;
};

export type Expansion = {
  /** What holds before any alternative is picked. */
  root: Variant;
  variants: Variant[];
  /** False if the limit cut the list short. */
  complete: boolean;
};

/** The `limit` for a tool that works on each variant, as sampling and comparing do. */
export const MOST_TRIED = 256;

type Unfinished = Variant & { pending: (Origin & { split: Split })[] };

const ANYTHING: Unfinished = {
  jsonTypes: DISJOINT_TYPES,
  parts: [],
  references: [],
  bases: [],
  undecided: [],
  pending: [],
};

const ASSUMED: Origin = { assumed: true, open: true };

/** Lists the ways in which a value can satisfy all the schemas. Alternatives that contradict each other give none. */
export function expand(
  schemas: Schema[],
  facts: Facts,
  { decides, writtenOnly, limit, keepsReference }: ExpandOptions,
): Expansion {
  const apply = (base: Unfinished, more: Schema[], origin: Origin) =>
    applySchemas(base, more, origin, facts, keepsReference);
  const root = apply(ANYTHING, schemas, { assumed: false, open: false });
  const variants: Variant[] = [];
  const listed = new Set<Schema>();
  // Contradictory alternatives add no variant, so `limit` alone would not bound the time
  // that they take.
  let work = 128 * limit + 500_000;
  const stack = [root];
  for (let next; (next = stack.pop());) {
    if (next.jsonTypes.length === 0) continue;
    const [first, ...pending] = next.pending;
    if (!first) {
      variants.push(next);
    } else if (!decides(first.split)) {
      const undecided = [...next.undecided, first.split];
      stack.push({ ...next, pending, undecided });
    } else {
      const { split, ...origin } = first;
      work -=
        split.alternatives.length * (next.parts.length + pending.length + 8);
      for (const { schema, assumed } of split.alternatives.toReversed()) {
        if (isUnion(split) && !origin.assumed) listed.add(schema);
        const picked = { ...next, pending, bases: [] };
        const tested = writtenOnly ? picked : apply(picked, [assumed], ASSUMED);
        stack.push(apply(tested, [schema], origin));
      }
    }
    if (work < 0 || variants.length > limit + listed.size) {
      return { root, variants, complete: false };
    }
  }
  return { root, variants, complete: true };
}

/** The parts of a variant that the author wrote as its rules. */
export function listWrittenParts({ parts }: Variant): SchemaObject[] {
  return parts.filter(({ assumed }) => !assumed).map(({ schema }) => schema);
}

/** Whether a part's own keywords say more of a value's structure than its JSON type. */
export function addsStructure(part: SchemaObject): boolean {
  const said =
    part.enum ??
    part.properties ??
    part.required ??
    part.patternProperties ??
    part.additionalProperties ??
    part.unevaluatedProperties ??
    part.prefixItems ??
    part.items ??
    part.unevaluatedItems ??
    findExcludedValues(part);
  return said !== undefined;
}

function applySchemas(
  base: Unfinished,
  schemas: Schema[],
  origin: Origin,
  facts: Facts,
  keepsReference: ExpandOptions["keepsReference"],
): Unfinished {
  if (schemas.every((schema) => schema === true)) return base;
  const merge = (keeps: (id: DefinitionId) => boolean) =>
    mergeSchemas(base, schemas, origin, facts, keeps);
  if (!keepsReference) {
    return ruleOutImpossible(
      merge(() => false),
      base,
      facts,
    );
  }
  const unmerged = merge(() => true);
  const bases = unmerged.references;
  if (isPlainReference(unmerged, facts)) return { ...unmerged, bases };
  const next =
    bases.length > 0 ? { ...merge(keepsReference), bases } : unmerged;
  return ruleOutImpossible(next, base, facts);
}

function isPlainReference(variant: Unfinished, facts: Facts): boolean {
  const [only, other] = variant.references;
  return (
    only !== undefined &&
    other === undefined &&
    variant.pending.length + variant.undecided.length === 0 &&
    !variant.parts.some(({ schema }) => addsStructure(schema)) &&
    variant.jsonTypes.length ===
      facts.jsonTypes([facts.lookup(only).schema]).length
  );
}

function mergeSchemas(
  base: Unfinished,
  schemas: Schema[],
  { assumed, open }: Origin,
  facts: Facts,
  keeps: (id: DefinitionId) => boolean,
): Unfinished {
  const parts = [...base.parts];
  const references = new Set(base.references);
  const pending = [...base.pending];
  const seen = new Set<Schema>(parts.map(({ schema }) => schema));
  const visit = (schema: Schema, inOpen: boolean): void => {
    if (typeof schema === "boolean" || seen.has(schema)) return;
    seen.add(schema);
    const open = inOpen || asksToBeOpen(schema);
    if (schema.$ref && keeps(schema.$ref)) references.add(schema.$ref);
    else if (schema.$ref) visit(facts.lookup(schema.$ref).schema, open);
    for (const member of schema.allOf ?? []) visit(member, open);
    parts.push({ schema, assumed, open, level: base.parts.length });
    for (const split of listSplits(schema))
      pending.push({ split, assumed, open });
  };
  for (const schema of schemas) visit(schema, open);
  return {
    ...base,
    jsonTypes: intersectTypes([base.jsonTypes, facts.jsonTypes(schemas)]),
    parts,
    references: dropInherited([...references], facts),
    pending,
  };
}

/** Whether a schema explicitly allows any other field. A `$ref` is not followed, since what extends an open base is not open itself. */
function asksToBeOpen(schema: Schema): boolean {
  if (typeof schema === "boolean") return false;
  const others = schema.additionalProperties ?? schema.unevaluatedProperties;
  return isAnything(others ?? false) || !!schema.allOf?.some(asksToBeOpen);
}

/** Leaves out each definition that another of them extends. */
function dropInherited(ids: DefinitionId[], { lookup }: Facts): DefinitionId[] {
  if (ids.length < 2) return ids;
  const parts = listParts(
    ids.map((id) => lookup(id).schema),
    lookup,
  );
  const inherited = new Set(parts.map((part) => part && part.$ref));
  return ids.filter((id) => !inherited.has(id));
}

/** Rules out objects when the new parts leave a required field with no value, as two different tags do. */
function ruleOutImpossible(
  next: Unfinished,
  base: Variant,
  facts: Facts,
): Unfinished {
  const parts = next.parts.map(({ schema }) => schema);
  const impossible = [
    ...new Set(parts.slice(base.parts.length).flatMap(listMentionedNames)),
  ]
    .filter((name) => parts.some(({ required }) => required?.includes(name)))
    .map((name) => listFieldSchemas(parts, name))
    .some(
      (schemas) =>
        facts.jsonTypes(schemas).length === 0 ||
        facts.constants(schemas)?.length === 0,
    );
  if (!impossible) return next;
  const jsonTypes = next.jsonTypes.filter((type) => type !== "object");
  return { ...next, jsonTypes };
}

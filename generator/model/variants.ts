import type { Facts } from "./facts.js";
import { intersectTypes, DISJOINT_TYPES, type JsonType } from "./json-types.js";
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

/** One way to satisfy some schemas, with a branch picked in each of their forks. */
export type Variant = {
  jsonTypes: JsonType[];
  /** The schemas that apply: bases first, and each branch after its fork. Only their own keywords count. */
  parts: Part[];
  /** The definitions that apply too, and that `keepsReference` kept out of `parts`. */
  references: DefinitionId[];
  /** The definitions that the last branch picked refers to, or else the schemas themselves. */
  bases: DefinitionId[];
  /** The forks in which no branch was picked. */
  undecided: Split[];
};

/** How a schema came to apply. */
type Origin = {
  /** It only follows from the branches picked. The author did not write it as a rule. */
  assumed: boolean;
  /** It, or a schema that extends it, asks for fields beyond those that it declares. */
  open: boolean;
};

export type Part = Origin & {
  schema: SchemaObject;
  /** The parts that came with one branch share this number. It is 0 before any is picked, and then rises. */
  level: number;
};

export type ExpandOptions = {
  /** Whether to pick the branches of a fork, or leave it undecided. */
  decides: (fork: Split) => boolean;
  /** Whether to leave out each branch's `assumed` schema. Two spellings of one rule can give different ones. */
  writtenOnly?: boolean;
  /** How many variants there may be beyond the members that the unions list. */
  limit: number;
  /**
   * Whether to keep a definition out of a merge. With this option, a reference
   * that nothing adds structure to is kept too.
   */
  keepsReference?: (id: DefinitionId) => boolean;
};

export type Expansion = {
  /** What holds before any branch is picked. */
  root: Variant;
  variants: Variant[];
  /** False if the limit cut the list short. */
  complete: boolean;
};

/** The `limit` for a tool that works on each variant, as sampling and comparing do. */
export const MOST_TRIED = 256;

type Unfinished = Variant & { pending: (Origin & { fork: Split })[] };

const ANYTHING: Unfinished = {
  jsonTypes: DISJOINT_TYPES,
  parts: [],
  references: [],
  bases: [],
  undecided: [],
  pending: [],
};

const ASSUMED: Origin = { assumed: true, open: true };

/** Lists the ways in which a value can satisfy all the schemas. Branches that contradict each other give none. */
export function expand(
  schemas: Schema[],
  facts: Facts,
  { decides, writtenOnly, limit, keepsReference }: ExpandOptions,
): Expansion {
  const apply = (base: Unfinished, more: Schema[], origin: Origin) =>
    withSchemas(base, more, origin, facts, keepsReference);
  const root = apply(ANYTHING, schemas, { assumed: false, open: false });
  const variants: Variant[] = [];
  const listed = new Set<Schema>();
  // Contradictions add no variant, but finding them takes time too.
  let work = 128 * limit + 500_000;
  const stack = [root];
  for (let next; (next = stack.pop());) {
    if (next.jsonTypes.length === 0) continue;
    const [first, ...pending] = next.pending;
    if (!first) {
      variants.push(next);
    } else if (!decides(first.fork)) {
      const undecided = [...next.undecided, first.fork];
      stack.push({ ...next, pending, undecided });
    } else {
      const { fork, ...origin } = first;
      work -=
        fork.alternatives.length * (next.parts.length + pending.length + 8);
      for (const { schema, assumed } of fork.alternatives.toReversed()) {
        if (isUnion(fork) && !origin.assumed) listed.add(schema);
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

function withSchemas(
  base: Unfinished,
  schemas: Schema[],
  origin: Origin,
  facts: Facts,
  keepsReference: ExpandOptions["keepsReference"],
): Unfinished {
  if (schemas.every((schema) => schema === true)) return base;
  const merge = (keeps: (id: DefinitionId) => boolean) =>
    merged(base, schemas, origin, facts, keeps);
  if (!keepsReference) {
    return withoutImpossible(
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
  return withoutImpossible(next, base, facts);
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

function merged(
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
    for (const fork of listSplits(schema))
      pending.push({ fork, assumed, open });
  };
  for (const schema of schemas) visit(schema, open);
  return {
    ...base,
    jsonTypes: intersectTypes([base.jsonTypes, facts.jsonTypes(schemas)]),
    parts,
    references: withoutInherited([...references], facts),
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
function withoutInherited(
  ids: DefinitionId[],
  { lookup }: Facts,
): DefinitionId[] {
  if (ids.length < 2) return ids;
  const parts = listParts(
    ids.map((id) => lookup(id).schema),
    lookup,
  );
  const inherited = new Set(parts.map((part) => part && part.$ref));
  return ids.filter((id) => !inherited.has(id));
}

/** Rules out objects when the new parts leave a required field with no value, as two different tags do. */
function withoutImpossible(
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

import { cached } from "../../model/cached.js";
import { extendPointer } from "../../model/json.js";
import type { Definition } from "../../model/model.js";
import {
  hasField,
  keepOwnKeywords,
  listObjectParts,
} from "../../model/parts.js";
import type { Schema } from "../../model/schema.js";
import { evaluate } from "../../values/evaluate.js";
import type { Place, Route } from "./change.js";
import type { Comparison, Taken } from "./compare/compare.js";
import {
  nestGuards,
  type Both,
  type Finding,
  type Pair,
} from "./compare/finding.js";
import { findInnerSchemas } from "./compare/variants.js";
import { createLocator, findWrittenPlace } from "./locate.js";
import type { IndexedVersion } from "./version.js";

/** A value that travels by itself, such as a method's params. */
export type Root = { pair: Pair; place: Place; route: Route };

/** The pairs that led from a root to a value, the innermost first. */
export type Trail = { pair: Pair; outer?: Trail | undefined };

/** A finding, with the place at which it is reported. */
export type Edit = {
  finding: Finding;
  place: Place;
  root: Root;
  /** The way from the root's value, as a pointer. */
  path: string;
  trail: Trail;
  /** What the place's definition is called in each version, if it was renamed. */
  names?: Both<string> | undefined;
  /** If the definition that differs was not edited, and only a `$ref` to it was, the pointer of that `$ref`. */
  swappedAt?: string | undefined;
  /** True if a `$ref` was changed from one existing definition to another. */
  swapsDefinitions?: boolean;
};

/** The edits beneath some roots, and the definitions that stood for the same value in each version. */
export type Traced = { edits: Edit[]; met: Both<Definition[]>[] };

/** The state of a walk from a root to one of the values inside it. */
type Reached = {
  root: Root;
  place: Place;
  path: string;
  /** The pointer of the last place on the way that both versions write in the same definition. */
  anchor: string;
  trail?: Trail;
  /** Inside a condition, the old schemas outside it that apply to the same value. */
  context: Schema[];
};

/** Gives a function that follows roots, and puts each finding where it was edited. */
export function createTracer(
  versions: Both<IndexedVersion>,
  comparison: Comparison,
): (roots: Root[]) => Traced {
  const getLocator = cached((step: Taken) => createLocator(step, versions));

  /**
   * Lists the findings of a step that belong to no edited definition. They are reported at
   * every value that leads to the step.
   */
  const listUnplaced = cached((step: Taken) =>
    step.findings.filter(
      ({ source }) =>
        !source ||
        getLocator(step).locate(source)?.place.definition === undefined,
    ),
  );

  function advance(
    from: Reached,
    step: Taken,
    pair: Pair,
  ): Reached & { trail: Trail } {
    const written = {
      ...findWrittenPlace(pair, versions),
      ...getLocator(step).sharedPlace,
    };
    return {
      root: from.root,
      place: { ...descend(from.place, pair.key), ...written },
      path: appendKey(from.path, pair.key),
      anchor: written.pointer ?? from.anchor,
      trail: { pair, outer: from.trail },
      context: narrowContext(from.context, pair, versions.before),
    };
  }

  function placeFinding(
    found: Finding,
    step: Taken,
    here: Reached & { trail: Trail },
  ): Edit[] {
    const { source, key, member } = found;
    const { root, trail, context } = here;
    const { locate, swapsDefinitions } = getLocator(step);
    const located = source && locate(source, key);
    if (!located && comesWithReference(found, versions)) return [];
    // The text of a new definition is reported once at that definition, and not at each of its uses.
    if (found.rule === "obligation-added" && located?.place.writtenIn)
      return [];
    const place = descend({ ...here.place, ...located?.place }, key);
    // If the member is written inline in its union, the place cannot name it, so the message
    // gives its tags.
    const message =
      member && place.definition === here.place.definition
        ? nameMember(found.message, member)
        : found.message;
    const guard = nestGuards(trail.pair.guard, found.guard);
    const finding = {
      ...found,
      ...reclassifyErrorCode(found, place),
      message,
      guard,
      sparesOldValues: sparesOldValues(
        { ...found, guard },
        context,
        versions.before,
      ),
    };
    const swappedAt =
      !located && isInModule(source, versions) ? here.anchor : undefined;
    return [
      {
        finding,
        place,
        root,
        path: appendKey(here.path, key),
        trail,
        names: located?.names,
        swappedAt,
        swapsDefinitions,
      },
    ];
  }

  return (roots) => {
    const met = comparison
      .explore(roots.map(({ pair }) => pair))
      .flatMap(({ references }) => references)
      .map(({ before, after }) => ({
        before: before.map(versions.before.lookup),
        after: after.map(versions.after.lookup),
      }));
    const edits: Edit[] = [];
    const starts = roots.map((root) => ({
      pair: root.pair,
      from: {
        root,
        place: root.place,
        path: "",
        anchor: root.place.pointer,
        context: [],
      },
    }));
    comparison.walk<Reached>(starts, (step, pair, from, isRepeat) => {
      const here = advance(from, step, pair);
      const findings =
        isRepeat && !pair.guard ? listUnplaced(step) : step.findings;
      for (const finding of findings)
        edits.push(...placeFinding(finding, step, here));
      return here;
    });
    return { edits, met };
  };
}

/** Adds a member's tags to the first sentence of a message. Quoted text may hold a full stop. */
function nameMember(message: string, member: string): string {
  const [sentence = message] =
    /^(?:"(?:[^"\\]|\\.)*"|[^.]|\.(?! |$))*/.exec(message) ?? [];
  return `${sentence} where ${member}${message.slice(sentence.length)}`;
}

function narrowContext(
  context: Schema[],
  { key, owners, testsItems }: Pair,
  { lookup }: IndexedVersion,
): Schema[] {
  if (!owners) return context;
  const { parts, type } = owners.before;
  if (key !== undefined)
    return findInnerSchemas(listObjectParts(context, lookup), type, key);
  const outside = [
    ...context,
    ...parts.map((part) => keepOwnKeywords(part, "not", "contains")),
  ];
  if (!testsItems) return outside;
  const arrays = listObjectParts(outside, lookup).filter(
    (part) => !part.prefixItems,
  );
  return findInnerSchemas(arrays, "array", "*");
}

/**
 * Whether a change affects only values that no old peer sends: those with a field that the
 * old version does not declare, and those that it rejects. `context` is needed because a
 * condition may name a field that is declared outside it.
 */
function sparesOldValues(
  { rule, onlyAffects, guard }: Finding,
  context: Schema[],
  { lookup }: IndexedVersion,
): boolean {
  if (!onlyAffects || (!guard && rule !== "field-added")) return false;
  // A new member under `not` or `if` adds a rule about its field, and does not introduce the field.
  if (rule === "union-member-added" && guard?.kind !== "interacts")
    return false;
  if ("fields" in onlyAffects)
    return onlyAffects.fields.some(
      (name) => !context.some((schema) => hasField(schema, name, lookup)),
    );
  return onlyAffects.constants.every((value) => {
    const { valid, doubtful } = evaluate(context, value, lookup);
    return !valid && !doubtful;
  });
}

/** The core has no manifest to declare its errors in, and gives each a definition. */
function reclassifyErrorCode(
  { rule }: Finding,
  { definition, pointer }: Place,
) {
  const isCode =
    definition?.endsWith("Error") && /^(\/error)?\/code$/.test(pointer);
  return rule === "value-changed" && isCode
    ? { rule: "error-code-changed" as const }
    : undefined;
}

/**
 * Whether a finding only results from adding or removing a `$ref`, and is not worth
 * reporting. That is so for the target's prose, which nobody edited, and for the core's
 * `_meta`, which every message may have anyway.
 */
function comesWithReference(
  { rule, key, source }: Finding,
  versions: Both<IndexedVersion>,
): boolean {
  if (/^(prose|obligation)-/.test(rule)) return true;
  const isInCore = source !== undefined && !isInModule(source, versions);
  return (
    isInCore &&
    key === "_meta" &&
    ["field-added", "field-removed"].includes(rule)
  );
}

function isInModule(
  schema: Schema | undefined,
  { before, after }: Both<IndexedVersion>,
): boolean {
  return (
    schema !== undefined &&
    (before.sites.has(schema) || after.sites.has(schema))
  );
}

function appendKey(pointer: string, key: string | undefined): string {
  return key === undefined ? pointer : extendPointer(pointer, key);
}

function descend(place: Place, key: string | undefined): Place {
  const { pointer, writtenIn } = place;
  return {
    ...place,
    pointer: appendKey(pointer, key),
    ...(writtenIn && {
      writtenIn: { ...writtenIn, pointer: appendKey(writtenIn.pointer, key) },
    }),
  };
}

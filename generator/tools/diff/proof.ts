import { cached } from "../../model/cached.js";
import { findSoleReference, type Schema } from "../../model/schema.js";
import type { Change, Witness } from "./change.js";
import { mapBoth, quote, type Both } from "./compare/finding.js";
import { changesValues } from "./rules.js";
import type { Edit } from "./trace.js";
import { findEffect, judge, needsProof, UNPROVEN_NOTE } from "./verdict.js";
import type { IndexedVersion } from "./version.js";
import { createWitnessFinder } from "./witness.js";

/**
 * The most witnesses to search for in one group of changes. A search takes time in
 * proportion to its definition's size, so one for every change would be quadratic.
 */
const MOST_SEARCHES = 12;

/** Judges the edits beneath one root, and looks for their witnesses. */
export type Prover = (edits: Edit[]) => (Edit & { change: Change })[];

export function createProver(versions: Both<IndexedVersion>): Prover {
  const find = createWitnessFinder(versions);

  type Searches = Map<string, Witness | undefined>;
  const searchesByGroup = cached<string, Searches>(() => new Map());
  /** Runs a search once, however many methods lead to it, and only the first few of a group. */
  function searchOnce(
    group: string,
    key: string,
    search: () => Witness | undefined,
  ): Witness | undefined {
    const searches = searchesByGroup(group);
    if (!searches.has(key) && searches.size < MOST_SEARCHES)
      searches.set(key, search());
    return searches.get(key);
  }

  /** The name of the definition that is a root's value in each version. */
  function nameRoot({ root }: Edit): Both<string | undefined> {
    const name = (side: keyof typeof versions) => {
      const id = findSoleReference(root.pair[side][0] ?? true);
      return id && versions[side].lookup(id).name;
    };
    return { before: name("before"), after: name("after") };
  }

  /** A value of the definition in which the edit is reported, valid in the first of these versions that has one. */
  function searchDefinition(
    edit: Edit,
    sides: Witness["validIn"][],
  ): Witness | undefined {
    const {
      finding,
      place: { definition, pointer },
    } = edit;
    if (definition === null) return undefined;
    const root = nameRoot(edit);
    const isRenamedRoot =
      root.after === definition && !versions.before.byName.has(definition);
    const names =
      edit.names ??
      (isRenamedRoot ? root : { before: definition, after: definition });
    const before = versions.before.byName.get(names.before ?? "");
    const after = versions.after.byName.get(names.after ?? "");
    if (!before || !after) return undefined;
    const schemas = mapBoth({ before, after }, ({ schema }): Schema[] => [
      schema,
    ]);
    const key = quote(definition, pointer, finding.message, sides);
    // A changed `if` shows in the field that its branch requires, and not at its own place.
    const anywhere = finding.guard?.changesPresence === true;
    // A search under a guard is much slower, so those of all the definitions share one
    // limit.
    const group = finding.guard
      ? groupByRoot(edit, "guarded")
      : quote(finding.rule, definition);
    return searchOnce(group, key, () => {
      for (const validIn of sides) {
        const witness = find({ edit, schemas, pointer, validIn, anywhere });
        if (witness) return addDefinitionName(witness, names, definition);
      }
      return undefined;
    });
  }

  /** Shows that an edit whose effect the rules cannot tell rejects params that the old version accepts. */
  function proveHarm(edit: Edit, change: Change, anywhere: boolean): Change {
    const { finding, place, root, path } = edit;
    const local = searchDefinition(edit, ["old"]);
    if (local && !finding.guard) return { ...change, witness: local };
    const group = groupByRoot(edit, "whole");
    const whole = searchOnce(
      group,
      quote(path, finding.message, finding.guard ?? null),
      () =>
        find({
          edit,
          schemas: root.pair,
          pointer: path,
          validIn: "old",
          anywhere,
        }),
    );
    if (!whole)
      return { ...change, message: `${change.message} ${UNPROVEN_NOTE}` };
    if (local) return { ...change, witness: local };

    // The edited definition rejects no old value by itself. The harm shows only in the value
    // that holds it, so the change is reported there.
    const names = nameRoot(edit);
    const definition = names.after ?? root.place.definition;
    const isMoved = definition !== place.definition || path !== place.pointer;
    const writtenIn = { definition: place.definition, pointer: place.pointer };
    return {
      ...change,
      definition,
      pointer: path,
      ...(isMoved && { writtenIn }),
      witness: addDefinitionName(whole, names, definition),
    };
  }

  function addWitness(edit: Edit, change: Change): Change {
    const { rule, sparesOldValues } = edit.finding;
    if (!changesValues(rule) || (rule === "field-added" && sparesOldValues))
      return change;
    const witness = searchDefinition(edit, chooseSides(edit, change));
    return witness ? { ...change, witness } : change;
  }

  return (edits) => {
    const judged = edits.map((edit) => ({
      edit,
      change: judge(edit.finding, edit.place, edit.root.route),
      isOpen: needsProof(edit.finding, edit.root.route),
    }));
    // If another change surely breaks, it could be what rejects a witness. The witness must
    // then be rejected at its own edit's place.
    const anywhere = judged.every(
      ({ change, isOpen }) => isOpen || change.level !== "breaking",
    );
    return judged.map(({ edit, change, isOpen }) => ({
      ...edit,
      change: isOpen
        ? proveHarm(edit, change, anywhere)
        : addWitness(edit, change),
    }));
  };
}

function groupByRoot({ finding, root }: Edit, kind: string): string {
  return quote(kind, finding.rule, root.place.definition, root.place.pointer);
}

/** Says what the witness's version calls the definition, if that is not the change's name for it. */
function addDefinitionName(
  witness: Witness,
  names: Both<string | undefined>,
  reported: string | null,
): Witness {
  const definition = witness.validIn === "old" ? names.before : names.after;
  return definition === undefined || definition === reported
    ? witness
    : { ...witness, definition };
}

/** Chooses the versions in which to look for a witness. The first is the one whose values would hurt a peer. */
function chooseSides(
  { finding, root }: Edit,
  { level }: Change,
): Witness["validIn"][] {
  const inParams = root.route.directions.includes("params");
  if (inParams && level !== "breaking") return ["new"];
  const effect = finding.guard ? "both" : findEffect(finding);
  if (effect !== "both") return effect === "more" ? ["new"] : ["old"];
  return inParams ? ["old", "new"] : ["new", "old"];
}

import { extendPointer } from "../../model/json.js";
import type { Module } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import type { DefinitionId, Schema } from "../../model/schema.js";
import type { Change, Place, Route } from "./change.js";
import { judge } from "./verdict.js";
import { align, mapBoth, quote, type Both } from "./compare/finding.js";
import type { Prover } from "./proof.js";
import type { RuleId } from "./rules.js";
import type { Root } from "./trace.js";
import type { IndexedVersion } from "./version.js";

/** Collects what the comparison of two modules' methods and manifests finds. */
export type Survey = {
  versions: Both<IndexedVersion>;
  modules: Both<Module>;
  /** True if the identifier or the revision is new, so that old peers do not negotiate the new version. */
  isRenegotiated: boolean;
  prove: Prover;
  changes: Change[];
  /** The values whose schemas remain to be compared. */
  roots: Root[];
};

export function report(
  survey: Survey,
  rule: RuleId,
  message: string,
  place: Place,
  route: Route,
): void {
  survey.changes.push(judge({ rule, message }, place, route));
}

/**
 * Reports a method, a result kind or the like that was added or removed. Adding one is safe
 * under a new identifier or revision, since old peers then do not negotiate the extension.
 */
export function reportAddition(
  survey: Survey,
  rule: RuleId,
  message: string,
  place: Place,
  route: Route,
): void {
  const change = judge({ rule, message }, place, route);
  const isSafe = rule.endsWith("-added") && survey.isRenegotiated;
  survey.changes.push(
    isSafe ? { ...change, level: "safe", breaks: [] } : change,
  );
}

/** Reports a name on the wire that changed along with the identifier. */
export function reportNewName(
  survey: Survey,
  noun: string,
  { before, after }: Both<string>,
  place: Place,
  route: Route,
): void {
  if (before === after) return;
  const message = `Under the new identifier, the ${noun} ${quote(before)} is ${quote(after)}.`;
  report(survey, "identifier-changed", message, place, route);
}

/** Gives the place of an entry in the manifest. For one that was removed, `oldAt` is where it stood. */
export function locateInManifest(
  { modules }: Survey,
  keys: string[],
  { before, after }: Partial<Both<{ at: Position } | undefined>> = {},
): Place {
  return {
    definition: null,
    pointer: extendPointer("", ...keys),
    at: (after ?? modules.after).at,
    ...(before && !after && { oldAt: before.at }),
  };
}

/** Queues two definitions for comparison, unless neither version names one. */
export function queueDefinitions(
  survey: Survey,
  ids: Both<DefinitionId | undefined>,
  place: Place,
  route: Route,
  skip?: string[],
): void {
  if (ids.before ?? ids.after)
    survey.roots.push(createRoot(ids, place, route, skip));
}

/** A version that names no definition is taken to accept any object. */
export function createRoot(
  ids: Both<DefinitionId | undefined>,
  place: Place,
  route: Route,
  skip?: string[],
): Root {
  const pair = mapBoth(ids, ($ref): Schema[] => [
    $ref === undefined
      ? { at: place.at, type: ["object"] }
      : { at: place.at, $ref },
  ]);
  return { pair: { ...pair, ...(skip && { skip }) }, place, route };
}

export function locateDefinition(
  { versions, modules }: Survey,
  side: keyof Both<unknown>,
  id: DefinitionId,
): Place {
  const { name, at } = versions[side].lookup(id);
  const place = { definition: name, pointer: "" };
  if (side === "after") return { ...place, at };
  const holder = versions.after.byName.get(name) ?? modules.after;
  return { ...place, at: holder.at, oldAt: at };
}

/**
 * Gives the key by which to align names on the wire. Those that start with the
 * identifier, as result kinds and `_meta` keys do, change along with it.
 */
export function createWireKey(
  { modules }: Survey,
  names: Both<string[]>,
): (name: string) => string {
  const { before, after } = mapBoth(modules, ({ id }) => id);
  if (before === undefined || after === undefined) return (name) => name;
  const { removed, added } = align(names);
  const renamed = new Map(
    removed.map((name) => [name, name.replace(before, () => after)]),
  );
  return (name) => added.find((other) => other === renamed.get(name)) ?? name;
}

const EDITS = [
  ["removed", "before"],
  ["added", "after"],
] as const;

/** Calls `visit` for each item that only one version has. Returns those that both have. */
export function visitEdits<T>(
  lists: Both<readonly T[]>,
  getKey: ((item: T) => unknown) | undefined,
  visit: (item: T, edit: "added" | "removed", side: keyof Both<T>) => void,
): Both<T>[] {
  const aligned = align(lists, getKey);
  for (const [edit, side] of EDITS) {
    for (const item of aligned[edit]) visit(item, edit, side);
  }
  return aligned.kept;
}

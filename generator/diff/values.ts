import { childPointer, own } from "../model/json.js";
import type { Definition } from "../model/model.js";
import {
  soleReference,
  type Schema,
  type SchemaObject,
} from "../model/schema.js";
import { judge, type Change, type Place, type Route } from "./change.js";
import type { Comparison, Taken } from "./compare.js";
import { type Both, type Finding, type Pair } from "./finding.js";
import type { IndexedVersion } from "./version.js";

/** A value that travels by itself, such as a method's params. */
export type Root = { pair: Pair; place: Place; route: Route };

/** The changes beneath some roots, and the definitions that stood for the same value in each version. */
export type Traced = { changes: Change[]; met: Both<Definition[]>[] };

/** Follows roots, and puts each finding where it was edited. */
export function trace(
  roots: Root[],
  versions: Both<IndexedVersion>,
  comparison: Comparison,
): Traced {
  const traced: Traced = { changes: [], met: [] };
  const starts = roots.map((root) => ({ pair: root.pair, from: root }));
  comparison.walk<Omit<Root, "pair">>(
    starts,
    (step, pair, { place, route }) => {
      const { locate, lasting } = locator(step, versions);
      const written = pair.after.findLast((schema) =>
        versions.after.sites.has(schema),
      );
      const base = {
        ...descend(place, pair.key),
        ...(typeof written === "object" && { at: written.at }),
        ...lasting,
      };
      for (const finding of step.findings) {
        const edited = finding.source && locate(finding.source);
        // A reference that comes or goes takes its target's prose along, which nobody edited.
        if (finding.rule === "prose-changed" && !edited) continue;
        traced.changes.push(
          judge(finding, placeOf(finding, base, edited), route),
        );
      }
      for (const { before, after } of step.references) {
        traced.met.push({
          before: before.map(versions.before.lookup),
          after: after.map(versions.after.lookup),
        });
      }
      return { place: base, route };
    },
  );
  return traced;
}

function locator({ variants }: Taken, versions: Both<IndexedVersion>) {
  const counterpart = (side: keyof typeof versions, name: string) =>
    variants[side]
      .flatMap(({ parts }) => parts)
      .find((part) => versions[side].sites.get(part)?.definition.name === name);

  /**
   * The place of a schema object, if an edit can be blamed on it. It cannot in the core,
   * nor in a definition that both versions have and only one uses here: then the reference changed.
   */
  const locate = (schema: SchemaObject): Partial<Place> | undefined => {
    const isNew = versions.after.sites.has(schema);
    const site = versions[isNew ? "after" : "before"].sites.get(schema);
    if (!site) return undefined;
    const { name } = site.definition;
    const other = isNew ? "before" : "after";
    const twin = counterpart(other, name);
    if (!twin && versions[other].byName.has(name)) return undefined;
    const place = { definition: name, pointer: site.pointer };
    if (isNew) return { ...place, at: schema.at };
    return { ...place, ...(twin && { at: twin.at }), oldAt: schema.at };
  };

  // The outermost schema that says something of the whole value, in a definition that both versions use here.
  const whole = variants.after[0]?.parts.findLast((part) => {
    const site = versions.after.sites.get(part);
    return (
      site &&
      !soleReference(part) &&
      variants.after.every(({ parts }) => parts.includes(part)) &&
      counterpart("before", site.definition.name)
    );
  });
  return { locate, lasting: whole && locate(whole) };
}

function placeOf(
  { source, key }: Finding,
  base: Place,
  edited?: Partial<Place>,
): Place {
  const place = descend({ ...base, ...edited }, key);
  const field: Schema | undefined =
    key === undefined ? key : own(source?.properties, key);
  if (!edited || typeof field !== "object") return place;
  return { ...place, [edited.oldAt ? "oldAt" : "at"]: field.at };
}

function descend(place: Place, key: string | undefined): Place {
  return key === undefined
    ? place
    : { ...place, pointer: childPointer(place.pointer, key) };
}

import { getOwn } from "../../model/json.js";
import { findSoleReference, type SchemaObject } from "../../model/schema.js";
import type { Place } from "./change.js";
import type { Taken } from "./compare/compare.js";
import { align, mapBoth, type Both, type Pair } from "./compare/finding.js";
import type { IndexedVersion } from "./version.js";

// Decides in which definition a change is reported.

/** What is known of an edit's place. The keys that are absent come from the place of the value around it. */
type Located = { place: Partial<Place>; names?: Both<string> };

export type Locator = {
  /**
   * Finds where a schema object of the step was edited. Gives nothing for one in the core,
   * or in a definition that both versions have but only one uses here. In those cases the
   * `$ref` was edited, and not the schema.
   */
  locate: (schema: SchemaObject, key?: string) => Located | undefined;
  /**
   * The place of the outermost schema that describes the whole value, if it is in a
   * definition that both versions use here.
   */
  sharedPlace: Partial<Place> | undefined;
  /** True if a `$ref` was changed from one existing definition to another. */
  swapsDefinitions: boolean;
};

export function createLocator(
  { variants, references }: Taken,
  versions: Both<IndexedVersion>,
): Locator {
  /** For each definition that a version uses here, its outermost part. */
  const used = {
    before: indexByDefinition(variants.before, versions.before),
    after: indexByDefinition(variants.after, versions.after),
  };
  const isInBoth = (name: string) =>
    versions.before.byName.has(name) && versions.after.byName.has(name);
  const replaced = references.map(({ before, after }) =>
    align({
      before: listNames(before, versions.before),
      after: listNames(after, versions.after),
    }),
  );
  const renames = new Map<string, Both<string>>();
  for (const { removed, added } of replaced) {
    const { before, after } = mapBoth(
      { before: removed, after: added },
      (names) => names.filter((name) => !isInBoth(name)),
    );
    if (before.length !== after.length) continue;
    before.forEach((name, index) => {
      const names = { before: name, after: after[index] ?? name };
      renames.set(names.before, names).set(names.after, names);
    });
  }

  const locate: Locator["locate"] = (schema, key) => {
    const isNew = versions.after.sites.has(schema);
    const site = versions[isNew ? "after" : "before"].sites.get(schema);
    if (!site) return undefined;
    const { name } = site.definition;
    const twin = used[isNew ? "before" : "after"].get(name);
    if (!twin && isInBoth(name)) return undefined;

    const { at } = findField(schema, key) ?? schema;
    const remaining = !isNew && twin && findField(twin, key);
    const positions = isNew
      ? { at }
      : remaining
        ? { at: remaining.at }
        : { ...(twin && { at: twin.at }), oldAt: at };
    const written = { definition: name, pointer: site.pointer };
    if (twin) return { place: { ...written, ...positions } };
    const names = renames.get(name);
    if (names) return { place: { ...written, ...positions }, names };
    // The definition was extracted or inlined, so the change is reported at the value that
    // uses it.
    return { place: { writtenIn: written, ...positions } };
  };

  const whole = variants.after[0]?.parts.findLast((part) => {
    const site = versions.after.sites.get(part);
    return (
      site &&
      !findSoleReference(part) &&
      used.before.has(site.definition.name) &&
      variants.after.every(({ parts }) => parts.includes(part))
    );
  });
  return {
    locate,
    sharedPlace: whole && locate(whole)?.place,
    swapsDefinitions: replaced.some(
      ({ removed, added }) => removed.some(isInBoth) && added.some(isInBoth),
    ),
  };
}

function indexByDefinition(
  variants: Taken["variants"]["after"],
  { sites }: IndexedVersion,
): Map<string, SchemaObject> {
  return new Map(
    variants
      .flatMap(({ parts }) => parts)
      .flatMap((part) => {
        const site = sites.get(part);
        return site ? [[site.definition.name, part]] : [];
      }),
  );
}

/** The names of those definitions that are the module's own. */
function listNames(
  ids: string[],
  { lookup, module }: IndexedVersion,
): string[] {
  return ids
    .map(lookup)
    .flatMap((one) => (one.module === module.name ? one.name : []));
}

function findField({ properties }: SchemaObject, key: string | undefined) {
  const field = key === undefined ? key : getOwn(properties, key);
  return typeof field === "object" ? field : undefined;
}

/**
 * Finds where the new version writes a value's schema. That definition is named as the place
 * only if the old version writes the schema there too.
 */
export function findWrittenPlace(
  pair: Pair,
  versions: Both<IndexedVersion>,
): Partial<Place> {
  const schema = pair.after.findLast((one) => versions.after.sites.has(one));
  const site = schema && versions.after.sites.get(schema);
  if (typeof schema !== "object" || !site) return {};
  const { name } = site.definition;
  const isShared = pair.before.some(
    (one) => versions.before.sites.get(one)?.definition.name === name,
  );
  return {
    at: schema.at,
    ...(isShared && { definition: name, pointer: site.pointer }),
  };
}

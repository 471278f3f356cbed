import { toSpellingKey } from "../../model/equality.js";
import type { Definition } from "../../model/model.js";
import { align, mapBoth, quote, type Both } from "./finding.js";
import type { IndexedVersion } from "./version.js";

/**
 * An export from Zod repeats a definition in place of each reference to it. Gives
 * a test of whether both versions repeat one at the same place in another
 * definition, where its changes are reported.
 */
export function createCopyTest(
  versions: Both<IndexedVersion>,
): (definitions: Both<Definition>) => boolean {
  const places = mapBoth(versions, ({ sites }) => {
    const bySpelling = new Map<string, string[]>();
    for (const [schema, { definition, pointer }] of sites) {
      if (schema === definition.schema) continue;
      const spelling = toSpellingKey(schema);
      const list = bySpelling.get(spelling) ?? [];
      list.push(quote(definition.name, pointer));
      bySpelling.set(spelling, list);
    }
    return bySpelling;
  });
  return ({ before, after }) =>
    align({
      before: places.before.get(toSpellingKey(before.schema)) ?? [],
      after: places.after.get(toSpellingKey(after.schema)) ?? [],
    }).kept.length > 0;
}

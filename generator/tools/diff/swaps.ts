import { append } from "../../model/collections.js";
import { extendPointer, splitPointer } from "../../model/json.js";
import { quote } from "./finding.js";
import { changesValues, LEVELS } from "./rules.js";
import type { Edit } from "./trace.js";
import { judge } from "./verdict.js";

/**
 * A reference that now leads elsewhere is one edit, however many differences it
 * brings. It takes the rule of the worst, and the place that holds them all.
 */
export function mergeSwaps(edits: Edit[]): Edit[] {
  const groups = new Map<Edit | string, Edit[]>();
  for (const edit of edits) {
    const { swappedAt, finding, place } = edit;
    const key =
      swappedAt !== undefined && changesValues(finding.rule)
        ? quote(place.definition, swappedAt, finding.guard?.kind ?? null)
        : edit;
    append(groups, key, edit);
  }
  return [...groups.values()].flatMap((group) => {
    const [worst, ...others] = group.toSorted((a, b) => rank(a) - rank(b));
    if (
      !worst ||
      others.length === 0 ||
      !group.some((edit) => edit.swapsDefinitions)
    )
      return group;
    const { finding, place, path } = worst;
    const pointer = commonPointer(group.map((edit) => edit.place.pointer));
    const sentences = [worst, ...others].map((edit) => {
      const below = splitPointer(edit.place.pointer.slice(pointer.length));
      const holder =
        edit.finding.key === undefined ? below : below.slice(0, -1);
      const lead = holder.length > 0 ? `In ${quote(holder.join("."))}: ` : "";
      return lead + edit.finding.message;
    });
    const message = [
      "Is now built on other definitions.",
      ...new Set(sentences),
    ].join(" ");
    return {
      ...worst,
      finding: { ...finding, message },
      place: { ...place, pointer },
      path: path.slice(
        0,
        path.length - (place.pointer.length - pointer.length),
      ),
    };
  });
}

function rank({ finding, place, root }: Edit): number {
  return LEVELS.indexOf(judge(finding, place, root.route).level);
}

function commonPointer(pointers: string[]): string {
  const [first = [], ...others] = pointers.map(splitPointer);
  const end = first.findIndex((key, index) =>
    others.some((keys) => keys[index] !== key),
  );
  return extendPointer("", ...(end < 0 ? first : first.slice(0, end)));
}

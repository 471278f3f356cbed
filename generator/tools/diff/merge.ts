import { append } from "../../model/collections.js";
import { extendPointer, splitPointer } from "../../model/json.js";
import { mergeChanges, type Change } from "./change.js";
import { quote } from "./compare/finding.js";
import { changesValues, LEVELS } from "./rules.js";
import type { Edit } from "./trace.js";
import { judge, stripNotes } from "./verdict.js";

// One edit by the author can show as many findings. These functions make it one change again.

/**
 * Merges all the differences that one changed `$ref` brings into one edit. It gets the rule
 * of the worst of them, and the innermost place that holds them all.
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
    const pointer = findCommonPointer(group.map((edit) => edit.place.pointer));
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

function findCommonPointer(pointers: string[]): string {
  const [first = [], ...others] = pointers.map(splitPointer);
  const end = first.findIndex((key, index) =>
    others.some((keys) => keys[index] !== key),
  );
  return extendPointer("", ...(end < 0 ? first : first.slice(0, end)));
}

/** If a definition was edited and also copied in place of a reference, the copy's changes are reported at the original. */
export function moveCopiesToOriginals(
  lists: (Edit & { change: Change })[][],
): Change[][] {
  const bySource = new Map<unknown, (Edit & { change: Change })[]>();
  for (const edit of lists.flat()) {
    if (edit.swappedAt === undefined)
      append(bySource, edit.finding.source, edit);
  }
  return lists.map((list) =>
    list.map(({ swappedAt, finding, change }) => {
      const original =
        swappedAt !== undefined &&
        bySource
          .get(finding.source)
          ?.find((other) => other.finding.message === finding.message);
      if (!original) return change;
      const { level, methods, breaks } = change;
      return { ...original.change, level, methods, breaks };
    }),
  );
}

/** Merges the reports of one change that several routes lead to. */
export function mergeRepeats(changes: Change[]): Map<string, Change> {
  const merged = new Map<string, Change>();
  for (const change of changes) {
    const { rule, definition, pointer, message } = change;
    const key = quote(rule, definition, pointer, stripNotes(message));
    const earlier = merged.get(key);
    merged.set(key, earlier ? mergeChanges(earlier, change) : change);
  }
  return merged;
}

export function mergeProseChanges(changes: Change[]): Change[] {
  const [first, ...others] = changes.filter(
    ({ rule }) => rule === "prose-changed",
  );
  if (!first || others.length === 0) return changes;
  const message = `The prose changed in ${others.length + 1} places, of which this is the first.`;
  return [
    ...changes.filter(({ rule }) => rule !== first.rule),
    { ...first, message, methods: [] },
  ];
}

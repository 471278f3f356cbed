import { append } from "../../model/collections.js";
import type { Module } from "../../model/model.js";
import { mergeChanges, type Change, type Diff } from "./change.js";
import { createComparison } from "./compare.js";
import { surveyNames, findUnusedRoots } from "./definitions.js";
import { mapBoth, quote, type Both } from "./finding.js";
import { surveyManifest } from "./manifest.js";
import { surveyAdditions, surveyMessages } from "./messages.js";
import { createProver } from "./proof.js";
import { LEVELS, RULES } from "./rules.js";
import type { Survey } from "./survey.js";
import { mergeSwaps } from "./swaps.js";
import { createTracer, type Edit } from "./trace.js";
import { withoutNotes } from "./verdict.js";
import { indexVersion, type Version } from "./version.js";

/** Compares two versions of a core, an extension or a document. */
export function diffModules(before: Version, after: Version): Diff {
  const versions = mapBoth({ before, after }, indexVersion);
  const modules = mapBoth(versions, ({ module }) => module);
  const prove = createProver(versions);
  const survey: Survey = { versions, modules, prove, changes: [], roots: [] };
  surveyMessages(survey);
  surveyAdditions(survey);
  surveyManifest(survey);

  const comparison = createComparison(
    mapBoth(versions, ({ lookup }) => lookup),
  );
  const trace = createTracer(versions, comparison);
  const routed = survey.roots.map((root) => trace([root]));
  const met = routed.flatMap((traced) => traced.met);
  const unrouted = trace(findUnusedRoots(survey, met));
  surveyNames(survey, [...met, ...unrouted.met], comparison.trial);

  const [onRoutes = [], elsewhere = []] = moveCopiesToOriginals(
    [routed, [unrouted]].map((list) =>
      list.flatMap(({ edits }) => prove(mergeSwaps(edits))),
    ),
  );
  const known = mergeRepeats([...survey.changes, ...onRoutes]);
  // An unused definition may hold a used one, whose route is known all the same.
  const all = new Map([...mergeRepeats(elsewhere), ...known]);
  const changes = mergeProseChanges([...all.values()]).sort(byImportance);
  const remedy =
    changes.some(({ level }) => level === "breaking") && suggestRemedy(modules);
  return { version: 1, changes, ...(remedy && { remedy }) };
}

/** If a definition was edited and also copied in place of a reference, the copy's changes are reported at the original. */
function moveCopiesToOriginals(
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

function mergeRepeats(changes: Change[]): Map<string, Change> {
  const merged = new Map<string, Change>();
  for (const change of changes) {
    const { rule, definition, pointer, message } = change;
    const key = quote(rule, definition, pointer, withoutNotes(message));
    const earlier = merged.get(key);
    merged.set(key, earlier ? mergeChanges(earlier, change) : change);
  }
  return merged;
}

function mergeProseChanges(changes: Change[]): Change[] {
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

function byImportance(one: Change, other: Change): number {
  const rules = Object.keys(RULES);
  return (
    LEVELS.indexOf(one.level) - LEVELS.indexOf(other.level) ||
    rules.indexOf(one.rule) - rules.indexOf(other.rule)
  );
}

function suggestRemedy({ before, after }: Both<Module>): string | undefined {
  if (
    ![before.kind, after.kind].includes("extension") ||
    before.id !== after.id
  )
    return undefined;
  const [, stem, number = "1"] =
    /^(.*?)(?:-v(\d+))?$/s.exec(after.id ?? "") ?? [];
  const example = stem
    ? quote(`${stem}-v${Number(number) + 1}`)
    : `one that ends in "-v2"`;
  return `An extension must not break its peers under the same identifier. Keep the old behaviour and offer the new one through a setting, or use a new identifier, such as ${example}.`;
}

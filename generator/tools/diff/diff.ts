import type { Module } from "../../model/model.js";
import type { Change, Diff } from "./change.js";
import { createComparison } from "./compare/compare.js";
import { findUnusedRoots, surveyNames } from "./definitions.js";
import { mapBoth, quote, type Both } from "./compare/finding.js";
import { surveyManifest } from "./manifest.js";
import {
  mergeProseChanges,
  mergeRepeats,
  mergeSwaps,
  moveCopiesToOriginals,
} from "./merge.js";
import { surveyAdditions, surveyMessages } from "./messages.js";
import { createProver } from "./proof.js";
import { LEVELS, RULES } from "./rules.js";
import type { Survey } from "./survey.js";
import { createTracer } from "./trace.js";
import { indexVersion, type Version } from "./version.js";

/**
 * Compares two versions of a core, an extension or a document. The survey compares
 * their methods and manifests, and lists the values that travel. `compare/` finds
 * how those values' schemas differ, the tracer finds where each difference was
 * edited, and the prover gives it a level and a witness.
 */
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
  // An unused definition may refer to a used one. A change in that is found twice, and the
  // report with the known route wins.
  const all = new Map([...mergeRepeats(elsewhere), ...known]);
  const changes = mergeProseChanges([...all.values()]).sort(compareImportance);
  const remedy =
    changes.some(({ level }) => level === "breaking") && suggestRemedy(modules);
  return { version: 1, changes, ...(remedy && { remedy }) };
}

function compareImportance(one: Change, other: Change): number {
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

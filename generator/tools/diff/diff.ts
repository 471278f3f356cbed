import type { Module } from "../../model/model.js";
import type { Change, Diff } from "./change.js";
import { createComparison } from "./compare/compare.js";
import { findUnusedRoots, surveyNames, surveyNewText } from "./definitions.js";
import { mapBoth, type Both } from "./compare/finding.js";
import { surveyManifest } from "./manifest.js";
import {
  mergeProseChanges,
  mergeRepeats,
  mergeSwaps,
  moveCopiesToOriginals,
} from "./merge.js";
import { surveyAdditions, surveyMessages } from "./messages.js";
import { createProver } from "./proof.js";
import { isRevisionRaised, suggestRemedy } from "./revisions.js";
import { LEVELS, RULES } from "./rules.js";
import type { Survey } from "./survey.js";
import { createTracer, type Root } from "./trace.js";
import { indexVersion, type Version } from "./version.js";

/**
 * Compares two versions of a core, an extension or a document. The survey compares
 * their methods and manifests, and lists the values that travel. `compare/` finds
 * how those values' schemas differ, the tracer finds where each difference was
 * edited, and the prover gives it a level and a witness.
 */
export function diffModules(
  before: Version,
  after: Version,
  onProgress?: (step: string) => void,
): Diff {
  const versions = mapBoth({ before, after }, indexVersion);
  const modules = mapBoth(versions, ({ module }) => module);
  const prove = createProver(versions);
  const isRenegotiated =
    modules.before.id !== modules.after.id || isRevisionRaised(versions);
  const survey: Survey = {
    versions,
    modules,
    isRenegotiated,
    prove,
    changes: [],
    roots: [],
  };
  surveyMessages(survey);
  surveyAdditions(survey);
  surveyManifest(survey);

  const comparison = createComparison(
    mapBoth(versions, ({ lookup }) => lookup),
  );
  const trace = createTracer(versions, comparison);
  const showStep = (verb: string, { place }: Root, index: number) =>
    onProgress?.(
      `${verb} ${place.definition ?? "the manifest"} (${index + 1} of ${survey.roots.length})`,
    );
  const routed = survey.roots.map((root, index) => {
    showStep("Comparing", root, index);
    return { root, ...trace([root]) };
  });
  onProgress?.("Comparing the other definitions");
  const met = routed.flatMap((traced) => traced.met);
  const unrouted = trace(findUnusedRoots(survey, met));
  surveyNames(survey, [...met, ...unrouted.met], comparison.trial);

  const proved = routed.flatMap(({ root, edits }, index) => {
    showStep("Finding witnesses for", root, index);
    return prove(mergeSwaps(edits));
  });
  onProgress?.("Finding witnesses for the other definitions");
  const [onRoutes = [], elsewhere = []] = moveCopiesToOriginals([
    proved,
    prove(mergeSwaps(unrouted.edits)),
  ]);
  surveyNewText(survey, [...onRoutes, ...elsewhere]);
  const known = mergeRepeats([...survey.changes, ...onRoutes]);
  // An unused definition may refer to a used one. A change in that is found twice, and the
  // report with the known route wins.
  const all = new Map([...mergeRepeats(elsewhere), ...known]);
  const changes = mergeProseChanges([...all.values()]).sort(compareImportance);
  const remedy =
    changes.some(({ level }) => level === "breaking") &&
    suggestRemedy(versions);
  const advice = changes.length > 0 && suggestSource(modules);
  return {
    version: 1,
    changes,
    ...(remedy && { remedy }),
    ...(advice && { advice }),
  };
}

function compareImportance(one: Change, other: Change): number {
  const rules = Object.keys(RULES);
  return (
    LEVELS.indexOf(one.level) - LEVELS.indexOf(other.level) ||
    rules.indexOf(one.rule) - rules.indexOf(other.rule)
  );
}

/** The specification's `schema.json` is exported from its `schema.ts`, and the export loses two things that a comparison needs. */
function suggestSource({ before, after }: Both<Module>): string | undefined {
  const isExport = ({ kind, at }: Module) =>
    kind === "core" && /(^|[\\/:])schema\.json$/.test(at.file);
  return [before, after].every(isExport)
    ? 'The specification\'s "schema.ts" files say more than these. They mark what is deprecated, and they keep base types, so a change to one is reported once. Compare those too.'
    : undefined;
}

import { findConstantField } from "../../model/facts.js";
import { findUsedDefinitions } from "../../model/lookup.js";
import type { Definition, Module } from "../../model/model.js";
import {
  listReferences,
  findSoleReference,
  type DefinitionId,
} from "../../model/schema.js";
import { UNKNOWN_ROUTE } from "./change.js";
import { createCopyTest } from "./copies.js";
import {
  align,
  mapBoth,
  quote,
  createStep,
  type Both,
  type Pair,
} from "./finding.js";
import type { Trial } from "./matching.js";
import { definitionPlace, report, type Survey } from "./survey.js";
import type { Root } from "./trace.js";
import type { IndexedVersion } from "./version.js";

/** The definitions that both versions have, and that no method led to in both. */
export function findUnusedRoots(
  survey: Survey,
  met: Both<Definition[]>[],
): Root[] {
  const { versions, modules } = survey;
  const compared = new Set(
    met.flatMap((both) =>
      align(both, ({ name }) => name).kept.map(({ after }) => after),
    ),
  );
  const isCopy = createCopyTest(versions);
  // A definition gets its constant `resultType` from being a method's result, and not from an edit.
  const results = mapBoth(modules, listResults);
  const isResultInOne = ({ before, after }: Both<Definition>) =>
    results.before.includes(before.id) !== results.after.includes(after.id);
  return align(
    mapBoth(modules, (module) => module.definitions),
    ({ name }) => name,
  )
    .kept.filter(
      ({ before, after }) =>
        !compared.has(after) &&
        [before.origin, after.origin].includes("declared") &&
        !isMessageList(before, versions.before) &&
        !isMessageList(after, versions.after) &&
        !isCopy({ before, after }),
    )
    .map((both) => ({
      pair: {
        ...createPair(both),
        ...(isResultInOne(both) && { skip: ["resultType"] }),
      },
      place: definitionPlace(survey, "after", both.after.id),
      route: UNKNOWN_ROUTE,
    }));
}

function createPair(definitions: Both<Definition>): Pair {
  return mapBoth(definitions, ({ id, at }) => [{ at, $ref: id }]);
}

function listMessages({ methods, inputRequests, notifications }: Module) {
  return [...methods, ...inputRequests, ...notifications];
}

function listResults(module: Module): DefinitionId[] {
  return [
    ...module.methods,
    ...module.inputRequests,
    ...module.extends,
  ].flatMap(({ results }) =>
    results.flatMap(({ definition, alternatives = [] }) => [
      definition,
      ...alternatives,
    ]),
  );
}

/** A list such as `ClientRequest` changes with the methods, which are reported themselves. */
function isMessageList(
  { schema }: Definition,
  { module, lookup }: IndexedVersion,
): boolean {
  if (typeof schema === "boolean") return false;
  const listed = [
    ...listMessages(module).map(({ definition }) => definition),
    ...listResults(module),
  ];
  const methods = listMessages(module).map(({ method }) => method);
  const members = (schema.anyOf ?? schema.oneOf ?? []).map(findSoleReference);
  return (
    methods.includes(findConstantField(schema, "method", lookup) ?? "") ||
    (members.every((id) => id !== undefined) &&
      members.some((id) => listed.includes(id)))
  );
}

/**
 * Reports the names that came and went. `met` says which definitions stood for
 * the same value. One that was only inlined or extracted is no change.
 */
export function surveyNames(
  survey: Survey,
  met: Both<Definition[]>[],
  trial: Trial,
): void {
  const { versions, modules } = survey;
  const only = (side: keyof typeof versions, other: keyof typeof versions) =>
    new Set(
      modules[side].definitions.filter(
        ({ name, origin }) =>
          origin === "declared" &&
          !versions[other].byName.has(name) &&
          !modules[other].coreCopies.includes(name),
      ),
    );
  const gone = only("before", "after");
  const fresh = only("after", "before");
  const rename = (before: Definition, after: Definition) => {
    gone.delete(before);
    fresh.delete(after);
    const message = `The definition ${quote(before.name)} is now named ${quote(after.name)}.`;
    const place = definitionPlace(survey, "after", after.id);
    report(survey, "definition-renamed", message, place, UNKNOWN_ROUTE);
  };
  for (const { before, after } of met) {
    const old = before.filter((definition) => gone.has(definition));
    const current = after.filter((definition) => fresh.has(definition));
    if (old.length !== current.length) continue;
    old.forEach((definition, index) =>
      rename(definition, current[index] ?? definition),
    );
  }

  const spare = (side: keyof typeof versions, definitions: Set<Definition>) => {
    const used = findUsedDefinitions(modules[side], versions[side].lookup);
    const referenced = new Set(
      modules[side].definitions.flatMap((one) =>
        listReferences(one.schema).filter((id) => id !== one.id),
      ),
    );
    return [...definitions].filter(
      ({ id }) => !used.has(id) && !referenced.has(id),
    );
  };
  const added = spare("after", fresh);
  for (const before of spare("before", gone)) {
    const twin = added.find(
      (after) =>
        fresh.has(after) &&
        trial(createStep([], [createPair({ before, after })])).distance === 0,
    );
    if (twin) {
      rename(before, twin);
    } else {
      const place = definitionPlace(survey, "before", before.id);
      report(
        survey,
        "definition-removed",
        "The definition was removed.",
        place,
        UNKNOWN_ROUTE,
      );
    }
  }
  for (const { id } of added.filter((definition) => fresh.has(definition))) {
    const place = definitionPlace(survey, "after", id);
    report(
      survey,
      "definition-added",
      "The definition was added.",
      place,
      UNKNOWN_ROUTE,
    );
  }
}

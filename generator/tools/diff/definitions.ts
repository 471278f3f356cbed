import { findConstantField, findConstants } from "../../model/facts.js";
import { findUsedDefinitions } from "../../model/lookup.js";
import type { Definition, Module } from "../../model/model.js";
import { collectFields } from "../../model/parts.js";
import {
  findSoleReference,
  listReferences,
  type DefinitionId,
} from "../../model/schema.js";
import { toClient, UNKNOWN_ROUTE, type Change } from "./change.js";
import {
  align,
  createStep,
  mapBoth,
  quote,
  type Both,
  type Pair,
} from "./compare/finding.js";
import type { Trial } from "./compare/matching.js";
import { listObligations, reportObligation } from "./compare/obligations.js";
import { locateDefinition, report, visitEdits, type Survey } from "./survey.js";
import type { Root } from "./trace.js";
import { toSpellingKey } from "../../model/equality.js";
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
  // Analysis adds a constant `resultType` to each method's result. A definition that is a
  // result in only one version differs in that, although nobody edited it.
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
        !repeatsCore(before, modules.before) &&
        !repeatsCore(after, modules.after) &&
        !isCopy({ before, after }),
    )
    .map((both) => ({
      pair: {
        ...createPair(both),
        ...(isResultInOne(both) && { skip: ["resultType"] }),
      },
      place: locateDefinition(survey, "after", both.after.id),
      route: UNKNOWN_ROUTE,
    }));
}

function createPair(definitions: Both<Definition>): Pair {
  return mapBoth(definitions, ({ id, at }) => [{ at, $ref: id }]);
}

/** Whether a definition describes a core object with the extension's fields in it. Only those fields are compared, where they are added. */
function repeatsCore({ id }: Definition, module: Module): boolean {
  const added = [
    ...module.fields,
    ...module.extends.map(({ params }) => params),
  ];
  return added.some((one) => one?.written === id);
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

/**
 * Whether a definition is a list of messages, such as `ClientRequest`. It changes whenever
 * the methods do, and those are already reported.
 */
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
 * Reports the definitions that were added, removed or renamed. `met` says which definitions
 * describe the same value in the two versions. Inlining or extracting a definition is no
 * change.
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
    const place = locateDefinition(survey, "after", after.id);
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

  surveyErrorDefinitions(survey, { before: gone, after: fresh });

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
      const place = locateDefinition(survey, "before", before.id);
      report(
        survey,
        "definition-removed",
        "The definition was removed.",
        place,
        UNKNOWN_ROUTE,
      );
    }
  }
  for (const definition of added.filter((one) => fresh.has(one))) {
    const code = findErrorCode(definition, versions.after);
    report(
      survey,
      "definition-added",
      code === undefined
        ? "The definition was added."
        : `The definition was added, for JSON-RPC's own error ${code}.`,
      locateDefinition(survey, "after", definition.id),
      UNKNOWN_ROUTE,
    );
  }
}

/** Every peer already has these, whether or not a schema gives them a definition. */
const JSON_RPC_CODES = [-32700, -32600, -32601, -32602, -32603];

/**
 * The core has no manifest to declare its errors in, and gives each a definition.
 * This reports those among the unmatched definitions, and takes them out of the sets.
 */
function surveyErrorDefinitions(
  survey: Survey,
  unmatched: Both<Set<Definition>>,
): void {
  const listErrors = (side: keyof Both<unknown>) =>
    [...unmatched[side]].flatMap((definition) => {
      const code = findErrorCode(definition, survey.versions[side]);
      return code === undefined || JSON_RPC_CODES.includes(code)
        ? []
        : { definition, code };
    });
  visitEdits(
    { before: listErrors("before"), after: listErrors("after") },
    ({ code }) => code,
    ({ definition, code }, edit, side) => {
      unmatched[side].delete(definition);
      report(
        survey,
        `error-${edit}`,
        `The error ${quote(definition.name)} (${code}) was ${edit}.`,
        locateDefinition(survey, side, definition.id),
        toClient(),
      );
    },
  );
}

/** The constant code of a definition that describes an error, or a whole response with one. */
function findErrorCode(
  { name, schema }: Definition,
  { lookup }: IndexedVersion,
): number | undefined {
  if (!name.endsWith("Error")) return undefined;
  const error = collectFields(schema, lookup).get("error")?.schemas ?? schema;
  const field = collectFields(error, lookup).get("code");
  const [code, other] = findConstants(field?.schemas ?? [], lookup) ?? [];
  return typeof code === "number" && other === undefined ? code : undefined;
}

/** Reports the MUST and SHOULD sentences of new definitions and fields, which no comparison of two schemas meets. */
export function surveyNewText(survey: Survey, reported: Change[]): void {
  const obligations = mapBoth(survey.versions, ({ sites }) =>
    [...sites].flatMap(([schema, site]) =>
      typeof schema === "boolean"
        ? []
        : listObligations(schema).map((one) => ({ ...one, site })),
    ),
  );
  const known = new Set(reported.map(({ message }) => message));
  for (const added of align(obligations, ({ key }) => key).added) {
    const { rule, message } = reportObligation(added, "added");
    if (known.has(message)) continue;
    const { definition, pointer } = added.site;
    const place = { definition: definition.name, pointer, at: added.source.at };
    report(survey, rule, message, place, UNKNOWN_ROUTE);
  }
}

/**
 * An export from Zod repeats a definition in place of each reference to it. This creates a
 * test of whether both versions have such a copy at the same place. Changes are then
 * reported at the copy, and not again at the unused original.
 */
function createCopyTest(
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

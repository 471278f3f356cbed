import { toTypeName } from "../../model/identifiers.js";
import type { AddedFields } from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import { readAddedFields } from "./added-fields.js";
import { expectObject } from "./envelope.js";
import {
  expectAmong,
  locateInManifest,
  readNamedDefinition,
  type Inference,
} from "./inference.js";
import { hasResultKinds, NEWER_CORE } from "./kinds.js";
import { readListedResults, type WrittenResults } from "./results.js";

type WrittenAddition = {
  written: WrittenResults;
  params: AddedFields | undefined;
  filter: DefinitionId | undefined;
};

/** What the manifest's `extends` adds to each core method. */
export function readAdditions(inference: Inference): WrittenAddition[] {
  const coreMethods = (inference.core?.methods ?? [])
    .filter(({ from }) => from.includes("client"))
    .map(({ method }) => method);
  const entries = Object.entries(inference.source.manifest.extends ?? {});
  return entries.flatMap(([method, { results = [], params, filter }]) => {
    const path = ["extends", method];
    const at = locateInManifest(inference, path);
    if (!hasResultKinds(inference.definitions)) {
      inference.report.error(
        at,
        '"extends" needs resultType and subscriptions, which cores before 2026-07-28 do not have.',
        NEWER_CORE,
      );
      return [];
    }
    if (
      !expectAmong(inference, method, coreMethods, "a method of the core", path)
    )
      return [];
    const schemas = readListedResults(inference, results, [...path, "results"]);
    return {
      written: {
        method,
        stem: toTypeName(method),
        toClient: true,
        schemas,
        at,
      },
      params: readParams(inference, method, params),
      filter: readFilter(inference, method, filter),
    };
  });
}

function readParams(
  inference: Inference,
  method: string,
  name: string | undefined,
): AddedFields | undefined {
  const path = ["extends", method, "params"];
  if (name !== undefined && method === "subscriptions/listen") {
    inference.report.error(
      locateInManifest(inference, path),
      '"subscriptions/listen" takes no more params.',
      'Add the fields to its "filter".',
    );
    return undefined;
  }
  const id = inference.core?.methods.find(
    (core) => core.method === method,
  )?.params;
  const base = id ? inference.definitions.lookup(id) : undefined;
  return readAddedFields(inference, name, base, path);
}

function readFilter(
  inference: Inference,
  method: string,
  name: string | undefined,
): DefinitionId | undefined {
  const path = ["extends", method, "filter"];
  const filter = readNamedDefinition(inference, name, path);
  if (!filter) return undefined;
  expectObject(inference, filter, "A filter");
  if (method !== "subscriptions/listen") {
    inference.report.error(
      locateInManifest(inference, path),
      `${JSON.stringify(method)} takes no filter.`,
      'Only "subscriptions/listen" does.',
    );
  }
  return filter.id;
}

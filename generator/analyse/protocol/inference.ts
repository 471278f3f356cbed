import type { Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { Source } from "../../load/source.js";
import { extendPointer } from "../../model/json.js";
import type { Definition, Module } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import { getInputDefinitions, type Definitions } from "../definitions.js";
import { findInlineParams } from "./params.js";

/** The keys that lead to a value in the manifest. */
export type ManifestPath = (string | number)[];

/** What inference works with, for one module. */
export type Inference = {
  source: Source;
  definitions: Definitions;
  /** Absent while the core itself is analysed. */
  core: Module | undefined;
  /** All the modules that this one builds on. */
  required: Module[];
  report: Report;
};

export function locateInManifest(
  { source }: Inference,
  path: ManifestPath,
): Position {
  return source.locate(extendPointer("", ...path));
}

/** Splits `tasks#Task`, or `mcp:tasks#/$defs/Task`, into the input and the definition. */
function splitName(name: string): [input?: string, definition?: string] {
  const [, input, definition] =
    /^(?:mcp:)?([^#]+)#(?:\/(?:\$defs|definitions)\/)?(.*)$/s.exec(name) ?? [];
  return input === undefined || definition === undefined
    ? []
    : [input, definition];
}

/** The module's definition of that name, or else the core's or a required input's. */
function findDefinition(
  { definitions }: Inference,
  name: string,
): Definition | undefined {
  const [input = "", inner = ""] = splitName(name);
  const ownName = name.replace(/^#\/(\$defs|definitions)\//, "");
  return (
    definitions.own.get(ownName) ??
    definitions.coreCopies.get(ownName) ??
    definitions.core.get(name) ??
    getInputDefinitions(definitions, input)?.get(inner) ??
    findInlineParams(definitions, ownName)
  );
}

/** The definition that the manifest names at a path. Reports one that does not exist. */
export function readNamedDefinition(
  inference: Inference,
  name: string | undefined,
  path: ManifestPath,
): Definition | undefined {
  if (name === undefined) return undefined;
  const definition = findDefinition(inference, name);
  if (definition) return definition;
  const { own, core, required } = inference.definitions;
  const [input] = splitName(name);
  const imported = [...required].flatMap(([prefix, definitions]) =>
    [...definitions.keys()].map((key) => `${prefix}#${key}`),
  );
  inference.report.error(
    locateInManifest(inference, path),
    `The schema has no definition ${JSON.stringify(name)}.`,
    input !== undefined && !getInputDefinitions(inference.definitions, input)
      ? `To name a definition of ${input}, list that input under "requires".`
      : (didYouMean(name, [...own.keys(), ...core.keys(), ...imported]) ??
          'Name one of the keys of its "$defs".'),
  );
  return undefined;
}

/** Reports a word of the manifest that is not among those it must be. */
export function expectAmong(
  inference: Inference,
  word: string,
  allowed: string[],
  what: string,
  path: ManifestPath,
): boolean {
  if (allowed.includes(word)) return true;
  inference.report.error(
    locateInManifest(inference, path),
    `${JSON.stringify(word)} is not ${what}.`,
    didYouMean(word, allowed) ??
      (allowed.length > 0
        ? `Use one of: ${allowed.join(", ")}.`
        : "There are none."),
  );
  return false;
}

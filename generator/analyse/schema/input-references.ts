import type { Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { Position } from "../../model/position.js";
import type { DefinitionId, Schema } from "../../model/schema.js";
import { collectFields } from "../../model/parts.js";
import { getInputDefinitions, type Definitions } from "../definitions.js";
import { hasResultKinds } from "../protocol/kinds.js";
import { toTypeName } from "../../model/identifiers.js";
import { REVISION_IN_PATH } from "./references.js";

/**
 * Follows a pointer into the core in use, or into a required input. Each
 * revision of the core nests its schemas differently, so a pointer may name
 * only a definition and its fields.
 */
export function referToInput(
  { input, keys }: { input: string; keys: string[] },
  at: Position,
  definitions: Definitions,
  report: Report,
): DefinitionId | undefined {
  const known = getInputDefinitions(definitions, input);
  if (!known) {
    report.error(
      at,
      `The reference leads into "${input}", which this input does not require.`,
      didYouMean(input, ["core", ...definitions.required.keys()]) ??
        'List that input under "requires" in the manifest.',
    );
    return undefined;
  }
  const isCore = input === "core";
  const [holder, name = "", ...steps] = keys;
  if (holder !== "$defs" && holder !== "definitions") {
    report.error(
      at,
      `A reference to ${isCore ? "the core" : input} must name a definition.`,
      `Write it as "mcp:${input}#/$defs/Name".`,
    );
    return undefined;
  }
  const definition = known.get(name);
  if (!definition) {
    const age =
      !isCore || hasResultKinds(definitions)
        ? undefined
        : "This core is older than 2026-07-28 and has no resultType. Generate the extension with a newer one.";
    report.error(
      at,
      `${isCore ? "The core in use" : `The required input ${input}`} has no definition ${JSON.stringify(name)}.`,
      didYouMean(name, known.keys()) ?? age,
    );
    return undefined;
  }
  if (steps.length === 0) return definition.id;

  let schemas: Schema[] | undefined = [definition.schema];
  let hoistedName = toTypeName(input) + name;
  for (let index = 0; schemas && index < steps.length; index += 2) {
    const [keyword, property = ""] = steps.slice(index);
    schemas =
      keyword === "properties"
        ? collectFields(schemas, definitions.lookup).get(property)?.schemas
        : undefined;
    hoistedName += toTypeName(property);
  }
  if (!schemas?.length) {
    report.error(
      at,
      `${isCore ? "The core" : input}'s ${name} has no property at ${steps.join("/")}.`,
      "Refer to a whole definition, or to one of its properties.",
    );
    return undefined;
  }
  const earlier = definitions.own.get(hoistedName);
  if (earlier?.origin === "inferred") return earlier.id;
  return definitions.add([hoistedName], {
    origin: "inferred",
    schema: { at, allOf: schemas },
    at,
  }).id;
}

/** The first revision with result kinds, which is the built-in one. */
const CURRENT = "2026-07-28";

/**
 * Warns if a URL names another revision of the core than the one in use. Any
 * URL of the core is resolved against the core in use.
 */
export function checkRevision(
  named: string,
  at: Position,
  definitions: Definitions,
  report: Report,
): void {
  const file = definitions.core.get("Result")?.at.file ?? "";
  const inUse =
    REVISION_IN_PATH.exec(file)?.[1] ??
    (hasResultKinds(definitions) ? CURRENT : undefined);
  if (inUse === undefined ? named < CURRENT : named === inUse) return;
  report.warn(
    at,
    `The reference names revision ${named} of the core, but is read from the core in use, which is ${inUse ?? `older than ${CURRENT}`}.`,
    `Give the schema of ${named} with --core, or write "mcp:core#/$defs/Name" for whichever core is in use.`,
  );
}

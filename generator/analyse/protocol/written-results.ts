import { getOwn } from "../../model/json.js";
import type { Notification } from "../../model/model.js";
import type { Position } from "../../model/position.js";
import type { Schema } from "../../model/schema.js";
import { collectFields } from "../../model/parts.js";
import {
  readNamedDefinition,
  type ManifestPath,
  type Inference,
} from "./inference.js";

/** The results of one method as they are written, before they are grouped by kind. */
export type WrittenResults = {
  method: string;
  /** The start of the name of each definition that the results need. */
  stem: string;
  /** Whether they answer a client's request. Only those have kinds. */
  toClient: boolean;
  schemas: Schema[];
  at: Position;
};

export function readWrittenResults(
  inference: Inference,
  request: Notification,
  stem: string,
): WrittenResults {
  const { method, from, at } = request;
  const names = getOwn(inference.source.manifest.methods, method)?.results;
  const schemas = names
    ? readListedResults(inference, names, ["methods", method, "results"])
    : inferResults(inference, request, stem);
  return { method, stem, toClient: from.includes("client"), schemas, at };
}

/** A reference to each definition that the manifest lists at a path. */
export function readListedResults(
  inference: Inference,
  names: string[],
  path: ManifestPath,
): Schema[] {
  return names.flatMap((name, index) => {
    const definition = readNamedDefinition(inference, name, [...path, index]);
    return definition ? { at: definition.at, $ref: definition.id } : [];
  });
}

/** The results of `XRequest` come from `XResultResponse`, else from `XResult`. */
function inferResults(
  { definitions, core, report }: Inference,
  { method, at }: Notification,
  stem: string,
): Schema[] {
  const response = definitions.findDeclared(`${stem}ResultResponse`);
  const fields = collectFields(response?.schema ?? true, definitions.lookup);
  const inResponse = fields.get("result")?.schemas.at(-1);
  if (inResponse !== undefined) return [inResponse];

  const name = `${stem}Result`;
  const result =
    definitions.findDeclared(name) ??
    (core ? undefined : definitions.findDeclared("EmptyResult"));
  if (result) return [{ at, $ref: result.id }];

  const other = ["Response", "Output", "Reply"]
    .map((ending) => stem + ending)
    .find((candidate) => definitions.findDeclared(candidate));
  report.warn(
    at,
    `${JSON.stringify(method)} has no result definition, so its result is empty.`,
    other
      ? `If ${JSON.stringify(other)} is its result, rename that to ${JSON.stringify(name)}, or list it under "results" in the manifest.`
      : `Define ${JSON.stringify(name)}, or list its "results" in the manifest.`,
  );
  return [];
}

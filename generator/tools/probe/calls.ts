import { createReport } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import {
  isJsonObject,
  toObject,
  getOwn,
  splitPointer,
  type JsonObject,
} from "../../model/json.js";
import { listModules } from "../../model/lookup.js";
import type {
  AddedFields,
  Addition,
  Method,
  Module,
} from "../../model/model.js";
import { collectFields } from "../../model/parts.js";
import type { Case } from "../../values/cases/case-list.js";
import { LISTEN } from "../exchanges.js";
import { findMismatch, type Spec } from "./check.js";
import { addEnvelope } from "./peer.js";

/** A method that the probe may call in earnest. Without `params`, it makes some up. */
export type Call = { method: string; params?: JsonObject };

/** What says which params are valid. */
type ParamsRule = Pick<Method, "params" | "paramsHaveMeta">;

/** A method that takes more than this many invalid params gets the outermost ones. */
const MAX_INVALID = 32;

export function isClientRequest({ from }: Method): boolean {
  return from.includes("client");
}

/** What an extension adds to a core method. */
export function findAddition(
  { method }: Method,
  extension: Module,
): Addition | undefined {
  return extension.extends.find((addition) => addition.method === method);
}

/** The added fields of an object, or undefined if it has none of them. */
export function pickAdded(
  {
    names,
    annotations,
  }: Pick<AddedFields, "names"> & { annotations?: string[] },
  object: JsonObject,
): JsonObject | undefined {
  const entries = Object.entries(object).filter(([name]) =>
    names.includes(name),
  );
  const keys =
    annotations &&
    pickAdded({ names: annotations }, toObject(object["annotations"]));
  if (keys) entries.push(["annotations", keys]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The fields that the extensions add to a method's params. */
function listAddedParams({ model }: Spec, method: Method): AddedFields[] {
  return model.modules.flatMap(
    (module) => findAddition(method, module)?.params ?? [],
  );
}

/** Refuses calls that cannot be made, before anything is sent. */
export function checkCalls(spec: Spec, calls: Call[]): void {
  const report = createReport();
  const methods = listModules(spec.model)
    .flatMap((module) => module.methods)
    .filter(isClientRequest);
  for (const call of calls) {
    const method = methods.find(({ method }) => method === call.method);
    const wrong =
      method &&
      call.params &&
      (findParamsMismatch(spec, method, call.params) ??
        findAddedMismatch(spec, method, call.params));
    if (!method) {
      const names = methods.map(({ method }) => method);
      report.error(
        undefined,
        `No input has a method "${call.method}" that a client can call.`,
        didYouMean(call.method, names),
      );
    } else if (call.method === LISTEN && !call.params) {
      report.error(
        undefined,
        `${LISTEN} stays open, and a probe sends it for each filter by itself.`,
        `To choose the filter, write --call '${LISTEN}={"notifications":{…}}'.`,
      );
    } else if (wrong) {
      report.error(
        undefined,
        `The params given for ${call.method} are not valid: ${wrong}.`,
      );
    }
  }
  report.stopOnErrors();
}

function findAddedMismatch(spec: Spec, method: Method, params: JsonObject) {
  return listAddedParams(spec, method)
    .map((added) =>
      findMismatch(spec, added.definition, pickAdded(added, params) ?? {}),
    )
    .find(Boolean);
}

function findParamsMismatch(
  spec: Spec,
  { params: id, paramsHaveMeta }: ParamsRule,
  params: JsonObject,
) {
  if (!id) return undefined;
  const { _meta, ...bare } = addEnvelope(params, spec.declared);
  return findMismatch(
    spec,
    id,
    paramsHaveMeta && _meta ? { ...bare, _meta } : bare,
  );
}

/** The smallest valid params. A required one takes its value from an earlier result that has a field of its name. */
export function makeUpParams(
  spec: Spec,
  method: Method,
  earlier: JsonObject,
): JsonObject | undefined {
  if (!method.params) return {};
  const { lookup, sampler } = spec;
  const minimal = sampler.minimal(method.params);
  if (!isJsonObject(minimal)) return undefined;
  const known = [
    ...collectFields(lookup(method.params).schema, lookup),
  ].flatMap(([key, { required }]) => {
    const value =
      required && key !== "_meta" ? getOwn(earlier, key) : undefined;
    return value === undefined ? [] : [[key, value] as const];
  });
  const informed = { ...minimal, ...Object.fromEntries(known) };
  const added = listAddedParams(spec, method).flatMap(({ definition }) =>
    Object.entries(toObject(sampler.minimal(definition))),
  );
  return {
    ...(findParamsMismatch(spec, method, informed) ? minimal : informed),
    ...Object.fromEntries(added),
  };
}

/** `issue` ends the words "Params that". */
export type InvalidParams = { value: JsonObject; issue: string };

/**
 * A server that fails to check params acts on them. So a method that may not be
 * called gets only empty ones, which name nothing, and only if they are invalid.
 */
export function makeEmptyParams(spec: Spec, method: Method): InvalidParams[] {
  const isInvalid = findParamsMismatch(spec, method, {}) !== undefined;
  return isInvalid ? [{ value: {}, issue: "are empty" }] : [];
}

/** Invalid variations on a valid call, the grossest first. */
export function makeInvalidParams(
  spec: Spec,
  method: ParamsRule,
  valid: JsonObject,
): InvalidParams[] {
  const subtlety = ({ rule }: Case) =>
    ["required", "type"].indexOf(rule ?? "") >>> 0;
  const depth = ({ pointer }: Case) =>
    Math.max(splitPointer(pointer).length, 1);
  return (method.params ? spec.sampler.cases(method.params).cases : [])
    .toSorted((a, b) => depth(a) - depth(b) || subtlety(a) - subtlety(b))
    .flatMap(({ valid: isValid, value, rule = "", pointer }) => {
      const [key] = splitPointer(pointer);
      if (isValid || !isJsonObject(value) || key === "_meta") return [];
      // Beside a made-up id, any params might get -32602 for that id alone.
      const others = Object.entries(valid).filter(([name]) => name !== key);
      const informed = { ...value, ...Object.fromEntries(others) };
      return {
        value: findParamsMismatch(spec, method, informed) ? informed : value,
        issue: `break "${rule}"${pointer && ` at ${pointer}`}`,
      };
    })
    .slice(0, MAX_INVALID);
}

/** Variations on a valid call of a core method, in which only the added fields are invalid. */
export function makeInvalidAddedParams(
  spec: Spec,
  added: Pick<AddedFields, "definition" | "names">,
  valid: JsonObject,
): InvalidParams[] {
  const others = Object.entries(valid).filter(
    ([name]) => !added.names.includes(name),
  );
  const checked = { params: added.definition, paramsHaveMeta: false };
  return (
    makeInvalidParams(spec, checked, pickAdded(added, valid) ?? {})
      .map(({ value, issue }) => ({
        value: pickAdded(added, value) ?? {},
        issue,
      }))
      // A field that the definition does not name is the core's to judge.
      .filter(({ value }) => findMismatch(spec, added.definition, value))
      .map(({ value, issue }) => ({
        value: { ...Object.fromEntries(others), ...value },
        issue,
      }))
  );
}

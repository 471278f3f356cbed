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

/** The part of a method that decides which params are valid. */
type ParamsRule = Pick<Method, "params" | "paramsHaveMeta">;

/** The most invalid calls that one method gets. Those that are wrong nearest the top level are chosen. */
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

/** `issue` completes a sentence that starts with "Params that", such as `are empty`. */
export type InvalidParams = { value: JsonObject; issue: string };

/**
 * A server that does not check its params would act on invalid ones. So a method that the user
 * has not allowed gets only empty params, which name nothing to act on, and only if those are invalid.
 */
export function makeEmptyParams(spec: Spec, method: Method): InvalidParams[] {
  const isInvalid = findParamsMismatch(spec, method, {}) !== undefined;
  return isInvalid ? [{ value: {}, issue: "are empty" }] : [];
}

/** Invalid variations on a valid call. Missing fields and wrong types come before subtler issues. */
export function makeInvalidParams(
  spec: Spec,
  method: ParamsRule,
  valid: JsonObject,
): InvalidParams[] {
  const rankRule = ({ rule }: Case) =>
    ["required", "type"].indexOf(rule ?? "") >>> 0;
  const measureDepth = ({ pointer }: Case) =>
    Math.max(splitPointer(pointer).length, 1);
  return (method.params ? spec.sampler.cases(method.params).cases : [])
    .toSorted(
      (a, b) => measureDepth(a) - measureDepth(b) || rankRule(a) - rankRule(b),
    )
    .flatMap(({ valid: isValid, value, rule = "", pointer }) => {
      const [key] = splitPointer(pointer);
      if (isValid || !isJsonObject(value) || key === "_meta") return [];
      // Keep the valid call's other fields. With a made-up id, the server might answer -32602 for that id and never check the rest.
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
      // Keep only the cases that are still invalid once the fields that the extension does not add are removed.
      .filter(({ value }) => findMismatch(spec, added.definition, value))
      .map(({ value, issue }) => ({
        value: { ...Object.fromEntries(others), ...value },
        issue,
      }))
  );
}

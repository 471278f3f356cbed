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
import { mismatch, type Contract } from "./check.js";
import { withEnvelope } from "./peer.js";
import { LISTEN } from "./transport.js";

/** A method that the probe may call in earnest. Without `params`, it makes some up. */
export type Call = { method: string; params?: JsonObject };

/** What says which params are valid. */
type ParamsOf = Pick<Method, "params" | "paramsHaveMeta">;

/** A method that takes more than this many invalid params gets the outermost ones. */
const MAX_INVALID = 32;

export function isClientRequest({ from }: Method): boolean {
  return from.includes("client");
}

/** What an extension adds to a core method. */
export function additionTo(
  { method }: Method,
  extension: Module,
): Addition | undefined {
  return extension.extends.find((addition) => addition.method === method);
}

/** The added fields of an object, or undefined if it has none of them. */
export function addedValues(
  { names }: Pick<AddedFields, "names">,
  object: JsonObject,
): JsonObject | undefined {
  const entries = Object.entries(object).filter(([name]) =>
    names.includes(name),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The fields that the extensions add to a method's params. */
function addedParams({ model }: Contract, method: Method): AddedFields[] {
  return model.modules.flatMap(
    (module) => additionTo(method, module)?.params ?? [],
  );
}

/** Refuses calls that cannot be made, before anything is sent. */
export function checkCalls(contract: Contract, calls: Call[]): void {
  const report = createReport();
  const methods = listModules(contract.model)
    .flatMap((module) => module.methods)
    .filter(isClientRequest);
  for (const call of calls) {
    const method = methods.find(({ method }) => method === call.method);
    const wrong =
      method &&
      call.params &&
      (paramsMismatch(contract, method, call.params) ??
        addedMismatch(contract, method, call.params));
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

function addedMismatch(contract: Contract, method: Method, params: JsonObject) {
  return addedParams(contract, method)
    .map((added) =>
      mismatch(contract, added.definition, addedValues(added, params) ?? {}),
    )
    .find(Boolean);
}

function paramsMismatch(
  contract: Contract,
  { params: id, paramsHaveMeta }: ParamsOf,
  params: JsonObject,
) {
  if (!id) return undefined;
  const { _meta, ...bare } = withEnvelope(params, contract.declared);
  return mismatch(
    contract,
    id,
    paramsHaveMeta && _meta ? { ...bare, _meta } : bare,
  );
}

/** The smallest valid params. A required one takes its value from an earlier result that has a field of its name. */
export function madeUpParams(
  contract: Contract,
  method: Method,
  earlier: JsonObject,
): JsonObject | undefined {
  if (!method.params) return {};
  const { lookup, sampler } = contract;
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
  const added = addedParams(contract, method).flatMap(({ definition }) =>
    Object.entries(toObject(sampler.minimal(definition))),
  );
  return {
    ...(paramsMismatch(contract, method, informed) ? minimal : informed),
    ...Object.fromEntries(added),
  };
}

/** `flaw` ends the words "Params that". */
export type InvalidParams = { value: JsonObject; flaw: string };

/**
 * A server that fails to check params acts on them. So a method that may not be
 * called gets only empty ones, which name nothing, and only if they are invalid.
 */
export function emptyParams(
  contract: Contract,
  method: Method,
): InvalidParams[] {
  const isInvalid = paramsMismatch(contract, method, {}) !== undefined;
  return isInvalid ? [{ value: {}, flaw: "are empty" }] : [];
}

/** Invalid variations on a valid call, the grossest first. */
export function invalidParams(
  contract: Contract,
  method: ParamsOf,
  valid: JsonObject,
): InvalidParams[] {
  const subtlety = ({ rule }: Case) =>
    ["required", "type"].indexOf(rule ?? "") >>> 0;
  const depth = ({ pointer }: Case) =>
    Math.max(splitPointer(pointer).length, 1);
  return (method.params ? contract.sampler.cases(method.params).cases : [])
    .toSorted((a, b) => depth(a) - depth(b) || subtlety(a) - subtlety(b))
    .flatMap(({ valid: isValid, value, rule = "", pointer }) => {
      const [key] = splitPointer(pointer);
      if (isValid || !isJsonObject(value) || key === "_meta") return [];
      // Beside a made-up id, any params might get -32602 for that id alone.
      const others = Object.entries(valid).filter(([name]) => name !== key);
      const informed = { ...value, ...Object.fromEntries(others) };
      return {
        value: paramsMismatch(contract, method, informed) ? informed : value,
        flaw: `break "${rule}"${pointer && ` at ${pointer}`}`,
      };
    })
    .slice(0, MAX_INVALID);
}

/** Variations on a valid call of a core method, in which only the added fields are invalid. */
export function invalidAddedParams(
  contract: Contract,
  added: Pick<AddedFields, "definition" | "names">,
  valid: JsonObject,
): InvalidParams[] {
  const others = Object.entries(valid).filter(
    ([name]) => !added.names.includes(name),
  );
  const checked = { params: added.definition, paramsHaveMeta: false };
  return (
    invalidParams(contract, checked, addedValues(added, valid) ?? {})
      .map(({ value, flaw }) => ({
        value: addedValues(added, value) ?? {},
        flaw,
      }))
      // A field that the definition does not name is the core's to judge.
      .filter(({ value }) => mismatch(contract, added.definition, value))
      .map(({ value, flaw }) => ({
        value: { ...Object.fromEntries(others), ...value },
        flaw,
      }))
  );
}

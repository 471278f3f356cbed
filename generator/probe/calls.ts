import { createReport } from "../diagnostics/report.js";
import { didYouMean } from "../diagnostics/suggest.js";
import {
  isJsonObject,
  own,
  pointerKeys,
  type JsonObject,
} from "../model/json.js";
import { allModules } from "../model/lookup.js";
import type { Method } from "../model/model.js";
import { fieldNames, fieldsOf } from "../model/shape.js";
import type { Case } from "../vectors/case-book.js";
import { mismatch, type Contract } from "./check.js";
import { withEnvelope } from "./peer.js";

/** A method that the probe may call in earnest. Without `params`, it makes some up. */
export type Call = { method: string; params?: JsonObject };

/** A method that takes more than this many invalid params gets the outermost ones. */
const MAX_INVALID = 32;

export function isClientRequest({ from }: Method): boolean {
  return from.includes("client");
}

/** Refuses calls that cannot be made, before anything is sent. */
export function checkCalls(contract: Contract, calls: Call[]): void {
  const report = createReport();
  const methods = allModules(contract.model)
    .flatMap((module) => module.methods)
    .filter(isClientRequest);
  for (const call of calls) {
    const method = methods.find(({ method }) => method === call.method);
    const wrong =
      method && call.params && paramsMismatch(contract, method, call.params);
    if (!method) {
      const names = methods.map(({ method }) => method);
      report.error(
        undefined,
        `No input has a method "${call.method}" that a client can call.`,
        didYouMean(call.method, names),
      );
    } else if (call.method === "subscriptions/listen") {
      report.error(
        undefined,
        "A probe cannot call subscriptions/listen, which stays open.",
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

function paramsMismatch(
  contract: Contract,
  { params: id }: Method,
  params: JsonObject,
) {
  if (!id) return undefined;
  const { lookup, declared } = contract;
  const { _meta, ...bare } = withEnvelope(params, declared);
  const hasMeta = fieldNames(lookup(id).schema, lookup).has("_meta");
  return mismatch(contract, id, hasMeta && _meta ? { ...bare, _meta } : bare);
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
  const known = [...fieldsOf(lookup(method.params).schema, lookup)].flatMap(
    ([key, { required }]) => {
      const value = required && key !== "_meta" ? own(earlier, key) : undefined;
      return value === undefined ? [] : [[key, value] as const];
    },
  );
  const informed = { ...minimal, ...Object.fromEntries(known) };
  return paramsMismatch(contract, method, informed) ? minimal : informed;
}

export type InvalidParams = Omit<Case, "value"> & { value: JsonObject };

/**
 * Invalid params, the grossest first. A server that fails to check them acts on them,
 * so a method without a valid call gets only the one that it can make least of.
 */
export function invalidParams(
  contract: Contract,
  method: Method,
  valid: JsonObject | undefined,
): InvalidParams[] {
  const subtlety = ({ rule }: Case) =>
    ["required", "type"].indexOf(rule ?? "") >>> 0;
  const depth = ({ pointer }: Case) => Math.max(pointerKeys(pointer).length, 1);
  return (method.params ? contract.sampler.cases(method.params).cases : [])
    .filter(
      (entry): entry is InvalidParams =>
        !entry.valid && isJsonObject(entry.value),
    )
    .filter(({ pointer }) => pointerKeys(pointer)[0] !== "_meta")
    .sort((a, b) => depth(a) - depth(b) || subtlety(a) - subtlety(b))
    .slice(0, valid ? MAX_INVALID : 1)
    .map((entry) => {
      // Beside a made-up id, any params might get -32602 for that id alone.
      const [key] = pointerKeys(entry.pointer);
      const others = Object.entries(valid ?? {}).filter(
        ([name]) => name !== key,
      );
      const value = { ...entry.value, ...Object.fromEntries(others) };
      return paramsMismatch(contract, method, value)
        ? { ...entry, value }
        : entry;
    });
}

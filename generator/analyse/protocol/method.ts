import { getOwn } from "../../model/json.js";
import type { Lookup } from "../../model/lookup.js";
import type {
  Method,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import {
  collectFieldNames,
  collectFields,
  hasField,
} from "../../model/parts.js";
import type { DefinitionId } from "../../model/schema.js";
import { expectAmong, type Inference, type ManifestPath } from "./inference.js";

/** The parts of a module that a method's entry can name. */
type Nameable = Pick<Module, "notifications" | "settings">;

/** Makes a method from a message, by adding its results and the rest of its manifest entry. */
export function describeMethod(
  inference: Inference,
  message: Notification,
  results: Result[],
  named: Nameable,
): Method {
  const { manifest } = inference.source;
  const entry = getOwn(manifest.methods, message.method) ?? {};
  const {
    cacheable,
    clientMustDeclare,
    when,
    streams = [],
    nameHeader,
  } = entry;
  const method = {
    ...message,
    results,
    cacheable:
      cacheable ?? requiresHints(results, inference.definitions.lookup),
    paged: isPaged(message, results, inference.definitions.lookup),
    clientMustDeclare:
      inference.core !== undefined &&
      (clientMustDeclare ?? manifest.clientMustDeclare ?? true),
    ...(when !== undefined && { when }),
    streams,
    ...(nameHeader !== undefined && { nameHeader }),
  };
  checkNames(inference, method, named);
  if (inference.core && results.some(({ kind }) => kind === "input_required")) {
    inference.report.warn(
      message.at,
      `${JSON.stringify(message.method)} returns "input_required", which only tools/call, prompts/get and resources/read may.`,
      "The plugin cannot be mounted like this. Take the input as a param, or ask for it with a result kind of the extension's own.",
    );
  }
  return method;
}

function isPaged(
  { params }: Notification,
  results: Result[],
  lookup: Lookup,
): boolean {
  const has = (id: DefinitionId, name: string) =>
    hasField(lookup(id).schema, name, lookup);
  return (
    params !== undefined &&
    has(params, "cursor") &&
    results.some(({ definition }) => has(definition, "nextCursor"))
  );
}

function requiresHints(results: Result[], lookup: Lookup): boolean {
  const complete = results.find(({ kind }) => kind === "complete");
  if (!complete) return false;
  return (complete.alternatives ?? [complete.definition]).some((id) => {
    const fields = collectFields(lookup(id).schema, lookup);
    return ["ttlMs", "cacheScope"].every((hint) => fields.get(hint)?.required);
  });
}

function checkNames(
  inference: Inference,
  { method, params, when, nameHeader, streams }: Method,
  { notifications, settings }: Nameable,
): void {
  const { lookup } = inference.definitions;
  const listFieldNames = (id: DefinitionId | undefined) =>
    id ? [...collectFieldNames(lookup(id).schema, lookup)] : [];
  const check = (
    keys: ManifestPath,
    word: string,
    what: string,
    allowed: string[],
  ) =>
    expectAmong(inference, word, allowed, what, ["methods", method, ...keys]);

  if (when !== undefined) {
    const allowed = listFieldNames(settings.server);
    check(["when"], when, "one of the server's settings", allowed);
  }
  if (nameHeader !== undefined) {
    const allowed = listFieldNames(params);
    check(["nameHeader"], nameHeader, "one of the method's params", allowed);
  }
  const sendable = [
    ...notifications,
    ...(inference.core?.notifications ?? []),
  ].map((notification) => notification.method);
  for (const [index, name] of streams.entries()) {
    check(["streams", index], name, "a known notification", sendable);
  }
}

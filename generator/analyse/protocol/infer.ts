import { CORE_KINDS } from "../../model/clashes.js";
import { getOwn } from "../../model/json.js";
import { filterBySender, isWireMessage } from "../../model/lookup.js";
import type {
  Method,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import { collectFieldNames } from "../../model/parts.js";
import { findSoleReference } from "../../model/schema.js";
import { readPlacedFields } from "./added-fields.js";
import { readAdditions } from "./additions.js";
import { readDeclarations } from "./declarations.js";
import { openMessageMeta } from "./envelope.js";
import { findMessages, readDirections } from "./find-messages.js";
import type { Inference } from "./inference.js";
import {
  isOwnInputRequest,
  mergeInputRequests,
  warnOfServerRequests,
} from "./input-requests.js";
import { findDataUses } from "./kinds.js";
import { checkShortNames, describeMessage } from "./message.js";
import { describeMethod } from "./method.js";
import { readWrittenResults, resolveResults } from "./results.js";

export type Protocol = Pick<
  Module,
  | "methods"
  | "notifications"
  | "subscribable"
  | "inputRequests"
  | "errors"
  | "settings"
  | "settingsDeclareRevision"
  | "capabilities"
  | "extends"
  | "fields"
  | "meta"
>;

/** Reads what a module adds to the protocol, from the names and constants in its schema and from its manifest. */
export function inferProtocol(given: Inference): Protocol {
  const inference = { ...given, source: mergeInputRequests(given) };
  const { lookup } = inference.definitions;
  const directions = readDirections(inference.definitions);
  const declarations = readDeclarations(inference);
  const { settings, errors, meta } = declarations;
  const described = findMessages(inference)
    .filter(
      (found) =>
        !directions.isInputRequest(found.method) ||
        isOwnInputRequest(inference, found),
    )
    .map((found) => describeMessage(inference, directions, found));
  const notifications = described
    .filter(({ kind }) => kind === "notification")
    .map(({ message }) => message);
  const requests = described
    .filter(({ kind }) => kind === "request")
    .map(({ message, stem }) => ({
      message,
      written: readWrittenResults(inference, message, stem),
    }));
  const additions = readAdditions(inference);
  const fields = readPlacedFields(inference);

  const data = findDataUses(inference.definitions, [
    ...described.map(({ message }) => message.params),
    ...Object.values(settings),
    ...errors.map((error) => error.data),
    ...meta.map(({ definition }) => definition),
    ...additions.map(({ filter }) => filter),
    ...[...additions.map(({ params }) => params), ...fields].map(
      (added) => added?.definition,
    ),
    ...requests
      .filter(({ written }) => !written.toClient)
      .flatMap(({ written }) => written.schemas.map(findSoleReference)),
  ]);
  const allRequests = requests.map(({ message, written }) => {
    const results = resolveResults(inference, written, data).map((result) =>
      addOwner(result, inference.required),
    );
    return describeMethod(inference, message, results, {
      notifications,
      settings,
    });
  });
  const travelsInResult = ({ method }: Method) =>
    inference.core
      ? getOwn(inference.source.manifest.inputRequests, method) !== undefined
      : directions.isInputRequest(method);
  const methods = allRequests.filter((method) => !travelsInResult(method));
  warnOfServerRequests(inference, methods);
  const extended = additions.map(({ written, params, filter }) => ({
    method: written.method,
    results:
      written.schemas.length > 0
        ? resolveResults(inference, written, data)
        : [],
    ...(params && { params }),
    ...(filter && { filter }),
    filterFields: filter
      ? [...collectFieldNames(lookup(filter).schema, lookup)]
      : [],
    at: written.at,
  }));
  if (inference.core) {
    const sent = [...methods, ...notifications].filter(isWireMessage);
    openMessageMeta(inference.definitions, [
      ...sent,
      ...extended.map(({ results }) => ({ results })),
    ]);
  }
  checkShortNames(inference, methods, "methods");
  checkShortNames(inference, notifications, "notifications");

  return {
    methods,
    notifications,
    subscribable: extended.some(({ filter }) => filter)
      ? listSubscribable(notifications, methods)
      : [],
    inputRequests: allRequests.filter(travelsInResult),
    extends: extended,
    fields,
    ...declarations,
  };
}

/** A method may answer with a kind that belongs to an extension that it requires, such as a task. */
function addOwner(result: Result, required: Module[]): Result {
  const { kind } = result;
  if (kind === undefined || CORE_KINDS.includes(kind)) return result;
  // A module comes after those that it requires, so the first that has the kind owns it.
  const owner = required.find((module) =>
    [...module.methods, ...module.extends].some(({ results }) =>
      results.some((other) => other.kind === kind),
    ),
  );
  return owner ? { ...result, owner: owner.name } : result;
}

/** A subscription carries the server's notifications that no method streams, or all of them if that leaves none. */
function listSubscribable(
  notifications: Notification[],
  methods: Method[],
): string[] {
  const all = filterBySender(notifications, "server").map(
    ({ method }) => method,
  );
  const streamed = methods.flatMap(({ streams }) => streams);
  const others = all.filter((method) => !streamed.includes(method));
  return others.length > 0 ? others : all;
}

import { own } from "../../model/json.js";
import type {
  Addition,
  Method,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import { fieldNames, fieldsOf } from "../../model/shape.js";
import { typeName } from "../symbols.js";
import { readDeclarations } from "./declarations.js";
import { readDirections } from "./directions.js";
import { findMessages } from "./find-messages.js";
import { hasResultKinds } from "./kinds.js";
import { checkMembers } from "./members.js";
import { describeMessage } from "./message.js";
import { expectObject } from "./objects.js";
import { createResultSorter, inferResults, type Written } from "./results.js";
import {
  expectAmong,
  manifestPosition,
  namedDefinition,
  namedDefinitions,
  type ManifestPath,
  type Scope,
} from "./scope.js";

export type Protocol = Pick<
  Module,
  | "methods"
  | "notifications"
  | "inputRequests"
  | "errors"
  | "settings"
  | "capabilities"
  | "extends"
  | "meta"
>;

/** Reads what a module adds to the protocol, from the habits of its schema and from its manifest. */
export function inferProtocol(scope: Scope): Protocol {
  const directions = readDirections(scope.definitions);
  const declarations = readDeclarations(scope);
  const found = findMessages(scope).filter(
    // An extension cannot add input requests, so one in its schema is the core's.
    ({ method }) =>
      !scope.core ||
      !directions.isInputRequest(method) ||
      own(scope.source.manifest.methods, method),
  );
  const described = found.map((message) => ({
    kind: message.kind,
    ...describeMessage(scope, directions, message),
  }));
  const notifications = described
    .filter(({ kind }) => kind === "notification")
    .map(({ message }) => message);
  const requests = described
    .filter(({ kind }) => kind === "request")
    .map(({ message, stem }) => ({
      message,
      written: writtenResults(scope, message, stem),
    }));

  const plain = [
    ...described.map(({ message }) => message.params),
    ...Object.values(declarations.settings),
    ...declarations.errors.map(({ data }) => data),
    ...declarations.meta.map(({ definition }) => definition),
    ...requests
      .filter(({ message }) => !message.from.includes("client"))
      .flatMap(({ written }) =>
        written.schemas.map((schema) =>
          typeof schema === "object" ? schema.$ref : undefined,
        ),
      ),
  ];
  const sortResults = createResultSorter(
    scope,
    new Set(plain.filter((id) => id !== undefined)),
  );
  const methods = requests.map(({ message, written }) => {
    const results = sortResults(written, message.from.includes("client"));
    return describeMethod(
      scope,
      message,
      results,
      notifications,
      declarations.settings.server,
    );
  });
  checkMembers(scope, methods, "methods");
  checkMembers(scope, notifications, "notifications");

  const travelsInResult = ({ method }: Method) =>
    !scope.core && directions.isInputRequest(method);
  return {
    methods: methods.filter((method) => !travelsInResult(method)),
    notifications,
    inputRequests: methods.filter(travelsInResult),
    extends: readAdditions(scope, (written) => sortResults(written, true)),
    ...declarations,
  };
}

function writtenResults(
  scope: Scope,
  { method, at }: Notification,
  stem: string,
): Written {
  const names = own(scope.source.manifest.methods, method)?.results;
  const schemas = names
    ? references(scope, names, ["methods", method, "results"])
    : inferResults(scope, { method, stem, at });
  return { method, stem, at, schemas };
}

function references(
  scope: Scope,
  names: string[],
  path: ManifestPath,
): Written["schemas"] {
  return namedDefinitions(scope, names, path).map(({ id, at }) => ({
    at,
    $ref: id,
  }));
}

function describeMethod(
  scope: Scope,
  message: Notification,
  results: Result[],
  notifications: Notification[],
  serverSettings: DefinitionId | undefined,
): Method {
  const { manifest } = scope.source;
  const { lookup } = scope.definitions;
  const path = ["methods", message.method];
  const {
    cacheable,
    clientMustDeclare,
    when,
    streams = [],
    nameHeader,
  } = own(manifest.methods, message.method) ?? {};
  const namesIn = (id: DefinitionId | undefined) =>
    id ? [...fieldNames(lookup(id).schema, lookup)] : [];

  if (when !== undefined)
    expectAmong(
      scope,
      when,
      namesIn(serverSettings),
      "one of the server's settings",
      [...path, "when"],
    );
  if (nameHeader !== undefined)
    expectAmong(
      scope,
      nameHeader,
      namesIn(message.params),
      "one of the method's params",
      [...path, "nameHeader"],
    );
  const sendable = [...notifications, ...(scope.core?.notifications ?? [])].map(
    ({ method }) => method,
  );
  streams.forEach((name, index) =>
    expectAmong(scope, name, sendable, "a known notification", [
      ...path,
      "streams",
      index,
    ]),
  );

  const complete = results.find(({ kind }) => kind === "complete");
  const requiresHints = (id: DefinitionId) => {
    const fields = fieldsOf(lookup(id).schema, lookup);
    return ["ttlMs", "cacheScope"].every((hint) => fields.get(hint)?.required);
  };
  return {
    ...message,
    results,
    cacheable:
      cacheable ??
      (complete !== undefined &&
        (complete.alternatives ?? [complete.definition]).some(requiresHints)),
    clientMustDeclare:
      scope.core !== undefined &&
      (clientMustDeclare ?? manifest.clientMustDeclare ?? true),
    ...(when !== undefined && { when }),
    streams,
    ...(nameHeader !== undefined && { nameHeader }),
  };
}

function readAdditions(
  scope: Scope,
  sortResults: (written: Written) => Result[],
): Addition[] {
  const coreMethods =
    scope.core?.methods
      .filter(({ from }) => from.includes("client"))
      .map(({ method }) => method) ?? [];
  return Object.entries(scope.source.manifest.extends ?? {}).flatMap(
    ([method, entry]) => {
      const path = ["extends", method];
      const at = manifestPosition(scope, path);
      if (!hasResultKinds(scope.definitions)) {
        scope.report.error(
          at,
          '"extends" needs resultType and subscriptions, which cores before 2026-07-28 do not have.',
          "Generate this extension with the 2026-07-28 core or a later one.",
        );
        return [];
      }
      if (
        !expectAmong(scope, method, coreMethods, "a method of the core", path)
      )
        return [];

      const filter = namedDefinition(scope, entry.filter, [...path, "filter"]);
      if (filter) expectObject(scope, filter, "A filter");
      if (filter && method !== "subscriptions/listen") {
        scope.report.error(
          manifestPosition(scope, [...path, "filter"]),
          `${JSON.stringify(method)} takes no filter.`,
          'Only "subscriptions/listen" does.',
        );
      }
      const schemas = references(scope, entry.results ?? [], [
        ...path,
        "results",
      ]);
      const results =
        schemas.length > 0
          ? sortResults({ method, stem: typeName(method), schemas, at })
          : [];
      return [{ method, results, ...(filter && { filter: filter.id }), at }];
    },
  );
}

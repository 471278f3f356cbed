import { describePosition, type Report } from "../../diagnostics/report.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { Source } from "../../load/source.js";
import { cached } from "../../model/cached.js";
import { findReachable } from "../../model/collections.js";
import { isSameSchema } from "../../model/equality.js";
import { findConstantField } from "../../model/facts.js";
import { getOwn } from "../../model/json.js";
import { createLookup, listWireMessages } from "../../model/lookup.js";
import type { Definition, Model } from "../../model/model.js";
import { collectFields, listMembers, listParts } from "../../model/parts.js";
import type { Definitions } from "../definitions.js";
import { locateInManifest, type Inference } from "./inference.js";

/**
 * A message that the schema or the manifest declares. It has no definition if
 * only the manifest declares it.
 */
export type FoundMessage = {
  kind: MessageKind;
  method: string;
  definition?: Definition;
};

export const MANIFEST_KEYS = {
  request: "methods",
  notification: "notifications",
} as const;

export function findMessages(inference: Inference): FoundMessage[] {
  const { own: definitions, lookup } = inference.definitions;
  const found = new Map<string, FoundMessage>();

  for (const definition of definitions.values()) {
    if (isDirectionUnion(definition.name)) continue;
    const method = findConstantField(definition.schema, "method", lookup);
    if (method === undefined) {
      warnOfOpenMethod(inference, definition);
      continue;
    }
    const kind = findMessageKind(inference, definition, method);
    if (!kind) continue;
    const rival = found.get(`${kind} ${method}`)?.definition;
    found.set(`${kind} ${method}`, {
      kind,
      method,
      definition: rival
        ? chooseDefinition(inference, rival, definition, method)
        : definition,
    });
  }

  for (const kind of ["request", "notification"] as const) {
    const key = MANIFEST_KEYS[kind];
    const entries = inference.source.manifest[key] ?? {};
    const unlisted = [...found.values()]
      .filter(
        (message) => message.kind === kind && !getOwn(entries, message.method),
      )
      .map(({ method }) => method);
    for (const [method, entry] of Object.entries(entries)) {
      if (found.has(`${kind} ${method}`)) continue;
      found.set(`${kind} ${method}`, { kind, method });
      const suggestion =
        entry.params === undefined && didYouMean(method, unlisted);
      if (suggestion) {
        inference.report.warn(
          locateInManifest(inference, [key, method]),
          `The schema has no ${kind} ${JSON.stringify(method)}, so this entry declares a new one.`,
          suggestion,
        );
      }
    }
  }
  return [...found.values()];
}

/**
 * Warns of an `XRequest` whose `method` is not a constant. It was probably
 * meant as a method if there is an `XResult`, unless it is the core's or the
 * manifest lists the methods.
 */
function warnOfOpenMethod(
  { source, definitions, report }: Inference,
  { name, schema, at }: Definition,
): void {
  const isMeant =
    name.endsWith("Request") &&
    definitions.findDeclared(name.replace(/Request$/, "Result")) &&
    !definitions.core.has(name) &&
    !source.manifest.methods;
  if (!isMeant || !collectFields(schema, definitions.lookup).has("method"))
    return;
  report.warn(
    at,
    `The "method" of ${JSON.stringify(name)} is not one constant string, so it is only a type.`,
    'If it is a request, give its "method" a "const".',
  );
}

function findMessageKind(
  inference: Inference,
  definition: Definition,
  method: string,
): MessageKind | undefined {
  const { methods, notifications } = inference.source.manifest;
  const fields = collectFields(definition.schema, inference.definitions.lookup);
  const [asRequest, asNotification] = [
    getOwn(methods, method),
    getOwn(notifications, method),
  ];
  if (asRequest && !asNotification) return "request";
  if (asNotification && !asRequest) return "notification";
  if (fields.has("id") || definition.name.endsWith("Request")) return "request";
  if (fields.has("jsonrpc") || definition.name.endsWith("Notification"))
    return "notification";
  inference.report.warn(
    definition.at,
    `${JSON.stringify(definition.name)} has a constant "method", but is not known to be a request or a notification, so it is only a type.`,
    `If it is a message, end its name with Request or Notification, or list ${JSON.stringify(method)} in the manifest.`,
  );
  return undefined;
}

/** Of two definitions with one method, the one that describes the message. */
function chooseDefinition(
  inference: Inference,
  first: Definition,
  second: Definition,
  method: string,
): Definition {
  const { lookup } = inference.definitions;
  const extendsOther = (a: Definition, b: Definition) =>
    listParts(a.schema, lookup).some((part) => part === b.schema);
  if (isSameSchema(first.schema, second.schema, lookup)) {
    const hasUsualName = (definition: Definition) =>
      /(Request|Notification)$/.test(definition.name);
    if (hasUsualName(first) !== hasUsualName(second))
      return hasUsualName(first) ? first : second;
    return extendsOther(first, second) ? second : first;
  }
  if (extendsOther(second, first)) return second;
  if (!extendsOther(first, second)) {
    inference.report.error(
      second.at,
      `${JSON.stringify(second.name)} has the method ${JSON.stringify(method)}, and so has ${JSON.stringify(first.name)} at ${describePosition(first.at)}.`,
      "Give each message its own method.",
    );
  }
  return first;
}

export type MessageKind = "request" | "notification";

const DIRECTION_UNIONS = {
  request: { client: "ClientRequest", server: "ServerRequest" },
  notification: { client: "ClientNotification", server: "ServerNotification" },
};

/**
 * Whether a name is that of a union such as `ClientRequest`. With only one
 * member, exporters write it as a copy of that message, and it must not count
 * as a second one.
 */
function isDirectionUnion(name: string): boolean {
  return /^((Client|Server)(Request|Notification)|InputRequest)$/.test(name);
}

export type Directions = {
  /** The roles that send a message, as unions such as `ClientRequest` list them. Otherwise clients send requests and servers notifications. */
  listSenders(kind: MessageKind, method: string): string[];
  isInputRequest(method: string): boolean;
};

export function readDirections({ own, core, lookup }: Definitions): Directions {
  const listMethods = cached((union: string) => {
    const members = findReachable(
      [own, core].flatMap((map) => map.get(union)?.schema ?? []),
      (schema) => listParts(schema, lookup).flatMap(listMembers),
    );
    return new Set(
      [...members].map((each) => findConstantField(each, "method", lookup)),
    );
  });

  const isInputRequest = (method: string) =>
    listMethods("InputRequest").has(method);

  return {
    isInputRequest,
    listSenders(kind, method) {
      const roles = Object.entries(DIRECTION_UNIONS[kind])
        .filter(([, union]) => listMethods(union).has(method))
        .map(([role]) => role);
      if (roles.length > 0) return roles;
      return kind === "request" && !isInputRequest(method)
        ? ["client"]
        : ["server"];
    },
  };
}

/** Warns of each bare schema that has messages of its own but no identifier, since it is then only a document. */
export function warnOfMissingIdentifiers(
  sources: Source[],
  model: Model,
  report: Report,
): void {
  const lookup = createLookup(model);
  const inCore = listWireMessages(model.core).map(({ method }) => method);
  for (const { name, kind, definitions } of model.modules) {
    const source = sources.find(({ manifest }) => manifest.name === name);
    if (kind !== "document" || !source?.bare) continue;
    const message = definitions.find((definition) => {
      if (!/(?:Request|Notification)$/.test(definition.name)) return false;
      const method = findConstantField(definition.schema, "method", lookup);
      // An API's `"method": "GET"` is no message.
      return method?.match(/[a-z]/) && !inCore.includes(method);
    });
    if (!message) continue;
    report.warn(
      message.at,
      `${JSON.stringify(message.name)} looks like a message, but no server or client is written, because a schema without an identifier is a plain document.`,
      'Pass --id, as in --id com.example/notes, or name the schema in a manifest. A manifest with a "name" and no "id" keeps it a document.',
    );
  }
}

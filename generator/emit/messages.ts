import type { Lookup } from "../model/lookup.js";
import type { Method, Module, Notification, Result } from "../model/model.js";
import type { DefinitionId } from "../model/schema.js";
import { declaresField, fieldsOf } from "../model/shape.js";
import type { Imports } from "./imports.js";
import { docComment, propertyKey, stringLiteral } from "./text.js";

// What the method table, the plugin and the client must agree on.

export function sentBy<Message extends Notification>(
  messages: Message[],
  ...roles: string[]
): Message[] {
  return messages.filter(({ from }) =>
    roles.some((role) => from.includes(role)),
  );
}

/** The notifications that a method sends while it is open. */
export function streamedBy(
  { streams }: Method,
  module: Module,
): Notification[] {
  return sentBy(module.notifications, "server").filter(({ method }) =>
    streams.includes(method),
  );
}

/** What the module adds to the filter of `subscriptions/listen`. */
export function filterOf(module: Module): DefinitionId | undefined {
  return module.extends.find(({ filter }) => filter)?.filter;
}

/** The notifications of a subscription: those that no method streams, unless that leaves none. */
export function subscribable(module: Module): Notification[] {
  const all = sentBy(module.notifications, "server");
  const streamed = new Set(module.methods.flatMap(({ streams }) => streams));
  const others = all.filter(({ method }) => !streamed.has(method));
  return others.length > 0 ? others : all;
}

export function hasField(
  id: DefinitionId,
  field: string,
  lookup: Lookup,
): boolean {
  const { schema } = lookup(id);
  return (
    declaresField(schema, field, lookup) || fieldsOf(schema, lookup).has(field)
  );
}

export function isPaged({ params, results }: Method, lookup: Lookup): boolean {
  return (
    params !== undefined &&
    hasField(params, "cursor", lookup) &&
    results.some(({ definition }) => hasField(definition, "nextCursor", lookup))
  );
}

export function paramsType(
  id: DefinitionId | undefined,
  imports: Imports,
): string {
  return id ? imports.type(id) : imports.runtime("extension", "NoParams", true);
}

export function resultsType(results: Result[], imports: Imports): string {
  return results.map(({ definition }) => imports.type(definition)).join(" | ");
}

/** A union of `{ method, params }`. */
export function notificationsType(
  notifications: Notification[],
  imports: Imports,
): string {
  const members = notifications.map(
    ({ method, params }) =>
      `{ method: ${stringLiteral(method)}; params: ${paramsType(params, imports)} }`,
  );
  return members.join(" | ") || "never";
}

/** An object type with each notification's params under its member name. */
export function paramsByMember(
  notifications: Notification[],
  imports: Imports,
): string {
  const members = notifications.map(
    ({ member, params }) =>
      `${propertyKey(member)}: ${paramsType(params, imports)}`,
  );
  return members.length > 0 ? `{ ${members.join("; ")} }` : "object";
}

/** The doc comment and the key of a message's member, for a template. */
export function memberOf({ member, description, deprecated }: Notification): {
  comment: string;
  key: string;
} {
  const text = [description, deprecated && "@deprecated"]
    .filter(Boolean)
    .join("\n");
  return { comment: docComment(text), key: propertyKey(member) };
}

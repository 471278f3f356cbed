import {
  findFilter,
  listLoneNotifications,
  findServerNotifications,
} from "../../model/lookup.js";
import type {
  Addition,
  Module,
  Notification,
  Result,
} from "../../model/model.js";
import type { DefinitionId } from "../../model/schema.js";
import type { EmitContext } from "./context.js";
import type { Imports } from "./imports.js";
import { docComment, propertyKey, stringLiteral } from "./text.js";

// What the method table, the plugin and the client must agree on.

/** The file that is being written. */
export type FileContext = EmitContext & { imports: Imports };

export function paramsType(message: Notification, file: FileContext): string {
  const { imports } = file;
  if (!message.params) return imports.runtime("extension", "NoParams");
  const type = imports.type(message.params);
  return message.mayOmitParams ? `${type} | undefined` : type;
}

/** The type of each message or result. */
export function typesOf(
  entries: { definition: DefinitionId }[],
  imports: Imports,
): string[] {
  return entries.map(({ definition }) => imports.type(definition));
}

export function resultsType(results: Result[], imports: Imports): string {
  return typesOf(results, imports).join(" | ");
}

/** The params that extensions add to a core method. A caller need not give them. */
export function addedParamsTypes(
  additions: Addition[],
  imports: Imports,
): string[] {
  return additions.flatMap(({ params }) =>
    params ? `Partial<${imports.type(params.definition)}>` : [],
  );
}

/** A union of `{ method, params }`. */
export function notificationsType(
  notifications: Notification[],
  file: FileContext,
): string {
  const members = notifications.map(
    (message) =>
      `{ method: ${stringLiteral(message.method)}; params: ${paramsType(message, file)} }`,
  );
  return members.join(" | ") || "never";
}

/** An object type with each notification's params under its short name. */
export function paramsByName(
  notifications: Notification[],
  file: FileContext,
): string {
  const members = notifications.map(
    (message) => `${propertyKey(message.name)}: ${paramsType(message, file)}`,
  );
  return members.length > 0 ? `{ ${members.join("; ")} }` : "object";
}

/** The doc comment and the key of a message's member, for a template. */
export function commentAndKey({
  name,
  description,
  deprecated,
}: Notification): {
  comment: string;
  key: string;
} {
  const text = [description, deprecated && "@deprecated"]
    .filter(Boolean)
    .join("\n");
  return { comment: docComment(text), key: propertyKey(name) };
}

/** The types of the module's filter and of what a subscription carries, if it adds a filter. */
export function subscriptionTypes(module: Module, file: FileContext) {
  const filter = findFilter(module);
  if (!filter) return undefined;
  const carried = findServerNotifications(module, module.subscribable);
  return {
    filter: file.imports.type(filter),
    notifications: notificationsType(carried, file),
    params: paramsByName(carried, file),
  };
}

/** The params of the server's notifications that neither a stream nor a subscription carries, if it has any. */
export function loneNotificationsType(
  module: Module,
  file: FileContext,
): string | undefined {
  const lone = listLoneNotifications(module);
  return lone.length > 0 ? paramsByName(lone, file) : undefined;
}

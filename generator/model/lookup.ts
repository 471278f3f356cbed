import { findReachable } from "./collections.js";
import type {
  AddedFields,
  Definition,
  Model,
  Module,
  Notification,
} from "./model.js";
import { listReferences, type DefinitionId } from "./schema.js";

/** Finds a definition. Every reference in a model has one. */
export type Lookup = (id: DefinitionId) => Definition;

export function listModules(model: Model): Module[] {
  return [model.core, ...model.modules];
}

export function findModule(model: Model, name: string): Module {
  const module = listModules(model).find((each) => each.name === name);
  if (!module) throw new Error(`The model has no module ${name}`);
  return module;
}

/** The modules that a module names in `requires`. */
export function listRequiredModules(
  module: Pick<Module, "requires">,
  modules: Module[],
): Module[] {
  return module.requires.flatMap((required) =>
    modules.filter(({ name }) => name === required.module),
  );
}

/** Some modules and all that they build on, each once and after those that it requires. */
export function addRequiredModules(
  some: Module[],
  modules: Module[],
): Module[] {
  const ordered = new Set<Module>();
  const visit = (module: Module): void => {
    if (ordered.has(module)) return;
    listRequiredModules(module, modules).forEach(visit);
    ordered.add(module);
  };
  some.forEach(visit);
  return [...ordered];
}

export function toDefinitionId(module: string, name: string): DefinitionId {
  return `${module}#${name}`;
}

export function createLookup(model: Model): Lookup {
  return indexDefinitions(listModules(model));
}

export function indexDefinitions<Entry extends { id: DefinitionId }>(
  modules: { definitions: Entry[] }[],
): (id: DefinitionId) => Entry {
  const definitions = modules.flatMap((module) => module.definitions);
  const byId = new Map(definitions.map((entry) => [entry.id, entry]));
  return (id) => {
    const definition = byId.get(id);
    if (!definition) throw new Error(`The model has no definition ${id}`);
    return definition;
  };
}

/**
 * Whether a message travels between client and server. Some travel only between other roles,
 * such as an app and its host.
 */
export function isWireMessage({ from }: Notification): boolean {
  return from.includes("client") || from.includes("server");
}

/** A module's requests, input requests and notifications between client and server. */
export function listWireMessages(module: Module): Notification[] {
  const { methods, inputRequests, notifications } = module;
  return [...methods, ...inputRequests, ...notifications].filter(isWireMessage);
}

export function filterBySender<Message extends Pick<Notification, "from">>(
  messages: Message[],
  ...roles: string[]
): Message[] {
  return messages.filter(({ from }) =>
    roles.some((role) => from.includes(role)),
  );
}

/**
 * Lists the server's notifications that no stream or subscription carries. They can be sent
 * only over a lasting legacy connection.
 */
export function listLoneNotifications(module: Module): Notification[] {
  if (findFilter(module)) return [];
  const streamed = module.methods.flatMap(({ streams }) => streams);
  return filterBySender(module.notifications, "server").filter(
    ({ method }) => !streamed.includes(method),
  );
}

/** What the module adds to the filter of `subscriptions/listen`. */
export function findFilter(module: Module): DefinitionId | undefined {
  return module.extends.find(({ filter }) => filter)?.filter;
}

/** The added fields as text, in which a key inside `annotations` is `annotations.KEY`. */
export function listFieldPaths({
  names,
  annotations = [],
}: Pick<AddedFields, "names"> & { annotations?: string[] }): string[] {
  return [...names, ...annotations.map((key) => `annotations.${key}`)];
}

/** The definitions that a module's messages, results and manifest lead to. */
export function findUsedDefinitions(
  module: Module,
  lookup: Lookup,
): Set<DefinitionId> {
  const requests = [...module.methods, ...module.inputRequests];
  const roots = [
    ...[...requests, ...module.notifications].flatMap(
      ({ definition, params }) => [definition, params],
    ),
    ...[...requests, ...module.extends].flatMap(({ results }) =>
      results.map(({ definition }) => definition),
    ),
    ...module.extends.map(({ filter }) => filter),
    ...[
      ...module.extends.map(({ params }) => params),
      ...module.fields,
    ].flatMap((added) => [added?.definition, added?.written]),
    ...module.errors.map(({ data }) => data),
    ...module.meta.map(({ definition }) => definition),
    ...Object.values(module.settings),
  ];
  return findReachable(
    roots.filter((id) => id !== undefined),
    (id) => listReferences(lookup(id).schema),
  );
}

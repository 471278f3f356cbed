import { CORE_KINDS, CORE_REQUESTS } from "../core.js";
import { LISTEN } from "../envelope.js";
import { getOwn, type Fields } from "../extension.js";
import type { Plugin } from "./plugin.js";
import { assertNoResultEscapes } from "./tool-results.js";

const LABEL = "[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
const NAME = "[A-Za-z0-9](?:[\\w.-]*[A-Za-z0-9])?";
/** The grammar of `_meta` keys, with the prefix mandatory. */
const IDENTIFIER = new RegExp(`^${LABEL}(?:\\.${LABEL})*/${NAME}$`);

/** The other names that hosts keep for the core, most of them for its earlier revisions. */
export const RESERVED_METHODS: readonly string[] = [
  "subscriptions/listen",
  "initialize",
  "ping",
  "logging/setLevel",
  "resources/subscribe",
  "resources/unsubscribe",
  "sampling/createMessage",
  "elicitation/create",
  "roots/list",
  "tasks/list",
  "tasks/result",
];

/** Throws for an identifier that no client could negotiate. */
export function assertIdentifier(id: string): void {
  if (IDENTIFIER.test(id)) return;
  throw new Error(
    `Cannot mount "${id}": an extension identifier is a prefix, a slash and a name, such as "com.example/notes"`,
  );
}

function isCore(method: string): boolean {
  return (
    Object.hasOwn(CORE_REQUESTS, method) || RESERVED_METHODS.includes(method)
  );
}

function createMountError({ id }: Plugin, cause: string): Error {
  return new Error(`Cannot mount "${id}": ${cause}`);
}

/** Throws, naming the plugin, unless each is new to this server and all can serve side by side. */
export function assertMountable(plugins: readonly Plugin[]): void {
  plugins.forEach((plugin, index) => {
    assertIdentifier(plugin.id);
    if (plugin.mounted || plugins.indexOf(plugin) < index) {
      throw createMountError(
        plugin,
        "this instance is already mounted. Make a new one for each server",
      );
    }
  });
  assertCompatible(plugins);
}

/** Throws, naming the plugin, unless all that each builds on or wraps is there. `serversOwn` are the extensions that are no plugins. */
export function assertRequirements(
  plugins: readonly Plugin[],
  serversOwn?: Fields,
): void {
  assertNoResultEscapes(plugins, serversOwn);
  for (const plugin of plugins) {
    const required = (plugin.requires ?? []).map((id) => {
      const found = plugins.find((other) => other.id === id);
      if (found) return found;
      throw createMountError(
        plugin,
        `it requires "${id}", which is not mounted`,
      );
    });
    for (const method of Object.keys(plugin.around ?? {})) {
      if (method === LISTEN || getOwn(CORE_REQUESTS, method)) continue;
      if (required.some(({ methods }) => getOwn(methods, method))) continue;
      throw createMountError(
        plugin,
        `it wraps "${method}", which is neither a core request nor a method of an extension that it requires`,
      );
    }
  }
}

/** Throws, naming the plugin, if two of them claim the same thing, or one claims something of the core's. */
export function assertCompatible(plugins: readonly Plugin[]): void {
  const owners = new Map<string, Plugin>();
  plugins.forEach((plugin, index) => {
    const reject = (cause: string): never => {
      throw createMountError(plugin, cause);
    };
    const claim = (subject: string): void => {
      const owner = owners.get(subject) ?? plugin;
      if (owner !== plugin) reject(`${subject} belongs to "${owner.id}"`);
      owners.set(subject, plugin);
    };

    if (plugins.findIndex(({ id }) => id === plugin.id) < index) {
      reject("another plugin has the same identifier");
    }
    for (const method of Object.keys(plugin.methods ?? {})) {
      if (isCore(method)) {
        reject(`the method "${method}" belongs to the core`);
      }
      claim(`the method "${method}"`);
    }
    for (const kind of listClaimedKinds(plugin)) {
      if (CORE_KINDS.includes(kind))
        reject(`the result kind "${kind}" belongs to the core`);
      claim(`the result kind "${kind}"`);
    }
    for (const method of plugin.cacheable ?? []) {
      if (!getOwn(plugin.methods, method))
        reject(`"${method}" is cacheable, but is not one of its methods`);
    }
    for (const field of plugin.subscriptions?.filter.fields ?? []) {
      claim(`the subscription filter "${field}"`);
    }
    for (const [method, { fields }] of Object.entries(plugin.params ?? {}))
      for (const field of fields) claim(`the param "${field}" of ${method}`);
    for (const [place, { fields }] of Object.entries(plugin.fields ?? {}))
      for (const field of fields) claim(`the field "${field}" of a ${place}`);
    for (const method of Object.keys(plugin.inputRequests ?? {})) {
      if (isCore(method))
        reject(`the input request "${method}" belongs to the core`);
      claim(`the input request "${method}"`);
    }
    for (const { name } of plugin.tools ?? []) claim(`the tool "${name}"`);
  });
}

/** Every kind in a plugin's `results`, but the complete results of its own methods and the kinds of the extensions that it requires. */
function listClaimedKinds({ results = {}, methods }: Plugin): string[] {
  return Object.entries(results).flatMap(([method, kinds]) =>
    Object.keys(kinds).filter(
      (kind) =>
        !kinds[kind]?.extension &&
        (kind !== "complete" || !getOwn(methods, method)),
    ),
  );
}

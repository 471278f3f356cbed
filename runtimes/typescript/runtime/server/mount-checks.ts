import { CORE_KINDS, CORE_REQUESTS } from "../core.js";
import { LISTEN } from "../envelope.js";
import { getOwn, type Fields } from "../extension.js";
import { listPaths } from "../fields.js";
import { RUNTIME_VERSION, type Plugin } from "./plugin.js";
import { assertNoResultEscapes } from "./tool-results.js";
import { assertToolSchemas } from "./tool-schemas.js";

const LABEL = "[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
const NAME = "[A-Za-z0-9](?:[\\w.-]*[A-Za-z0-9])?";
/** The grammar of `_meta` keys, with the prefix mandatory. */
const IDENTIFIER = new RegExp(`^${LABEL}(?:\\.${LABEL})*/${NAME}$`);

/** The keys of `capabilities.experimental` follow no grammar, so one that is negotiated there may have more slashes. */
const EXPERIMENTAL_KEY = new RegExp(`^${LABEL}(?:\\.${LABEL})*(?:/${NAME})+$`);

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
export function assertIdentifier({
  id,
  legacy,
}: Pick<Plugin, "id" | "legacy">): void {
  const grammar = legacy === "experimental" ? EXPERIMENTAL_KEY : IDENTIFIER;
  if (grammar.test(id)) return;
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

/** The cause for which a plugin and a host of two releases refuse each other. Each would ignore what only the other knows. */
export const OTHER_RELEASE =
  "it comes from another release of mcp-extgen than the server's entry point or its other plugins. Generate them all with one release";

/** Only a generated plugin has `context`. One that is written by hand has no version, and is taken to fit. */
function assertSameRelease(plugin: Plugin): void {
  if ("context" in plugin && plugin.runtimeVersion !== RUNTIME_VERSION)
    throw createMountError(plugin, OTHER_RELEASE);
}

/** Throws, naming the plugin, unless each is new to this server and all can serve side by side. */
export function assertMountable(plugins: readonly Plugin[]): void {
  plugins.forEach((plugin, index) => {
    assertIdentifier(plugin);
    for (const tool of plugin.tools ?? []) assertToolSchemas(tool.name, tool);
    if (plugin.mounted || plugins.indexOf(plugin) < index) {
      throw createMountError(
        plugin,
        "this instance is already mounted. Make a new one for each server",
      );
    }
  });
  assertCompatible(plugins);
}

/** Throws, naming the plugin, if an extension that it requires or a method that it wraps is missing. `serversOwn` are the extensions that are no plugins. */
export function assertRequirements(
  plugins: readonly Plugin[],
  serversOwn?: Fields,
): void {
  // A plugin that joins as an SDK extension mounts itself, so this is the first check to see it.
  plugins.forEach(assertSameRelease);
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
  plugins.forEach(assertSameRelease);
  const owners = new Map<string, Plugin>();
  plugins.forEach((plugin, index) => {
    const reject = (cause: string): never => {
      throw createMountError(plugin, cause);
    };
    /** Two plugins may both have what comes with a method that both define. */
    const claim = (subject: string, method = ""): void => {
      const owner = owners.get(subject) ?? plugin;
      const isShared =
        getOwn(owner.methods, method) && getOwn(plugin.methods, method);
      if (owner !== plugin && !isShared)
        reject(`${subject} belongs to "${owner.id}"`);
      owners.set(subject, plugin);
    };

    if (plugins.findIndex(({ id }) => id === plugin.id) < index) {
      reject("another plugin has the same identifier");
    }
    for (const method of Object.keys(plugin.methods ?? {})) {
      if (isCore(method)) {
        reject(`the method "${method}" belongs to the core`);
      }
    }
    for (const { kind, method } of listClaimedKinds(plugin)) {
      if (CORE_KINDS.includes(kind))
        reject(`the result kind "${kind}" belongs to the core`);
      claim(`the result kind "${kind}"`, method);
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
    for (const [place, added] of Object.entries(plugin.fields ?? {}))
      for (const field of listPaths(added))
        claim(`the field "${field}" of a ${place}`);
    for (const method of Object.keys(plugin.inputRequests ?? {})) {
      if (isCore(method))
        reject(`the input request "${method}" belongs to the core`);
      claim(`the input request "${method}"`);
    }
    for (const { name } of plugin.tools ?? []) claim(`the tool "${name}"`);
  });
}

/** The result kinds that a plugin owns. They leave out `complete` for its own methods, and the kinds of the extensions that it requires. */
function listClaimedKinds({ results = {}, methods }: Plugin) {
  return Object.entries(results).flatMap(([method, kinds]) =>
    Object.keys(kinds)
      .filter(
        (kind) =>
          !kinds[kind]?.extension &&
          (kind !== "complete" || !getOwn(methods, method)),
      )
      .map((kind) => ({ kind, method })),
  );
}

import { type Reply, type Sent } from "../envelope.js";
import {
  getOwn,
  filterBySender,
  type Awaitable,
  type Empty,
  type Extension,
  type Fields,
  type MethodEntry,
  type NotificationEntry,
} from "../extension.js";
import { completeSettings } from "../settings.js";
import { createConnections, createNotification } from "./notifier.js";
import { findContext, type Context, type SettingsContext } from "./context.js";
import { RUNTIME_VERSION, type Plugin, type PluginMethod } from "./plugin.js";
import { createSubscribers, type AnySubscriptions } from "./subscribers.js";

/** Answers one method. Where every field of the result is optional, it may return nothing. */
export type Handler<Params, Result, Own> = (
  params: Params,
  context: Own,
) => Empty extends Reply<Result>
  ? Awaitable<Reply<Result>> | Awaitable<void>
  : Awaitable<Reply<Result>>;

/** Receives a notification from the client. */
export type Listener<Params, Own> = (
  params: Params,
  context: Own,
) => Awaitable<void>;

/** What to advertise. A function is asked for each request, and gets its context. Undefined switches the plugin off. */
export type Advertised<Settings, ClientSettings = Fields> =
  | Settings
  | undefined
  | ((context: SettingsContext<ClientSettings>) => Settings | undefined);

export type WithSettings<Settings, ClientSettings> = Empty extends Settings
  ? { settings?: Advertised<Settings, ClientSettings> }
  : { settings: Advertised<Settings, ClientSettings> };

export type ContextReader<Own> = {
  /** The typed context of a request, from what the host passes to a tool, prompt, resource or middleware, or from another plugin's context. */
  context(ctx: object): Own;
};

/** A generated plugin. Its `methods` may be replaced before it is mounted. */
export type GeneratedPlugin<Own> = Plugin &
  Required<Pick<Plugin, "methods">> &
  ContextReader<Own>;

/** Infers whether the options have `subscriptions.matches`. */
export type WithMatches<Matches> = { subscriptions?: { matches?: Matches } };

/** `publish`, for a plugin whose options have `subscriptions.matches`. Without `matches` it could not tell which subscriptions get a notification. */
export type Publisher<Params, Matches = object> = unknown extends Matches
  ? { publish: { "needs subscriptions.matches": never } }
  : Publishing<Params>;

type Publishing<Params> = {
  /** Sends a notification to each subscription that it matches: in this process, or in every instance on `subscriptions.bus`. */
  publish<Name extends keyof Params>(
    name: Name,
    params: Sent<Params[Name]>,
  ): void;
};

type AnyHandler = (params: Fields | undefined, context: Context) => unknown;

type AnyOptions = Omit<Partial<Plugin>, "notifications" | "subscriptions"> & {
  handlers?: Record<string, AnyHandler>;
  notifications?: Record<string, AnyHandler>;
  subscriptions?: AnySubscriptions;
};

/** Makes a plugin of an extension's tables and its author's options. Generated code holds their types. */
export function createPlugin(extension: Extension, options: object): Plugin {
  const { handlers, notifications, subscriptions, ...hooks } =
    options as AnyOptions;
  const methods = listHandled(extension.methods, handlers);
  const plugin: Plugin & ContextReader<Context> = {
    ...hooks,
    ...createSubscribers(extension, subscriptions),
    ...createConnections(extension),
    id: extension.id,
    runtimeVersion: RUNTIME_VERSION,
    revision: extension.revision,
    settingsDeclareRevision: extension.settingsDeclareRevision,
    requires: extension.requires?.map(({ id }) => id),
    params: extension.params,
    fields: extension.fields,
    inputRequests: extension.inputRequests,
    legacy: extension.legacy,
    clientMustDeclare: extension.clientMustDeclare,
    settings: checkServerSettings(
      extension,
      "settings" in hooks ? hooks.settings : {},
      handlers,
    ),
    clientSettings: extension.clientSettings,
    capabilities: extension.capabilities,
    methods: Object.fromEntries(
      methods.map(([entry, handler]) => [
        entry.method,
        createMethod(extension, entry, handler),
      ]),
    ),
    notifications: Object.fromEntries(
      listHandled(extension.notifications, notifications).map(
        ([{ method, params }, handle]) => [method, { params, handle }],
      ),
    ),
    results: {
      ...extension.extends,
      ...Object.fromEntries(
        methods.map(([{ method, results }]) => [method, results]),
      ),
    },
    cacheable: methods.flatMap(([{ method, cacheable }]) =>
      cacheable ? method : [],
    ),
    context: (host) => findContext(host, extension.id),
  };
  return plugin;
}

/** The entries that a client sends and the author has a function for. */
function listHandled<Entry extends NotificationEntry>(
  table: Readonly<Record<string, Entry>>,
  handlers: AnyOptions["handlers"],
): [Entry, AnyHandler][] {
  return filterBySender("client", table).flatMap(([name, entry]) => {
    const handler = findHandler(handlers, name);
    return handler ? [[entry, handler]] : [];
  });
}

/** Handlers may be the methods of a class, but a name such as `constructor` must not find what every object inherits. */
function findHandler(
  handlers: AnyOptions["handlers"],
  name: string,
): AnyHandler | undefined {
  const handler =
    name in Object.prototype ? getOwn(handlers, name) : handlers?.[name];
  return handler?.bind(handlers);
}

function createMethod(
  extension: Extension,
  entry: MethodEntry,
  handler: AnyHandler,
): PluginMethod {
  const { streams } = entry;
  return {
    ...entry,
    handle(params, context, send) {
      if (!streams) return handler(params, context);
      const notify = (name: string, given: Fields) =>
        send(createNotification(extension, name, given, streams));
      const streaming = { ...context, notify };
      return handler(params, streaming);
    },
  };
}

/** Checks settings against their schema, and that each method which they switch on has a handler. */
function checkServerSettings(
  extension: Extension,
  settings: Plugin["settings"],
  handlers: AnyOptions["handlers"],
): Plugin["settings"] {
  const unhandled = filterBySender("client", extension.methods).filter(
    ([name]) => !findHandler(handlers, name),
  );
  const check = (value: Fields | undefined): Fields | undefined => {
    if (value === undefined) return value;
    const complete = completeSettings(
      extension,
      extension.serverSettings,
      value,
      `settings for "${extension.id}"`,
    );
    for (const [name, { when }] of unhandled) {
      if (when && !getOwn(value, when)) continue;
      const reason = when ? `, which the setting "${when}" switches on` : "";
      throw new TypeError(
        `The plugin "${extension.id}" has no handler for "${name}"${reason}`,
      );
    }
    return complete;
  };
  return typeof settings === "function"
    ? (context) => check(settings(context))
    : check(settings);
}

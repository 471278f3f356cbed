import type {
  Awaitable,
  Extension,
  Fields,
  Filter,
  MethodEntry,
  Results,
  Shape,
} from "../extension.js";
import type { Validator } from "../validation.js";
import type { Context, RequestContext, SettingsContext } from "./context.js";
import type { Decorators, PluginResources, PluginTool } from "./definitions.js";
import type { Report } from "./errors.js";
import { blame } from "./report.js";

/**
 * A plugin and the host that serves it may come from two outputs, each with its own copy of this
 * code. They must have the same number here. Raise it in a release that changes what they share.
 */
export const RUNTIME_VERSION = 4;

/** A notification, as it is on the wire. */
export type Message = { method: string; params: Fields };

/** Sends a notification on the request that is being served. Resolves when the client has kept up, and never rejects. */
export type Send = (message: Message) => Promise<void>;

/** What a server advertises apart from its plugins. A host's own options stand beside these. */
export type Advertisement = {
  /** Extensions without a plugin, with their settings. A plugin's own entry wins. */
  extensions?: Record<string, Fields>;
  /** Core capabilities. */
  capabilities?: Record<string, Fields>;
};

/** What a host gives to `setup`. */
export type Setup = {
  /** Logs an error for the server's author. It never throws. */
  report: Report;
  /** The host's `RUNTIME_VERSION`. */
  version?: number;
};

/** The hooks that any plugin may have, in the order in which they run. */
export type Hooks<Own, State> = {
  /** Adjusts the host's options, once. */
  resolveOptions?<Options extends Advertisement>(options: Options): Options;
  /** Opens what the plugin needs, once for a server. Requests wait for it. */
  setup?(server: Setup): Awaitable<void>;
  /** Makes the state of one request. Undefined switches the plugin off for that request. */
  initEvent?(context: RequestContext): State | undefined;
  decorate?: Decorators<Own>;
  /** Whether the plugin can serve just now, for `/readyz`. If it throws, the plugin is not ready. */
  isReady?(): Awaitable<boolean>;
  /** Starts no more work in the background, and resolves when the rest has finished or the signal aborts. */
  drain?(signal: AbortSignal): Awaitable<void>;
  /** Whether a draining server still takes a request, because work that has started needs it. */
  continuesWork?(method: string, params: Fields): boolean;
  /** Releases what `setup` opened. */
  close?(): Awaitable<void>;
};

/** The definitions that a plugin adds to the server's own. */
export type Contributions<Own> = {
  tools?: PluginTool<Own>[];
  resources?: PluginResources<Own>;
  /** For a Tasks plugin: says that it passes each result that it delivers through `context.decorateToolResult`. */
  decoratesToolResults?: boolean;
};

export type PluginMethod = Pick<
  MethodEntry,
  "params" | "clientMustDeclare" | "when" | "streams" | "nameHeader"
> & {
  handle(params: Fields | undefined, context: Context, send: Send): unknown;
};

export type PluginNotification = {
  params?: Shape | undefined;
  handle(params: Fields | undefined, context: Context): unknown;
};

/** A plugin's side of `subscriptions/listen`. */
export type PluginSubscriptions = {
  filter: Filter;
  /** The part of the filter that this caller gets. */
  accept(filter: Fields, context: Context): Awaitable<Fields | undefined>;
  /** Whether published notifications are getting through just now. */
  isReady?(): Awaitable<boolean>;
  /** Delivers until the context's signal aborts. Rejects if the author's code fails for this listener. */
  open(filter: Fields, context: Context, send: Send): Promise<void>;
};

export type PluginAround = (
  params: Fields,
  context: Context,
  next: (params?: Fields) => Promise<Fields>,
) => unknown;

/** An extension's server side, for any host. Messages are keyed by their wire names. */
export type Plugin = Hooks<Context, unknown> &
  Contributions<Context> &
  Pick<
    Extension,
    | "params"
    | "fields"
    | "inputRequests"
    | "legacy"
    | "clientMustDeclare"
    | "revision"
    | "settingsDeclareRevision"
  > & {
    id: string;
    /** The `RUNTIME_VERSION` of the code that made a generated plugin. */
    runtimeVersion?: number;
    decorate?: {
      toolResult?: (result: Fields, name: string, context: Context) => unknown;
    };
    /** What to advertise. Undefined switches the plugin off. */
    settings:
      Fields | undefined | ((context: SettingsContext) => Fields | undefined);
    clientSettings?: Validator<unknown> | undefined;
    capabilities?: readonly string[] | undefined;
    methods?: Record<string, PluginMethod>;
    notifications?: Record<string, PluginNotification>;
    /** The results of its methods, and the kinds that it adds to core methods. */
    results?: Record<string, Results>;
    /** The methods whose complete results carry cache hints. */
    cacheable?: readonly string[];
    subscriptions?: PluginSubscriptions | undefined;
    /** The identifiers of the extensions that must be mounted with it. */
    requires?: readonly string[] | undefined;
    around?: Record<string, PluginAround> | undefined;
    /** Is called with each lasting legacy connection. The function that it returns is called when the connection closes. */
    connected?: (send: Send) => () => void;
    /** Set by the server that owns this instance. */
    mounted?: boolean;
  };

/** What a plugin advertises to one request. Its context is made only for a function. */
export function resolveSettings(
  plugin: Plugin,
  createContext: (plugin: Plugin) => SettingsContext,
): Fields | undefined {
  const { settings } = plugin;
  if (typeof settings !== "function") return settings;
  try {
    return settings(createContext(plugin));
  } catch (thrown) {
    throw blame(thrown, plugin.id);
  }
}

import { findPeerSettingsIssue } from "../envelope.js";
import { getFields, merge, getOwn, type Fields } from "../extension.js";
import {
  CONTEXTS,
  type Context,
  type HostRequest,
  type RequestContext,
} from "./context.js";
import {
  markAsRequestError,
  INTERNAL_ERROR,
  invalidParams,
  MISSING_CAPABILITY,
  rpcError,
  type Report,
  type RpcError,
} from "./errors.js";
import {
  findCapabilityName,
  readLegacyDeclaration,
  describeNeededRevision,
  STATELESS_ADVICE,
  type LegacyConnection,
} from "./legacy.js";
import type { Plugin } from "./plugin.js";
import { blame } from "./report.js";
import { decorateToolResult } from "./tool-results.js";

const MAX_EXTENSIONS = 64;
const MAX_ID_LENGTH = 256;

/** What a server offers to one request. */
export type Offer = {
  /** The advertised extensions, with their settings. */
  extensions: Record<string, Fields>;
  /** The plugins whose settings are not undefined. */
  enabled: readonly Plugin[];
  /** The host's own `requireExtension`, where only the host knows all that it advertises. */
  require?: ((id: string) => void) | undefined;
};

/** One request, negotiated. */
export type Negotiation = {
  plugins: readonly Plugin[];
  /** The plugins that are on for this request. */
  active: Map<Plugin, Context>;
  /** The context of any mounted plugin, on or off. */
  getContext: (id: string) => Context | undefined;
  offer: Offer;
  /** The negotiated extensions. */
  extensions: Record<string, Fields>;
  /** All that the request declares, unchecked. */
  clientCapabilities: Fields;
  /** Undefined from revision 2026-07-28 on. */
  legacy: LegacyConnection | undefined;
};

/** Intersects an offer with what a request declares, and runs each plugin's `initEvent`. */
export function negotiate(
  server: { plugins: readonly Plugin[]; report: Report },
  offer: Offer,
  request: HostRequest,
  clientCapabilities: Fields,
  legacy?: LegacyConnection,
): Negotiation {
  const { plugins, report } = server;
  const sent = readDeclaration(clientCapabilities);
  const declared = legacy
    ? readLegacyDeclaration(clientCapabilities, plugins)
    : sent;
  const extensions = Object.fromEntries(
    Object.entries(offer.extensions).filter(([id]) => getFields(declared, id)),
  );

  const requireExtension = (id: string): void => {
    if (getOwn(extensions, id)) return;
    offer.require?.(id);
    throw markAsRequestError(
      getOwn(offer.extensions, id)
        ? createUndeclaredError(id, negotiation)
        : reportUnadvertised(id, report),
    );
  };
  const clientSettings = (id: string): Fields | undefined => {
    const settings = getOwn(extensions, id) && getFields(declared, id);
    const schema = plugins.find((plugin) => plugin.id === id)?.clientSettings;
    return settings && !findPeerSettingsIssue(schema, settings)
      ? settings
      : undefined;
  };
  const shared = merge(request, {
    legacy: legacy !== undefined,
    params: {},
    decorateToolResult: (result: Fields, name: string) =>
      decorateToolResult(result, name, negotiation),
    [CONTEXTS]: (id: string) => negotiation.getContext(id),
  });
  const createContext = (plugin: Plugin): RequestContext =>
    merge(shared, {
      negotiated: getOwn(extensions, plugin.id) !== undefined,
      extensions,
      clientCapabilities,
      requireExtension: (id = plugin.id) => requireExtension(id),
      clientExtensionSettings: (id = plugin.id) => clientSettings(id),
    });

  const negotiation: Negotiation = {
    plugins,
    active: new Map(),
    offer,
    extensions,
    clientCapabilities,
    legacy,
    getContext(id) {
      const plugin = plugins.find((mounted) => mounted.id === id);
      if (!plugin) return undefined;
      return (
        negotiation.active.get(plugin) ?? {
          ...createContext(plugin),
          negotiated: false,
          state: undefined,
        }
      );
    },
  };
  for (const plugin of offer.enabled) {
    const context = createContext(plugin);
    let state: unknown;
    try {
      state = plugin.initEvent?.(context);
    } catch (thrown) {
      throw blame(thrown, plugin.id);
    }
    if (plugin.initEvent && state === undefined) continue;
    negotiation.active.set(plugin, Object.assign(context, { state }));
  }
  return negotiation;
}

/** A copy of a negotiation, with some fields of each active plugin's context replaced. */
export function replaceContexts(
  negotiation: Negotiation,
  replaced: (plugin: Plugin, context: Context) => object,
): Negotiation {
  const active = new Map<Plugin, Context>();
  const getContext = (id: string): Context | undefined =>
    [...active].find(([plugin]) => plugin.id === id)?.[1] ??
    negotiation.getContext(id);
  for (const [plugin, context] of negotiation.active) {
    const changes = merge(replaced(plugin, context), {
      [CONTEXTS]: getContext,
    });
    active.set(plugin, merge(context, changes));
  }
  return { ...negotiation, active, getContext };
}

/** An oversized map is refused, since a truncated one would silently drop a declaration. */
function readDeclaration(clientCapabilities: Fields): Fields {
  const declared = getFields(clientCapabilities, "extensions") ?? {};
  const ids = Object.keys(declared);
  if (ids.length > MAX_EXTENSIONS) {
    throw invalidParams(
      `A request may declare at most ${MAX_EXTENSIONS} extensions`,
    );
  }
  if (ids.some((id) => id.length > MAX_ID_LENGTH)) {
    throw invalidParams(
      `An extension identifier may have at most ${MAX_ID_LENGTH} characters`,
    );
  }
  return declared;
}

function createUndeclaredError(
  id: string,
  { legacy, plugins }: Negotiation,
): RpcError {
  const subject = `extension "${id}"`;
  const name = legacy ? findCapabilityName(id, plugins) : "extensions";
  const message =
    legacy && !name
      ? describeNeededRevision(`The ${subject}`, legacy)
      : describeMissingDeclaration(subject, legacy);
  return rpcError(MISSING_CAPABILITY, message, {
    requiredCapabilities: { [name ?? "extensions"]: { [id]: {} } },
  });
}

/** The message of -32021, which says where this connection declares things. */
export function describeMissingDeclaration(
  subject: string,
  legacy: LegacyConnection | undefined,
): string {
  if (!legacy) return `The request must declare the ${subject}`;
  const rule = `The client must declare the ${subject} in initialize`;
  return legacy.stateless ? `${rule}. ${STATELESS_ADVICE}` : rule;
}

/** -32021 would tell the client to declare and retry, which could never succeed. */
function reportUnadvertised(id: string, report: Report): RpcError {
  const error = rpcError(
    INTERNAL_ERROR,
    `The server requires the extension "${id}", which it does not advertise`,
  );
  report(error);
  return error;
}

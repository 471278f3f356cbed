import {
  getFields,
  merge,
  getOwn,
  pickFields,
  type Fields,
} from "../extension.js";
import {
  CAPABILITY_NAMES,
  describeRevision,
  findCapability,
  findPeerSettingsIssue,
  hasOtherRevision,
  type CapabilityName,
} from "../settings.js";
import {
  CONTEXTS,
  type Context,
  type HostRequest,
  type RequestContext,
  type SettingsContext,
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

/** Makes the offer. Each plugin whose `settings` is a function is asked, with the context that is made for it. */
export type MakeOffer = (
  createContext: (plugin: Plugin) => SettingsContext,
) => Offer;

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
  /** The client's settings for each extension that it declares, unchecked. */
  declared: Fields;
  /** The extension that serves the request, once a plugin's method has been admitted. */
  owner?: string;
  /** All that the request declares, unchecked. */
  clientCapabilities: Fields;
  /** Undefined from revision 2026-07-28 on. */
  legacy: LegacyConnection | undefined;
};

/** Intersects an offer with what a request declares, and runs each plugin's `initEvent`. */
export function negotiate(
  server: { plugins: readonly Plugin[]; report: Report },
  makeOffer: MakeOffer,
  request: HostRequest,
  clientCapabilities: Fields,
  legacy?: LegacyConnection,
): Negotiation {
  const { plugins, report } = server;
  const isLegacy = legacy !== undefined;
  const declared = readDeclaration(clientCapabilities, plugins, isLegacy);
  /** The client's settings, unless it has another revision. Only a plugin knows its own revision and schema. */
  const findDeclared = (id: string, mustFit: boolean): Fields | undefined => {
    const settings = getFields(declared, id);
    const plugin = settings && plugins.find((mounted) => mounted.id === id);
    if (!plugin) return settings;
    const schema = plugin.clientSettings;
    if (hasOtherRevision(plugin, schema, settings)) return undefined;
    return mustFit && findPeerSettingsIssue(plugin, schema, settings)
      ? undefined
      : settings;
  };
  const offer = makeOffer(({ id }) =>
    merge(request, {
      legacy: isLegacy,
      clientCapabilities,
      clientExtensionSettings: () => findDeclared(id, true),
    }),
  );
  const extensions = Object.fromEntries(
    Object.entries(offer.extensions).filter(([id]) => findDeclared(id, false)),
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
  const shared = merge(request, {
    legacy: isLegacy,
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
      clientExtensionSettings: (id = plugin.id) =>
        getOwn(extensions, id) && findDeclared(id, true),
    });

  const negotiation: Negotiation = {
    plugins,
    active: new Map(),
    offer,
    extensions,
    declared,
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

/** The capability under which an identifier is negotiated. It need not be a plugin's. */
function findCapabilityName(
  id: string,
  plugins: readonly Plugin[],
  isLegacy: boolean,
): CapabilityName | undefined {
  const plugin = plugins.find((mounted) => mounted.id === id);
  return findCapability(plugin ?? { id }, isLegacy);
}

/**
 * A copy of some capabilities with each extension where a connection negotiates it, and without those that it cannot.
 * The identifiers in `settled` stay under `extensions`.
 */
export function placeExtensions(
  { extensions, ...capabilities }: Fields,
  plugins: readonly Plugin[],
  isLegacy: boolean,
  settled: Fields = {},
): Fields {
  for (const [id, settings] of Object.entries((extensions ?? {}) as Fields)) {
    const name = getOwn(settled, id)
      ? "extensions"
      : findCapabilityName(id, plugins, isLegacy);
    if (name)
      capabilities[name] = { ...getFields(capabilities, name), [id]: settings };
  }
  return capabilities;
}

/** The extensions that a client declares, each read from the capability under which it is negotiated. */
function readDeclaration(
  capabilities: Fields,
  plugins: readonly Plugin[],
  isLegacy: boolean,
): Fields {
  const declared = getFields(capabilities, "extensions") ?? {};
  assertWithinLimits(Object.keys(declared));
  if (!isLegacy && !capabilities["experimental"]) return declared;
  const entries = CAPABILITY_NAMES.flatMap((name) =>
    Object.entries(getFields(capabilities, name) ?? {}).filter(
      ([id]) => findCapabilityName(id, plugins, isLegacy) === name,
    ),
  );
  return Object.fromEntries(entries);
}

/** An oversized map is refused, since a truncated one would silently drop a declaration. */
function assertWithinLimits(ids: string[]): void {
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
}

/** Whether both sides have an extension, and it is not negotiated because their revisions differ. */
export function declaresOtherRevision(
  id: string,
  { declared, offer, extensions }: Negotiation,
): boolean {
  return (
    !getOwn(extensions, id) &&
    !!getOwn(offer.extensions, id) &&
    !!getFields(declared, id)
  );
}

/**
 * Throws -32021 unless a request may use a plugin's extension. Where a client need not declare it,
 * one that declares another revision is still refused, since the two would misread each other.
 */
export function assertUsable(
  plugin: Plugin,
  clientMustDeclare: boolean,
  negotiation: Negotiation,
): void {
  if (clientMustDeclare || declaresOtherRevision(plugin.id, negotiation))
    negotiation.active.get(plugin)?.requireExtension();
}

function createUndeclaredError(id: string, negotiation: Negotiation): RpcError {
  return rpcError(
    MISSING_CAPABILITY,
    explainUndeclared(id, negotiation),
    describeRequired(id, negotiation),
  );
}

function explainUndeclared(
  id: string,
  { legacy, plugins, declared, offer }: Negotiation,
): string {
  const subject = `extension "${id}"`;
  if (legacy && !findCapabilityName(id, plugins, true))
    return describeNeededRevision(`The ${subject}`, legacy);
  const clients = getFields(declared, id);
  if (!clients) return describeMissingDeclaration(`the ${subject}`, legacy);
  const servers = getOwn(offer.extensions, id) ?? {};
  return `The client declares ${describeRevision(clients)} of the ${subject}, and the server has ${describeRevision(servers)}`;
}

/** The data of -32021, which holds what a client must declare to have an extension negotiated. */
export function describeRequired(
  id: string,
  { legacy, plugins, offer }: Negotiation,
): Fields {
  const name = findCapabilityName(id, plugins, !!legacy) ?? "extensions";
  const settings = pickFields(getOwn(offer.extensions, id), ["revision"]) ?? {};
  return { requiredCapabilities: { [name]: { [id]: settings } } };
}

/** The message of -32021, which says where this connection declares things. */
export function describeMissingDeclaration(
  subject: string,
  legacy: LegacyConnection | undefined,
  reason = "",
): string {
  if (!legacy) return `The request must declare ${subject}${reason}`;
  const rule = `The client must declare ${subject} in initialize${reason}`;
  return legacy.stateless ? `${rule}. ${STATELESS_ADVICE}` : rule;
}

/** Reports that the server requires an extension which it does not advertise. The error is not -32021, since that would tell the client to declare it and retry, which could never succeed. */
function reportUnadvertised(id: string, report: Report): RpcError {
  const error = rpcError(
    INTERNAL_ERROR,
    `The server requires the extension "${id}", which it does not advertise`,
  );
  report(error);
  return error;
}

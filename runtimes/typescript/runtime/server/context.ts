import type { Fields } from "../extension.js";
import { schedule, LONGEST_DELAY_MS } from "../waiting.js";

/** The caller, as the host verified it. */
export type Caller = {
  token: string;
  clientId: string;
  scopes: string[];
  /** In seconds since 1970. A subscription ends then. */
  expiresAt?: number;
  extra?: Fields;
};

/** One user of one OAuth client, whichever token they hold today. A subject is unique only under its issuer. */
export function identifyCaller(caller: Caller): string {
  const claims = [readClaim(caller, "sub"), readClaim(caller, "iss")];
  return JSON.stringify([caller.clientId, ...claims]);
}

/** Whose budget a request counts against. Undefined where the host has verified no caller. */
export function toBudgetKey(caller: Caller | undefined): string | undefined {
  return caller && identifyCaller(caller);
}

/** How many milliseconds the caller's token has left. */
export function measureTimeToExpiry(caller: Caller | undefined): number {
  return (caller?.expiresAt ?? Infinity) * 1000 - Date.now();
}

/** Calls a function when the caller's token expires, if it does. Returns a function that cancels it. */
export function watchExpiry(
  caller: Caller | undefined,
  expired: () => void,
): () => void {
  const left = measureTimeToExpiry(caller);
  return left <= LONGEST_DELAY_MS
    ? schedule(Math.max(left, 0), expired)
    : () => {};
}

/** A claim of the caller's token, as text. */
export function readClaim({ extra }: Caller, name: string): string | undefined {
  const value = extra?.[name];
  return typeof value === "string" || typeof value === "number"
    ? String(value)
    : undefined;
}

export type Progress = { progress: number; total?: number; message?: string };

/** What a host knows of a request. */
export type HostRequest = {
  /** Undefined unless the host was given a verified identity. */
  caller: Caller | undefined;
  /** The request's `_meta`, with the protocol's own keys. */
  _meta: Fields;
  /** The answers of a call after `input_required`, unchecked. */
  inputResponses?: Fields | undefined;
  /** Aborts when the client cancels or disconnects. */
  signal: AbortSignal;
  /** The HTTP request, where there is one. */
  request: Request | undefined;
  /** Reports progress, if the client asked for it. */
  progress(progress: Progress): Promise<void>;
};

/** One request before it is negotiated, as a `settings` function sees it. */
export type SettingsContext<ClientSettings = Fields> = HostRequest & {
  /** Whether the connection opened with `initialize`. */
  legacy: boolean;
  /** All that the request declares, unchecked. */
  clientCapabilities: Fields;
  /** The client's settings, if it declares this extension with this revision, and they fit their schema. */
  clientExtensionSettings(): ClientSettings | undefined;
};

/** One request, as a plugin sees it. */
export type RequestContext<
  Id = string,
  ClientSettings = Fields,
> = HostRequest & {
  /** Whether the server advertises this extension, and the request declares it with the same revision. */
  negotiated: boolean;
  /** Whether the connection opened with `initialize`. Such a client can be sent only complete results. */
  legacy?: boolean;
  /** Every negotiated extension, with the server's settings for it. */
  extensions: Readonly<Record<string, Fields>>;
  /** All that the request declares, unchecked. */
  clientCapabilities: Fields;
  /** Fails the request with -32021 unless an extension, by default this one, is negotiated. One that the server does not advertise gives -32603. */
  requireExtension(id?: string): void;
  /** The client's settings, if this extension is negotiated and they fit its schema. */
  clientExtensionSettings(id?: Id): ClientSettings | undefined;
  /** The client's settings for another negotiated extension, checked if a plugin has their schema. */
  clientExtensionSettings(id: string): Fields | undefined;
  /** Passes a result through every plugin's `decorate.toolResult`. It is for an extension that delivers a tool's result later, as Tasks does. */
  decorateToolResult(result: Fields, name: string): Promise<Fields>;
};

/** What a handler gets beside its params. `state` comes from `initEvent`. */
export type Context<
  Id = string,
  ClientSettings = Fields,
  State = unknown,
> = RequestContext<Id, ClientSettings> & { state: State };

/** Adds `params` to the context of an extension that adds fields to the params of core methods. */
export type WithParams<Added> = {
  /** The fields that this extension adds to the params of the core request, checked. */
  params: Partial<Added>;
};

/** Where a host leaves the contexts of a request. Separately generated outputs share the key. */
export const CONTEXTS = Symbol.for("mcp-extgen.contexts");

/** A plugin's context, from the object that the host passes to a tool, or from another plugin's context. */
export function findContext(ctx: object, id: string): Context {
  const { [CONTEXTS]: getContext } = ctx as {
    [CONTEXTS]?: (id: string) => Context | undefined;
  };
  const context = getContext?.(id);
  if (context) return context;
  throw new Error(`The plugin "${id}" is not mounted on this server`);
}

import type { Awaitable, Fields } from "../extension.js";

/** A tool, resource or prompt, as it is listed. */
export type Listed = {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  _meta?: Fields | undefined;
  [field: string]: unknown;
};

export type ListedResource = Listed & { uri: string };

/** Changes what a request lists. Each function gets copies, which it may edit or replace. */
export type Decorators<Context> = {
  tools?(tools: Listed[], context: Context): Awaitable<Listed[]>;
  resources?(
    resources: ListedResource[],
    context: Context,
  ): Awaitable<ListedResource[]>;
  prompts?(prompts: Listed[], context: Context): Awaitable<Listed[]>;
};

/** A Standard Schema that also gives its JSON Schema, as those of Zod 4 do. */
export type ToolSchema = {
  readonly "~standard": {
    readonly validate: (value: unknown) => unknown;
    readonly jsonSchema: object;
  };
};

/** What a client sends when it calls again after `input_required`. */
export type Retry = {
  inputResponses: Fields | undefined;
  requestState: unknown;
};

/** A tool that a plugin brings with it. */
export type PluginTool<Context> = {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema?: ToolSchema | undefined;
  outputSchema?: ToolSchema | undefined;
  annotations?: object | undefined;
  icons?: object[] | undefined;
  _meta?: Fields | undefined;
  /** The SDK's check of a token's scopes, such as `requireScopes` makes. */
  scopeChallenge?: ((request: never) => unknown) | undefined;
  /** Says that `call` checks the `requestState` that it made. The server's own `requestState.verify` would refuse that, and is skipped. */
  verifiesRequestState?: boolean | undefined;
  /** Gets the arguments as `inputSchema` parsed them, and answers with any kind of result. */
  call(args: unknown, context: Context & Retry): Awaitable<object>;
};

/** Whether a tool has settings that the Apps plugin must turn into its `_meta.ui`. */
export function needsApps(tool: object): boolean {
  const { page, visibility } = tool as Fields;
  return page !== undefined || visibility !== undefined;
}

/** Resources that a plugin brings with it. */
export type PluginResources<Context> = {
  list?(context: Context): Awaitable<ListedResource[]>;
  /**
   * The plugin's own spelling of a normal URI that names one of its resources. `around` and `read` then get that.
   * A plugin needs it only where several normal URIs name one resource, as when it ignores case or decodes `%2F`.
   */
  spell?(uri: string): Awaitable<string | undefined>;
  /**
   * Gets the URI in its normal spelling, as `normaliseUri` gives it, or else exactly as `list` does. Undefined leaves it to the server's own resources.
   * A result is private to its caller unless it has a `cacheScope`, and gets the server's `ttlMs` unless it has its own.
   */
  read(
    uri: string,
    context: Context,
  ): Awaitable<{ contents: object[] } | undefined>;
};

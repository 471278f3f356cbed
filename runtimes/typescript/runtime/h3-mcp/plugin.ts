import { LISTS } from "../core.js";
import { describeIssue, findResultIssue } from "../envelope.js";
import { getFields, isFields, type Fields } from "../extension.js";
import {
  findContext,
  CONTEXTS,
  type Caller,
  type HostRequest,
} from "../server/context.js";
import type { Listed, ListedResource } from "../server/definitions.js";
import {
  MISSING_CAPABILITY,
  toPublicError,
  type Report,
} from "../server/errors.js";
import { createMethodOperation } from "../server/methods.js";
import { startPlugins } from "../server/mount.js";
import { negotiate, type Negotiation } from "../server/negotiation.js";
import {
  resolveSettings,
  type Advertisement,
  type Plugin,
} from "../server/plugin.js";
import { assertMountable } from "../server/mount-checks.js";
import { serveRequest, type Arrival } from "../server/stages.js";

/** What the adapter uses of `h3-mcp/modern`. Generated code passes it in, so the runtime needs no such package. */
export type H3McpExports = {
  mcpMethod(
    context: never,
    request: never,
    event: never,
    run: () => Promise<Fields>,
  ): unknown;
  McpJsonRpcError: new (
    code: number,
    message: string,
    options: { status?: number; data?: unknown },
  ) => Error;
};

/** h3-mcp has no hook for shutting down, so the application calls `close`. */
export type Closable = { close(): Promise<void> };

/** The parts of an `H3Event` that the adapter reads. `authInfo` is left by the application's own middleware. */
type Event = {
  req: Request;
  context: {
    authInfo?: Caller;
    mcp?: {
      extensions?: Record<string, Fields>;
      clientCapabilities?: Fields;
      requireExtension?(id: string): void;
    };
  };
  [CONTEXTS]?: Negotiation["getContext"];
};

type Definitions = Partial<
  Record<(typeof LISTS)[number], () => Promise<Listed[] | undefined>>
>;

/** Turns a plugin into an `ExtensionPlugin`. h3-mcp negotiates, and makes the mount rejections between plugins. */
export function adaptToH3Mcp(h3Mcp: H3McpExports, plugin: Plugin): unknown {
  assertMountable([plugin]);
  if (plugin.tools ?? plugin.resources) {
    throw new Error(
      `Cannot mount "${plugin.id}": on h3-mcp, a plugin cannot bring tools or resources`,
    );
  }
  // Serving without it would let through the calls that it is meant to guard.
  if (plugin.around ?? plugin.decorate?.toolResult) {
    throw new Error(
      `Cannot mount "${plugin.id}": on h3-mcp, a plugin cannot wrap a method, or decorate a tool's result`,
    );
  }
  const report: Report = console.error;
  const negotiations = new WeakMap<Event, Negotiation>();
  let running: ReturnType<typeof startPlugins> | undefined;

  const negotiateEvent = (event: Event): Negotiation => {
    const { mcp } = event.context;
    return negotiate(
      { plugins: [plugin], report },
      (createContext) => {
        const settings = resolveSettings(plugin, createContext);
        return {
          extensions: {
            ...mcp?.extensions,
            ...(settings && { [plugin.id]: settings }),
          },
          enabled: settings ? [plugin] : [],
          require: mcp?.requireExtension?.bind(mcp),
        };
      },
      describeEvent(event),
      mcp?.clientCapabilities ?? {},
    );
  };

  const answer = async (
    method: string,
    params: Fields,
    event: Event,
  ): Promise<Fields> => {
    const arrival: Arrival = {
      plugins: [plugin],
      params,
      signal: event.req.signal,
      report,
      negotiate() {
        const negotiation = negotiations.get(event) ?? negotiateEvent(event);
        // `initEvent` is not shown the params, so their `_meta` joins the context only now.
        for (const context of negotiation.active.values())
          context._meta = getFields(params, "_meta") ?? {};
        return negotiation;
      },
    };
    try {
      await running?.ready();
      return await serveRequest(
        arrival,
        createMethodOperation(method, () => undefined),
      );
    } catch (thrown) {
      const { code, message, data } = toPublicError(thrown, report);
      throw new h3Mcp.McpJsonRpcError(code, message, {
        data,
        ...(code === MISSING_CAPABILITY && { status: 400 }),
      });
    }
  };

  return {
    id: plugin.id,
    // h3-mcp asks before it reads the client's declaration, and has an event only if its own options are a function.
    settings: (event?: Event) =>
      resolveSettings(plugin, () => ({
        ...describeEvent(event),
        legacy: false,
        clientCapabilities: {},
        clientExtensionSettings: () => undefined,
      })),
    resolveOptions: (options: Advertisement) =>
      plugin.resolveOptions?.(options) ?? options,
    setup() {
      assertMountable([plugin]);
      plugin.mounted = true;
      running = startPlugins([plugin], report);
      running.ready().catch(report);
    },
    methods: (context: never) =>
      Object.fromEntries(
        Object.keys(plugin.methods ?? {}).map((method) => [
          method,
          (request: { params?: unknown }, event: Event) =>
            h3Mcp.mcpMethod(context, request as never, event as never, () =>
              answer(
                method,
                isFields(request.params) ? request.params : {},
                event,
              ),
            ),
        ]),
      ),
    results: createKindValidators(plugin),
    cacheable: [...(plugin.cacheable ?? [])],
    initEvent(event: Event) {
      const negotiation = negotiateEvent(event);
      negotiations.set(event, negotiation);
      const others = event[CONTEXTS];
      event[CONTEXTS] = (id) => negotiation.getContext(id) ?? others?.(id);
      return negotiation.active.get(plugin);
    },
    decorate: (definitions: Definitions, event: Event) =>
      decorateDefinitions(plugin, definitions, negotiations.get(event)),
    context: (event: Event) => findContext(event, plugin.id),
    close: async () => running?.close(),
  };
}

function describeEvent(event: Event | undefined): HostRequest {
  return {
    caller: event?.context.authInfo,
    _meta: {},
    signal: event?.req.signal ?? new AbortController().signal,
    request: event?.req,
    progress: async () => {},
  };
}

/** h3-mcp asks by kind alone, so a result passes if any method's schema for its kind accepts it. */
function createKindValidators({
  results = {},
}: Plugin): Record<string, (result: Fields) => void> {
  const shapes = Object.values(results).flatMap((kinds) =>
    Object.entries(kinds),
  );
  const validator = (kind: string) => (result: Fields) => {
    const issues = shapes
      .filter(([other]) => other === kind)
      .map(([, shape]) => findResultIssue(result, shape));
    if (issues[0] && issues.every(Boolean))
      throw new Error(`Invalid "${kind}" result: ${describeIssue(issues[0])}`);
  };
  return Object.fromEntries(
    shapes
      .filter(([kind]) => kind !== "complete")
      .map(([kind]) => [kind, validator(kind)]),
  );
}

function decorateDefinitions(
  plugin: Plugin,
  definitions: Definitions,
  negotiation: Negotiation | undefined,
): Definitions {
  const { decorate } = plugin;
  const context = negotiation?.active.get(plugin);
  const copy = { ...definitions };
  for (const list of LISTS) {
    if (!context || !decorate?.[list]) continue;
    copy[list] = async () => {
      // These hold handlers and schemas, which cannot be cloned.
      const copies = (await definitions[list]?.())?.map((entry) => ({
        ...entry,
        ...(entry._meta && { _meta: structuredClone(entry._meta) }),
      }));
      return copies && decorate[list]?.(copies as ListedResource[], context);
    };
  }
  return copy;
}

import { outsideRequests } from "./async-context.js";
import { createBacklogs, type Backlogs } from "./backlog.js";
import { measureMemoryUnit } from "./budget.js";
import { guardReport, toError, type Report } from "./errors.js";
import type { MakeOffer, Offer } from "./negotiation.js";
import {
  resolveSettings,
  RUNTIME_VERSION,
  type Advertisement,
  type Plugin,
} from "./plugin.js";
import {
  assertCompatible,
  assertIdentifier,
  assertMountable,
} from "./mount-checks.js";
import { omitUndefined, extendReport, type ErrorContext } from "./report.js";

/** What every host takes. */
export type MountOptions = Advertisement & {
  plugins: readonly Plugin[];
  /** Gets the errors that are kept from the client, and where each happened. Default: `console.error`. */
  onerror?: (error: Error, context: ErrorContext) => void;
};

/** The plugins of one server, for as long as it runs. */
export type Mount<Options = MountOptions> = {
  plugins: readonly Plugin[];
  /** The options, after every `resolveOptions`. */
  options: Omit<Options, "onerror"> & { onerror?: Report };
  /** Logs any thrown value, and never throws. */
  report: (thrown: unknown, context?: ErrorContext) => void;
  offer: MakeOffer;
  backlogs: Backlogs;
  /** Settles when every `setup` has run. Each call makes a new promise, so a failure that its caller does not await becomes an unhandled rejection. */
  ready: () => Promise<void>;
  /** Like `ready`, but during a build it resolves at once, and sets nothing up. */
  started: () => Promise<void>;
  close(): Promise<void>;
};

/** What a server needs of its plugins to serve a request. */
export type MountedPlugins = Pick<
  Mount,
  "plugins" | "report" | "offer" | "ready"
>;

/** The plugins of two mounts as one server's, in that order. Throws if they cannot serve side by side. */
export function joinMounts(
  first: MountedPlugins,
  second: MountedPlugins,
): MountedPlugins {
  const plugins = [...first.plugins, ...second.plugins];
  assertCompatible(plugins);
  return {
    plugins,
    report: second.report,
    ready: () => first.ready().then(second.ready),
    offer(createContext) {
      const early = first.offer(createContext);
      const late = second.offer(createContext);
      return {
        extensions: { ...early.extensions, ...late.extensions },
        enabled: [...early.enabled, ...late.enabled],
      };
    },
  };
}

export function mountPlugins<Options extends MountOptions>(
  given: Options,
): Mount<Options> {
  const { plugins, onerror = logError } = given;
  const report = guardReport((error, context) =>
    onerror(error, omitUndefined(context)),
  );
  assertMountable(plugins);

  const options = plugins.reduce(
    (resolved, plugin) => plugin.resolveOptions?.(resolved) ?? resolved,
    given,
  );
  for (const id of Object.keys(options.extensions ?? {}))
    assertIdentifier({ id });
  for (const plugin of plugins) plugin.mounted = true;

  const createOffer: MakeOffer = (createContext) => {
    const current = plugins.map((plugin) =>
      resolveSettings(plugin, createContext),
    );
    const extensions = { ...options.extensions };
    plugins.forEach(({ id }, index) => {
      if (current[index]) extensions[id] = current[index];
    });
    return {
      extensions,
      enabled: plugins.filter((_, index) => current[index]),
    };
  };
  const varies = plugins.some(({ settings }) => typeof settings === "function");
  let fixed: Offer | undefined;

  return {
    plugins,
    // The SDK reports its own errors to this option, with no context.
    options: { ...options, ...(given.onerror && { onerror: report }) },
    report,
    offer: varies ? createOffer : (context) => (fixed ??= createOffer(context)),
    backlogs: createBacklogs(measureMemoryUnit()),
    ...startPlugins(plugins, report),
  };
}

function logError(error: Error, context: ErrorContext): void {
  console.error(error, ...(Object.keys(context).length > 0 ? [context] : []));
}

/** Runs each `setup` in order, and at the end or on a failure each `close` in reverse. */
export function startPlugins(
  plugins: readonly Plugin[],
  report: Report,
): Pick<Mount, "ready" | "started" | "close"> {
  const running: Plugin[] = [];
  const stop = async (): Promise<void> => {
    for (const plugin of running.splice(0).reverse()) {
      try {
        await plugin.close?.();
      } catch (cause) {
        report(
          new Error(`The plugin "${plugin.id}" failed to close`, { cause }),
          { extension: plugin.id },
        );
      }
    }
  };
  const setUp = async (): Promise<void> => {
    for (const plugin of plugins) {
      try {
        await plugin.setup?.({
          report: extendReport(report, { extension: plugin.id }),
          version: RUNTIME_VERSION,
        });
      } catch (cause) {
        await stop();
        throw new Error(
          `The plugin "${plugin.id}" failed to set up: ${toError(cause).message}`,
          { cause },
        );
      }
      running.push(plugin);
    }
  };
  let settingUp: Promise<void> | undefined;
  // A server may be made during a request, and the timers that a `setup` starts must not keep that caller's context.
  const ready = () => (settingUp ??= outsideRequests(setUp)).then();
  const started = isBuilding() ? () => Promise.resolve() : ready;
  started().catch(() => {});
  let closed: Promise<void> | undefined;
  return {
    ready,
    started,
    close: () => (closed ??= Promise.resolve(settingUp).then(stop, stop)),
  };
}

/**
 * `next build` imports each route to read its exports, and serves no request. A `setup`
 * there would need the database at build time, and would run the tasks that it found.
 */
function isBuilding(): boolean {
  type Env = Record<string, string | undefined>;
  const { process } = globalThis as { process?: { env?: Env } };
  return process?.env?.["NEXT_PHASE"] === "phase-production-build";
}

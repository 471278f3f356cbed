import type { Bus } from "./bus.js";
import type { Mount } from "./mount.js";

/** What an HTTP server asks of its handler between its start and its close. */
export type Lifecycle = {
  /** Whether every plugin is set up and can serve just now. It never rejects. */
  isReady: () => Promise<boolean>;
  /** Lets the plugins finish their work in the background, and start no more. The signal says when to stop waiting. */
  drain: (signal: AbortSignal) => Promise<void>;
};

export function lifecycleOf(
  { plugins, ready, report }: Pick<Mount, "plugins" | "ready" | "report">,
  bus?: Bus,
): Lifecycle {
  const askAll = async (): Promise<boolean> => {
    await ready();
    const parts = [
      bus,
      ...plugins,
      ...plugins.map((each) => each.subscriptions),
    ];
    const answers = await Promise.all(
      parts.map(async (part) => part?.isReady?.() ?? true),
    );
    return answers.every(Boolean);
  };
  // Anyone may ask, so those who ask at once share one answer.
  let asking: Promise<boolean> | undefined;
  return {
    isReady: () =>
      (asking ??= askAll()
        .catch(() => false)
        .finally(() => (asking = undefined))),
    async drain(signal) {
      await ready();
      await Promise.all(
        plugins.map(async (plugin) => {
          try {
            await plugin.drain?.(signal);
          } catch (cause) {
            report(
              new Error(`The plugin "${plugin.id}" failed to drain`, { cause }),
              { extension: plugin.id },
            );
          }
        }),
      );
    },
  };
}

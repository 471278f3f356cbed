/** The settings that can be given for all tools, and overridden for one. */
export type TaskSettings = {
  /** How long a task lasts from its creation, finished or not. Default: 24 hours. */
  ttlMs?: number;
  /** How long clients are asked to wait between polls. Default: 1 second. */
  pollIntervalMs?: number;
};

export type ToolSettings = TaskSettings & {
  /**
   * How many times a task may be started. Default: 1, or 5 for a tool whose
   * annotations have `idempotentHint` or `readOnlyHint`.
   */
  attempts?: number;
};

export const DEFAULT_SETTINGS = {
  ttlMs: 86_400_000,
  pollIntervalMs: 1000,
  maxBytes: 16 * 2 ** 20,
};

/** Takes each key of `defaults` from `given` where it is set, and checks it. */
export function readSettings<Name extends string>(
  subject: string,
  given: Partial<Record<NoInfer<Name>, number | undefined>>,
  defaults: Record<Name, number>,
) {
  const settings = { ...defaults };
  for (const name of Object.keys(defaults) as Name[]) {
    const value = given[name];
    if (value === undefined) continue;
    if (!Number.isSafeInteger(value) || value < 1)
      throw new RangeError(
        `${name} of ${subject} must be a positive integer, not ${value}.`,
      );
    settings[name] = value;
  }
  return settings;
}

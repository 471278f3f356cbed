import type { Extension } from "./extension.js";

export const TASKS_ID = "io.modelcontextprotocol/tasks";

/** The capability under which `initialize` negotiates an extension, or undefined for one that needs 2026-07-28. */
export function findLegacyCapability({
  id,
  // SEP-2663 keeps Tasks off legacy connections, whatever manifest or output describes it.
  legacy = id !== TASKS_ID,
}: Pick<Extension, "id" | "legacy">):
  "extensions" | "experimental" | undefined {
  if (!legacy) return undefined;
  return legacy === true ? "extensions" : legacy;
}

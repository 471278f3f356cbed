import { getSystemErrorMap } from "node:util";
import { refusal } from "../diagnostics/refusal.js";

/** Runs file operations, and turns the system's refusal into a diagnostic. `action` completes "Cannot …". */
export function attempt<T>(action: string, operations: () => T): T {
  try {
    return operations();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    const known = getSystemErrorMap().get(errno ?? 0);
    if (!known) throw error;
    const [code, cause] = known;
    throw refusal(`Cannot ${action}: ${cause} (${code}).`);
  }
}

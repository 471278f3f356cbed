import { getSystemErrorMap } from "node:util";
import { refusal } from "../diagnostics/refusal.js";

/** Runs file operations, and turns the system's refusal into a diagnostic. `action` completes "Cannot …". */
export function attempt<T>(action: string, operations: () => T): T {
  try {
    return operations();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    const [code, cause] = (errno && getSystemErrorMap().get(errno)) || [];
    if (!cause) throw error;
    throw refusal(`Cannot ${action}: ${cause} (${code}).`);
  }
}

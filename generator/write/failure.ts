import { getSystemErrorMap } from "node:util";
import { refuse } from "../diagnostics/report.js";

/** Runs file operations, and turns a system error into a diagnostic. `action` completes "Cannot …". */
export function attempt<T>(action: string, operations: () => T): T {
  try {
    return operations();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    const known = getSystemErrorMap().get(errno ?? 0);
    if (!known) throw error;
    const [code, cause] = known;
    throw refuse(`Cannot ${action}: ${cause} (${code}).`);
  }
}

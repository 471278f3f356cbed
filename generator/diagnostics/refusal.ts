import type { Position } from "../model/position.js";
import { InputError } from "./report.js";

/** An `InputError` with one cause, for a fault that ends the run at once. */
export function refusal(
  message: string,
  fix?: string,
  at?: Position,
): InputError {
  return new InputError([
    { severity: "error", ...(at && { at }), message, ...(fix && { fix }) },
  ]);
}

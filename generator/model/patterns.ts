import { createContext, Script } from "node:vm";

/** A text of this length or less is matched without a time limit, since no pattern can backtrack for long in it. */
const ALWAYS_QUICK = 10;
/** The time limit of a match. A pattern that has once run out of time gets the shorter one. */
const PATIENCE_MS = { first: 1000, later: 20 };

const slowPatterns = new Set<string>();
let timed: { script: Script; context: object } | undefined;

/**
 * The flags with which a pattern, as an author wrote it, compiles. Analysis
 * respells the ones that need "", so every pattern in the model has "u".
 */
export function choosePatternFlags(pattern: string): "u" | "" {
  try {
    new RegExp(pattern, "u");
    return "u";
  } catch {
    return "";
  }
}

/** Whether a pattern matches a text, or nothing if it backtracks for too long to tell. */
export function matchesPattern(
  pattern: string,
  text: string,
): boolean | undefined {
  const expression = new RegExp(pattern, "u");
  if (text.length <= ALWAYS_QUICK) return expression.test(text);
  // Only a script's timeout can interrupt a match.
  timed ??= {
    script: new Script("expression.test(text)"),
    context: createContext(),
  };
  const context = Object.assign(timed.context, { expression, text });
  const timeout = PATIENCE_MS[slowPatterns.has(pattern) ? "later" : "first"];
  try {
    return timed.script.runInContext(context, { timeout }) as boolean;
  } catch {
    slowPatterns.add(pattern);
    return undefined;
  }
}

/** A pattern that matches just this text. */
export function escapePattern(text: string): string {
  return text.replace(/[\^$\\.*+?()[\]{}|]/g, "\\$&");
}

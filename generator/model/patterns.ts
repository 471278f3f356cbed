import { createContext, Script } from "node:vm";
import { cached, once } from "./cached.js";

/** A text of this length or less is matched without a time limit, since no pattern can backtrack for long in it. */
const ALWAYS_QUICK = 10;
/** The time limit of a match. A pattern that has once run out of time gets the shorter one. */
const PATIENCE_MS = { first: 1000, later: 20 };

/** Only a script's timeout can interrupt a match. */
const prepareScript = once(() => ({
  script: new Script("expression.test(text)"),
  context: createContext(),
}));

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
  return createMatcher(pattern)(text);
}

const createMatcher = cached((pattern: string) => {
  const expression = new RegExp(pattern, "u");
  let timeout = PATIENCE_MS.first;
  // Each timeout starts a thread, and sampling asks about the same text many times.
  const matchInTime = cached((text: string) => {
    const { script, context } = prepareScript();
    Object.assign(context, { expression, text });
    try {
      return script.runInContext(context, { timeout }) as boolean;
    } catch {
      timeout = PATIENCE_MS.later;
      return undefined;
    }
  });
  return (text: string) =>
    text.length <= ALWAYS_QUICK ? expression.test(text) : matchInTime(text);
});

/** A pattern that matches just this text. */
export function escapePattern(text: string): string {
  return text.replace(/[\^$\\.*+?()[\]{}|]/g, "\\$&");
}

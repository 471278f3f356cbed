import { readClaim, type Caller } from "./context.js";

/** Who made a call. It never holds a token, so it is safe to log and to store. */
export type CallerIdentity = {
  clientId: string;
  subject?: string;
  scopes: string[];
};

/** Where an error happened, as far as that is known. It never holds the request's arguments. */
export type ErrorContext = {
  /** The method of the request or notification. For a task, that of the request which made it. */
  method?: string | undefined;
  /** The identifier of the extension whose code failed. */
  extension?: string | undefined;
  caller?: CallerIdentity | undefined;
  taskId?: string | undefined;
  /** The task tool that was called or was running. */
  tool?: string | undefined;
};

/** Logs an error for the server's author. */
export type Report = (error: Error, context?: ErrorContext) => void;

/** Gives a report that adds `known` to the context of each error. Where both have a key, the error's own context wins. */
export function extendReport(report: Report, known: ErrorContext): Report {
  return (error, context) =>
    report(error, { ...known, ...omitUndefined(context) });
}

/** The context without its keys that have no value. */
export function omitUndefined(context: ErrorContext = {}): ErrorContext {
  const entries: [string, unknown][] = Object.entries(context);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The part of a verified caller that is safe to log and to store. */
export function describeCaller(
  caller: Caller | undefined,
): CallerIdentity | undefined {
  if (!caller) return undefined;
  const subject = readClaim(caller, "sub");
  const { clientId, scopes } = caller;
  return { clientId, scopes, ...(subject !== undefined && { subject }) };
}

/** Where an error says whose code threw it. Separately generated outputs share the key. */
const THROWN_BY = Symbol.for("mcp-extgen.thrown-by");

/** Marks an error as thrown by an extension, or by none, unless code further inside the request has already marked it. */
export function blame(thrown: unknown, extension: string | undefined): unknown {
  try {
    // A property that was defined like this cannot be defined again.
    Reflect.defineProperty(thrown as object, THROWN_BY, { value: extension });
  } catch {
    // A value that is no object, such as a string, cannot be marked.
  }
  return thrown;
}

/** Runs an extension's hook during a core request, so that what it throws is reported under the extension's identifier. */
export async function runAsExtension<T>(
  extension: string | undefined,
  work: () => T,
): Promise<Awaited<T>> {
  try {
    return await work();
  } catch (thrown) {
    throw blame(thrown, extension);
  }
}

/** The extension that `blame` has named. */
export function findBlamed(error: Error): string | undefined {
  return (error as { [THROWN_BY]?: string })[THROWN_BY];
}

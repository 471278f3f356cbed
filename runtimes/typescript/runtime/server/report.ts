import { readClaim, type Caller } from "./context.js";

/** Who made a call. It never holds a token, so it is safe to log and to store. */
export type CallerIdentity = {
  clientId: string;
  subject?: string;
  scopes: string[];
};

/** Where a fault happened, as far as that is known. It holds no arguments. */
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

/** Logs a fault for the server's author. */
export type Report = (error: Error, context?: ErrorContext) => void;

/** A report that adds to the context of each fault. What a fault says itself comes first. */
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

/** Marks an error as thrown by an extension, or by none, unless it has its mark from deeper in the request. */
export function blame(thrown: unknown, extension: string | undefined): unknown {
  try {
    // A property that was defined like this cannot be defined again.
    Reflect.defineProperty(thrown as object, THROWN_BY, { value: extension });
  } catch {
    // Anything can be thrown, and not everything takes a mark.
  }
  return thrown;
}

/** Runs an extension's code within a request that is not its own, so that a fault is reported under its identifier. */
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

/** The extension that `blamed` has named. */
export function findBlamed(error: Error): string | undefined {
  return (error as { [THROWN_BY]?: string })[THROWN_BY];
}

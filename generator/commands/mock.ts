import {
  createReport,
  refuse,
  type Diagnostic,
} from "../diagnostics/report.js";
import { loadAnswers } from "../load/own-formats.js";
import { describeCause } from "../load/reader.js";
import type { ReadOptions } from "../options.js";
import { packageRoot } from "../own-package.js";
import type { LoggedCall, Serve } from "../tools/mock/script.js";
import { writeScript } from "../tools/mock/write-script.js";
import { readModel } from "./read-model.js";
import { WatchedFiles } from "./watched-files.js";

export type MockOptions = ReadOptions & {
  /** The port on 127.0.0.1. Default: a free one. */
  port?: number;
  /** Serves on this process's stdin and stdout, in place of a port. */
  stdio?: boolean;
  /** Picks the values that the schema leaves open. Default: 0. */
  seed?: number;
  /** A file that fixes the answers to some calls. */
  answers?: string;
  onCall?: (call: LoggedCall) => void;
  /** Called when a client sends something that cannot be served, such as a request that lacks a header. */
  onWarning?: (message: string) => void;
  /** Called when a file has changed, and the mock serves the new version. */
  onReload?: (warnings: Diagnostic[]) => void;
  /** Called with an `InputError` when a file has changed to something unusable, and with any error in serving. The mock goes on. */
  onError?: (error: unknown) => void;
};

/** A mock that is running. */
export type MockResult = {
  /** Absent on stdio. */
  url?: string;
  warnings: Diagnostic[];
  /** Resolves when it has stopped, as it does by itself when its client on stdio leaves. */
  closed: Promise<void>;
  close(): Promise<void>;
};

/** Starts a server that answers from the schemas alone, and follows their files. On bad input it throws an `InputError`. */
export async function mock(options: MockOptions): Promise<MockResult> {
  const { port = 0, stdio = false, seed = 0 } = options;
  const {
    onCall = () => {},
    onWarning = () => {},
    onError = () => {},
  } = options;
  if (!Number.isSafeInteger(seed))
    throw refuse("The seed must be a whole number.");
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw refuse("The port must be a whole number from 0 to 65535.");
  if (stdio && options.port !== undefined)
    throw refuse("A mock on stdio has no port.");

  let watched = new WatchedFiles();
  const read = async () => {
    watched = new WatchedFiles();
    const report = createReport();
    const written = await loadAnswers(
      options.cwd,
      options.answers,
      report,
      watched,
    );
    const { model, warnings } = await readModel(options, { files: watched });
    report.stopOnErrors();
    if (model.modules.length === 0)
      throw refuse("A mock needs an extension to serve.");
    const script = writeScript(model, { seed, written }, report);
    return { script, warnings: [...warnings, ...report.diagnostics] };
  };

  const { script, warnings } = await read();
  // `npm run build` bundles mock/ with the runtime and the SDK, so a user has nothing to install.
  const bundle = new URL("dist/mock-server.js", packageRoot);
  const { serve } = (await import(bundle.href)) as { serve: Serve };
  const served = await serve(script, {
    port: stdio ? undefined : port,
    onCall,
    onWarning,
    onError,
  }).catch((error: unknown) => {
    const isOfPort = (error as NodeJS.ErrnoException).syscall === "listen";
    throw isOfPort
      ? refuse(
          `Cannot listen on port ${port}: ${describeCause(error)}.`,
          "Give another with --port.",
        )
      : refuse(`These inputs cannot be served: ${describeCause(error)}.`);
  });

  const stop = new AbortController();
  void served.left.then(() => stop.abort());
  const follow = async () => {
    for (;;) {
      await watched.changed(stop.signal);
      if (stop.signal.aborted) return;
      try {
        const next = await read();
        await served.replace(next.script);
        options.onReload?.(next.warnings);
      } catch (error) {
        onError(error);
      }
    }
  };
  const closed = follow().finally(() => served.close());
  return {
    ...(served.url && { url: served.url }),
    warnings,
    closed,
    close() {
      stop.abort();
      return closed;
    },
  };
}

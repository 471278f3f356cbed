import { refuse, type Diagnostic } from "../diagnostics/report.js";
import type { ReadOptions } from "../options.js";
import { excerpt } from "../text/display.js";
import { listExtensions } from "../tools/extensions.js";
import { checkCalls, type Call } from "../tools/probe/calls.js";
import { fail, pass, skip, type Check } from "../tools/probe/check.js";
import { openHttp } from "../tools/probe/http.js";
import { openLegacy } from "../tools/probe/legacy-transport.js";
import { createSpec } from "../tools/probe/negotiation.js";
import { createPeer } from "../tools/probe/peer.js";
import {
  chooseScenarios,
  dropCovered,
  playScenarios,
} from "../tools/probe/scenarios.js";
import { checkServer } from "../tools/probe/server.js";
import { openStdio } from "../tools/probe/stdio.js";
import { checkTimeout } from "../tools/program.js";
import { readModel } from "./read-model.js";

export type ProbeOptions = ReadOptions & {
  /** The server's Streamable HTTP endpoint. */
  url?: string;
  /** Sent with every request to `url`. */
  headers?: Record<string, string>;
  /** In place of `url`: a program and its arguments, which serve over stdio. */
  command?: string[];
  /** Valid calls to make, beyond those to cacheable methods. */
  calls?: Call[];
  /** Whether to play the inputs' scenarios too, or the names of those to play. */
  scenarios?: boolean | string[];
  /** Whether to open with `initialize`, and hold the server to what a legacy connection gets. */
  legacy?: boolean;
  /** How long to wait for each answer. Default: 10 seconds. */
  timeoutMs?: number;
  /** Stops the probe, and ends a server that it started. */
  signal?: AbortSignal;
};

export type ProbeResult = { checks: Check[]; warnings: Diagnostic[] };

/** Holds a running server to the inputs' schemas. A server that misbehaves gives a failed check. On bad input it throws an `InputError`. */
export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  const {
    url,
    headers = {},
    command = [],
    calls = [],
    timeoutMs = 10_000,
  } = options;
  if ((url === undefined) === !command[0]) {
    throw refuse(
      "A probe needs one server.",
      "Give either --url URL, or a command after --.",
    );
  }
  if (url === undefined && Object.keys(headers).length > 0) {
    throw refuse(
      "A server on stdio takes no headers.",
      "Pass it what it needs in the environment.",
    );
  }
  checkTimeout(timeoutMs);
  const { model, warnings } = await readModel(options);
  const extensions = listExtensions(model, "probe");
  const spec = createSpec(model, extensions);
  checkCalls(spec, calls);
  const chosen = chooseScenarios(spec, extensions, options.scenarios ?? false);

  let stray: string | undefined;
  const open = async () =>
    url === undefined
      ? openStdio(
          command,
          options.cwd ?? process.cwd(),
          (line) => (stray ??= line),
        )
      : openHttp(url, headers);
  const legacy = options.legacy ? openLegacy(open, extensions) : undefined;
  const transport = legacy ?? (await open());
  const peer = createPeer(transport, Math.ceil(timeoutMs), options.signal);
  const session = {
    ...spec,
    peer,
    calls,
    earlier: {},
    ...(legacy && { legacy }),
  };
  const checks: Check[] = [];
  try {
    checks.push(...(await checkServer(session, extensions)));
    checks.push(...(await playScenarios(session, chosen, checks)));
  } finally {
    await transport.close();
  }
  if (url === undefined) {
    const hasFailed = peer.crashes.some(({ reply }) => reply.type === "broken");
    const verdict =
      stray !== undefined
        ? fail(
            `It held a line that is not a message: "${excerpt(stray)}". Log to stderr.`,
          )
        : hasFailed
          ? skip("The server stopped answering.")
          : pass("It held only messages.");
    checks.push({ name: "stdout", subject: "stdio", ...verdict });
  }
  return { checks: dropCovered(checks, chosen), warnings };
}

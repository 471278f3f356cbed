import { McpServer } from "@modelcontextprotocol/server";
import { LISTEN } from "../../envelope.js";
import { RENAMED_LISTEN } from "./listen.js";

// The SDK traces requests only for a server that was made with `openTelemetry: true`,
// and it is the author's factory that makes the server.

type Instrumentation = { receive(operation: { method: string }): unknown };

type Instrumented = {
  _options?: { openTelemetry?: boolean };
  _instrumentation?: Instrumentation;
};

/** Switches the SDK's own spans and metrics on for a server, unless its author has switched them off. */
export function instrument(server: McpServer["server"]): void {
  const owner = server as object as Instrumented;
  if (owner._options?.openTelemetry === false) return;
  const instrumentation = owner._instrumentation ?? findSharedInstrumentation();
  if (!instrumentation) return;
  owner._instrumentation = {
    ...instrumentation,
    receive: (operation) =>
      instrumentation.receive(
        operation.method === RENAMED_LISTEN
          ? { ...operation, method: LISTEN }
          : operation,
      ),
  };
}

/** The SDK shares one instrumentation between all servers that ask for it, so a throwaway server can supply it. */
function findSharedInstrumentation(): Instrumentation | undefined {
  const info = { name: "sample", version: "0" };
  const { server } = new McpServer(info, { openTelemetry: true });
  return (server as object as Instrumented)._instrumentation;
}

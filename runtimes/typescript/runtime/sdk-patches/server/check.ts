import {
  McpServer,
  PerRequestHTTPServerTransport,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { assertPrivatePart } from "../private-parts.js";

/** Throws unless the installed SDK has every private part that the server's patches use. */
export function assertPatchableServer(): void {
  const sample = new McpServer({ name: "sample", version: "0" });
  assertPrivatePart(sample, "McpServer", "executeToolHandler");
  assertPrivatePart(sample, "McpServer", "_registeredResources");
  assertPrivatePart(sample, "McpServer", "_registeredTools");
  assertPrivatePart(sample, "McpServer", "resolveScopeChallenge");
  assertPrivatePart(sample.server, "Server", "_cacheHints");
  assertPrivatePart(sample.server, "Server", "buildContext");
  assertPrivatePart(sample.server, "Server", "_instrumentation");
  assertPrivatePart(sample.server, "Server", "_options");
  assertPrivatePart(sample.server, "Server", "_inputRequiredServing");
  assertPrivatePart(sample.server, "Server", "_legacyInputRequiredShim");
  const legacy = new WebStandardStreamableHTTPServerTransport();
  for (const part of [
    "_standaloneSseStreamId",
    "_requestToStreamMapping",
    "_streamMapping",
  ])
    assertPrivatePart(legacy, legacy.constructor.name, part);
  assertPrivatePart(
    PerRequestHTTPServerTransport.prototype,
    "PerRequestHTTPServerTransport",
    "drained",
  );
}

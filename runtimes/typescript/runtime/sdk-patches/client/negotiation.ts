import type { Client } from "@modelcontextprotocol/client";
import { assertPrivatePart } from "../private-parts.js";

// Without `versionNegotiation`, the SDK's client never asks for revision 2026-07-28. Nothing
// public tells such a client from one that asked, and found a server of an earlier revision.

type Patched = { _versionNegotiation?: { mode?: unknown } };

/** Whether the connection is a legacy one only because that is the SDK's default. */
export function isLegacyByDefault(client: Client): boolean {
  if (client.getProtocolEra() !== "legacy") return false;
  assertPrivatePart(client, "Client", "_versionNegotiation");
  return (client as object as Patched)._versionNegotiation?.mode === undefined;
}

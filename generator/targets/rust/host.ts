import type { Report } from "../../diagnostics/report.js";
import type { Service } from "../../plan/service.js";
import type { Host } from "../shared/host.js";

export const HOST: Host = {
  title: "rmcp",
  supports: {
    requires: true,
    modernOnly: true,
    experimental: true,
    addedFields: true,
    sharedMethods: true,
    inputRequests:
      "Its InputRequest holds only elicitation, sampling and roots.",
    connectionNotifications: true,
    addedParams: true,
    toolResultKinds: true,
    otherResultKinds: true,
    subscriptions: true,
    capabilities: true,
    clientNotifications: true,
    streams: true,
    nameHeader: true,
    inputWithNameHeader: true,
    ownCacheFields: true,
  },
};

/** The code that meant "resource not found" in earlier revisions. */
const REWRITTEN_CODE = -32002;

/** Warns of each declared error whose code rmcp changes on its way out. */
export function reportRewrittenCodes(
  services: Service[],
  report: Report,
): void {
  for (const { name, code, at } of services.flatMap(({ errors }) => errors)) {
    if (code !== REWRITTEN_CODE) continue;
    report.warn(
      at,
      `On ${HOST.title}, a server cannot send the code ${code} of ${JSON.stringify(name)} to a modern client.`,
      "rmcp changes it to -32602. Choose a code outside -32768 to -32000.",
    );
  }
}

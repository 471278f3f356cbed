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
    retiredErrorCode:
      "rmcp changes it to -32602. Choose a code outside -32768 to -32000.",
  },
};

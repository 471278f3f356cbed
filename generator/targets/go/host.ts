import type { Host } from "../shared/host.js";

export const HOST: Host = {
  title: "the Go SDK",
  supports: {
    requires: true,
    modernOnly: true,
    experimental: true,
    addedFields: true,
    sharedMethods: true,
    inputRequests: "The SDK refuses any but elicitation, sampling and roots.",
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
    retiredErrorCode: true,
  },
};

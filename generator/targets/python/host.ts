import type { Host } from "../shared/host.js";

const ONLY_MIDDLEWARE =
  "A server must also pass its legacy_middleware in ExtendedServer(middleware=[...]).";

export const HOST: Host = {
  title: "the Python SDK",
  supports: {
    requires: true,
    modernOnly: ONLY_MIDDLEWARE,
    experimental: ONLY_MIDDLEWARE,
    addedFields:
      'The SDK removes the fields that it does not know. A key in "meta" travels.',
    sharedMethods: true,
    inputRequests: "The SDK refuses any but elicitation, sampling and roots.",
    connectionNotifications: true,
    addedParams: true,
    toolResultKinds: true,
    otherResultKinds: "The SDK takes new kinds only on tools/call.",
    subscriptions: true,
    capabilities: true,
    clientNotifications: true,
    streams: true,
    nameHeader: true,
    inputWithNameHeader:
      'The SDK refuses that kind from a method that has a "nameHeader".',
    ownCacheFields: true,
  },
};

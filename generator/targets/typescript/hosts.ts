import { FEATURES, type Feature, type Supports } from "../../plan/features.js";
import type { Host } from "../shared/host.js";
import type { EmitOptions } from "./context.js";

const EVERYTHING = Object.fromEntries(
  Object.keys(FEATURES).map((feature) => [feature, true]),
) as Record<Feature, true>;

const USE_SDK = "Use --target sdk if you need it.";

const H3_MCP: Supports = {
  requires: USE_SDK,
  modernOnly: true,
  experimental: USE_SDK,
  addedFields: USE_SDK,
  sharedMethods: USE_SDK,
  inputRequests: USE_SDK,
  connectionNotifications: USE_SDK,
  addedParams: USE_SDK,
  toolResultKinds: true,
  otherResultKinds: true,
  subscriptions: USE_SDK,
  capabilities: "Give the server a definition of that kind.",
  clientNotifications: USE_SDK,
  streams: USE_SDK,
  nameHeader: USE_SDK,
  inputWithNameHeader: true,
  ownCacheFields: USE_SDK,
  retiredErrorCode: true,
};

export const HOSTS: Record<EmitOptions["host"], Host> = {
  sdk: { title: "the TypeScript SDK", supports: EVERYTHING },
  "h3-mcp": { title: "h3-mcp", supports: H3_MCP },
};

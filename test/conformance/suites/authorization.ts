import type { Suite } from "../suite.js";

export default {
  scenarios: {
    "auth/client-credentials-basic": 8,
    "auth/client-credentials-jwt": 8,
    "auth/enterprise-managed-authorization": 9,
  },
  // The client first reads the server's metadata to learn which issuer to pin, and that counts as a check.
  setupChecks: 1,
  start: async () => ({
    args: [
      "client",
      "--command",
      "node --import tsx test/conformance/authorization-client.ts",
    ],
  }),
} satisfies Suite;

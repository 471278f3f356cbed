import type { Suite } from "../suite.js";

export default {
  scenarios: {
    "sep-2640-client-no-prefetch": 1,
    "sep-2640-client-verify-digest": 1,
    "sep-2640-client-verify-size": 1,
    "sep-2640-client-verify-frontmatter": 1,
  },
  start: async () => ({
    args: [
      "client",
      "--command",
      "node --import tsx test/conformance/skills-client.ts",
    ],
  }),
} satisfies Suite;

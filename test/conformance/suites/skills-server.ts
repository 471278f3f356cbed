import { createFetchHandler, serveHttp } from "#generated/skills/server.js";
import { McpServer } from "@modelcontextprotocol/server";
import { skillsFolder } from "../../../kits/skills/server.js";
import type { Suite } from "../suite.js";

export default {
  scenarios: {
    "sep-2640-skills-enumeration": 32,
    "sep-2640-skills-directory": 7,
    "sep-2640-skills-manifest": 6,
  },
  async start() {
    const plugins = [
      skillsFolder(new URL("../../../examples/skills", import.meta.url), {
        directoryRead: true,
      }),
    ];
    const factory = () => new McpServer({ name: "skills", version: "1" });
    const { url, close } = await serveHttp(
      createFetchHandler(factory, { plugins }),
    );
    return { args: ["server", "--url", url.href], stop: close };
  },
} satisfies Suite;

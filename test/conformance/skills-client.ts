// The client that the Skills scenarios run. Its last argument is the server's URL.
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { isSkillMismatch, withSkills } from "../../kits/skills/client.js";

const client = new Client(
  { name: "mcp-extgen", version: "1" },
  { versionNegotiation: { mode: "auto" } },
);
await client.connect(
  new StreamableHTTPClientTransport(new URL(process.argv.at(-1))),
);
const [skill] = await withSkills(client, { server: "conformance" }).list();

if (!process.env.MCP_CONFORMANCE_SCENARIO.endsWith("no-prefetch")) {
  try {
    await skill.load();
    // A scenario takes a read of the other files as proof that bad content was accepted.
    for (const { uri } of skill.resources) await skill.read(uri);
  } catch (error) {
    if (!isSkillMismatch(error)) throw error;
  }
}
await client.close();

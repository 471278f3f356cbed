// npm run client -- [URL] [SCENES]
// Kill the worker or the server halfway, and start it again: no finished scene is rendered twice.
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { withTasks } from "../../kits/tasks/client.js";

const url = new URL(process.argv[2] ?? "http://127.0.0.1:3000/mcp");
const client = new Client(
  { name: "temporal-example", version: "1.0.0" },
  { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: {} } },
);
await client.connect(new StreamableHTTPClientTransport(url));

const result = await withTasks(client, {
  onInput: () => ({ action: "accept", content: { publish: true } }),
}).callTool(
  {
    name: "render",
    arguments: { title: "Tea", scenes: Number(process.argv[3] ?? 10) },
  },
  { onStatus: (task) => console.log(task.status, task.statusMessage ?? "") },
);
console.log(result.content);
await client.close();

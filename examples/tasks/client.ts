// npx tsx examples/tasks/client.ts [URL] [SECONDS]
// Kill this or the server halfway, and start it again: the call carries on.
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { withTasks } from "../../kits/tasks/client.js";
import { savedTaskFiles } from "../../kits/tasks/saved-files.js";

const url = new URL(process.argv[2] ?? "http://127.0.0.1:3000/mcp");
const client = new Client(
  { name: "tasks-example", version: "1.0.0" },
  { versionNegotiation: { mode: "auto" } },
);
await client.connect(new StreamableHTTPClientTransport(url));

const result = await withTasks(client, {
  saved: savedTaskFiles(".mcp-tasks"),
}).callTool(
  {
    name: "slow_compute",
    arguments: { seconds: Number(process.argv[3] ?? 20) },
  },
  {
    key: "example",
    onStatus: (task) =>
      console.log(task.taskId, task.statusMessage ?? task.status),
  },
);
console.log(result.content);
await client.close();

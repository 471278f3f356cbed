// In this folder: npx tsx ../../generator/cli/main.ts generate && npx tsx demo.ts
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { listIrreversible, readTrusted } from "./annotations/client.js";
import { annotationsServer } from "./annotations/server.js";
import { streamed } from "./events/client.js";
import { eventsServer } from "./events/server.js";
import { serveHttp, type FetchHandler } from "./generated/paywall/server.js";
import { brew, takings } from "./paywall/client.js";
import { paywallServer } from "./paywall/server.js";
import { withVault } from "./secrets/client.js";
import { secretsServer } from "./secrets/server.js";
import { countWords } from "./upload/client.js";
import { uploadServer } from "./upload/server.js";
import { inVariant } from "./variants/client.js";
import { variantsServer } from "./variants/server.js";

/** Serves one example over HTTP, and prints what a client gets from it. */
async function show(
  title: string,
  handler: FetchHandler,
  use: (client: Client) => Promise<unknown>,
) {
  const server = await serveHttp(handler);
  const client = new Client(
    { name: "demo", version: "1.0.0" },
    { versionNegotiation: { mode: "auto" } },
  );
  await client.connect(new StreamableHTTPClientTransport(server.url));
  console.log(`${title}: ${JSON.stringify(await use(client))}`);
  await client.close();
  await server.close();
}

await show("Paywall", paywallServer(), async (client) => [
  await brew(client, "sencha"),
  await takings(client),
]);
await show("Variants", variantsServer(), async (client) => {
  const { tools } = await inVariant(client, "admin").call("tools/list");
  return tools.map(({ name }) => name);
});
await show("Secret arguments", secretsServer(), async (client) => {
  const mcp = await withVault(client, { customer: "c-17" });
  return mcp.call("tools/call", {
    name: "orders",
    arguments: { search: "tea" },
  });
});
await show("Annotations", annotationsServer(), async (client) => ({
  askFirst: await listIrreversible(client),
  trusted: await readTrusted(client, "read_inbox"),
}));
await show("Upload", uploadServer(), (client) =>
  countWords(client, "essay.txt", "Tea is good."),
);
await show("Events", eventsServer(100), async (client) => {
  for await (const event of streamed(client, "clock.tick")) return event;
  return undefined;
});

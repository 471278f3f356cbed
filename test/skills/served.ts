import { createFetchHandler, serveHttp } from "#generated/skills/server.js";
import {
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { skillsFolder } from "../../kits/skills/server.js";
import { scratch } from "../support/folders.js";

export const manifest = (name: string, more = "") =>
  `---\nname: ${name}\ndescription: About ${name}.\n${more}---\nDo it.\n`;

/** A plain SDK client, which declares no extension, on a server over HTTP. `sent` lists the methods of its requests. */
export async function connect(plugins: object[], extensions = []) {
  const [sent, logged] = [[], []];
  const factory = () =>
    new McpServer({ name: "skills", version: "1" }, { extensions });
  const { url, close } = await serveHttp(
    createFetchHandler(factory, {
      plugins,
      onerror: (error) => logged.push(error.message),
    }),
  );
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: "auto" } },
  );
  onTestFinished(() => client.close().then(close));
  const record = (address, init) => (
    sent.push(JSON.parse(init.body).method),
    fetch(address, init)
  );
  await client.connect(
    new StreamableHTTPClientTransport(url, { fetch: record }),
  );
  sent.length = 0;
  return { client, sent, logged };
}

export async function served(files: Record<string, unknown>, options = {}) {
  const folder = scratch(files);
  return { folder, ...(await connect([skillsFolder(folder, options)])) };
}

import { enterpriseManagedAuthorizationPlugin } from "#generated/enterprise-managed-authorization/server.js";
import { createFetchHandler, serveHttp } from "#generated/notes/server.js";
import { oauthClientCredentialsPlugin } from "#generated/oauth-client-credentials/server.js";
import { McpServer } from "@modelcontextprotocol/server";
import { createGuard } from "../../kits/authorization/server.js";
import { serverCardRoute } from "../../kits/server-card/server.js";
import { skillsFolder } from "../../kits/skills/server.js";
import { durableTasks, sqliteStore } from "../../kits/tasks/server.js";
import { dashboard } from "../dashboard/plugin.js";
import { notesInMemory } from "../notes/server.js";
import { tools } from "../tasks/tools.js";

const info = {
  name: "com.example/everything",
  version: "1.0.0",
  description: "Notes and every built-in extension that has a kit.",
};

/** Serves notes and every kit at once, for tokens of `issuer`. */
export async function serveEverything(options: {
  issuer: string;
  port: number;
  database: string;
}) {
  const { issuer, port, database } = options;
  const guard = createGuard({
    issuer,
    resource: `http://127.0.0.1:${port}/mcp`,
    scopes: ["mcp"],
  });
  const handler = createFetchHandler(() => new McpServer(info), {
    plugins: [
      notesInMemory(),
      durableTasks({ tools, store: sqliteStore(database) }),
      dashboard(),
      skillsFolder(new URL("../skills", import.meta.url), {
        directoryRead: true,
      }),
      oauthClientCredentialsPlugin({}),
      enterpriseManagedAuthorizationPlugin({}),
    ],
  });
  const routes = [guard.route, await serverCardRoute(handler)];
  return serveHttp(guard.protect(handler), { port, routes, signals: true });
}

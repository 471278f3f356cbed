// OAUTH_ISSUER=https://auth.example.com npx tsx examples/everything/main.ts
import { serveEverything } from "./server.js";

const { OAUTH_ISSUER: issuer, PORT = 3000 } = process.env;
if (!issuer) throw new Error("Set OAUTH_ISSUER to your authorization server.");
const { url } = await serveEverything({
  issuer,
  port: Number(PORT),
  database: "mcp-tasks.db",
});
console.log(`Listening on ${url.href}`);

import type { Client } from "@modelcontextprotocol/client";
import {
  annotationsDeclaration,
  annotationsMeta,
  withExtensions,
} from "../generated/annotations/client.js";

/** The tools that a host should ask about before it calls them. One that does not say counts as irreversible. */
export async function listIrreversible(client: Client): Promise<string[]> {
  const mcp = withExtensions(client, [annotationsDeclaration()]);
  const { tools } = await mcp.call("tools/list");
  return tools
    .filter(
      ({ annotations }) => !annotations?.["com.example/effect"]?.reversible,
    )
    .map(({ name }) => name);
}

/** Calls a tool, and keeps only the text that the server says it wrote itself. */
export async function readTrusted(
  client: Client,
  name: string,
): Promise<string[]> {
  const { content } = await client.callTool({ name });
  return content.flatMap((block) =>
    block.type === "text" &&
    annotationsMeta.content.get(block, "com.example/origin") === "server"
      ? block.text
      : [],
  );
}

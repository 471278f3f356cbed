import { McpServer } from "@modelcontextprotocol/server";
import {
  createFetchHandler,
  invalidParams,
  variantsMeta,
  variantsPlugin,
  type VariantsContext,
} from "../generated/variants/server.js";
import type { Variant } from "../generated/variants/types.js";

const KEY = "com.example/variant";

const TOOLS: Record<Variant, string[]> = {
  "read-only": ["count"],
  admin: ["count", "drop"],
};

/** A request without the key gets the default, and one with a malformed key gets -32602. */
function listToolNames(context: VariantsContext): string[] {
  return TOOLS[
    KEY in context._meta
      ? variantsMeta.request.require(context, KEY)
      : "read-only"
  ];
}

/** The client chooses its variant freely, so a variant is not a form of access control. */
export function variantsServer() {
  let rows = 3;
  const variants = variantsPlugin({
    around: {
      async "tools/list"(params, context, next) {
        const names = listToolNames(context);
        const result = await next(params);
        return {
          ...result,
          tools: result.tools.filter(({ name }) => names.includes(name)),
        };
      },
      "tools/call"({ name }, context, next) {
        if (!listToolNames(context).includes(name))
          throw invalidParams(`Tool ${name} not found`);
        return next();
      },
    },
  });

  function createServer() {
    const server = new McpServer({ name: "variants", version: "1.0.0" });
    server.registerTool("count", {}, () => ({
      content: [{ type: "text", text: `${rows} rows` }],
    }));
    server.registerTool("drop", {}, () => {
      rows = 0;
      return { content: [{ type: "text", text: "Dropped" }] };
    });
    return server;
  }
  return createFetchHandler(createServer, { plugins: [variants] });
}

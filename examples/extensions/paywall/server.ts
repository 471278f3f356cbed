import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { paywallMethods } from "../generated/paywall/methods.js";
import {
  createFetchHandler,
  invalidParams,
  paymentRequiredError,
  paywallPlugin,
} from "../generated/paywall/server.js";
import {
  durableTasks,
  sqliteStore,
  taskMethod,
  taskTool,
} from "../generated/tasks/kit/server.js";

const PRICES = new Map([["brew", 5]]);

export function paywallServer() {
  /** The tool that each unused ticket is for. */
  const tickets = new Map<string, string>();
  let earned = 0;

  const brew = taskTool(
    "brew",
    { inputSchema: z.object({ tea: z.string() }) },
    ({ tea }) => ({
      content: [{ type: "text", text: `A cup of ${tea}` }],
    }),
  );
  // It only reads, so it may run again after a crash.
  const takings = taskMethod(paywallMethods.takings, { attempts: 5 }, () => ({
    cents: earned,
  }));
  const tasks = durableTasks({
    tools: [brew],
    methods: [takings],
    store: sqliteStore(":memory:"),
    pollIntervalMs: 50,
  });

  const paywall = paywallPlugin({
    handlers: {
      buy({ tool }) {
        const cents = PRICES.get(tool);
        if (cents === undefined) throw invalidParams(`${tool} is not for sale`);
        const ticket = randomUUID();
        tickets.set(ticket, tool);
        earned += cents;
        return { ticket };
      },
      takings: (params, context) => tasks.start(takings, params, context),
    },
    around: {
      "tools/call"({ name, ticket = "" }, _context, next) {
        const cents = PRICES.get(name);
        if (cents === undefined) return next();
        if (tickets.get(ticket) !== name) throw paymentRequiredError({ cents });
        tickets.delete(ticket);
        return next();
      },
    },
  });
  return createFetchHandler(
    () => new McpServer({ name: "paywall", version: "1.0.0" }),
    {
      plugins: [paywall, tasks],
    },
  );
}

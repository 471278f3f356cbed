// The contract's server in TypeScript. ../../README.md says what it must do.
import { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { basePlugin } from "./generated/base/server.js";
import { channelPlugin } from "./generated/channel/server.js";
import { redact } from "./generated/contract/kit/redact.js";
import {
  contractFields,
  contractMeta,
  contractPlugin,
  createFetchHandler,
  lockedError,
  serveHttp,
  serveStdio,
} from "./generated/contract/server.js";
import { rivalPlugin } from "./generated/rival/server.js";

const LABEL = "com.example/label";
const CHOOSE = "com.example/contract.choose";
const MOVED = {
  resultType: "com.example/contract-base.moved",
  to: "attic",
} as const;
const PAGE_SIZE = 2;
const FLOOD = 20_000;

const texts = new Map<string, string>();

const base = basePlugin({
  handlers: {
    ring({ bell }, { legacy }) {
      if (bell === "elsewhere") return MOVED;
      if (legacy) notifyRang(bell);
      return legacy ? {} : { ttlMs: 500 };
    },
  },
});

const contract = contractPlugin({
  settings(context) {
    const locale = context.clientExtensionSettings()?.locale;
    return { counting: true, purging: false, ...(locale && { locale }) };
  },
  handlers: {
    put({ id, text }) {
      if (id === "locked") throw lockedError({ holder: "ada" });
      const created = !texts.has(id);
      texts.set(id, text);
      publishChange(id, text);
      return { created };
    },
    get({ id }) {
      if (id === "later")
        return { resultType: "com.example/contract.pending", retryMs: 50 };
      return id === "elsewhere" ? MOVED : { text: texts.get(id) ?? null };
    },
    listIds({ prefix, cursor = "" }) {
      const rest = [...texts.keys()]
        .filter((id) => id.startsWith(prefix) && id > cursor)
        .sort();
      const ids = rest.slice(0, PAGE_SIZE);
      const nextCursor = rest.length > PAGE_SIZE && ids.at(-1);
      return { ids, ...(nextCursor && { nextCursor }) };
    },
    async count({ to }, context) {
      for (let number = 1; number <= to; number++)
        await context.notify("counted", { number });
      return { total: to };
    },
    // TypeScript's types leave a default to the reader.
    echo: ({ drawing }) => ({ drawing, scale: drawing.scale ?? 3 }),
    describe(_params, context) {
      const caller = context.caller?.clientId;
      const locale = context.clientExtensionSettings()?.locale;
      const label = contractMeta.request.get(context, LABEL)?.text;
      const result = {
        negotiated: context.negotiated,
        legacy: context.legacy === true,
        ...(caller && { caller }),
        ...(locale && { locale }),
        ...(label && { label }),
      };
      return contractMeta.result.set(result, LABEL, { text: "described" });
    },
    fail({ how }) {
      if (how === "throw") throw new Error("secret");
      return { total: -1 };
    },
    flood({ id }) {
      for (let sent = 0; sent < FLOOD; sent++) publishChange(id, "flood");
      return { total: FLOOD };
    },
    identify: () => ({ extension: "contract" }),
  },
  notifications: { poke: ({ id }) => publishChange(id, "poked") },
  subscriptions: {
    accept: ({ entryIds = [] }, { caller }) => ({
      entryIds: entryIds.filter(
        (id) =>
          !id.startsWith("private") ||
          (caller && id === `private-${caller.clientId}`),
      ),
    }),
    matches: ({ params }, { entryIds = [] }) => entryIds.includes(params.id),
  },
  around: {
    "tools/call": (params, { negotiated, legacy }, next) =>
      params.name === "queue" && negotiated && !legacy
        ? { resultType: "com.example/contract.queued", position: 1 }
        : next(params),
    "prompts/get": (params, { negotiated, legacy }, next) =>
      params.name === "queue" && negotiated && !legacy
        ? { resultType: "com.example/contract.queued", position: 2 }
        : next(params),
    "resources/read"(params, _context, next) {
      if (params.uri === "doc://files/private")
        throw lockedError({ holder: "ada" });
      return next(params);
    },
  },
  decorate: {
    toolResult: (result) => ({
      ...result,
      content: result.content.map((block) =>
        block.type === "text" ? { ...block, text: redact(block.text) } : block,
      ),
    }),
  },
});

const rival = rivalPlugin({
  handlers: { identify: () => ({ extension: "rival" }) },
  subscriptions: {
    opened: (_filter, context) =>
      context.notify("greeted", { text: "welcome" }),
  },
});

const channel = channelPlugin({ settings: { number: 4 } });

function publishChange(id: string, text: string): void {
  contract.publish("changed", { id, text });
}

function notifyRang(bell: string): void {
  void base.notify("rang", { bell });
}

function createServer(): McpServer {
  const server = new McpServer({ name: "contract", version: "1.0.0" });
  const say = (text: string) => ({ type: "text" as const, text });

  const greet = contractFields.tool.set(
    {
      inputSchema: z.object({ name: z.string() }),
      annotations: { readOnlyHint: true },
    },
    { cost: 1, annotations: { reviewed: true } },
  );
  server.registerTool(
    "greet",
    contractMeta.tool.set(greet, LABEL, { text: "tool" }),
    ({ name }, ctx) => {
      const { ticket } = contract.context(ctx).params;
      const block = say(`Hello, ${name}${ticket ? ` (${ticket})` : ""}`);
      const label = { text: "greeting" };
      return { content: [contractMeta.content.set(block, LABEL, label)] };
    },
  );
  server.registerTool("queue", {}, () => ({ content: [say("done")] }));
  server.registerTool("pick", {}, (ctx) => {
    const answer = contract.inputResponse(ctx, "drink", CHOOSE);
    if (answer) return { content: [say(answer.choice)] };
    const params = { options: ["tea", "milk"] };
    return contract.inputRequired({
      inputRequests: { drink: { method: CHOOSE, params } },
    });
  });

  const open = contractFields.resource.set({}, { cost: 2 });
  server.registerResource(
    "open",
    "doc://files/open",
    contractMeta.resource.set(open, LABEL, { text: "resource" }),
    ({ href: uri }) => ({
      contents: [
        contractMeta.resourceContents.set({ uri, text: "open" }, LABEL, {
          text: "contents",
        }),
      ],
    }),
  );
  server.registerResource("private", "doc://files/private", {}, ({ href }) => ({
    contents: [{ uri: href, text: "private" }],
  }));

  const hello = contractFields.prompt.set({}, { cost: 3 });
  server.registerPrompt(
    "hello",
    contractMeta.prompt.set(hello, LABEL, { text: "prompt" }),
    () => ({ messages: [{ role: "user", content: say("Hello") }] }),
  );
  return server;
}

/** Takes the token for the caller's name. */
function readCaller(request: Request) {
  const token = request.headers.get("Authorization")?.replace("Bearer ", "");
  if (!token) return {};
  const seconds = token.startsWith("brief") ? 2 : 3600;
  const expiresAt = Math.ceil(Date.now() / 1000) + seconds;
  return { authInfo: { token, clientId: token, scopes: [], expiresAt } };
}

const options = {
  plugins: [base, contract, rival, channel],
  maxSubscriptions: 16,
};
if (process.argv[2] === "stdio") {
  serveStdio(createServer, options);
} else {
  const handler = createFetchHandler(createServer, {
    ...options,
    legacySessions: true,
  });
  const { url } = await serveHttp({
    ...handler,
    fetch: (request) => handler.fetch(request, readCaller(request)),
  });
  console.log(url.href);
}

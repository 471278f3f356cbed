import { uiDeclaration, uiMeta } from "#generated/ui/client.js";
import { UiViewMessageSchema } from "#generated/ui/roles.js";
import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import {
  AppBridge,
  buildAllowAttribute,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { create, find } from "../dom.js";

const INFO = { name: "Apps preview", version: "1.0.0" };
const dark = matchMedia("(prefers-color-scheme: dark)");

// With `?legacy` it opens with `initialize`, as most hosts still do.
const legacy = new URLSearchParams(location.search).has("legacy");

const client = new Client(INFO, {
  versionNegotiation: { mode: legacy ? "legacy" : "auto" },
  extensions: [uiDeclaration({ mimeTypes: [RESOURCE_MIME_TYPE] })],
});

/** Shows the first tool that has a page, and calls it with no arguments. */
async function preview(): Promise<void> {
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", location.href)),
  );
  const { tools } = await client.listTools();
  const { tool, html, csp, permissions } = await findFirstPage(tools);

  const frame = create("iframe");
  frame.title = tool.name;
  frame.sandbox.add("allow-scripts", "allow-same-origin");
  frame.allow = buildAllowAttribute(permissions);
  frame.src = document.body.dataset["proxy"] ?? "";
  find("main").append(frame);

  const bridge = createBridge(tool, tools);
  bridge.addEventListener("sizechange", ({ height }) => {
    if (height !== undefined) frame.style.height = `${height}px`;
  });
  bridge.addEventListener("sandboxready", () => {
    void bridge.sendSandboxResourceReady({
      html,
      ...(csp && { csp }),
      ...(permissions && { permissions }),
    });
  });
  const initialized = new Promise((resolve) =>
    bridge.addEventListener("initialized", resolve),
  );
  const proxy = frame.contentWindow as Window;
  const transport = new PostMessageTransport(proxy, proxy);
  await bridge.connect(transport);
  checkMessages(transport);

  await initialized;
  dark.onchange = () =>
    void bridge.sendHostContextChange({ theme: getTheme() });
  await bridge.sendToolInput({ arguments: {} });
  try {
    const result = await client.callTool({ name: tool.name, arguments: {} });
    find("pre").append(
      ...result.content.flatMap((block) =>
        block.type === "text" ? block.text : [],
      ),
    );
    await bridge.sendToolResult(result);
  } catch (error) {
    await bridge.sendToolCancelled({ reason: String(error) });
  }
}

async function findFirstPage(tools: Tool[]) {
  for (const tool of tools) {
    const uri = uiMeta.tool.get(tool, "ui")?.resourceUri;
    if (uri === undefined) continue;
    const [page] = (await client.readResource({ uri })).contents;
    if (page && "text" in page)
      return {
        tool,
        html: page.text,
        ...uiMeta.resourceContents.get(page, "ui"),
      };
  }
  throw new Error("No tool has a page");
}

function getTheme() {
  return dark.matches ? "dark" : "light";
}

function createBridge(tool: Tool, tools: Tool[]): AppBridge {
  const hostContext = {
    theme: getTheme(),
    toolInfo: { tool },
    containerDimensions: { width: find("main").clientWidth },
  } as const;
  // Given the client, the bridge would pass on a call of any tool.
  const bridge = new AppBridge(
    null,
    INFO,
    { serverTools: {} },
    { hostContext },
  );
  const callable = tools.filter(
    (tool) => uiMeta.tool.get(tool, "ui")?.visibility?.includes("app") ?? true,
  );
  bridge.oncalltool = ({ name, arguments: args }, { mcpReq: { signal } }) => {
    if (callable.some((tool) => tool.name === name))
      return client.callTool({ name, arguments: args }, { signal });
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `A page may not call ${name}`,
    );
  };
  return bridge;
}

/** Logs what the page sends, and keeps a malformed `ui/` message from the bridge. */
function checkMessages(transport: Transport): void {
  const deliver = transport.onmessage;
  transport.onmessage = (message) => {
    if (!("method" in message)) return deliver?.(message);
    const { issues } = message.method.startsWith("ui/")
      ? UiViewMessageSchema["~standard"].validate(message)
      : {};
    const problem = issues
      ?.map(({ path, message }) => `${path.join(".")} ${message}`)
      .join("; ");
    find("ol").append(
      create(
        "li",
        problem ? `✗ ${message.method}: ${problem}` : `✓ ${message.method}`,
      ),
    );
    if (!problem) deliver?.(message);
    else if ("id" in message) {
      const error = { code: ProtocolErrorCode.InvalidParams, message: problem };
      void transport.send({ jsonrpc: "2.0", id: message.id, error });
    }
  };
}

await preview().catch((error: unknown) => find("pre").append(String(error)));

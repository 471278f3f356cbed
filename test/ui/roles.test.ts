import { join } from "node:path";
import { InMemoryTransport } from "@modelcontextprotocol/client";
import { App } from "@modelcontextprotocol/ext-apps";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { expect, test } from "vitest";
import * as roles from "#generated/ui/roles.js";
import { generate } from "../../generator/commands/generate.js";
import manifest from "../../schemas/ui/extension.json" with { type: "json" };
import { INFO, text } from "../runtime/wire.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";

const listIssuePaths = (schema, value) =>
  schema["~standard"].validate(value).issues?.map(({ path }) => path.join("."));
const guards = Object.keys(roles).filter((name) => name.startsWith("is"));

/** What each side of ext-apps sends when it is made to use every `ui/` method. */
async function conversation() {
  const sent = { view: [], host: [] };
  const [viewEnd, hostEnd] = InMemoryTransport.createLinkedPair();
  for (const [role, end] of Object.entries({ view: viewEnd, host: hostEnd })) {
    const send = end.send.bind(end);
    end.send = (message) => (sent[role].push(message), send(message));
  }
  const done = async () => ({});
  const hostContext = {
    viewState: null,
    containerDimensions: { width: 400, maxHeight: 600 },
  };
  const bridge = Object.assign(
    new AppBridge(
      null,
      INFO,
      { viewState: { maxBytes: 100 } },
      { hostContext },
    ),
    {
      onopenlink: done,
      ondownloadfile: done,
      onmessage: done,
      onupdatemodelcontext: done,
      onsetviewstate: done,
    },
  );
  const app = Object.assign(new App(INFO, {}, { autoResize: false }), {
    onteardown: done,
  });
  await bridge.connect(hostEnd);
  await bridge.sendSandboxResourceReady({
    html: "<p>",
    csp: { connectDomains: [] },
    permissions: { camera: {} },
  });
  await app.connect(viewEnd);
  await app.notification({
    method: "ui/notifications/sandbox-proxy-ready",
    params: {},
  });
  await app.openLink({ url: "https://example.com" });
  await app.downloadFile({
    contents: [
      { type: "resource", resource: { uri: "file:///a.txt", text: "a" } },
    ],
  });
  await app.sendMessage({ role: "user", ...text("Hello") });
  await app.updateModelContext({ structuredContent: { page: 2 } });
  await app.requestDisplayMode({ mode: "pip" });
  await app.setViewState({ state: { page: 2 } });
  await app.sendSizeChanged({ width: 1, height: 2 });
  await app.requestTeardown();
  await bridge.sendToolInputPartial({ arguments: {} });
  await bridge.sendToolInput({ arguments: { city: "Oslo" } });
  await bridge.sendToolResult({ ...text("Cold"), resultType: "complete" });
  await bridge.sendToolCancelled({ reason: "Stopped" });
  await bridge.sendHostContextChange({
    styles: { variables: { "--font-sans": "serif" } },
  });
  await bridge.teardownResource({});
  await app.close();
  return sent;
}

test.for([
  [
    "view",
    "host",
    roles.UiViewMessageSchema,
    roles.UiHostMessageSchema,
    roles.uiViewResults,
  ],
  [
    "host",
    "view",
    roles.UiHostMessageSchema,
    roles.UiViewMessageSchema,
    roles.uiHostResults,
  ],
])(
  "each message of ext-apps' %s is valid for that role alone, and has one guard",
  async ([role, peer, own, other, results]) => {
    const sent = await conversation();
    const messages = sent[role].filter(({ method }) => method);
    const declared = Object.entries({
      ...manifest.methods,
      ...manifest.notifications,
    }).filter(([, { from }]) => from.includes(role));
    expect(messages.map(({ method }) => method).sort()).toEqual(
      declared.map(([method]) => method).sort(),
    );
    for (const message of messages) {
      expect(own["~standard"].validate(message)).toEqual({ value: message });
      expect(listIssuePaths(other, message)).toEqual(["method"]);
      expect(guards.filter((name) => roles[name](message))).toHaveLength(1);
      if (!("id" in message)) continue;
      const { result } = sent[peer].find(
        ({ id, method }) => !method && id === message.id,
      );
      expect(listIssuePaths(results[message.method], result)).toBeUndefined();
    }
  },
);

test.for([
  [null, ""],
  [[], ""],
  [{ jsonrpc: "2.0", id: 1, result: {} }, "method"],
  [{ method: "constructor" }, "method"],
  [{ method: ["ui/open-link"], params: { url: "" } }, "method"],
  [{ method: "ui/open-link" }, "params"],
  [{ method: "ui/open-link", params: { url: 1 } }, "params.url"],
])("%j passes no guard, and has one issue, at %j", ([message, path]) => {
  expect(listIssuePaths(roles.UiViewMessageSchema, message)).toEqual([path]);
  expect(guards.filter((name) => roles[name](message))).toEqual([]);
});

test("roles of any name get code that compiles, and an envelope is checked as far as it is spelled out", async () => {
  const from = ["side-panel", "Side panel", "*/", "2", "__proto__", "vue²"];
  const message = (method, envelope) => ({
    type: "object",
    properties: { ...envelope, method: { const: method } },
    required: ["method", ...Object.keys(envelope)],
    additionalProperties: false,
  });
  const cwd = scratch({
    "extension.json": {
      id: "com.example/odd",
      schema: "./schema.json",
      methods: { ask: { from } },
      notifications: {
        tell: { from },
        ["__proto__"]: { from: [...from, "server"] },
      },
    },
    "schema.json": {
      $defs: {
        AskRequest: message("ask", { id: { type: "number" } }),
        AskResult: { type: "object" },
        TellNotification: message("tell", { jsonrpc: { const: "2.0" } }),
      },
    },
  });
  await generate({ cwd, inputs: ["."], out: "out", format: false });
  expect(await compile(join(cwd, "out"))).toBe("");
  const generated = await import(join(cwd, "out/odd/roles.ts"));
  expect(
    Object.keys(generated).filter((name) => name.endsWith("Schema")),
  ).toHaveLength(from.length);
  const messages = [
    { jsonrpc: "2.0", id: 1, method: "ask" },
    { jsonrpc: "2.0", id: "1", method: "ask" },
    { jsonrpc: "2.0", method: "tell" },
    { jsonrpc: "2.0", id: 1, method: "tell" },
    { method: "tell" },
    { method: "__proto__" },
  ];
  expect(
    messages.map((value) =>
      listIssuePaths(generated.OddSidePanelMessageSchema, value),
    ),
  ).toEqual([undefined, ["id"], undefined, ["id"], ["jsonrpc"], undefined]);
});

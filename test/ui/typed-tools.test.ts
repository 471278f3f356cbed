import { InMemoryTransport } from "@modelcontextprotocol/client";
import { App } from "@modelcontextprotocol/ext-apps";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { expect, onTestFinished, test } from "vitest";
import { dashboard } from "../../examples/dashboard/plugin.js";
import { typedTools } from "../../kits/ui/client.js";
import { pageTools } from "../../kits/ui/page.js";
import { INFO, start, text } from "../runtime/wire.js";
import { compile } from "../support/compile.js";
import { scratch } from "../support/folders.js";

test("a wrong argument or a misread result is a compile error, in a client and in a page", async () => {
  const calls = `
    const result = await server.call("roll", { label: "a" });
    if (!result.isError) result.structuredContent.value.toFixed();
    await server.call("roll", { label: "a", sides: 6 }, { timeout: 1 });
    await server.call("reset");
    // @ts-expect-error no such tool
    await server.call("rol", { label: "a" });
    // @ts-expect-error a wrong type
    await server.call("roll", { label: "a", sides: "6" });
    // @ts-expect-error the type after the schema's transform, which is not what is sent
    await server.call("roll", { label: 1 });
    // @ts-expect-error a misspelt argument
    await server.call("roll", { label: "a", side: 6 });
    // @ts-expect-error no arguments
    await server.call("roll");
    // @ts-expect-error another tool's arguments
    await server.call("reset", { label: "a" });
    // @ts-expect-error it may be an error
    result.structuredContent.value;
    // @ts-expect-error no such field
    if (!result.isError) result.structuredContent.total;
    const reset = await server.call("reset");
    // @ts-expect-error it has no outputSchema
    if (!reset.isError) reset.structuredContent.value;`;
  const folder = scratch({
    "tools.ts": `
      import { z } from "zod";
      import { apps, appTool } from "../../kits/ui/server.js";
      const inputSchema = z.object({ label: z.string().transform((text) => text.length), sides: z.number().default(6) });
      const outputSchema = z.object({ value: z.number() });
      const text = { type: "text", text: "" } as const;
      export const roll = appTool("roll", { inputSchema, outputSchema }, ({ label, sides }) =>
        sides < 1 ? { content: [text], isError: true } : { content: [text], structuredContent: { value: label + sides } });
      export const tools = [roll, appTool("reset", {}, () => ({ content: [text] }))];
      apps({ tools });
      // @ts-expect-error outputSchema promises structuredContent
      appTool("a", { outputSchema }, () => ({ content: [text] }));`,
    "client.ts": `
      import type { Client } from "@modelcontextprotocol/client";
      import { withTasks } from "../../kits/tasks/client.js";
      import { typedTools } from "../../kits/ui/client.js";
      import type { roll, tools } from "./tools.js";
      declare const client: Client;
      await typedTools<typeof roll>(withTasks(client)).call("roll", { label: "a" });
      const server = typedTools<typeof tools>(client);
      ${calls}`,
    "page.ts": `
      import type { App } from "@modelcontextprotocol/ext-apps";
      import { pageTools } from "../../kits/ui/page.js";
      import type { tools } from "./tools.js";
      declare const app: App;
      const server = pageTools<typeof tools>(app);
      server.onInput("roll", ({ label, sides }) => label.trim() + sides?.toFixed());
      server.onResult("roll", (result) => result.isError || result.structuredContent.value.toFixed());
      // @ts-expect-error the model may leave out what has a default
      server.onInput("roll", ({ sides }) => sides.toFixed());
      // @ts-expect-error one of the two has no such field
      server.onResult(["roll", "reset"], (result) => result.isError || result.structuredContent.value);
      ${calls}`,
  });
  expect(await compile(folder)).toBe("");
});

test("a typed client sends its arguments and options", async () => {
  const { client } = await start("stdio", { plugins: [dashboard()] });
  const server = typedTools(client);
  const { structuredContent } = await server.call("show_sales", {
    region: "Asia",
  });
  expect(structuredContent.region).toBe("Asia");
  const signal = AbortSignal.abort(new Error("Stopped"));
  await expect(server.call("show_sales", {}, { signal })).rejects.toThrow(
    "Stopped",
  );
});

test.for([
  ["names the tool that opened the page", "a", ["a", "both"]],
  ["names no tool", undefined, ["a", "b", "both"]],
])(
  "a page's listeners are called when the host %s",
  async ([, name, called]) => {
    const tool = { name, inputSchema: { type: "object" } };
    const hostContext = name ? { toolInfo: { tool } } : {};
    const bridge = new AppBridge(null, INFO, {}, { hostContext });
    const app = new App(INFO, {}, { autoResize: false });
    const server = pageTools(app);
    const heard = [];
    server.onInput("a", (args) => heard.push(args));
    server.onResult("a", () => heard.push("removed"))();
    server.onResult("a", () => heard.push("a"));
    server.onResult("b", () => heard.push("b"));
    server.onResult(["a", "b"], () => heard.push("both"));
    const [hostSide, pageSide] = InMemoryTransport.createLinkedPair();
    await bridge.connect(hostSide);
    await app.connect(pageSide);
    onTestFinished(() => app.close());
    await bridge.sendToolInput({ arguments: { n: 1 } });
    await bridge.sendToolResult(text("Done"));
    await expect.poll(() => heard).toEqual([{ n: 1 }, ...called]);
  },
);

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import {
  UiHostMessageSchema,
  UiViewMessageSchema,
  uiViewResults,
} from "#generated/ui/roles.js";
import { createFetchHandler, serveHttp } from "#generated/ui/server.js";
import { dashboard } from "../../examples/dashboard/plugin.js";
import { servePreview } from "../../examples/dashboard/preview/serve.js";
import { bundlePage } from "../../kits/ui/bundle.js";
import { apps, appTool } from "../../kits/ui/server.js";
import { INFO, text } from "../runtime/wire.js";
import { describeBrowser } from "../support/browser.js";
import { repository, scratch } from "../support/folders.js";

// `UPDATE_SCREENSHOT=1 npx vitest run test/ui/browser` rewrites the picture in the docs.

const listIssues = (schema, value) =>
  schema["~standard"].validate(value).issues ?? [];

/** Opens the preview of a plugin. `received` holds what arrived in the frame at each depth. */
async function preview(page, plugin, { query = "", ...options } = {}) {
  const handler = createFetchHandler(() => new McpServer(INFO), {
    plugins: [plugin],
    ...options,
  });
  const { url, close } = await servePreview(handler);
  onTestFinished(close);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.addInitScript(() => {
    window.received = [];
    addEventListener("message", ({ data }) => window.received.push(data));
  });
  await page.goto(url.origin + query);
  await page.locator("pre:not(:empty)").waitFor();
  const [proxy] = page.mainFrame().childFrames();
  return { url, errors, proxy, view: proxy.childFrames()[0] };
}

/** A plugin whose page only shakes hands, and says so. */
function blankPage(meta = {}, { script = "", ...files } = {}) {
  const folder = scratch({
    "page.html": "<!doctype html><html><body></body></html>",
    "page.ts": `
      import { App } from "@modelcontextprotocol/ext-apps";
      window.app = new App({ name: "</script><!--<script>", version: "$&" });
      await window.app.connect();
      ${script}`,
    ...files,
  });
  const html = () =>
    bundlePage(join(folder, "page.html"), join(folder, "page.ts"));
  const page = { uri: "ui://test/page", html, ...meta };
  return apps({
    tools: [
      appTool("show", { page, visibility: ["model"] }, () => text("Shown")),
    ],
  });
}

/** A loopback server that any origin may read. */
async function otherOrigin(files = {}, headers = {}) {
  const asked = [];
  const route = (request) => {
    const { pathname } = new URL(request.url);
    asked.push(pathname);
    return new Response(files[pathname] ?? "", {
      headers: { "Access-Control-Allow-Origin": "*", ...headers },
    });
  };
  const { url, close } = await serveHttp({ fetch: route }, { routes: [route] });
  onTestFinished(close);
  return { origin: url.origin, asked };
}

describeBrowser("in Chromium", (newPage) => {
  test("the dashboard shows its tool's result and updates on a click, by valid messages", async () => {
    const page = await newPage();
    const { view, proxy, errors } = await preview(page, dashboard());
    await view.getByText("Sales in Americas").waitFor();
    expect(await view.textContent("#revenue")).toBe("$636,000");
    expect(await view.locator("li").count()).toBe(12);
    if (process.env.UPDATE_SCREENSHOT)
      await page.screenshot({ path: join(repository, "docs/ui.png") });

    await view.getByRole("button", { name: "Europe" }).click();
    await view.getByText("Sales in Europe").waitFor();
    expect(await view.textContent("#revenue")).toBe("$478,800");
    await page.emulateMedia({ colorScheme: "dark" });
    await view.locator("html[data-theme=dark]").waitFor();

    const received = (frame) => frame.evaluate(() => window.received);
    const [byHost, byProxy, byView] = await Promise.all(
      [page, proxy, view].map(received),
    );
    const fromView = byHost.filter(({ method }) => method?.startsWith("ui/"));
    const fromHost = [byProxy[0], ...byView.filter(({ method }) => method)];
    const methods = (messages) => [
      ...new Set(messages.map(({ method }) => method)),
    ];
    expect(methods(fromView)).toEqual([
      "ui/notifications/sandbox-proxy-ready",
      "ui/initialize",
      "ui/notifications/initialized",
      "ui/notifications/size-changed",
    ]);
    expect(methods(fromHost)).toEqual([
      "ui/notifications/sandbox-resource-ready",
      "ui/notifications/tool-input",
      "ui/notifications/tool-result",
      "ui/notifications/host-context-changed",
    ]);
    expect([
      ...fromView.flatMap((message) =>
        listIssues(UiViewMessageSchema, message),
      ),
      ...fromHost.flatMap((message) =>
        listIssues(UiHostMessageSchema, message),
      ),
      ...listIssues(uiViewResults["ui/initialize"], byView[0].result),
      ...errors,
    ]).toEqual([]);
  });

  test.each([true, false])(
    "a legacy host shows the dashboard, with legacySessions: %s",
    async (legacySessions) => {
      const page = await newPage();
      const sent = [];
      page.on("request", (request) =>
        sent.push(request.postDataJSON()?.method),
      );
      const { view, errors } = await preview(page, dashboard(), {
        query: "?legacy",
        legacySessions,
      });
      await view.getByRole("button", { name: "Europe" }).click();
      await view.getByText("Sales in Europe").waitFor();
      expect(sent.find(Boolean)).toBe("initialize");
      // Only in a session does the tool know that the page is shown, and leave the months out of its text.
      expect((await page.textContent("pre")).includes("Jan")).toBe(
        !legacySessions,
      );
      expect(errors).toEqual([]);
    },
  );

  test("the styles, images and fonts that a page imports work under the specification's policy", async () => {
    const fonts = join(
      repository,
      "node_modules/playwright-core/lib/vite/traceViewer",
    );
    const plugin = blankPage(
      {},
      {
        script: `
        import "./style.css";
        import names from "./card.module.css";
        import logo from "./logo.svg";
        document.body.className = names.card;
        document.body.append(Object.assign(new Image(), { src: logo }));`,
        "style.css": `
        @layer base { @font-face { font-family: "Our Icons"; font-weight: 700; src: url(./icons.ttf) } }
        body { font-family: "Our Icons"; background: url(./logo.svg) }
        body::after { content: "</style><script>" }`,
        "card.module.css": ".card { color: rgb(1, 2, 3) }",
        "logo.svg":
          '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><rect fill="#f00"/></svg>',
        "icons.ttf": readFileSync(
          join(
            fonts,
            readdirSync(fonts).find((name) => name.endsWith(".ttf")),
          ),
        ),
      },
    );
    const { view, errors } = await preview(await newPage(), plugin);
    await view.locator("img").waitFor();
    const seen = await view.evaluate(async () => {
      const [image] = document.images;
      await image.decode();
      await document.fonts.ready;
      return {
        width: image.naturalWidth,
        color: getComputedStyle(document.body).color,
        after: getComputedStyle(document.body, "::after").content,
        fonts: [...document.fonts]
          .filter(({ status }) => status === "loaded")
          .map(
            ({ family, weight }) => `${family.replaceAll('"', "")} ${weight}`,
          ),
      };
    });
    expect(seen).toEqual({
      width: 7,
      color: "rgb(1, 2, 3)",
      after: '"</style><script>"',
      fonts: ["Our Icons 700"],
    });
    expect(errors).toEqual([]);
  });

  test("a page reaches neither its parent, nor the host, nor an origin that it has not declared", async () => {
    const [declared, undeclared] = [await otherOrigin(), await otherOrigin()];
    const plugin = blankPage({
      csp: { connectDomains: [declared.origin] },
      permissions: { clipboardWrite: {} },
    });
    const { view, proxy, url } = await preview(await newPage(), plugin);
    expect(new URL(proxy.url()).origin).not.toBe(url.origin);
    expect(await proxy.getAttribute("iframe", "allow")).toBe("clipboard-write");

    const outcomes = await view.evaluate(
      (origins) =>
        Promise.all(
          [
            () => parent.document.title,
            () => top.document.title,
            () => localStorage.length,
            ...origins.map((origin) => () => fetch(origin)),
          ].map((attempt) =>
            Promise.resolve()
              .then(attempt)
              .then(
                () => "allowed",
                ({ name }) => name,
              ),
          ),
        ),
      [undeclared.origin, declared.origin],
    );
    expect(outcomes).toEqual([
      "SecurityError",
      "SecurityError",
      "SecurityError",
      "TypeError",
      "allowed",
    ]);
    expect(undeclared.asked).toEqual([]);
  });

  test("the preview refuses a malformed message, a message of the proxy's, and a tool of the model's", async () => {
    const page = await newPage();
    const { view } = await preview(page, blankPage());
    const errors = await view.evaluate(() => {
      parent.postMessage(
        {
          jsonrpc: "2.0",
          method: "ui/notifications/sandbox-proxy-ready",
          params: {},
        },
        "*",
      );
      const calls = [
        window.app.openLink({ url: 1 }),
        window.app.callServerTool({ name: "show" }),
      ];
      return Promise.all(
        calls.map((call) => call.catch(({ message }) => message)),
      );
    });
    expect(errors).toEqual([
      expect.stringContaining("params.url must be a string"),
      expect.stringContaining("A page may not call show"),
    ]);
    expect(await page.getByText("sandbox-proxy-ready").count()).toBe(1);
  });

  test("validators and guards run under a policy that allows one script and no eval", async () => {
    const folder = scratch({
      "page.html": "<!doctype html><body></body>",
      "page.ts": `
        import { isMcpUiOpenLinkRequest, UiHostMessageSchema } from "#generated/ui/roles.js";
        const message = { jsonrpc: "2.0", id: 1, method: "ui/open-link", params: { url: "" } };
        let evaluates = true;
        try { new Function(""); } catch { evaluates = false; }
        const { issues } = UiHostMessageSchema["~standard"].validate(message);
        document.body.append(JSON.stringify([evaluates, isMcpUiOpenLinkRequest(message), issues[0].path]));`,
    });
    const html = await bundlePage(
      join(folder, "page.html"),
      join(folder, "page.ts"),
    );
    const { origin } = await otherOrigin(
      { "/": html.replace("<script", '<script nonce="only"') },
      {
        "Content-Type": "text/html",
        "Content-Security-Policy":
          "default-src 'none'; script-src 'nonce-only'",
      },
    );
    const page = await newPage();
    await page.goto(origin);
    expect(await page.innerText("body")).toBe('[false,true,["method"]]');
  });
});

import {
  serveHttp,
  type HttpServer,
  type Servable,
} from "#runtime/sdk/node.js";
import { bundlePage } from "../../../kits/ui/bundle.js";

/** Serves a handler at `/mcp` and a host page at `/`, with the sandbox proxy on another port. */
export async function servePreview(
  handler: Servable,
  port = 0,
): Promise<HttpServer> {
  const [hostPage, proxyPage] = await Promise.all([
    bundleNamedPage("host"),
    bundleNamedPage("proxy"),
  ]);
  const host = await serveHttp(handler, { port, routes: [serveHostPage] });
  // Only the host may frame the proxy, which therefore trusts its parent.
  const proxy = await serveHttp(
    {
      fetch: () =>
        respondWithPage(proxyPage, `frame-ancestors ${host.url.origin}`),
    },
    { path: "/" },
  );

  function serveHostPage(request: Request): Response | undefined {
    const { origin, pathname } = new URL(request.url);
    if (pathname !== "/") return undefined;
    // To a browser, localhost is another origin.
    if (origin !== host.url.origin) return Response.redirect(host.url.origin);
    return respondWithPage(
      hostPage.replace("PROXY_URL", proxy.url.href),
      `default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; frame-src ${proxy.url.origin}; frame-ancestors 'none'`,
    );
  }

  return { url: host.url, close: () => proxy.close().then(() => host.close()) };
}

function bundleNamedPage(name: string): Promise<string> {
  return bundlePage(
    new URL(`${name}.html`, import.meta.url),
    new URL(`${name}.ts`, import.meta.url),
  );
}

function respondWithPage(html: string, policy: string): Response {
  const headers = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": policy,
  };
  return new Response(html, { headers });
}

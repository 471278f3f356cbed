import { isMcpUiSandboxResourceReadyNotification } from "#generated/ui/roles.js";
import type {
  McpUiResourceCsp,
  McpUiSandboxResourceReadyNotificationParams,
} from "#generated/ui/types.js";
import { buildAllowAttribute } from "@modelcontextprotocol/ext-apps/app-bridge";
import { create } from "../dom.js";

const RESERVED = "ui/notifications/sandbox-";
const view = create("iframe");

/** The specification's policy: nothing from the network but what the page declares. */
function writePolicy(csp: McpUiResourceCsp = {}): string {
  const joinSources = (origins: string[] = [], otherwise = "") =>
    origins.filter((origin) => /^\w+:\/\/[^\s;,]+$/.test(origin)).join(" ") ||
    otherwise;
  const resources = joinSources(csp.resourceDomains);
  return [
    "default-src 'none'",
    `script-src 'self' 'unsafe-inline' ${resources}`,
    `style-src 'self' 'unsafe-inline' ${resources}`,
    `img-src 'self' data: ${resources}`,
    `media-src 'self' data: ${resources}`,
    `font-src ${resources || "'none'"}`,
    `connect-src ${joinSources(csp.connectDomains, "'none'")}`,
    `frame-src ${joinSources(csp.frameDomains, "'none'")}`,
    `base-uri ${joinSources(csp.baseUriDomains, "'self'")}`,
    "object-src 'none'",
  ].join("; ");
}

function load({
  html,
  csp,
  permissions,
  sandbox,
}: McpUiSandboxResourceReadyNotificationParams): void {
  // A `srcdoc` frame inherits this document's policy, and cannot loosen it.
  const policy = {
    httpEquiv: "Content-Security-Policy",
    content: writePolicy(csp),
  };
  document.head.append(Object.assign(create("meta"), policy));
  // Without `allow-same-origin`, the view cannot reach even this proxy.
  view.setAttribute("sandbox", sandbox ?? "allow-scripts");
  view.allow = buildAllowAttribute(permissions);
  view.srcdoc = html;
  document.body.append(view);
}

addEventListener(
  "message",
  ({ source, data }: MessageEvent<{ method?: unknown } | null>) => {
    const relayed = !String(data?.method).startsWith(RESERVED);
    if (source === parent) {
      if (relayed) view.contentWindow?.postMessage(data, "*");
      else if (isMcpUiSandboxResourceReadyNotification(data)) load(data.params);
    } else if (source === view.contentWindow && relayed) {
      parent.postMessage(data, "*");
    }
  },
);

parent.postMessage(
  { jsonrpc: "2.0", method: `${RESERVED}proxy-ready`, params: {} },
  "*",
);

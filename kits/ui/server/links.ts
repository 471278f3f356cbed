import { Parser } from "htmlparser2";
import type { McpUiResourceCsp } from "#generated/ui/types.js";

/** A URL that a page loads. `offset` is where it, or its tag, starts in the text. */
type Link = {
  url: string;
  offset: number;
  /** The list in which the page must declare the URL's origin. */
  field: keyof McpUiResourceCsp;
};

/** The attributes that make a browser load something. A page still works without its icon, or with an `<a>` that its script handles. */
const LOADING = new Map([
  ["script", ["src"]],
  ["link", ["href"]],
  ["img", ["src", "srcset"]],
  ["source", ["src", "srcset"]],
  ["video", ["src", "poster"]],
  ["audio", ["src"]],
  ["track", ["src"]],
  ["image", ["href", "xlink:href"]],
  ["use", ["href", "xlink:href"]],
  ["iframe", ["src"]],
  ["base", ["href"]],
]);

/** Comments, other strings and namespaces are matched too, so that a `url(` inside them is passed over. */
const CSS_URL =
  /\/\*[^]*?\*\/|@namespace[^;]*|(?:@import\s*|\burl\(\s*)(["'])([^]*?)\1|\burl\(\s*([^\s)]+)|"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'/gi;

/** Why a relative URL fails, and what to do about it. */
export const IMPORT_INSTEAD =
  "A host gets the page as one text, with no files beside it. Import the file by its relative path in the page's script or stylesheet, and bundlePage embeds it.";

/**
 * Throws if a document loads what a host's sandbox cannot, and lists each place in `source`.
 * Without `csp`, it judges only relative URLs.
 */
export function checkLinks(
  html: string,
  source: string,
  csp?: McpUiResourceCsp,
): void {
  const links = findLinks(html);
  const base = links.find(({ field }) => field === "baseUriDomains")?.url;
  const problems = links.flatMap((link) => {
    const problem = judgeLink(link, base, csp);
    return problem
      ? `${source}${describePlace(html, link.offset)}: ${problem}`
      : [];
  });
  if (problems.length > 0) throw new Error(problems.join("\n"));
}

/** Gives `:LINE:COLUMN`. */
export function describePlace(text: string, offset: number): string {
  const before = text.slice(0, offset);
  return `:${before.split("\n").length}:${offset - before.lastIndexOf("\n")}`;
}

function judgeLink(
  { url, field }: Link,
  base: string | undefined,
  csp: McpUiResourceCsp | undefined,
) {
  // A URL with no scheme takes the host's, which is https outside development.
  const address = url.startsWith("//") ? `https:${url}` : url;
  const from = base !== undefined && URL.canParse(base) ? base : undefined;
  if (!URL.canParse(address, from)) {
    // A relative `<base>` loads nothing.
    if (field === "baseUriDomains") return undefined;
    return `${JSON.stringify(url)} cannot be loaded. ${IMPORT_INSTEAD}`;
  }
  const target = new URL(address, from);
  if (target.protocol === "file:")
    return `${JSON.stringify(url)} cannot be loaded. ${IMPORT_INSTEAD}`;
  if (!csp || !/^https?:$/.test(target.protocol)) return undefined;
  if (csp[field]?.some((origin) => allows(origin, target))) return undefined;
  return `A host blocks ${JSON.stringify(url)}. Add "${target.origin}" to the page's csp.${field}.`;
}

/** Matches as a browser does: `http` allows `https` too, and `*.example.com` does not allow `example.com`. */
function allows(origin: string, target: URL): boolean {
  const [, scheme, host = "", port = ""] =
    /^(\w+:)\/\/([^:/]+)(?::(\d+|\*))?/.exec(origin.toLowerCase()) ?? [];
  const usualPort = target.protocol === "https:" ? "443" : "80";
  return (
    (scheme === target.protocol || scheme === "http:") &&
    (host.startsWith("*.")
      ? target.hostname.endsWith(host.slice(1))
      : target.hostname === host) &&
    (port === "*" || (port || usualPort) === (target.port || usualPort))
  );
}

function findLinks(html: string): Link[] {
  const links: Link[] = [];
  function add(written: string, offset: number, tag?: string) {
    const url = written.trim();
    if (url === "" || url.startsWith("#")) return;
    const field =
      tag === "iframe"
        ? "frameDomains"
        : tag === "base"
          ? "baseUriDomains"
          : "resourceDomains";
    links.push({ url, offset, field });
  }

  let styleStart = 0;
  // A browser loads nothing from inside these.
  let inertDepth = 0;
  const isInert = (tag: string) => tag === "template" || tag === "noscript";
  const parser = new Parser({
    onopentag(tag, attributes) {
      if (isInert(tag)) inertDepth++;
      if (tag === "style") styleStart = parser.endIndex + 1;
      if (inertDepth > 0) return;
      const { rel = "", style = "" } = attributes;
      for (const { url } of findCssUrls(style)) add(url, parser.startIndex);
      if (tag === "link" && !/\bstylesheet\b/i.test(rel)) return;
      for (const name of LOADING.get(tag) ?? []) {
        const value = attributes[name] ?? "";
        for (const url of name === "srcset" ? splitSrcset(value) : [value])
          add(url, parser.startIndex, tag);
      }
    },
    onclosetag(tag) {
      if (isInert(tag)) inertDepth--;
      if (tag !== "style" || inertDepth > 0) return;
      const css = html.slice(styleStart, parser.startIndex);
      for (const { url, index } of findCssUrls(css))
        add(url, styleStart + index);
    },
  });
  parser.end(html);
  return links;
}

function findCssUrls(css: string) {
  return [...css.matchAll(CSS_URL)].flatMap(({ 2: quoted, 3: bare, index }) => {
    const url = quoted ?? bare;
    return url === undefined ? [] : { url, index };
  });
}

/** A URL may hold commas, as a `data:` URL does, so it ends only at a space. */
function splitSrcset(srcset: string): string[] {
  const candidates = srcset.matchAll(/([^\s,]\S*?)(?:,+(?=\s|$)|\s[^,]*|$)/g);
  return [...candidates].map(([, url = ""]) => url);
}

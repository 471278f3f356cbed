import type { McpUiResourceMeta } from "#generated/ui/types.js";
import { McpUiResourceMetaSchema } from "#generated/ui/validators.js";
import { assertValid } from "#runtime/envelope.js";
import type { Awaitable } from "#runtime/extension.js";
import type { PluginResources } from "#runtime/server/definitions.js";
import { normaliseUri } from "#runtime/server/uris.js";
import { checkLinks } from "./links.js";

/** The MIME type of a page, which a client that renders pages lists in its `mimeTypes`. */
export const APP_MIME_TYPE = "text/html;profile=mcp-app";

/**
 * A page, with the fields of its `_meta.ui`. Each entry of `csp` is an `http`, `https`,
 * `ws` or `wss` origin, in which only the first label and the port may be `*`.
 */
export type AppPage = McpUiResourceMeta & {
  uri: `ui://${string}`;
  /**
   * A whole HTML document, or a function that gives it when the server starts.
   * The server does not start if it loads a relative URL, or an origin that `csp` lacks.
   */
  html: string | (() => Awaitable<string>);
  /** Default: the URI without its scheme. */
  name?: string;
  title?: string;
  description?: string;
};

/** Hosts paste these into a policy, where a space or a semicolon would start another source or directive. */
const ORIGIN =
  /^(https?|wss?):\/\/(\*\.)?[a-z\d-]+(\.[a-z\d-]+)*(:(\d+|\*))?\/?$/i;

/** Checks pages, and serves them as resources once `load` has run. */
export function servePages(given: AppPage[]) {
  const pages = [...new Set(given)].map(checkPage);
  const uris = new Set<string>();
  for (const {
    listed: { uri },
  } of pages) {
    if (uris.has(uri))
      throw new Error(
        `Two pages have the URI ${uri}. To share a page, give its URI as the \`page\` of the other tools.`,
      );
    uris.add(uri);
  }
  const spellings = new Map([...uris].map((uri) => [normaliseUri(uri), uri]));
  const contents = new Map<string, object>();

  async function load(): Promise<void> {
    for (const { html, listed } of pages) {
      const { uri, mimeType, _meta } = listed;
      const text = typeof html === "function" ? await html() : html;
      if (typeof text !== "string" || !text.includes("<")) {
        throw new Error(
          `The page ${uri} has no HTML. Its \`html\` must give the text of a document.`,
        );
      }
      checkLinks(text, `The page ${uri}`, _meta.ui.csp ?? {});
      _meta.ui = declareEmbeddedFiles(_meta.ui, text);
      contents.set(uri, { uri, mimeType, text, _meta });
    }
  }

  const resources = {
    list: () => pages.map(({ listed }) => listed),
    spell: (uri) => spellings.get(uri),
    read(uri) {
      const found = contents.get(uri);
      return found && { contents: [found] };
    },
  } satisfies PluginResources<unknown>;
  return { uris, load, resources };
}

/**
 * Declares `data:` for a page that embeds files. The specification's policy allows
 * embedded images without that, but the official Inspector's policy does not.
 */
function declareEmbeddedFiles(
  ui: McpUiResourceMeta,
  html: string,
): McpUiResourceMeta {
  if (!/data:(image|font|audio|video)\//.test(html)) return ui;
  const resourceDomains = [
    ...new Set([...(ui.csp?.resourceDomains ?? []), "data:"]),
  ];
  return { ...ui, csp: { ...ui.csp, resourceDomains } };
}

function checkPage({ uri, html, name, title, description, ...ui }: AppPage) {
  if (!/^ui:\/\/\S+$/.test(uri)) {
    throw new Error(
      `The page ${JSON.stringify(uri)} needs a URI such as ui://sales/dashboard`,
    );
  }
  assertValid(McpUiResourceMetaSchema, ui, `page ${uri}`);
  for (const [field, origins] of Object.entries(ui.csp ?? {})) {
    const malformed = origins.find(
      (origin) =>
        !ORIGIN.test(origin) || !URL.canParse(origin.replace(":*", "")),
    );
    if (malformed === undefined) continue;
    throw new Error(
      `The page ${uri} has ${JSON.stringify(malformed)} in csp.${field}, which is not an origin such as https://api.example.com or https://*.example.com`,
    );
  }
  const listed = {
    uri,
    name: name ?? uri.slice("ui://".length),
    title,
    description,
    mimeType: APP_MIME_TYPE,
    _meta: { ui },
  };
  return { html, listed };
}
